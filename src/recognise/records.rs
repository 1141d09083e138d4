//! Stored examples, laid out in memory as they are in a model file.
//!
//! A record is a label, which is empty for a counter-example, and the features. Most are
//! *originals*, and the first originals have a *link* to each earlier one: their distances. A
//! *repeat* is nearly the same as an original, and starts with a mark that names it. Learning only
//! appends, so a refused example leaves the rest untouched.

use bytemuck::{cast_slice, cast_slice_mut};

use super::preset::{Distances, FARTHEST, MOST_MEASURES};
use crate::error::{Error, Result, ensure};
use crate::format::{MALFORMED, Reader, Writer};

/// A link that was never measured. The others hold [`FARTHEST`] less each distance.
const UNKNOWN: u16 = u16::MAX;
/// The originals that a mark can name.
pub const MARKABLE: usize = (1 << 24) - 1;

/// A label's first byte is its length, so only an empty label shares the mark's low byte of 0.
const fn mark(original: usize) -> u32 {
    (original as u32 + 1) << 8
}

/// What a preset keeps of each example.
#[derive(Clone, Copy)]
pub struct Layout {
    pub feature_words: usize,
    /// How many originals, from the first on, have links.
    pub linked: usize,
    /// The distances in a link; 0 for a preset that has neither links nor repeats.
    pub measures: usize,
}

impl Layout {
    const fn link_words(self, index: usize) -> usize {
        if index < self.linked { (index * self.measures).div_ceil(2) } else { 0 }
    }

    /// The words of original `index`, or of a repeat.
    pub const fn record_words(self, label_bytes: usize, index: Option<usize>) -> usize {
        let more = match index {
            Some(index) => self.link_words(index),
            None => 1,
        };
        Writer::label_words(label_bytes) + self.feature_words + more
    }

    /// The most words that this many records take.
    pub const fn words_for(self, examples: usize, label_bytes: usize) -> usize {
        let linked = if examples < self.linked { examples } else { self.linked };
        let links = linked.saturating_mul(linked).saturating_mul(self.measures) / 4;
        let record =
            self.record_words(label_bytes, if self.measures == 0 { Some(0) } else { None });
        examples.saturating_mul(record).saturating_add(links)
    }

    /// Fills a zeroed record: a repeat of some original, or an original at these distances.
    pub fn fill(
        self,
        mut record: &mut [u32],
        (label, features): (&str, &[u8]),
        repeats: Option<usize>,
        links: &[Distances],
    ) {
        if let Some(original) = repeats {
            record[0] = mark(original);
            record = &mut record[1..];
        }
        let (name, rest) = record.split_at_mut(Writer::label_words(label.len()));
        let (stored, rest) = rest.split_at_mut(self.feature_words);
        Writer::put_label(label, name);
        cast_slice_mut(stored).copy_from_slice(features);
        let distances = links.iter().flat_map(|link| &link[..self.measures]);
        for (stored, distance) in cast_slice_mut::<u32, u16>(rest).iter_mut().zip(distances) {
            *stored = FARTHEST - distance;
        }
    }

    /// Removes every record of `label`, closes the gaps, and returns the words left.
    pub fn forget(self, words: &mut [u32], label: &str) -> usize {
        // First what names other records, while each is in its place.
        let mut next = Place::START;
        while let Some((record, after)) = self.read(words, next) {
            let (index, is_repeat, start) = (record.index, record.is_repeat, next.word);
            let links = if is_repeat { 0 } else { self.link_words(index) };
            next = after;
            if self.measures == 0 || (links == 0 && !is_repeat) {
                continue;
            }
            let (earlier, record) = words[..after.word].split_at_mut(start);
            let kept = Records::new(earlier, self).originals().take(index);
            let kept = kept.filter(|other| other.label != label.as_bytes());
            if is_repeat {
                record[0] = mark(kept.count());
                continue;
            }
            let start = record.len() - links;
            let (links, mut end) = (cast_slice_mut::<u32, u16>(&mut record[start..]), 0);
            for other in kept {
                links.copy_within(
                    other.index * self.measures..(other.index + 1) * self.measures,
                    end,
                );
                end += self.measures;
            }
            links[end..].fill(0);
        }
        let (mut next, mut end, mut kept) = (Place::START, 0, 0);
        while let Some((record, after)) = self.read(words, next) {
            let start = core::mem::replace(&mut next, after).word;
            if record.label == label.as_bytes() {
                continue;
            }
            let index = (!record.is_repeat).then_some(kept);
            let (before, len) = (after.word - start, self.record_words(record.label.len(), index));
            words.copy_within(start..start + before.min(len), end);
            if len > before {
                // It has moved up among the linked records, into no more room than they freed.
                let links: &mut [u16] = cast_slice_mut(&mut words[end..][before..len]);
                links.fill(0);
                links[..kept * self.measures].fill(UNKNOWN);
            }
            (end, kept) = (end + len, kept + usize::from(index.is_some()));
        }
        end
    }

    /// The record at a place, and the place after it.
    #[inline(always)]
    fn read(self, words: &[u32], at: Place) -> Option<(Record<'_>, Place)> {
        let mut reader = Reader(words.get(at.word..)?);
        let first = *reader.0.first()?;
        let is_repeat = self.measures > 0 && first != 0 && first as u8 == 0;
        let index = if is_repeat { (reader.word().ok()? >> 8) as usize - 1 } else { at.originals };
        let label = reader.label_bytes().ok()?;
        let features = cast_slice(reader.words(self.feature_words).ok()?);
        let links = reader.words(if is_repeat { 0 } else { self.link_words(index) }).ok()?;
        let after = Place {
            word: words.len() - reader.0.len(),
            originals: at.originals + usize::from(!is_repeat),
        };
        Some((Record { index, is_repeat, label, features, links: cast_slice(links) }, after))
    }
}

/// Where a record starts, and how many originals come before it.
#[derive(Clone, Copy)]
pub struct Place {
    word: usize,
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
    pub label: &'a [u8],
    pub features: &'a [u8],
    links: &'a [u16],
}

impl<'a> Record<'a> {
    /// Opening a file checks every label.
    pub fn name(&self) -> &'a str {
        core::str::from_utf8(self.label).unwrap_or_default()
    }

    /// The distances to another original, if either has stored them.
    #[inline]
    pub fn link(&self, other: &Self, measures: usize) -> Option<Distances> {
        // Which is the later cannot be predicted.
        let later = core::hint::select_unpredictable(other.index < self.index, self, other);
        let stored = later.links.get(self.index.min(other.index) * measures..)?;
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
}

impl<'a> Records<'a> {
    pub(super) fn new(words: &'a [u32], layout: Layout) -> Self {
        Self { words, layout, next: Place::START, left_out: None }
    }

    pub(super) fn originals(self) -> impl Iterator<Item = Record<'a>> + Clone {
        self.filter(|record| !record.is_repeat)
    }

    /// How many have a label, and how many are originals, if the words are whole and valid records.
    #[inline(always)]
    pub(super) fn checked_counts(mut self) -> Result<[usize; 2]> {
        let mut labelled = 0;
        while self.next.word < self.words.len() {
            let record = self.next().ok_or(MALFORMED)?;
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
