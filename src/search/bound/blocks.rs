//! Cutting frames and templates into blocks.

use crate::error::Result;
use crate::kernels::EXACT_SQUARES;
use crate::kernels::search::blocks::{self as kernel, Pixels};
use crate::map::{MapView, Shape};
use crate::memory::{Arena, padded};
use crate::search::zone::Zone;
use crate::simd::Backend;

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

    /// The blocks that a zone's placements cover.
    pub const fn under(self, zone: Zone) -> Shape {
        Shape {
            height: zone.rows.div_ceil(self.side) + self.window.height - 1,
            width: zone.columns.div_ceil(self.side) + self.window.width - 1,
            ..self.window
        }
    }

    /// What [`sums`](Self::sums) takes from its arena for these blocks.
    pub const fn summing_bytes(self, area: Shape) -> usize {
        padded(4 * area.len()) + padded(2 * area.row_len() * self.side)
    }

    /// Blocks start one pixel short of a side from the zone's corner, so that `side` placements in
    /// a row have the same first whole block.
    #[cfg_attr(on_demand, inline)]
    pub fn sums_under<'s>(
        self,
        frame: MapView<u8>,
        zone: Zone,
        arena: &mut Arena<'s>,
    ) -> Result<MapView<'s, u32>> {
        self.sums(frame, zone.y + self.side - 1, zone.x + self.side - 1, self.under(zone), arena)
    }

    /// The sums of an `area` of blocks whose corner is in row `y` and column `x`.
    #[cfg_attr(on_demand, inline)]
    fn sums<'s>(
        self,
        map: MapView<u8>,
        y: usize,
        x: usize,
        area: Shape,
        arena: &mut Arena<'s>,
    ) -> Result<MapView<'s, u32>> {
        let crop = map.crop(y, x, area.height * self.side, area.width * self.side)?;
        let pixels = Pixels {
            bytes: crop.span(),
            rows: crop.shape().height,
            row_stride: crop.row_stride(),
            row_len: crop.shape().row_len(),
            channels: area.channels,
        };
        let (sums, spare) = (arena.take(area.len()), arena.take(pixels.row_len / 2));
        kernel::sum(Backend::current(), self.side, pixels, spare, sums);
        Ok(MapView::packed(sums, area))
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
    #[cfg_attr(on_demand, inline)]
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
