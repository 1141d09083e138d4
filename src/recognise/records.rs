//! Stored examples, laid out in memory as they are in a model file.
//!
//! A record is a label, which is empty for a counter-example, a sketch, and the features. Most
//! are *originals*, and the first originals have a *link* to each earlier one: their distances. A
//! *repeat* is nearly the same as an original, and starts with a mark that names it. A preset that
//! answers by the nearest example has only originals, whose mark is a *note* on their spacing.
//! Learning only appends, so a refused example leaves the rest untouched.

use bytemuck::cast_slice;

use super::census::{Census, Kept};
use super::preset::{Distances, FARTHEST, MOST_MEASURES};
use super::screen::Pick;
use crate::error::{Error, Result, ensure};
use crate::flash::{Sink, entry_at};
use crate::format::{MALFORMED, Reader, Writer};
use crate::simd::CHIP;

/// A link that was never measured. The others hold [`FARTHEST`] less each distance.
pub(super) const UNKNOWN: u16 = u16::MAX;
/// The originals that a mark can name.
pub const MARKABLE: usize = (1 << 24) - 1;

/// What a repeat's mark holds. It lies above a low byte of 0, which only an empty label shares,
/// since a label's first byte is its length.
pub(super) const fn mark(original: usize) -> u32 {
    original as u32 + 1
}

/// What a preset keeps of each example.
#[derive(Clone, Copy)]
pub struct Layout {
    /// 0 for a preset or a version without sketches.
    pub sketch_words: usize,
    pub feature_words: usize,
    /// How many originals, from the first on, have links.
    pub linked: usize,
    /// The distances in a link; 0 for a preset that has neither links nor repeats.
    pub measures: usize,
    /// In flash each record is an entry of the log, which has units of this many words. Otherwise 0.
    pub unit_words: usize,
}

impl Layout {
    #[cfg_attr(not(chip), inline)]
    pub const fn link_words(self, index: usize) -> usize {
        if index < self.linked { (index * self.measures).div_ceil(2) } else { 0 }
    }

    /// The words of original `index`, or of a record with a mark.
    pub const fn record_words(self, label_bytes: usize, index: Option<usize>) -> usize {
        let more = match index {
            Some(index) => self.link_words(index),
            None => 1,
        };
        Writer::label_words(label_bytes) + self.description_words() + more
    }

    /// A record's description is its sketch and then its features.
    #[cfg_attr(not(chip), inline)]
    pub const fn description_words(self) -> usize {
        self.sketch_words + self.feature_words
    }

    /// Which of `words` the description of one of their records starts at.
    #[inline]
    pub fn spot(self, words: &[u32], record: &Record) -> usize {
        (record.features.as_ptr().addr() - words.as_ptr().addr()) / 4 - self.sketch_words
    }

    /// The most words that this many records take.
    pub const fn words_for(self, examples: usize, label_bytes: usize) -> usize {
        let linked = if examples < self.linked { examples } else { self.linked };
        let links = linked.saturating_mul(linked).saturating_mul(self.measures) / 4;
        examples.saturating_mul(self.record_words(label_bytes, None)).saturating_add(links)
    }

    /// Hands `sink` a record: one with a mark, or an original at these distances.
    pub fn write(
        self,
        (label, description): (&[u8], &[u8]),
        mark: Option<u32>,
        links: &mut dyn Iterator<Item = Option<Distances>>,
        sink: &mut Sink,
    ) {
        if let Some(mark) = mark {
            sink(&(mark << 8).to_le_bytes());
        }
        for piece in [&[label.len() as u8], label, &[0; 3][label.len() % 4..], description] {
            sink(piece);
        }
        let mut stored = 0;
        for link in links.take_while(|_| mark.is_none()) {
            let link = link.map_or([UNKNOWN; _], |link| link.map(|distance| FARTHEST - distance));
            sink(cast_slice(&link[..self.measures]));
            stored += self.measures;
        }
        sink(&[0; 2][..stored % 2 * 2]);
    }

