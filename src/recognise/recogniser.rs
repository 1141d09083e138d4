//! A recogniser's state, and what it holds.

use super::census::{Census, Kept, Table};
use super::lesson::Lesson;
use super::memory::Memory;
use super::preset::{Describe, MOST_MEASURES, Preset, Rules};
use super::presets::Standard;
use super::records::{Layout, Place, Record, Records};
use super::screen::Screen;
use super::upgrade::SKETCHED;
use super::vote::{MOST_NEIGHBOURS, Vote};
use crate::error::{Error, Result};
use crate::flash::{Flash, NoFlash, entries};
use crate::format::{Contents, Source, Writer};
use crate::memory::{Arena, larger, room_for};

/// Learns classes from a few labelled inputs, and names the class of another. Its [`Preset`] says
/// what the inputs are: [`Standard`] takes symbols, and [`Photo`](super::Photo) photographs.
///
/// It never allocates unless it is put on the heap, under `alloc`. Examples lie in memory that
/// the caller lends, [in flash](Self::in_flash), or in the model file that it was [opened](Self::open) from.
///
/// ```
/// use ventral::{Map, Recogniser, Standard};
///
/// type Symbols<'a> = Recogniser<'a, Standard<'a>>;
/// let draw = |ink: fn(usize, usize) -> bool| Map::<u8, 40, 40>::from_fn(|y, x, _| if ink(y, x) { 30 } else { 220 });
///
/// let mut memory = [0; Symbols::memory_bytes(10, 8)];
/// let mut scratch = [0; Symbols::SCRATCH_BYTES];
/// let mut symbols = Symbols::new().with_memory(&mut memory)?;
/// symbols.learn(&draw(|y, x| y.abs_diff(20).min(x.abs_diff(20)) < 2 && y.abs_diff(20) + x.abs_diff(20) < 15), "plus", &mut scratch)?;
/// symbols.learn(&draw(|y, x| (12..15).contains(&y.abs_diff(20).max(x.abs_diff(20)))), "box", &mut scratch)?;
///
/// let small_box = draw(|y, x| (6..8).contains(&y.abs_diff(12).max(x.abs_diff(25))));
/// assert_eq!(symbols.classify(&small_box, &mut scratch)?.known().unwrap().label, "box");
/// # Ok::<(), ventral::Error>(())
/// ```
pub struct Recogniser<'a, P = Standard<'a>, F = NoFlash> {
    pub(super) preset: P,
    pub(super) memory: Memory<'a, F>,
    /// The records that have a label, and those that are no repeats.
    pub(super) examples: usize,
    pub(super) originals: usize,
    /// Where the last few records start, or before that.
    pub(super) recent: Place,
    pub(super) lesson: Lesson,
    pub(super) census: Kept<Census>,
    /// The format that it is saved in. A file keeps its version, and its answers, until it learns.
    pub(super) version: u32,
    /// The file that it was opened from, where its templates stay.
    pub(super) source: Option<Source<'a>>,
}

/// A stored example or counter-example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Example<'a> {
    /// `None` for a counter-example.
    pub label: Option<&'a str>,
    /// As [`Recogniser::features`] gave them.
    pub features: &'a [u8],
    /// Whether it is [nearly the same](Preset::REPEAT) as an earlier example of its class.
    pub is_repeat: bool,
}

/// The parts of the caller's scratch.
pub(super) struct Scratch<'s> {
    /// Room for a sketch, and then the features.
    pub description: &'s mut [u8],
    /// For a vote's class sizes, screen and similarities, or a new example's links.
    pub work: &'s mut [u32],
    pub preset: &'s mut [u8],
}

