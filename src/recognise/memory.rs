//! Where the records of a recogniser lie, and how they grow.

use crate::error::{Error, Result};

pub enum Memory<'a> {
    /// In a model file.
    ReadOnly(&'a [u32]),
    /// The caller's words, and how many of them are in use.
    Lent(&'a mut [u32], usize),
    #[cfg(feature = "alloc")]
    Heap(alloc::vec::Vec<u32>),
}

impl Memory<'_> {
    /// The most words of records, so that a file's length fits its header.
    const MOST_WORDS: usize = 1 << 28;

    #[inline]
    pub fn words(&self) -> &[u32] {
        match self {
            Self::ReadOnly(words) => words,
            Self::Lent(words, used) => words.get(..*used).unwrap_or_default(),
            #[cfg(feature = "alloc")]
            Self::Heap(words) => words,
        }
    }

    /// Changes how many words are in use, and returns them; new ones are zeros. `None` if they do not fit.
    pub fn resize(&mut self, len: usize) -> Result<Option<&mut [u32]>> {
        match self {
            Self::ReadOnly(_) => Err(Error::ReadOnly),
            _ if len > Self::MOST_WORDS => Ok(None),
            Self::Lent(words, used) => {
                let Some(words) = words.get_mut(..len) else { return Ok(None) };
                words[len.min(*used)..].fill(0);
                *used = len;
                Ok(Some(words))
            }
            #[cfg(feature = "alloc")]
            Self::Heap(words) => {
                let more = len.saturating_sub(words.len());
                words.try_reserve(more).map_err(|_| Error::OutOfMemory { bytes: 4 * len })?;
                words.resize(len, 0);
                Ok(Some(words))
            }
        }
    }
}