    /// The record at a place, and the place after it.
    #[cfg_attr(chip, inline(never))]
    #[cfg_attr(not(chip), inline(always))]
    pub fn read<'w>(&self, words: &'w [u32], at: Place) -> Option<(Record<'w>, Place)> {
        self.read_inline(words, at)
    }

    /// A chip has one copy of `read`. This is for callers that know enough to drop most of it.
    #[inline(always)]
    fn read_inline(self, words: &[u32], at: Place) -> Option<(Record<'_>, Place)> {
        let (mut reader, end) = match self.unit_words {
            0 => (Reader(words.get(at.word..)?), None),
            unit => {
                entry_at(words, at.word, unit).map(|(entry, end)| (Reader(entry), Some(end)))?
            }
        };
        let first = *reader.0.first()?;
        let mark = if first != 0 && first as u8 == 0 { reader.word().ok()? >> 8 } else { 0 };
        let (is_repeat, note) = if self.measures > 0 { (mark > 0, 0) } else { (false, mark) };
        let index = if is_repeat { mark as usize - 1 } else { at.originals };
        let label = reader.label_bytes().ok()?;
        let features =
            cast_slice(reader.words(self.description_words()).ok()?.get(self.sketch_words..)?);
        let links = reader.words(if is_repeat { 0 } else { self.link_words(index) }).ok()?;
        let after = Place {
            word: end.unwrap_or(words.len() - reader.0.len()),
            originals: at.originals + usize::from(!is_repeat),
        };
        Some((Record { index, is_repeat, note, label, features, links: cast_slice(links) }, after))
    }
}

/// Where a record starts, and how many originals come before it.
#[derive(Clone, Copy)]
pub struct Place {
    pub word: usize,
    pub originals: usize,
}

impl Place {
    pub const START: Self = Self { word: 0, originals: 0 };
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// Its place among the originals, or that of the one that it repeats.
    pub index: usize,
    pub is_repeat: bool,
    /// See [`Spacing`](super::spacing::Spacing); 0 if it has none.
    pub note: u32,
    pub label: &'a [u8],
    pub features: &'a [u8],
    links: &'a [u16],
}

impl<'a> Record<'a> {
    /// Opening a file checks every label.
    pub fn name(&self) -> &'a str {
        core::str::from_utf8(self.label).unwrap_or_default()
    }

    /// The words that it would take as original `index`.
    pub fn words_in(&self, layout: Layout, index: usize) -> usize {
        layout.record_words(self.label.len(), (!self.is_repeat && self.note == 0).then_some(index))
    }

    /// The distances to another original, if either has stored them.
    #[inline]
    pub fn link(&self, other: &Self, measures: usize) -> Option<Distances> {
        // Which is the later cannot be predicted.
        let later = core::hint::select_unpredictable(other.index < self.index, self, other);
        later.link_to(self.index.min(other.index), measures)
    }

    /// The distances to an earlier original, if it has stored them.
    #[inline]
    pub fn link_to(&self, earlier: usize, measures: usize) -> Option<Distances> {
        let stored = self.links.get(earlier * measures..)?;
        if let (MOST_MEASURES, Some(&link)) = (measures, stored.first_chunk()) {
            return (link[0] != UNKNOWN).then(|| link.map(|near| FARTHEST.saturating_sub(near)));
        }
        let stored = stored.get(..measures)?;
        let distance =
            |measure| stored.get(measure).map_or(0, |near| FARTHEST.saturating_sub(*near));
        (stored.first() != Some(&UNKNOWN)).then(|| core::array::from_fn(distance))
    }
}

/// The records in some words, in the order of learning.
#[derive(Clone)]
pub struct Records<'a> {
    words: &'a [u32],
    layout: Layout,
    pub(super) next: Place,
    /// An original that is passed over, with its repeats.
    pub(super) left_out: Option<usize>,
    /// That of all of them, if it is at hand.
    pub(super) census: Kept<Option<&'a Census>>,
}

impl<'a> Records<'a> {
    pub(super) fn new(words: &'a [u32], layout: Layout) -> Self {
        Self { words, layout, next: Place::START, left_out: None, census: [None; _] }
    }