impl<'a, P: Preset<'a>, F: Flash> Recogniser<'a, P, F> {
    /// The scratch that learning and classifying need on this target, at any address.
    pub const SCRATCH_BYTES: usize =
        room_for(&[Self::SKETCH_BYTES + P::FEATURE_BYTES, Self::WORK_BYTES, P::SCRATCH_BYTES]);

    pub(super) const VOTES: bool = P::NEIGHBOURS > 0;
    pub(super) const SKETCH_BYTES: usize = P::SKETCHING.bytes();
    const RULES: Rules = {
        assert!(P::SKETCHING.is_sound());
        assert!(P::FEATURE_BYTES.is_multiple_of(4), "FEATURE_BYTES must be a multiple of four");
        assert!(matches!(P::MEASURES.len(), 1..=MOST_MEASURES), "a preset has 1 to 4 MEASURES");
        assert!(P::NEIGHBOURS <= MOST_NEIGHBOURS, "at most 48 NEIGHBOURS can vote");
        Rules {
            measures: P::MEASURES,
            neighbours: P::NEIGHBOURS,
            strictness: P::STRICTNESS,
            tight: P::TIGHT,
            repeat: P::REPEAT,
            positive: P::POSITIVE_VOTES,
            gaussian: P::GAUSSIAN,
        }
    };
    const WORK_BYTES: usize = {
        let [screen, shortlist] = Screen::words(&P::SKETCHING);
        let classifying = 4 * (screen + larger(shortlist, Vote::words(&Self::RULES)));
        let links = (2 * P::LINKED_UNSKETCHED * P::MEASURES.len()).next_multiple_of(4);
        match (Self::VOTES, classifying) {
            (false, 0) => 0,
            (false, _) => size_of::<Table>() + classifying,
            (true, _) => larger(size_of::<Table>() + classifying, links),
        }
    };
    pub(super) const LAYOUT: Layout = Layout {
        sketch_words: Self::SKETCH_BYTES / 4,
        feature_words: P::FEATURE_BYTES / 4,
        linked: if Self::VOTES { P::LINKED } else { 0 },
        measures: if Self::VOTES { P::MEASURES.len() } else { 0 },
        unit_words: 0,
    };
    pub(super) const UNSKETCHED: Layout = Layout {
        sketch_words: 0,
        linked: if Self::VOTES { P::LINKED_UNSKETCHED } else { 0 },
        ..Self::LAYOUT
    };

    /// The memory, at any address, for this many examples whose labels have up to `label_bytes`.
    /// A model file grows by as much at most.
    pub const fn memory_bytes(examples: usize, label_bytes: usize) -> usize {
        let words = larger(
            Self::LAYOUT.words_for(examples, label_bytes),
            Self::UNSKETCHED.words_for(examples, label_bytes),
        );
        room_for(&[words.saturating_mul(4)])
    }

    /// The features that [`learn`](Self::learn) would store, as little-endian bytes in the scratch.
    /// In `u8` they are the same on every target.
    ///
    /// # Errors
    /// As [`classify`](Self::classify), or if the input is blank.
    pub fn features<'s, I: ?Sized>(&self, input: &I, scratch: &'s mut [u8]) -> Result<&'s [u8]>
    where
        P: Describe<I>,
    {
        let Scratch { description, preset, .. } = self.split(scratch)?;
        let features = &mut description[Self::SKETCH_BYTES..];
        let shows = self.preset.describe_pose(input, 0, features, preset)?;
        if shows { Ok(features) } else { Err(Error::Blank) }
    }

    /// Lends `work` what the model file is made from.
    pub(super) fn with_contents<R>(&self, work: impl FnOnce(&Contents) -> R) -> R {
        let records = |writer: &mut Writer| match (self.memory.words(), self.memory.unit_words()) {
            (words, 0) => writer.section(b"EXAM", &[words]),
            (words, unit_words) => writer.section_of(b"EXAM", entries(words, unit_words)),
        };
        Self::with_model(&self.preset, self.version, records, work)
    }

    /// The same without the examples.
    pub(super) fn with_bare_model<R>(
        preset: &P,
        version: u32,
        work: impl FnOnce(&Contents) -> R,
    ) -> R {
        Self::with_model(preset, version, |writer| writer.section(b"EXAM", &[]), work)
    }

    fn with_model<R>(
        preset: &P,
        version: u32,
        records: impl Fn(&mut Writer),
        work: impl FnOnce(&Contents) -> R,
    ) -> R {
        let sections = &|writer: &mut Writer| {
            preset.write(writer);
            records(writer);
        };
        work(&Contents { version, preset: P::TAG, pixel_bytes: P::PIXEL_BYTES, sections })
    }

    /// The same recogniser with its records elsewhere.
    pub(super) fn keeping<G>(self, memory: Memory<'a, G>) -> Recogniser<'a, P, G> {
        let Self { preset, examples, originals, recent, lesson, census, version, source, .. } =
            self;
        Recogniser { preset, memory, examples, originals, recent, lesson, census, version, source }
    }

    /// What it computes.
    pub const fn preset(&self) -> &P {
        &self.preset
    }

    /// The number of stored examples, without the counter-examples.
    pub const fn len(&self) -> usize {
        self.examples
    }

    /// Whether no example is stored. A fitted readout's classes are not examples.
    pub const fn is_empty(&self) -> bool {
        self.examples == 0
    }

    /// The label of each stored example, in the order of learning.
    pub fn example_labels(&self) -> impl Iterator<Item = &str> {
        self.examples().filter_map(|example| example.label)
    }

    /// The stored examples and counter-examples, in the order of learning.
    pub fn examples(&self) -> impl Iterator<Item = Example<'_>> + Clone {
        self.records().map(Example::of)
    }

    /// The classes of the fitted readout, if there is one.
    pub fn fitted_labels(&self) -> impl Iterator<Item = &'a str> + use<'a, P, F> {
        let mut names = self.preset.fitted_names();
        core::iter::from_fn(move || names.label().ok())
    }

    #[inline(always)]
    pub(super) fn records(&self) -> Records<'_> {
        let mut records = Records::new(self.memory.words(), self.layout());
        records.census = self.census.each_ref().map(Some);
        records
    }

    /// Whether its records have sketches.
    #[inline(always)]
    pub(super) fn is_sketched(&self) -> bool {
        Self::SKETCH_BYTES > 0 && self.version >= SKETCHED
    }

    #[inline(always)]
    pub(super) fn rules(&self) -> &'static Rules {
        if P::GAUSSIAN && !self.is_sketched() {
            return &const { Rules { gaussian: false, ..Self::RULES } };
        }
        &const { Self::RULES }
    }

    /// A version 1 file links all its records, however many they are.
    #[inline(always)]
    pub(super) fn layout(&self) -> Layout {
        let layout = if self.is_sketched() { Self::LAYOUT } else { Self::UNSKETCHED };
        let linked = if Self::VOTES && self.version == 1 { usize::MAX } else { layout.linked };
        let (feature_words, unit_words) =
            (self.preset.feature_bytes() / 4, self.memory.unit_words());
        Layout { feature_words, linked, unit_words, ..layout }
    }

    /// How many originals get links when they are learnt.
    #[inline(always)]
    pub(super) fn linked(&self) -> usize {
        self.layout().linked.min(P::LINKED_UNSKETCHED)
    }

    /// Checks the records, and derives from them all that is not saved.
    #[inline(always)]
    pub(super) fn recount(&mut self) -> Result<()> {
        [self.examples, self.originals] = self.records().checked_counts()?;
        self.recent = Place::START;
        self.census =
            self.census.map(|_| Census::of(Records::new(self.memory.words(), self.layout())));
        self.study();
        Ok(())
    }

    pub(super) fn study(&mut self) {
        if Self::VOTES {
            let relevance = |example: &[u8]| self.preset.relevance(example);
            self.lesson = Lesson::of(self.rules(), self.records(), self.linked(), &relevance);
        }
    }

    #[inline(always)]
    pub(super) fn split<'s>(&self, scratch: &'s mut [u8]) -> Result<Scratch<'s>> {
        let mut arena = Arena::scratch(scratch, Self::SCRATCH_BYTES)?;
        let description = arena.take(Self::SKETCH_BYTES + P::FEATURE_BYTES);
        let description = &mut description[..Self::SKETCH_BYTES + self.preset.feature_bytes()];
        Ok(Scratch { description, work: arena.take(Self::WORK_BYTES / 4), preset: arena.rest() })
    }
}

impl<'a> Example<'a> {
    pub(super) fn of(record: Record<'a>) -> Self {
        let label = Some(record.name()).filter(|name| !name.is_empty());
        Self { label, features: record.features, is_repeat: record.is_repeat }
    }
}

impl<'a, P: Preset<'a>, F> core::fmt::Debug for Recogniser<'a, P, F> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter
            .debug_struct("Recogniser")
            .field("preset", &P::NAME)
            .field("examples", &self.examples)
            .finish_non_exhaustive()
    }
}
