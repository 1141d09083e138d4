//! Telling one model file from another, and noticing that one has changed.

use embedded_storage::nor_flash::ReadNorFlash;

use super::CHECKSUM;
use super::blocks::Block;
use crate::error::SaveError;

/// A file's length and checksum.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Seal {
    pub file_bytes: usize,
    pub checksum: u32,
}

impl Seal {
    /// Whether the whole file lies at `start`.
    pub fn is_in<F: ReadNorFlash>(
        self,
        flash: &mut F,
        start: u32,
    ) -> Result<bool, SaveError<F::Error>> {
        if self.file_bytes > flash.capacity().saturating_sub(start as usize) {
            return Ok(false);
        }
        let mut block = Block::ERASED;
        let block = block.in_units(F::READ_SIZE)?;
        let checked_bytes = self.file_bytes - size_of::<u32>();
        let (mut checksum, mut stored) = (CHECKSUM.digest(), 0);
        for offset in (0..self.file_bytes).step_by(block.len()) {
            let len = block.len().min(self.file_bytes - offset);
            let read = &mut block[..len.next_multiple_of(F::READ_SIZE)];
            flash.read(start + offset as u32, read).map_err(SaveError::Device)?;
            let (checked, end) =
                read[..len].split_at(len.min(checked_bytes.saturating_sub(offset)));
            checksum.update(checked);
            stored = end.iter().fold(stored, |word, &byte| word >> 8 | u32::from(byte) << 24);
        }
        Ok(checksum.finalize() == self.checksum && stored == self.checksum)
    }
}

/// A file that is used in place, and the checksum that it had when it was opened. Flash can be
/// erased or programmed behind a shared borrow.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub(super) checked: &'a [u8],
    pub(super) checksum: u32,
}

impl Source<'_> {
    pub fn seal(self) -> Seal {
        Seal { file_bytes: self.checked.len() + size_of::<u32>(), checksum: self.checksum }
    }

    pub fn is_intact(self) -> bool {
        // The compiler may otherwise reuse the sum that it took of the same borrow.
        CHECKSUM.checksum(core::hint::black_box(self.checked)) == self.checksum
    }
}
