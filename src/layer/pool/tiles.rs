//! Regions of moderate height, in tiles of the output whose input stays in cache.

use bytemuck::cast_slice_mut;

use super::Task;
use super::passes::{Passes, buffer_bytes, member_bytes};
use crate::element::{Element, Pixel};
use crate::error::Result;
use crate::kernels::fold::BATCH;
use crate::layer::pooling::Pooling;
use crate::map::{AsMap, AsMapMut, MapMut, MapView};
use crate::memory::{Arena, larger, room_for, smaller};
use crate::simd::Backend;

/// The bytes of each of a tile's two buffers, if its regions allow.
const TILE_BYTES: usize = if cfg!(portable_backend) { 12 << 10 } else { 1 << 10 };

/// A tile's cells of the output, and the bytes of each buffer.
#[derive(Clone, Copy)]
pub(super) struct Tiles {
    rows: usize,
    columns: usize,
    buffer: usize,
}

impl Tiles {
    #[inline]
    pub const fn new<T: Pixel>(task: &Task) -> Option<Self> {
        let Task { pooling, region, input, output } = *task;
        if matches!(pooling, Pooling::Soft(_)) || region.height > BATCH {
            return None;
        }
        let cell = input.channels * member_bytes::<T>(pooling);
        let (mut rows, mut columns, mut span) = (output.height, output.width, input.width);
        if span * cell > TILE_BYTES {
            // Neighbouring tiles both pool the columns that they share, so those must be few.
            let shared = region.width.saturating_sub(region.stride);
            columns =
                smaller(columns, larger(TILE_BYTES / cell, 4 * shared).div_ceil(region.stride));
            (rows, span) = (1, smaller(span, columns * region.stride + region.width));
        } else if rows * span * cell > TILE_BYTES {
            rows = TILE_BYTES / (span * cell);
        }
        Some(Self { rows, columns, buffer: buffer_bytes::<T>(task, rows, span) })
    }

    pub const fn scratch(&self) -> usize {
        room_for(&[self.buffer; 2])
    }

    #[inline]
    pub fn run<T: Pixel, O: Element>(
        &self,
        task: &Task,
        input: MapView<T>,
        mut output: MapMut<O>,
        mut arena: Arena,
    ) -> Result<()> {
        let Task { pooling, region, input: shape, output: grid } = *task;
        let backend = Backend::current();
        task.check_uncovered(backend, input, false)?;

        let is_mean = matches!(pooling, Pooling::Mean);
        let mut passes = Passes::new::<T, O>(backend, task, self.buffer, &mut arena);
        let (mut y, mut x) = (0, 0);
        while y < grid.height {
            let (rows, columns) =
                (self.rows.min(grid.height - y), self.columns.min(grid.width - x));
            let last = x + columns == grid.width;
            // A row's last tile takes the columns that no region covers too, to check them.
            let span = match last {
                true => shape.width - x * region.stride,
                false => (columns - 1) * region.stride + region.width,
            };
            let height = (rows - 1) * region.stride + region.height;
            let source = input.crop(y * region.stride, x * region.stride, height, span)?;
            let target = output.view_mut().crop(y, x, rows, columns)?;
            passes.down(source, region, rows)?;
            if !is_mean && O::KIND == T::KIND && target.view().as_slice().is_some() {
                passes.across(source, region, [rows, columns], Some(cast_slice_mut(target.span())));
            } else {
                passes.across(source, region, [rows, columns], None);
                passes.write::<T, O>(target);
            }
            (y, x) = if last { (y + rows, 0) } else { (y, x + columns) };
        }
        Ok(())
    }
}
