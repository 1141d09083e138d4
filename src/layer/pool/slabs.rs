//! Regions of moderate height, in slabs of the output whose input stays in cache.

use bytemuck::cast_slice_mut;

use super::Task;
use super::passes::{Passes, buffer_bytes, member_bytes};
use crate::element::{Element, Pixel};
use crate::error::Result;
use crate::kernels::fold::BATCH;
use crate::layer::pooling::{Pooling, Statistic};
use crate::map::{AsMap, AsMapMut, MapMut, MapView};
use crate::memory::{Arena, larger, room_for, smaller};
use crate::simd::{Backend, CHIP};

/// The bytes of each of a slab's two buffers, if its regions allow.
const SLAB_BYTES: usize = if CHIP { 1 << 10 } else { 12 << 10 };

/// A slab's sites of the output, and the bytes of each buffer.
#[derive(Clone, Copy)]
pub(super) struct Slabs {
    rows: usize,
    columns: usize,
    buffer: usize,
}

impl Slabs {
    #[inline]
    pub const fn new<T: Pixel>(task: &Task) -> Option<Self> {
        let Task { pooling, region, input, output } = *task;
        if matches!(pooling, Pooling::Soft(_)) || region.height > BATCH {
            return None;
        }
        let site = input.channels * member_bytes::<T>(pooling);
        let (mut rows, mut columns, mut span) = (output.height, output.width, input.width);
        if span * site > SLAB_BYTES {
            // Neighbouring slabs both pool the columns that they share, so those must be few.
            let shared = region.width.saturating_sub(region.stride);
            columns =
                smaller(columns, larger(SLAB_BYTES / site, 4 * shared).div_ceil(region.stride));
            (rows, span) = (1, smaller(span, columns * region.stride + region.width));
        } else if rows * span * site > SLAB_BYTES {
            rows = SLAB_BYTES / (span * site);
        }
        Some(Self { rows, columns, buffer: buffer_bytes::<T>(task, rows, span) })
    }

    pub const fn scratch(&self) -> usize {
        room_for(&[self.buffer; 2])
    }

    #[inline]
    pub fn run<T: Pixel, O: Element, K: Statistic>(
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
            // A row's last slab takes the columns that no region covers too, to check them.
            let span = match last {
                true => shape.width - x * region.stride,
                false => (columns - 1) * region.stride + region.width,
            };
            let height = (rows - 1) * region.stride + region.height;
            let source = input.crop(y * region.stride, x * region.stride, height, span)?;
            let target = output.view_mut().crop(y, x, rows, columns)?;
            passes.down::<T, K>(source, region, rows)?;
            if !is_mean && O::KIND == T::KIND && target.view().as_slice().is_some() {
                passes.across::<T, K>(
                    source,
                    region,
                    [rows, columns],
                    Some(cast_slice_mut(target.span())),
                );
            } else {
                passes.across::<T, K>(source, region, [rows, columns], None);
                passes.write::<T, O>(target);
            }
            (y, x) = if last { (y + rows, 0) } else { (y, x + columns) };
        }
        Ok(())
    }
}
