//! Minima and maxima between strips of blocks, bounds-checked once for many passes.

use core::marker::PhantomData;

use super::{Block, Chip, Tiles, Walk};
use crate::simd::Axis;

/// Strips to read and strips to write, each of the same number of evenly spaced blocks.
pub(crate) struct Strips<'a> {
    /// The source's and the target's.
    sides: [Side; 2],
    len: usize,
    slices: PhantomData<&'a mut [Block]>,
}

#[derive(Clone, Copy)]
struct Side {
    start: *const Block,
    strips: Axis,
    /// From one block of a strip to the next, in bytes.
    step: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Strip {
    Source(usize),
    Target(usize),
}

impl<'a> Strips<'a> {
    /// Each slice comes with its strips and the step within one, in blocks.
    ///
    /// # Panics
    /// If a count is 0, or a block would leave its slice.
    #[inline(always)]
    pub(crate) fn new(
        len: usize,
        source: (&'a [Block], Axis, usize),
        target: (&'a mut [Block], Axis, usize),
    ) -> Self {
        let side = |start, blocks: usize, strips: Axis, step: usize| {
            let strip_len = len.wrapping_sub(1).wrapping_mul(step).wrapping_add(1);
            super::check_room(blocks, len, step, 1);
            super::check_room(blocks, strips.0, strips.1, strip_len);
            Side { start, strips, step: step.wrapping_mul(size_of::<Block>()) }
        };
        let sides = [
            side(source.0.as_ptr(), source.0.len(), source.1, source.2),
            side(target.0.as_mut_ptr(), target.0.len(), target.1, target.2),
        ];
        Self { sides, len, slices: PhantomData }
    }

    #[inline(always)]
    fn find(&self, strip: Strip) -> Walk {
        let (side, index) = match strip {
            Strip::Source(index) => (&self.sides[0], index),
            Strip::Target(index) => (&self.sides[1], index),
        };
        assert!(index < side.strips.0);
        (side.start.wrapping_add(index * side.strips.1), side.step)
    }

    /// Sets the target's strip `result` to the smaller of `a` and `b`, word by word, or the `LARGER`.
    #[inline(always)]
    pub(crate) fn extremes<const LARGER: bool>(&mut self, result: usize, a: Strip, b: Strip) {
        let walks = [self.find(a), self.find(b), self.find(Strip::Target(result))];
        // SAFETY: `new` checked every block of every strip, and the target is borrowed for writing.
        unsafe { Chip::extremes::<LARGER>(self.len, walks) };
    }
}