    /// As `next`, without the code for links and repeats, for a preset that has neither.
    #[inline(always)]
    pub(super) fn next_unlinked(&mut self) -> Option<Record<'a>> {
        (self.layout.linked, self.layout.measures) = (0, 0);
        self.next_by(
            #[inline(always)]
            |layout, words, at| layout.read_inline(words, at),
        )
        .map(|(_, record)| record)
    }

    pub(super) fn originals(self) -> impl Iterator<Item = Record<'a>> + Clone {
        self.filter(|record| !record.is_repeat)
    }

    #[inline]
    pub(super) fn at(&self, place: Place) -> Option<Record<'a>> {
        self.layout.read(self.words, place).map(|(record, _)| record)
    }

    /// Those on a shortlist, or all if there is none. `next` reads one.
    #[inline(always)]
    pub(super) fn among(
        mut self,
        mut shortlist: Option<&[Pick]>,
        next: impl Fn(&mut Self) -> Option<Record<'a>>,
    ) -> impl Iterator<Item = Record<'a>> {
        core::iter::from_fn(move || {
            if let Some(picks) = &mut shortlist {
                let &[_, word, index] = picks.split_off_first()?;
                self.next = Place { word: word as usize, originals: index as usize };
            }
            next(&mut self)
        })
    }

    #[inline]
    pub(super) fn sketch(&self, record: &Record) -> &'a [u8] {
        cast_slice(&self.words[self.layout.spot(self.words, record)..][..self.layout.sketch_words])
    }

    /// Whether a record's links to all earlier ones are stored.
    #[inline]
    pub(super) fn is_linked(&self, record: &Record) -> bool {
        record.index < self.layout.linked
    }

    /// The next record and its place, in a walk that does little with each.
    ///
    /// A record's place follows from the label before it, so such a walk would wait for memory at
    /// every step. Records are of nearly one length, so it reads where a later one probably starts.
    #[inline(always)]
    pub(super) fn next_of_many(&mut self) -> Option<(Place, Record<'a>)> {
        self.next_by(Layout::read)
    }

    #[inline(always)]
    fn next_by(
        &mut self,
        read: impl Fn(&Layout, &'a [u32], Place) -> Option<(Record<'a>, Place)>,
    ) -> Option<(Place, Record<'a>)> {
        const AHEAD: usize = 12;
        loop {
            let (place, record);
            (place, (record, self.next)) = (self.next, read(&self.layout, self.words, self.next)?);
            if !CHIP {
                let later = place.word + AHEAD * (self.next.word - place.word);
                core::hint::black_box(self.words.get(later).copied().unwrap_or(0));
            }
            if Some(record.index) != self.left_out {
                return Some((place, record));
            }
        }
    }

    /// How many have a label, and how many are originals, if the words are whole and valid records.
    #[inline(always)]
    pub(super) fn checked_counts(mut self) -> Result<[usize; 2]> {
        let mut labelled = 0;
        while self.next.word < self.words.len() {
            let record;
            (record, self.next) =
                self.layout.read_inline(self.words, self.next).ok_or(MALFORMED)?;
            let is_valid = core::str::from_utf8(record.label).is_ok();
            ensure!(is_valid && record.index < self.next.originals, MALFORMED);
            labelled += usize::from(!record.label.is_empty());
        }
        Ok([labelled, self.next.originals])
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Record<'a>> {
        loop {
            let record;
            (record, self.next) = self.layout.read(self.words, self.next)?;
            if Some(record.index) != self.left_out {
                return Some(record);
            }
        }
    }
}

pub(crate) fn check_label(label: &str) -> Result<()> {
    ensure!((1..=255).contains(&label.len()), Error::LabelLength { bytes: label.len() });
    Ok(())
}

/// FNV-1a, never 0. It stands for a label where many are compared.
#[inline]
pub(super) fn fingerprint(label: &[u8]) -> u32 {
    let mix = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
    label.iter().fold(0x811c_9dc5, mix).max(1)
}
