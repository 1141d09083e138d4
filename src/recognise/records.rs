//! Stored examples, laid out in memory as they are in a model file.
//!
//! A record is a label, the features, and in some presets' first records a link to each earlier
//! example: their similarity as a `u16`. Learning only appends, so a refused example leaves the rest
//! untouched.

use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::error::{Error, Result, ensure};
use crate::format::{Reader, Writer};

/// A link that was never measured.
pub const UNKNOWN: u16 = u16::MAX;

/// What a preset keeps of each example.
#[derive(Clone, Copy)]
pub struct Layout {
    pub feature_words: usize,
    /// How many records, from the first on, have links.
    pub linked: usize,
}

impl Layout {
    const fn link_words(self, index: usize) -> usize {
        if index < self.linked { index.div_ceil(2) } else { 0 }
    }

    pub const fn record_words(self, label_bytes: usize, index: usize) -> usize {
        Writer::label_words(label_bytes) + self.feature_words + self.link_words(index)
    }

    pub const fn words_for(self, examples: usize, label_bytes: usize) -> usize {
        let linked = if examples < self.linked { examples } else { self.linked };
        let links = linked.saturating_mul(linked) / 4;
        examples.saturating_mul(self.record_words(label_bytes, 0)).saturating_add(links)
    }

    /// Fills a zeroed record, and returns its links.
    pub fn fill<'a>(self, record: &'a mut [u32], label: &str, features: &[u32]) -> &'a mut [u16] {
        let (name, rest) = record.split_at_mut(Writer::label_words(label.len()));
        let (stored, links) = rest.split_at_mut(self.feature_words);
        Writer::put_label(label, name);
        stored.copy_from_slice(features);
        cast_slice_mut(links)
    }

    /// Removes every record of `label` and closes the gaps. Returns the words and the records left.
    pub fn forget(self, words: &mut [u32], label: &str) -> (usize, usize) {
        // First the links, while every record is in its place: each row is packed within itself.
        let mut start = 0;
        for index in 0.. {
            let Some((record, _)) = self.locate(words, start, index, label) else { break };
            let (earlier, rest) = words.split_at_mut(record.end - self.link_words(index));
            let links: &mut [u16] = cast_slice_mut(&mut rest[..self.link_words(index)]);
            let mut kept = 0;
            for other in Records::new(earlier, self).take(index.min(links.len())) {
                if other.label != label.as_bytes() {
                    (links[kept], kept) = (links[other.index], kept + 1);
                }
            }
            links[kept..].fill(0);
            start = record.end;
        }
        let (mut start, mut end, mut kept) = (0, 0, 0);
        for index in 0.. {
            let Some((record, forgotten)) = self.locate(words, start, index, label) else { break };
            start = record.end;
            if !forgotten {
                let len = record.len() - self.link_words(index) + self.link_words(kept);
                words.copy_within(record.start..record.end.min(record.start + len), end);
                if len > record.len() {
                    // It has moved up among the linked records, into no more room than they freed.
                    let links: &mut [u16] = cast_slice_mut(&mut words[end..][record.len()..len]);
                    links.fill(0);
                    links[..kept].fill(UNKNOWN);
                }
                (end, kept) = (end + len, kept + 1);
            }
        }
        (end, kept)
    }

    /// The words of record `index`, which begins at `start`, and whether it has this label.
    fn locate(
        self,
        words: &[u32],
        start: usize,
        index: usize,
        label: &str,
    ) -> Option<(Range<usize>, bool)> {
        let record = Records { reader: Reader(words.get(start..)?), layout: self, index }.next()?;
        Some((
            start..start + self.record_words(record.label.len(), index),
            record.label == label.as_bytes(),
        ))
    }
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub index: usize,
    pub label: &'a [u8],
    pub features: &'a [u32],
    pub links: &'a [u16],
}

impl<'a> Record<'a> {
    /// Opening a file checks every label.
    pub fn name(&self) -> &'a str {
        core::str::from_utf8(self.label).unwrap_or_default()
    }

    /// The link to an earlier record, which may be [`UNKNOWN`].
    #[inline]
    pub fn link(&self, earlier: usize) -> u16 {
        self.links.get(earlier).copied().unwrap_or(UNKNOWN)
    }

    /// Whether it knows its link to every earlier record.
    pub fn is_linked(&self) -> bool {
        self.links.len() >= self.index && !self.links.contains(&UNKNOWN)
    }
}

/// The records in some words, in the order of learning.
#[derive(Clone)]
pub struct Records<'a> {
    reader: Reader<'a>,
    layout: Layout,
    index: usize,
}

impl<'a> Records<'a> {
    pub fn new(words: &'a [u32], layout: Layout) -> Self {
        Self { reader: Reader(words), layout, index: 0 }
    }

    /// How many there are, if the words are whole records with valid labels.
    pub fn checked_count(mut self) -> Result<usize> {
        while !self.reader.0.is_empty() {
            self.reader.clone().label()?;
            self.read()?;
        }
        Ok(self.index)
    }

    #[inline]
    fn read(&mut self) -> Result<Record<'a>> {
        let (index, label) = (self.index, self.reader.label_bytes()?);
        let features = self.reader.words(self.layout.feature_words)?;
        let links = cast_slice(self.reader.words(self.layout.link_words(index))?);
        self.index += 1;
        Ok(Record { index, label, features, links })
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    #[inline]
    fn next(&mut self) -> Option<Record<'a>> {
        self.read().ok()
    }
}

pub(crate) fn check_label(label: &str) -> Result<()> {
    ensure!((1..=255).contains(&label.len()), Error::LabelLength { bytes: label.len() });
    Ok(())
}
