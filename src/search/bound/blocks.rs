//! Cutting frames and templates into blocks, and summing those.

use bytemuck::cast_slice_mut;

use crate::error::Result;
use crate::kernels::job::EXACT_SQUARES;
use crate::map::{MapView, Shape};
use crate::memory::{Arena, padded};
use crate::search::tile::Tile;
use crate::simd::{Backend, Simd, dispatch};

/// A size of block, and the blocks that lie within a template at every phase.
#[derive(Clone, Copy)]
pub(super) struct Blocks {
    pub side: usize,
    pub window: Shape,
}

impl Blocks {
    pub const fn new(side: usize, template: Shape, fewest: usize) -> Option<Self> {
        let rows = (template.height + 1).saturating_sub(side) / side;
        let window =
            Shape::new(rows, (template.width + 1).saturating_sub(side) / side, template.channels);
        let suits = window.height * window.width >= fewest && window.len() <= EXACT_SQUARES;
        if suits { Some(Self { side, window }) } else { None }
    }

    pub const fn phases(self) -> usize {
        self.side * self.side
    }

    /// The blocks that a tile's placements cover.
    pub const fn under(self, tile: Tile) -> Shape {
        Shape {
            height: tile.rows.div_ceil(self.side) + self.window.height - 1,
            width: tile.columns.div_ceil(self.side) + self.window.width - 1,
            ..self.window
        }
    }

    /// What [`sums`](Self::sums) takes from its arena for these blocks.
    pub const fn summing_bytes(self, area: Shape) -> usize {
        padded(4 * area.len()) + padded(2 * area.row_len() * self.side)
    }

    /// Blocks start one pixel short of a side from the tile's corner, so that `side` placements in
    /// a row have the same first whole block.
    pub fn sums_under<'s>(
        self,
        frame: MapView<u8>,
        tile: Tile,
        arena: &mut Arena<'s>,
    ) -> Result<MapView<'s, u32>> {
        self.sums(frame, tile.y + self.side - 1, tile.x + self.side - 1, self.under(tile), arena)
    }

    /// The sums of an `area` of blocks whose corner is in row `y` and column `x`.
    fn sums<'s>(
        self,
        map: MapView<u8>,
        y: usize,
        x: usize,
        area: Shape,
        arena: &mut Arena<'s>,
    ) -> Result<MapView<'s, u32>> {
        let pixels = map.crop(y, x, area.height * self.side, area.width * self.side)?;
        let (sums, spare) = (arena.take(area.len()), arena.take(pixels.shape().row_len() / 2));
        match self.side {
            4 => sum_blocks::<4>(pixels, spare, sums),
            8 => sum_blocks::<8>(pixels, spare, sums),
            _ => sum_blocks::<16>(pixels, spare, sums),
        }
        Ok(MapView::packed(sums, area))
    }
}

/// `spare` has half a word for each element of a row of pixels.
fn sum_blocks<const SIDE: usize>(pixels: MapView<u8>, spare: &mut [u32], sums: &mut [u32]) {
    let Shape { height, channels, .. } = pixels.shape();
    let len = pixels.shape().row_len() / SIDE;
    dispatch!(Backend::current(), s => for row in 0..height / SIDE {
        let (lines, sums) = (core::array::from_fn(|line| pixels.row(row * SIDE + line)), &mut sums[row * len..][..len]);
        if channels == 1 {
            sum_grey_row::<_, SIDE>(s, lines, spare, sums);
        } else {
            sum_colour_row::<SIDE>(lines, channels, cast_slice_mut(spare), sums);
        }
    });
}

/// A lane sums four pixels across and all of them down.
#[inline(always)]
fn sum_grey_row<S: Simd, const SIDE: usize>(
    s: S,
    lines: [&[u8]; SIDE],
    spare: &mut [u32],
    sums: &mut [u32],
) {
    let quads = if SIDE == 4 { &mut *sums } else { &mut spare[..lines[0].len() / 4] };
    for (index, quads) in quads.chunks_mut(S::LANES).enumerate() {
        let mut sum = s.zero();
        for line in lines {
            sum = s.sum_u8(sum, s.load_first(&line[index * S::BYTES..], 4 * quads.len()));
        }
        if quads.len() == S::LANES {
            s.store_words(sum, quads)
        } else {
            s.store_first(sum, cast_slice_mut(quads))
        }
    }
    if SIDE > 4 {
        sums.iter_mut()
            .zip(spare.chunks_exact(SIDE / 4))
            .for_each(|(sum, quads)| *sum = quads.iter().sum());
    }
}

#[inline(always)]
fn sum_colour_row<const SIDE: usize>(
    lines: [&[u8]; SIDE],
    channels: usize,
    columns: &mut [u16],
    sums: &mut [u32],
) {
    for (index, [a, b, c, d]) in lines.as_chunks().0.iter().enumerate() {
        for (column, ((a, b), (c, d))) in
            columns.iter_mut().zip(a.iter().zip(*b).zip(c.iter().zip(*d)))
        {
            let above = if index == 0 { 0 } else { *column };
            *column = above + u16::from(*a) + u16::from(*b) + u16::from(*c) + u16::from(*d);
        }
    }
    for (sums, block) in sums.chunks_exact_mut(channels).zip(columns.chunks_exact(SIDE * channels))
    {
        for (channel, sum) in sums.iter_mut().enumerate() {
            *sum = (0..SIDE).map(|x| u32::from(block[x * channels + channel])).sum();
        }
    }
}

/// A template while its bounds are prepared.
#[derive(Clone, Copy)]
pub(super) struct Template<'a> {
    pub blocks: Blocks,
    pub pixels: MapView<'a, u8>,
    pub mask: &'a [u8],
}

impl Template<'_> {
    pub fn sums_at<'s>(&self, phase: usize, arena: &mut Arena<'s>) -> Result<MapView<'s, u32>> {
        let Blocks { side, window } = self.blocks;
        self.blocks.sums(self.pixels, phase / side, phase % side, window, arena)
    }

    /// Whether the mask hides nothing of this block at any phase.
    pub fn counts(&self, row: usize, column: usize) -> bool {
        let (side, shape) = (self.blocks.side, self.pixels.shape());
        let (start, span) = (column * side * shape.channels, 2 * side - 1);
        let mut lines = self.mask.chunks(shape.row_len()).skip(row * side).take(span);
        lines.all(|line| !line[start..][..span * shape.channels].contains(&0))
    }
}
