//! What is compared: patches, grids of them, and packed templates. Distances here count elements.

use core::marker::PhantomData;

use bytemuck::{Pod, must_cast_slice};

use super::job::{BLOCK, Blocks, Grid, Layout, Single, Window};
use crate::simd::Axis;

/// The elements under a window, line by line.
#[derive(Clone, Copy)]
pub struct Patch<'a, T> {
    /// From the first on. Kernels are quicker if they may read past the last.
    pub elements: &'a [T],
    pub lines: usize,
    pub line_len: usize,
    pub line_stride: usize,
}

impl<'a, T: Pod> Patch<'a, T> {
    #[inline(always)]
    pub fn line(elements: &'a [T]) -> Self {
        Self { elements, lines: 1, line_len: elements.len(), line_stride: elements.len() }
    }

    #[inline(always)]
    pub(super) fn window(&self) -> Window {
        Window { lines: self.lines, line_bytes: self.line_len * size_of::<T>() }
    }
}

/// A grid of places at which a window is laid on a map.
#[derive(Clone, Copy)]
pub struct Placements<'a, T> {
    pub(super) grid: Grid<'a>,
    pub(super) window: Window,
    pixel: PhantomData<T>,
}

impl<'a, T: Pod> Placements<'a, T> {
    /// The patch `first`, moved down and across.
    #[inline(always)]
    pub fn new(first: Patch<'a, T>, rows: Axis, columns: Axis) -> Self {
        let (bytes, size) = (must_cast_slice(first.elements), size_of::<T>());
        let grid = Grid {
            bytes,
            map_bytes: bytes.len(),
            line_stride: first.line_stride * size,
            rows: rows.0,
            row_pitch: rows.1 * size,
            columns: columns.0,
            column_pitch: columns.1 * size,
        };
        Self { grid, window: first.window(), pixel: PhantomData }
    }

    /// `count` vectors of `len` elements that lie back to back, as one row.
    #[inline(always)]
    pub fn vectors(elements: &'a [T], count: usize, len: usize) -> Self {
        let first = Patch { elements, lines: 1, line_len: len, line_stride: count * len };
        Self::new(first, (1, count * len), (count, len))
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.grid.count()
    }

    /// The grid's `count` rows from `first` on.
    #[inline(always)]
    pub fn rows(&self, first: usize, count: usize) -> Self {
        Self { grid: self.grid.rows(first, count), ..*self }
    }

    /// The grid's `count` columns from `first` on.
    #[inline(always)]
    pub fn columns(&self, first: usize, count: usize) -> Self {
        Self { grid: self.grid.columns(first, count), ..*self }
    }
}

/// Templates that are compared at once, in each of their poses.
#[derive(Clone, Copy)]
pub struct Templates<'a, C> {
    pub(super) layout: Layout<'a>,
    /// In bytes.
    pub(super) poses: Axis,
    coefficient: PhantomData<C>,
}

impl<'a, C: Pod> Templates<'a, C> {
    /// `count` templates of `steps` words, in [blocks](Blocks).
    #[inline(always)]
    pub fn blocks(words: &'a [u32], steps: usize, count: usize) -> Self {
        Self::of(Layout::Blocks(Blocks { words, block_words: BLOCK * (1 + steps), count }))
    }

    /// One template, whose lines are padded with zeros to whole words.
    #[inline(always)]
    pub fn single(elements: &'a [C], line_stride: usize, header: u32) -> Self {
        let line_stride = line_stride * size_of::<C>();
        Self::of(Layout::Single(Single { bytes: must_cast_slice(elements), line_stride, header }))
    }

    #[inline(always)]
    fn of(layout: Layout<'a>) -> Self {
        Self { layout, poses: (1, 0), coefficient: PhantomData }
    }

    /// The same templates again, `count` times in all and `words` apart.
    #[inline(always)]
    pub fn in_poses(self, count: usize, words: usize) -> Self {
        Self { poses: (count, 4 * words), ..self }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        if let Layout::Blocks(blocks) = self.layout { blocks.count } else { 1 }
    }

    /// The responses to one placement in one pose: one for each template, and a last block's padding.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.layout.depth()
    }
}
