//! Regrouping a file's pieces into blocks that flash can program.

use crate::error::SaveError;

/// The largest write size of a flash that a model can be saved to, and the most bytes in one write.
pub const MAX_WRITE_SIZE: usize = 256;

const ERASED: u8 = 0xff;

/// Some flash controllers read what they program a word at a time.
#[repr(align(8))]
pub struct Block(pub [u8; MAX_WRITE_SIZE]);

impl Block {
    pub const ERASED: Self = Self([ERASED; _]);

    /// The longest start that is a multiple of `unit` bytes.
    pub fn in_units<E>(&mut self, unit: usize) -> Result<&mut [u8], SaveError<E>> {
        match unit {
            1..=MAX_WRITE_SIZE => Ok(&mut self.0[..MAX_WRITE_SIZE / unit * unit]),
            _ => Err(SaveError::WriteSize(unit)),
        }
    }
}

/// Hands `write` the pieces that `file` gives, as blocks with their offsets, until it fails.
pub fn write_blocks<E>(
    file: impl FnOnce(&mut dyn FnMut(&[u8])),
    write_size: usize,
    mut write: impl FnMut(usize, &[u8]) -> Result<(), E>,
) -> Result<(), SaveError<E>> {
    let mut block = Block::ERASED;
    let block = block.in_units(write_size)?;
    let (mut offset, mut filled, mut outcome) = (0, 0, Ok(()));
    file(&mut |mut piece| {
        while !piece.is_empty() && outcome.is_ok() {
            let (taken, rest) = piece.split_at(piece.len().min(block.len() - filled));
            block[filled..][..taken.len()].copy_from_slice(taken);
            (piece, filled) = (rest, filled + taken.len());
            if filled == block.len() {
                outcome = write(offset, block);
                (offset, filled) = (offset + filled, 0);
            }
        }
    });
    if filled > 0 {
        block[filled..].fill(ERASED);
        outcome = write(offset, &block[..filled.next_multiple_of(write_size)]);
    }
    outcome.map_err(SaveError::Device)
}
