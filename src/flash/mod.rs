//! Examples that live in flash, so that a device still knows them after a power cut.
//!
//! [`Recogniser::in_flash`](crate::Recogniser::in_flash) takes a [`Region`] of any `NorFlash`. Learning
//! appends to it and classifying reads it in place, so RAM does not grow with the examples.
//! `docs/flash.md` has a whole program, and the layout.
//!
//! The region is two halves, of which one is live. Forgetting copies what is kept to the other half,
//! and writes that half's header last. So at any moment one half is whole.

mod entry;
mod log;
mod region;
mod survey;

use core::ops::Range;

pub(crate) use entry::{Sink, entries, entry_at};
pub(crate) use log::Log;
pub use region::Region;
#[cfg(feature = "alloc")]
pub(crate) use survey::Half;

use crate::error::{Error, FlashError, Result};

/// Flash that can be read in place. [`Region`] makes one of a `NorFlash`; implement it for a driver
/// whose sizes are known only at run time. Offsets count from the start of [`bytes`](Self::bytes).
pub trait Flash {
    /// What it holds. It starts at a sector and at a multiple of four bytes.
    fn bytes(&self) -> &[u8];

    /// The unit of writing, from 1 to 256 bytes.
    fn write_size(&self) -> usize;

    /// The bytes of a sector.
    fn erase_size(&self) -> usize;

    /// Programs whole units that have not been written since they were erased, up to 256 bytes.
    ///
    /// # Errors
    /// If the driver fails.
    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<(), FlashError>;

    /// Sets whole sectors to 0xFF.
    ///
    /// # Errors
    /// If the driver fails.
    fn erase(&mut self, range: Range<usize>) -> Result<(), FlashError>;

    /// Erases all of it, and so everything that was learnt in it.
    ///
    /// # Errors
    /// If the driver fails.
    fn clear(&mut self) -> Result<()> {
        let bytes = self.bytes().len();
        self.erase(0..bytes - bytes.checked_rem(self.erase_size()).unwrap_or(0))
            .map_err(Error::Flash)
    }
}

impl<F: Flash + ?Sized> Flash for &mut F {
    fn bytes(&self) -> &[u8] {
        F::bytes(self)
    }

    fn write_size(&self) -> usize {
        F::write_size(self)
    }

    fn erase_size(&self) -> usize {
        F::erase_size(self)
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<(), FlashError> {
        F::write(self, offset, bytes)
    }

    fn erase(&mut self, range: Range<usize>) -> Result<(), FlashError> {
        F::erase(self, range)
    }
}

/// The flash of a recogniser that has none. It has no values, so no code for flash is linked.
#[derive(Clone, Copy, Debug)]
pub enum NoFlash {}

impl Flash for NoFlash {
    fn bytes(&self) -> &[u8] {
        match *self {}
    }

    fn write_size(&self) -> usize {
        match *self {}
    }

    fn erase_size(&self) -> usize {
        match *self {}
    }

    fn write(&mut self, _: usize, _: &[u8]) -> Result<(), FlashError> {
        match *self {}
    }

    fn erase(&mut self, _: Range<usize>) -> Result<(), FlashError> {
        match *self {}
    }
}
