//! The sectors that hold the examples. A product takes its `NorFlash` from its chip's crate.

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use ventral::flash::Region;

const SECTOR: usize = 1024;

/// Words that are erased to ones by the sector, and then lose ones by being written.
pub struct Sectors(*mut [u32]);

impl Sectors {
    /// All that the memory map sets aside.
    ///
    /// # Safety
    /// A program may call it once.
    pub unsafe fn take() -> ventral::Result<Region<'static, Self>> {
        let sectors = Self(reserved());
        let offsets = 0..sectors.capacity() as u32;
        Region::mapped(sectors, offsets, Self::bytes)
    }

    fn bytes(&self) -> &[u8] {
        // SAFETY: the words are this value's alone, and change only through `&mut self`.
        bytemuck::cast_slice(unsafe { &*self.0 })
    }

    fn word(&self, offset: usize) -> Result<*mut u32, NorFlashErrorKind> {
        let word = self.0.cast::<u32>().wrapping_add(offset / 4);
        (offset < self.capacity()).then_some(word).ok_or(NorFlashErrorKind::OutOfBounds)
    }
}

#[cfg(target_os = "none")]
fn reserved() -> *mut [u32] {
    unsafe extern "C" {
        static mut _store_start: u32;
        static _store_end: u32;
    }
    let (start, end) = (&raw mut _store_start, &raw const _store_end);
    core::ptr::slice_from_raw_parts_mut(start, (end.addr() - start.addr()) / 4)
}

#[cfg(not(target_os = "none"))]
fn reserved() -> *mut [u32] {
    vec![0; 128 << 10].leak()
}

impl ErrorType for Sectors {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Sectors {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        let stored = self.bytes().get(offset as usize..offset as usize + bytes.len());
        stored.map(|stored| bytes.copy_from_slice(stored)).ok_or(NorFlashErrorKind::OutOfBounds)
    }

    fn capacity(&self) -> usize {
        4 * self.0.len()
    }
}

impl NorFlash for Sectors {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = SECTOR;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        for offset in (from as usize / SECTOR..to as usize / SECTOR).map(|index| index * SECTOR) {
            // SAFETY: a sector starts there.
            unsafe { controller::erase(self.word(offset)?) };
        }
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        for (index, bytes) in bytes.as_chunks().0.iter().enumerate() {
            let word = self.word(offset as usize + 4 * index)?;
            // SAFETY: it is a word of the sectors.
            unsafe { controller::write(word, u32::from_le_bytes(*bytes)) };
        }
        Ok(())
    }
}

/// The nRF51's, which halts the CPU until it is done.
#[cfg(board = "m0")]
mod controller {
    const CONFIG: *mut u32 = 0x4001_e504 as _;
    const ERASE_PAGE: *mut u32 = 0x4001_e508 as _;

    pub unsafe fn erase(sector: *mut u32) {
        // SAFETY: the caller names a sector that holds no code.
        unsafe { write_in_mode(2, ERASE_PAGE, sector.addr() as u32) }
    }

    pub unsafe fn write(word: *mut u32, value: u32) {
        // SAFETY: as above.
        unsafe { write_in_mode(1, word, value) }
    }

    unsafe fn write_in_mode(mode: u32, word: *mut u32, value: u32) {
        // SAFETY: the chip has this register, and the caller vouches for the word.
        unsafe {
            CONFIG.write_volatile(mode);
            word.write_volatile(value);
            CONFIG.write_volatile(0);
        }
    }
}

/// The other boards have memory where a chip has flash.
#[cfg(not(board = "m0"))]
mod controller {
    pub unsafe fn erase(sector: *mut u32) {
        // SAFETY: the caller names a sector.
        unsafe { sector.write_bytes(0xff, super::SECTOR / 4) }
    }

    pub unsafe fn write(word: *mut u32, value: u32) {
        // SAFETY: the caller names a word of the sectors.
        unsafe { *word &= value }
    }
}
