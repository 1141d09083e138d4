//! Carving aligned buffers out of the caller's bytes.

use bytemuck::Pod;

use crate::error::{Buffer, Error, Result};
use crate::simd::CHIP;

/// Vector loads want whole cache lines; a CPU without them needs only whole words.
pub(crate) const ALIGNMENT: usize = if CHIP { 4 } else { 64 };

/// The room that [`Arena::take`] uses for this many bytes.
pub(crate) const fn padded(bytes: usize) -> usize {
    bytes.saturating_add(ALIGNMENT - 1) & !(ALIGNMENT - 1)
}

/// The bytes that a caller must lend, at any address, for buffers of these sizes.
pub(crate) const fn room_for(buffers: &[usize]) -> usize {
    let (mut total, mut index) = (ALIGNMENT - 1, 0);
    while index < buffers.len() {
        total = total.saturating_add(padded(buffers[index]));
        index += 1;
    }
    total
}

pub(crate) const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

pub(crate) const fn smaller(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

/// Aligned bytes that are handed out from the front.
pub struct Arena<'a>(&'a mut [u8]);

impl<'a> Arena<'a> {
    /// `needed` comes from [`room_for`], so that success does not depend on the slice's address.
    #[inline]
    pub(crate) fn scratch(bytes: &'a mut [u8], needed: usize) -> Result<Self> {
        Self::new(Buffer::Scratch, bytes, needed)
    }

    #[inline]
    pub(crate) fn storage(bytes: &'a mut [u8], needed: usize) -> Result<Self> {
        Self::new(Buffer::Storage, bytes, needed)
    }

    #[inline]
    pub(crate) fn memory(bytes: &'a mut [u8], needed: usize) -> Result<Self> {
        Self::new(Buffer::Memory, bytes, needed)
    }

    fn new(what: Buffer, bytes: &'a mut [u8], needed: usize) -> Result<Self> {
        let (found, skipped) = (bytes.len(), bytes.as_ptr().addr().wrapping_neg() % ALIGNMENT);
        match bytes.get_mut(skipped..) {
            Some(aligned) if found >= needed => Ok(Self(aligned)),
            _ => Err(Error::BufferTooSmall { what, needed, found }),
        }
    }

    pub(crate) fn take<T: Pod>(&mut self, len: usize) -> &'a mut [T] {
        let bytes = len * size_of::<T>();
        let (front, rest) = core::mem::take(&mut self.0).split_at_mut(padded(bytes));
        self.0 = rest;
        // It is aligned and whole. The cast that panics would put its messages into firmware.
        bytemuck::try_cast_slice_mut(&mut front[..bytes]).unwrap_or_default()
    }

    /// The same bytes for a while; what is taken from the result is free again afterwards.
    pub(crate) fn reborrow(&mut self) -> Arena<'_> {
        Arena(self.0)
    }

    pub(crate) fn rest(self) -> &'a mut [u8] {
        self.0
    }
}
