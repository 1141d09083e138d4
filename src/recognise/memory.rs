//! Where the records of a recogniser lie, and how they grow and shrink.

use bytemuck::cast_slice_mut;

use super::forget::Removal;
use super::records::{Layout, Place};
use crate::error::{Error, Result};
use crate::flash::{Flash, Log, Sink};
use crate::format::Contents;

pub enum Memory<'a, F> {
    /// In a model file.
    ReadOnly(&'a [u32]),
    /// The caller's words, and how many of them are in use.
    Lent(&'a mut [u32], usize),
    #[cfg(feature = "alloc")]
    Heap(alloc::vec::Vec<u32>),
    Flash(F, Log),
}

/// The most words of records, so that a file's length fits its header.
const MOST_WORDS: usize = 1 << 28;

impl<F: Flash> Memory<'_, F> {
    #[inline]
    pub fn words(&self) -> &[u32] {
        match self {
            Self::ReadOnly(words) => words,
            Self::Lent(words, used) => words.get(..*used).unwrap_or_default(),
            #[cfg(feature = "alloc")]
            Self::Heap(words) => words,
            Self::Flash(flash, log) => log.records(flash),
        }
    }

    /// As [`Layout::unit_words`].
    #[inline]
    pub fn unit_words(&self) -> usize {
        if let Self::Flash(_, log) = self { log.unit_words() } else { 0 }
    }

    /// Adds a record of `len` words, or returns false if it does not fit. `model` is the file
    /// without its examples, which flash keeps beside them.
    pub fn append(
        &mut self,
        (model, is_changed): (&Contents, bool),
        len: usize,
        record: &dyn Fn(&mut Sink),
    ) -> Result<bool> {
        if let Self::Flash(flash, log) = self {
            if is_changed {
                log.outdate_model();
            }
            return log.append(flash, model, record);
        }
        let used = self.words().len();
        let Some(words) = self.resize(used + len)? else { return Ok(false) };
        let mut room: &mut [u8] = cast_slice_mut(&mut words[used..]);
        record(&mut |piece| {
            if let Some(front) = room.split_off_mut(..piece.len()) {
                front.copy_from_slice(piece);
            }
        });
        Ok(true)
    }

    /// Removes records and frees their room, or returns false if what is left does not fit.
    pub fn remove(&mut self, model: &Contents, layout: Layout, removal: Removal) -> Result<bool> {
        if let Self::Flash(flash, log) = self {
            return log.rewrite(flash, model, Place::START, &|words, place, sink| {
                removal.copy(layout, words, place, sink)
            });
        }
        let words = self.resize(self.words().len())?.unwrap_or_default();
        let used = removal.in_place(layout, words);
        self.resize(used).map(|_| true)
    }

    /// Changes how many words of RAM are in use, and returns them. `None` if they do not fit.
    pub fn resize(&mut self, len: usize) -> Result<Option<&mut [u32]>> {
        match self {
            Self::ReadOnly(_) | Self::Flash(..) => Err(Error::ReadOnly),
            _ if len > MOST_WORDS => Ok(None),
            Self::Lent(words, used) => Ok(words.get_mut(..len).inspect(|_| *used = len)),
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
