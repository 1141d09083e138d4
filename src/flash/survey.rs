//! Finding the live half among some words of flash, on a device or in a dump.

use core::ops::Range;

use super::entry::{ERASED, entry_at, span, whole_entry_at};
use crate::error::{Error, ModelError, Result, ensure};

const TAG: u32 = u32::from_le_bytes(*b"VLOG");
const VERSION: u32 = 1;
pub const HEADER_WORDS: usize = 6;
/// Features can look like the start of an entry, but seldom do. This bounds the checksums taken for them.
const MOST_SUSPECTS: usize = 16;

/// A half of a region: a header, a model file with no examples, and then one entry for each example.
/// Places are indices of the region's words.
#[derive(Clone)]
pub struct Half {
    pub start: usize,
    pub words: usize,
    pub unit_words: usize,
    /// One more than that of the half which it was copied from.
    pub generation: u32,
    pub records: Range<usize>,
}

impl Half {
    /// The newest half that is undamaged, or `None` if there is no header.
    #[cfg_attr(chip, inline)]
    pub fn live(words: &[u32]) -> Result<Option<Self>> {
        let (mut newest, mut fault) = (None::<Self>, None);
        for start in (0..words.len()).filter(|start| words.get(start + 2) == Some(&TAG)) {
            let Some((header, _)) = whole_entry_at(words, start, 1) else { continue };
            match Self::read(words, start, header) {
                Ok(half) if newest.as_ref().is_some_and(|n| n.generation >= half.generation) => {}
                Ok(half) => newest = Some(half),
                // An erase that was cut short may spare a header, and then the other half is whole.
                Err(error @ Error::Model(ModelError::Checksum)) => fault = Some(error),
                Err(error) => return Err(error),
            }
        }
        fault.filter(|_| newest.is_none()).map_or(Ok(newest), Err)
    }

    /// What is written last, once `records` have been copied.
    pub fn header(&self) -> [u32; HEADER_WORDS] {
        let copied = (self.records.end - self.start) as u32;
        [TAG, VERSION, self.generation, self.words as u32, self.unit_words as u32, copied]
    }

    #[cfg_attr(chip, inline)]
    fn read(words: &[u32], start: usize, header: &[u32]) -> Result<Self> {
        const DAMAGED: Error = Error::Model(ModelError::Checksum);
        let version = header.get(1).copied().unwrap_or(0);
        ensure!(version == VERSION, Error::Model(ModelError::Version(version)));
        let &[_, _, generation, len, unit_words @ 1..=256, copied] = header else {
            return Err(Error::Model(ModelError::Malformed));
        };
        let (end, unit_words) = (start.saturating_add(len as usize), unit_words as usize);
        let short = ModelError::Truncated { needed: end.saturating_mul(4), found: 4 * words.len() };
        let words = words.get(..end).ok_or(Error::Model(short))?;
        let whole = |at| whole_entry_at(words, at, unit_words).map(|(_, next)| next);
        let first = whole(start + span(HEADER_WORDS, unit_words)).ok_or(DAMAGED)?;
        let last = core::iter::successors(Some(first), |at| whole(*at)).last().unwrap_or(first);
        // Nothing is appended after a torn entry, so a whole one beyond it shows that bits have changed.
        let later = (last..end).step_by(unit_words).filter(|at| entry_at(words, *at, 1).is_some());
        let has_gap = later.take(MOST_SUSPECTS).any(|at| whole(at).is_some());
        ensure!(last - start >= copied as usize && !has_gap, DAMAGED);
        Ok(Self { start, words: len as usize, unit_words, generation, records: first..last })
    }

    /// The model file that says what the records mean.
    pub fn model<'w>(&self, words: &'w [u32]) -> &'w [u8] {
        let at = self.start + span(HEADER_WORDS, self.unit_words);
        entry_at(words, at, self.unit_words).map_or(&[], |(file, _)| bytemuck::cast_slice(file))
    }

    /// Whether all that follows the records is erased.
    pub fn has_clean_tail(&self, words: &[u32]) -> bool {
        words[self.records.end..self.start + self.words].iter().all(|word| *word == ERASED)
    }
}
