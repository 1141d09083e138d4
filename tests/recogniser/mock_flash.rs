//! NOR flash that enforces its rules, wears out, and loses power.

use std::ops::Range;

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use ventral::Random;

pub const SECTOR: usize = 768;

/// What the write or the erase of a sector has done when the power fails.
#[derive(Clone, Copy, Debug)]
pub enum Tear {
    Nothing,
    FirstHalf,
    SecondHalf,
    RandomBits,
    /// No bit has changed yet, but the bytes are no longer fit to be programmed.
    Unseen,
    Everything,
}

impl Tear {
    pub const ALL: [Self; 6] = {
        use Tear::*;
        [Nothing, FirstHalf, SecondHalf, RandomBits, Unseen, Everything]
    };
}

/// Its bytes are programmed once after each erase.
#[derive(Clone)]
pub struct MockFlash<const WRITE: usize, const READ: usize = 1> {
    pub bytes: Vec<u8>,
    /// The bytes that may be programmed.
    pub erased: Vec<bool>,
    /// The writes, and erases of a sector, until the power fails.
    pub life: usize,
    pub tear: Tear,
    /// Bytes that stay erased, without an error.
    pub worn: Range<usize>,
}

impl<const WRITE: usize, const READ: usize> MockFlash<WRITE, READ> {
    pub fn new(sectors: usize) -> Self {
        let (bytes, erased) = (vec![0x5a; sectors * SECTOR], vec![false; sectors * SECTOR]);
        Self { bytes, erased, life: usize::MAX, tear: Tear::Nothing, worn: 0..0 }
    }

    fn change(&mut self, start: usize, to: &[u8], erases: bool) -> Result<(), NorFlashErrorKind> {
        let tear = match self.life {
            0 => std::mem::replace(&mut self.tear, Tear::Nothing),
            _ => Tear::Everything,
        };
        let mut random = Random::new(start as u64);
        for (done, &byte) in to.iter().enumerate() {
            let reached = match tear {
                Tear::Nothing => break,
                Tear::FirstHalf if 2 * done >= to.len() => 0,
                Tear::SecondHalf if 2 * done < to.len() => 0,
                Tear::RandomBits => random.below(256) as u8,
                Tear::Unseen => 0,
                _ => 0xff,
            };
            let at = start + done;
            let byte = if self.worn.contains(&at) { 0xff } else { byte };
            self.bytes[at] = self.bytes[at] & !reached | byte & reached;
            self.erased[at] = erases && self.life > 0;
        }
        self.life = self.life.checked_sub(1).ok_or(NorFlashErrorKind::Other)?;
        Ok(())
    }
}

impl<const WRITE: usize, const READ: usize> ErrorType for MockFlash<WRITE, READ> {
    type Error = NorFlashErrorKind;
}

impl<const WRITE: usize, const READ: usize> ReadNorFlash for MockFlash<WRITE, READ> {
    const READ_SIZE: usize = READ;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len()).unwrap();
        bytes.copy_from_slice(&self.bytes[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl<const WRITE: usize, const READ: usize> NorFlash for MockFlash<WRITE, READ> {
    const WRITE_SIZE: usize = WRITE;
    // Sectors hold whole writes.
    const ERASE_SIZE: usize =
        SECTOR / (4 * WRITE) * (4 * WRITE) + SECTOR * (4 * WRITE > SECTOR) as usize;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to).unwrap();
        let mut sectors = (from as usize..to as usize).step_by(Self::ERASE_SIZE);
        sectors.try_for_each(|start| self.change(start, &[0xff; SECTOR][..Self::ERASE_SIZE], true))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len()).unwrap();
        let place = offset as usize..offset as usize + bytes.len();
        if self.life > 0 && self.erased[place.clone()].contains(&false) {
            // Nothing can know of a tear that changed no bit, so the controller refuses.
            assert!(self.bytes[place].iter().all(|byte| *byte == 0xff), "{offset} is not erased");
            return Err(NorFlashErrorKind::Other);
        }
        self.change(offset as usize, bytes, false)
    }
}
