//! One entry of the log: its length in words, that length inverted, the words, and their checksum.
//!
//! Erased words pad it to whole *units*, the fewest words that are also whole writes, so that no part
//! of the flash is programmed twice.

use bytemuck::cast_slice;

use super::Flash;
use crate::error::{Error, FlashError, Result, ensure};
use crate::format::{Block, CHECKSUM, MAX_WRITE_SIZE};

pub const ERASED: u32 = u32::MAX;
const LEAD_WORDS: usize = 2;

/// Takes bytes piece by piece.
pub type Sink<'s> = dyn FnMut(&[u8]) + 's;

/// Hands a sink an entry's bytes, which are whole words, given the words of the flash.
///
/// The flash cannot be read while it is written, so this runs once more for each block.
pub type Source<'s> = dyn Fn(&[u32], &mut Sink) + 's;

/// The words that an entry of `len` words takes.
pub const fn span(len: usize, unit_words: usize) -> usize {
    (LEAD_WORDS + len + 1).next_multiple_of(unit_words)
}

/// The entry at `at`, unchecked, and where the next one starts.
#[inline]
pub fn entry_at(words: &[u32], at: usize, unit_words: usize) -> Option<(&[u32], usize)> {
    let (&[len, inverted], rest) = words.get(at..)?.split_first_chunk()?;
    let entry = rest.get(..len as usize).filter(|_| len == !inverted)?;
    Some((entry, at + span(entry.len(), unit_words)))
}

/// The entries that follow each other from the first word on, unchecked.
pub fn entries(words: &[u32], unit_words: usize) -> impl Iterator<Item = &[u32]> + Clone {
    let first = entry_at(words, 0, unit_words);
    core::iter::successors(first, move |(_, next)| entry_at(words, *next, unit_words))
        .map(|(entry, _)| entry)
}

/// As [`entry_at`], if it is all there and its checksum is right.
#[inline(never)]
pub fn whole_entry_at(words: &[u32], at: usize, unit_words: usize) -> Option<(&[u32], usize)> {
    let (entry, next) = entry_at(words, at, unit_words)?;
    let stored = *words.get(..next)?.get(at + LEAD_WORDS + entry.len())?;
    (!entry.is_empty() && CHECKSUM.checksum(cast_slice(entry)) == stored).then_some((entry, next))
}

#[inline]
pub fn words_of(flash: &(impl Flash + ?Sized)) -> &[u32] {
    let bytes = flash.bytes();
    bytemuck::try_cast_slice(&bytes[..bytes.len() & !3]).unwrap_or_default()
}

/// The words in the entry that `source` gives.
#[inline(never)]
pub fn len_of(flash: &dyn Flash, source: &Source) -> usize {
    let mut bytes = 0;
    source(words_of(flash), &mut |piece| bytes += piece.len());
    bytes / 4
}

/// Writes an entry to erased words from `at` on, reads it back, and returns where the next one starts.
#[inline(never)]
pub fn write(
    flash: &mut dyn Flash,
    (at, unit_words): (usize, usize),
    source: &Source,
) -> Result<usize> {
    let (len, mut checksum) = (len_of(flash, source), CHECKSUM.digest());
    source(words_of(flash), &mut |piece| checksum.update(piece));
    let (checksum, bytes) = (checksum.finalize(), 4 * span(len, unit_words));
    let block_bytes = MAX_WRITE_SIZE - MAX_WRITE_SIZE % flash.write_size();
    for start in (0..bytes).step_by(block_bytes) {
        let (mut block, mut passed) = (Block::ERASED, 0);
        let block = &mut block.0[..block_bytes.min(bytes - start)];
        let keep_overlap: &mut Sink = &mut |piece: &[u8]| {
            let from = piece.get(start.saturating_sub(passed)..).unwrap_or_default();
            let to = block.get_mut(passed.saturating_sub(start)..).unwrap_or_default();
            let shared = from.len().min(to.len());
            to[..shared].copy_from_slice(&from[..shared]);
            passed += piece.len();
        };
        keep_overlap(cast_slice(&[len as u32, !(len as u32)]));
        source(words_of(flash), keep_overlap);
        keep_overlap(&checksum.to_le_bytes());
        let offset = 4 * at + start;
        flash.write(offset, block).map_err(Error::Flash)?;
        let stored = flash.bytes().get(offset..offset + block.len());
        ensure!(stored == Some(block), Error::Flash(FlashError::Worn));
    }
    Ok(at + bytes / 4)
}
