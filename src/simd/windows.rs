//! A grid's windows as one sequence, a few at a time, bounds-checked once for all.

use core::marker::PhantomData;

use super::lattice::opaque;
use super::{Axis, Lattice};

/// The windows of a grid, row by row. After the last, it repeats that one.
#[derive(Clone, Copy)]
pub(crate) struct Windows<'a> {
    next: *const u8,
    /// Windows left in the row, with the next one, and rows below it.
    in_row: usize,
    below: usize,
    columns: Axis,
    /// From one pitch past a row's last window to the next row's first.
    wrap: usize,
    lines: Axis,
    steps: usize,
    bytes: PhantomData<&'a [u8]>,
}

/// `N` windows that are read in step: one word of each, then the next word of each.
#[derive(Clone, Copy)]
pub(crate) struct WindowTile<'a, const N: usize> {
    corners: [*const u8; N],
    /// From a window's corner to the current word. All windows share it, so a step is one addition.
    offset: usize,
    /// The lines that are left, and the steps.
    axes: [Axis; 2],
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Windows<'a> {
    /// Windows of `lines` that have `steps` words each.
    ///
    /// # Panics
    /// If a count is 0, or a word would leave the slice.
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], [rows, columns, lines]: [Axis; 3], steps: usize) -> Self {
        Lattice::new(bytes, [rows, columns, lines, (steps, 4)], 4);
        Self {
            next: bytes.as_ptr(),
            in_row: columns.0,
            below: rows.0 - 1,
            columns,
            wrap: rows.1.wrapping_sub(columns.0.wrapping_mul(columns.1)),
            lines,
            steps,
            bytes: PhantomData,
        }
    }

    /// A window's lines, and their steps. Loops over these need no checks of their own.
    #[inline(always)]
    pub(crate) fn size(&self) -> [usize; 2] {
        [self.lines.0, self.steps]
    }

    #[inline(always)]
    pub(crate) fn take<const N: usize>(&mut self) -> WindowTile<'a, N> {
        let (mut corners, mut index) = ([self.next; N], 0);
        while index < N {
            corners[index] = self.next;
            self.next = self.next.wrapping_add(self.columns.1);
            self.in_row = self.in_row.wrapping_sub(1);
            if self.in_row == 0 {
                self.end_row();
            }
            index += 1;
        }
        let axes = [self.lines, (self.steps, 4)];
        WindowTile { corners, offset: 0, axes, bytes: PhantomData }
    }

    #[inline(always)]
    fn end_row(&mut self) {
        let (step, in_row) = match self.below {
            0 => (self.columns.1.wrapping_neg(), 1),
            _ => (self.wrap, self.columns.0),
        };
        (self.next, self.below) = (self.next.wrapping_add(step), self.below.saturating_sub(1));
        // Hidden from the compiler, this stays one short branch for each window of a tile.
        self.in_row = opaque_number(in_row);
    }
}

impl<const N: usize> WindowTile<'_, N> {
    /// As [`Lattice::left`]: the lines for axis 0, and the steps for 1.
    #[inline(always)]
    pub(crate) fn left(&self, axis: usize) -> usize {
        self.axes[axis].0
    }

    /// As [`Lattice::take`].
    #[inline(always)]
    pub(crate) fn take(&mut self, axis: usize) -> Self {
        self.take_several(axis, 1)
    }

    /// As [`Lattice::take_several`].
    #[inline(always)]
    pub(crate) fn take_several(&mut self, axis: usize, taken: usize) -> Self {
        let (mut first, (count, stride)) = (*self, self.axes[axis]);
        assert!(count >= taken);
        (first.axes[axis].0, self.axes[axis].0) = (taken, count - taken);
        self.offset = opaque_number(self.offset.wrapping_add(stride.wrapping_mul(taken)));
        first
    }

    /// A word of one window's current line, `step` after the current one.
    #[inline(always)]
    pub(crate) fn word(&self, window: usize, step: usize) -> u32 {
        assert!((self.left(0) > 0) & (self.left(1) > step));
        // SAFETY: each corner is that of one of the grid's windows, the offset is that of a word
        // that is left, and `Windows::new` checked every word of every window.
        unsafe { self.corners[window].add(self.offset + 4 * step).cast::<u32>().read_unaligned() }
    }
}

#[inline(always)]
fn opaque_number(number: usize) -> usize {
    opaque(core::ptr::without_provenance::<u8>(number)).addr()
}
