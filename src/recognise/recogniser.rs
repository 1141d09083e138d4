//! Opening, learning, classifying and forgetting, the same for every preset.

use super::memory::Memory;
use super::needs_memory::NeedsMemory;
use super::presets::{Preset, Standard};
use super::ranking::Ranking;
use super::records::{Layout, Records, check_label};
use crate::error::{Error, Result};
use crate::format::{Contents, Header, Reader, Source, Writer};
use crate::map::{AsMap, MapView};
use crate::memory::{Arena, room_for};
use crate::prepare::Ink;

/// Learns symbols from labelled grey images, and names the symbol in another image.
///
/// It never allocates unless it is put on the heap, under `alloc`. Examples lie in memory that
/// the caller lends, or in the model file that it was [opened](Self::open) from.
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
pub struct Recogniser<'a, P = Standard<'a>> {
    preset: P,
    memory: Memory<'a>,
    examples: usize,
    /// Whether the records are still in a version 1 file, which links them however many they are.
    all_linked: bool,
    /// The file that it was opened from, where its templates stay.
    pub(super) source: Option<Source<'a>>,
}

impl<'a, P: Preset<'a>> Recogniser<'a, P> {
    /// The scratch that learning and classifying need on this target, at any address.
    pub const SCRATCH_BYTES: usize = room_for(&[4 * P::LAYOUT.feature_words, P::SCRATCH_BYTES]);

    /// The memory, at any address, for this many examples whose labels have up to `label_bytes`.
    /// A model file grows by as much.
    pub const fn memory_bytes(examples: usize, label_bytes: usize) -> usize {
        room_for(&[P::LAYOUT.words_for(examples, label_bytes).saturating_mul(4)])
    }

    /// A recogniser with built-in templates that knows nothing yet. Go on with
    /// [`with_memory`](NeedsMemory::with_memory), or `on_heap` on a host.
    #[expect(clippy::new_ret_no_self, reason = "without memory it could not learn")]
    pub fn new() -> NeedsMemory<'a, P>
    where
        P: Default,
    {
        Self::from_preset(P::default())
    }

    /// As [`new`](Self::new), with these templates.
    pub const fn from_preset(preset: P) -> NeedsMemory<'a, P> {
        let memory = Memory::ReadOnly(&[]);
        NeedsMemory(Self { preset, memory, examples: 0, all_linked: false, source: None })
    }

    /// Checks a model file and uses it in place. [`include_model!`](crate::include_model) and
    /// `host::ModelBuf` align one.
    ///
    /// # Errors
    /// If the file is damaged, misaligned, or of another preset, precision, shape or version.
    pub fn open(file: &'a [u8]) -> Result<Self> {
        let (mut sections, source) = Reader::of_file(file, P::TAG, P::PIXEL_BYTES)?;
        let preset = P::read(&mut sections)?;
        let Reader(words) = sections.section(b"EXAM")?;
        sections.finish()?;
        let all_linked = P::LAYOUT.linked > 0 && Header::read(file)?.version == 1;
        let examples = Records::new(words, Self::layout(all_linked)).checked_count()?;
        Ok(Self {
            preset,
            memory: Memory::ReadOnly(words),
            examples,
            all_linked,
            source: Some(source),
        })
    }

    /// Copies the examples to `memory`, where more can be learnt. The templates stay where they are.
    ///
    /// # Errors
    /// If `memory` cannot hold the examples; see [`memory_bytes`](Self::memory_bytes).
    pub fn with_memory(mut self, memory: &'a mut [u8]) -> Result<Self> {
        self.move_to(memory).map(|()| self)
    }

    /// As [`with_memory`](Self::with_memory), for a recogniser that has learnt something: after an
    /// error it is as it was.
    ///
    /// # Errors
    /// As `with_memory`.
    pub fn move_to(&mut self, memory: &'a mut [u8]) -> Result<()> {
        let mut held = 0;
        self.for_each_piece(|piece| held += piece.len());
        let capacity = memory.len().saturating_sub(room_for(&[])) / 4;
        let needed = room_for(&[]) + 4 * held;
        let words = Arena::new("the examples' memory", memory, needed)?.rest();
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut words[..4 * capacity]);
        let mut used = 0;
        self.for_each_piece(|piece| {
            words[used..][..piece.len()].copy_from_slice(piece);
            used += piece.len();
        });
        (self.memory, self.all_linked) = (Memory::Lent(words, used), false);
        Ok(())
    }

    /// Copies the examples to the heap, where they can grow to 1 GiB.
    #[cfg(feature = "alloc")]
    #[must_use]
    pub fn on_heap(self) -> Self {
        let mut words = alloc::vec::Vec::new();
        self.for_each_piece(|piece| words.extend_from_slice(piece));
        Self { memory: Memory::Heap(words), all_linked: false, ..self }
    }

    /// Fixes the polarity of all frames, for symbols that touch much of the frame's border. It is
    /// saved with the model. [`Literal`](super::Literal) takes its images as they are.
    #[must_use]
    pub fn with_ink(mut self, ink: Ink) -> Self {
        self.preset.set_ink(ink);
        self
    }

    /// Stores one example of `label`. After an error the recogniser is as it was.
    ///
    /// # Errors
    /// [`Error::Full`] if the memory has no room, [`Error::Blank`] if the frame shows nothing,
    /// [`Error::ReadOnly`] if it was opened and given no memory, [`Error::LabelLength`], or as [`classify`](Self::classify).
    pub fn learn(
        &mut self,
        frame: &(impl AsMap<Element = u8> + ?Sized),
        label: &str,
        scratch: &mut [u8],
    ) -> Result<()> {
        check_label(label)?;
        let (features, arena) = self.describe(frame.view(), scratch)?.ok_or(Error::Blank)?;
        let used = self.memory.words().len();
        let words =
            self.memory.resize(used + P::LAYOUT.record_words(label.len(), self.examples))?;
        let (earlier, record) =
            words.ok_or(Error::Full { capacity: self.examples })?.split_at_mut(used);
        P::link(
            features,
            Records::new(earlier, P::LAYOUT),
            P::LAYOUT.fill(record, label, features),
            arena,
        );
        self.examples += 1;
        Ok(())
    }

    /// Ranks the labels for a grey frame, which may be [strided](MapView::strided).
    ///
    /// # Errors
    /// If the frame has several channels or a size that the preset does not take, or the scratch
    /// is smaller than [`SCRATCH_BYTES`](Self::SCRATCH_BYTES).
    pub fn classify(
        &self,
        frame: &(impl AsMap<Element = u8> + ?Sized),
        scratch: &mut [u8],
    ) -> Result<Ranking<'_>> {
        match self.describe(frame.view(), scratch)? {
            Some((features, arena)) => self.preset.rank(features, self.records(), arena),
            None => Ok(Ranking::default()),
        }
    }

    /// The features that [`learn`](Self::learn) would store, as little-endian bytes in the scratch.
    /// In `u8` they are the same on every target.
    ///
    /// # Errors
    /// As [`classify`](Self::classify), or if the frame is blank.
    pub fn features<'s>(
        &self,
        frame: &(impl AsMap<Element = u8> + ?Sized),
        scratch: &'s mut [u8],
    ) -> Result<&'s [u8]> {
        Ok(bytemuck::cast_slice(self.describe(frame.view(), scratch)?.ok_or(Error::Blank)?.0))
    }

    /// Removes the examples of `label`, frees their memory, and returns how many they were. A fitted
    /// readout keeps its classes.
    ///
    /// # Errors
    /// [`Error::ReadOnly`] if it was opened and given no memory.
    pub fn forget(&mut self, label: &str) -> Result<usize> {
        let words = self.memory.resize(self.memory.words().len())?.unwrap_or_default();
        let (used, kept) = P::LAYOUT.forget(words, label);
        self.memory.resize(used)?;
        Ok(core::mem::replace(&mut self.examples, kept) - kept)
    }

    /// Lends `work` what the model file is made from.
    pub(super) fn with_contents<R>(&self, work: impl FnOnce(&Contents) -> R) -> R {
        let sections = &|writer: &mut Writer| {
            self.preset.write(writer);
            writer.section(b"EXAM", &[self.memory.words()]);
        };
        // Earlier releases can open a file that lacks no link.
        let complete = P::LAYOUT.linked == 0
            || self.all_linked
            || self.records().all(|record| record.is_linked());
        let version = if complete { 1 } else { 2 };
        work(&Contents { version, preset: P::TAG, pixel_bytes: P::PIXEL_BYTES, sections })
    }

    /// The number of stored examples.
    pub const fn len(&self) -> usize {
        self.examples
    }

    /// Whether no example is stored. A fitted readout's classes are not examples.
    pub const fn is_empty(&self) -> bool {
        self.examples == 0
    }

    /// The label of each stored example, in the order of learning.
    pub fn example_labels(&self) -> impl Iterator<Item = &str> {
        self.records().map(|record| record.name())
    }

    /// The classes of the fitted readout, if there is one.
    pub fn fitted_labels(&self) -> impl Iterator<Item = &'a str> + use<'a, P> {
        let mut names = self.preset.fitted_names();
        core::iter::from_fn(move || names.label().ok())
    }

    fn records(&self) -> Records<'_> {
        Records::new(self.memory.words(), Self::layout(self.all_linked))
    }

    #[inline(always)]
    fn layout(all_linked: bool) -> Layout {
        let all_linked = all_linked && P::LAYOUT.linked > 0;
        if all_linked { Layout { linked: usize::MAX, ..P::LAYOUT } } else { P::LAYOUT }
    }

    /// Hands `take` the records' words, less any links that the preset's own layout has no room for.
    #[inline(always)]
    fn for_each_piece(&self, mut take: impl FnMut(&[u32])) {
        let (mut words, stored) = (self.memory.words(), Self::layout(self.all_linked));
        if stored.linked == P::LAYOUT.linked {
            return take(words);
        }
        for record in self.records() {
            let [whole, kept] = [stored, P::LAYOUT]
                .map(|layout| layout.record_words(record.label.len(), record.index));
            take(&words[..kept]);
            words = &words[whole..];
        }
    }

    /// The frame's features and the rest of the scratch; `None` for a blank frame.
    fn describe<'s>(
        &self,
        frame: MapView<u8>,
        scratch: &'s mut [u8],
    ) -> Result<Option<(&'s [u32], Arena<'s>)>> {
        let mut arena = Arena::new("the scratch", scratch, Self::SCRATCH_BYTES)?;
        let features = arena.take(P::LAYOUT.feature_words);
        Ok(self.preset.describe(frame, features, arena.reborrow())?.then_some((features, arena)))
    }
}

impl<'a, P: Preset<'a>> core::fmt::Debug for Recogniser<'a, P> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter
            .debug_struct("Recogniser")
            .field("preset", &P::NAME)
            .field("examples", &self.examples)
            .finish_non_exhaustive()
    }
}
