//! Writing a recogniser's model file: to any sink, in blocks, or to a slot of flash.

use core::ops::Range;

use embedded_storage::nor_flash::NorFlash;

use super::{Preset, Recogniser};
use crate::error::{SaveError, ensure};
use crate::flash::Flash;
use crate::format::{Seal, write_blocks};

impl<'a, P: Preset<'a>, F: Flash> Recogniser<'a, P, F> {
    /// Hands `sink` the model file, in pieces whose lengths are multiples of four bytes. For flash,
    /// use [`save_to_flash`](Self::save_to_flash) or [`save_blocks`](Self::save_blocks).
    ///
    /// The checksum is taken before the first piece. If the file that the recogniser was opened from
    /// is overwritten, before the call or during it, a file with wrong contents has a wrong checksum.
    pub fn save(&self, mut sink: impl FnMut(&[u8])) {
        let mut seal = self.seal();
        if !self.source_is_intact() {
            seal.checksum = !seal.checksum;
        }
        self.write(seal, &mut sink);
    }

    /// As [`save`](Self::save), for a sink that can fail, such as a file or a serial port.
    ///
    /// # Errors
    /// The sink's first, after which it is not called again.
    pub fn try_save<E>(&self, mut sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let mut outcome = Ok(());
        self.save(|piece| {
            if outcome.is_ok() {
                outcome = sink(piece);
            }
        });
        outcome
    }

    /// Hands `write` the model file in order, as offsets and blocks for a flash driver, and returns
    /// the file's length. Both are multiples of `write_size`; the last block is padded with 0xFF.
    ///
    /// # Errors
    /// The first of `write`, after which it is not called again; if `write_size` is not 1 to 256; or
    /// if the file that the recogniser was opened from has been overwritten.
    pub fn save_blocks<E>(
        &self,
        write_size: usize,
        write: impl FnMut(usize, &[u8]) -> Result<(), E>,
    ) -> Result<usize, SaveError<E>> {
        ensure!(self.source_is_intact(), SaveError::SourceChanged);
        let seal = self.seal();
        self.write_sealed_blocks(seal, write_size, write).map(|()| seal.file_bytes)
    }

    /// Erases the sectors at the start of `slot` that the model file needs, writes it, reads it back,
    /// and returns its length. `slot` is a range of the flash's offsets that starts at a sector.
    ///
    /// A recogniser reads the file that it was opened from for as long as it lives, so alternate
    /// between two slots. A slot that holds that file is refused; if it is only a copy, erase it first.
    ///
    /// # Errors
    /// With the flash untouched, [`SaveError::SlotInUse`], [`SaveError::SlotTooSmall`] and
    /// [`SaveError::WriteSize`]. Otherwise the flash's own, [`SaveError::NotStored`] or
    /// [`SaveError::SourceChanged`].
    pub fn save_to_flash<N: NorFlash>(
        &self,
        flash: &mut N,
        slot: Range<u32>,
    ) -> Result<usize, SaveError<N::Error>> {
        let write_size = N::WRITE_SIZE;
        ensure!(write_size <= crate::format::MAX_WRITE_SIZE, SaveError::WriteSize(write_size));
        ensure!(self.source_is_intact(), SaveError::SourceChanged);
        let seal = self.seal();
        let needed = seal.file_bytes.next_multiple_of(N::ERASE_SIZE);
        let found = flash.capacity().min(slot.end as usize).saturating_sub(slot.start as usize);
        ensure!(needed <= found, SaveError::SlotTooSmall { needed, found });
        if let Some(source) = self.source {
            ensure!(!source.seal().is_in(flash, slot.start)?, SaveError::SlotInUse);
        }
        flash.erase(slot.start, slot.start + needed as u32).map_err(SaveError::Device)?;
        self.write_sealed_blocks(seal, write_size, |offset, block| {
            flash.write(slot.start + offset as u32, block)
        })?;
        ensure!(seal.is_in(flash, slot.start)?, SaveError::NotStored);
        Ok(seal.file_bytes)
    }

    fn write_sealed_blocks<E>(
        &self,
        seal: Seal,
        write_size: usize,
        write: impl FnMut(usize, &[u8]) -> Result<(), E>,
    ) -> Result<(), SaveError<E>> {
        write_blocks(|sink| self.write(seal, sink), write_size, write)?;
        ensure!(self.source_is_intact(), SaveError::SourceChanged);
        Ok(())
    }

    fn source_is_intact(&self) -> bool {
        self.source.is_none_or(|source| source.is_intact())
    }

    fn seal(&self) -> Seal {
        self.with_contents(|contents| contents.seal())
    }

    fn write(&self, seal: Seal, sink: &mut dyn FnMut(&[u8])) {
        self.with_contents(|contents| contents.write(seal, sink));
    }
}
