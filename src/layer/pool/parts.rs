//! The whole of a map whose rows touch. Its sites are laid out anew as parts whose rows are whole
//! vectors, so that it is read straight through, and the parts' results are pooled in turn.

use bytemuck::cast_slice_mut;

use super::Task;
use super::passes::{Passes, buffer_bytes};
use crate::element::{Element, Pixel};
use crate::error::Result;
use crate::kernels::fold::Fold;
use crate::kernels::halves;
use crate::layer::pooling::{Pooling, Region, Statistic};
use crate::map::{MapMut, MapView, Shape};
use crate::memory::{Arena, larger, room_for, smaller};
use crate::simd::Backend;

/// Buffers are counted in bytes.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    rows: usize,
    columns: usize,
    buffer: usize,
    results: usize,
}

impl Parts {
    #[inline]
    pub const fn new<T: Pixel>(task: &Task) -> Option<Self> {
        // The same on every target, since they decide how sums round.
        const ROW_BYTES: usize = 256;
        const PART_BYTES: usize = 64 << 10;
        let (sites, site) = (task.members(), task.input.channels * size_of::<T>());
        if matches!(task.pooling, Pooling::Soft(_)) || sites < task.input.height * task.input.width
        {
            return None;
        }
        let mut columns = larger(1, ROW_BYTES >> site.trailing_zeros());
        while columns > 1 && columns * site > 8 * ROW_BYTES {
            columns /= 2;
        }
        if sites < 16 * columns {
            return None;
        }
        let rows = smaller(halves::MOST_MEMBERS, larger(16, PART_BYTES / (columns * site)));
        let results = buffer_bytes::<T>(task, 1, sites.div_ceil(rows * columns) + 1);
        Some(Self { rows, columns, buffer: buffer_bytes::<T>(task, 1, columns), results })
    }

    pub const fn scratch(&self) -> usize {
        room_for(&[self.buffer, self.buffer, self.results])
    }

    pub fn run<T: Pixel, O: Element, K: Statistic>(
        &self,
        task: &Task,
        mut input: &[T],
        output: MapMut<O>,
        mut arena: Arena,
    ) -> Result<()> {
        let (backend, channels) = (Backend::current(), task.input.channels);
        let results = arena.take(self.results);
        let mut passes = Passes::new::<T, O>(backend, task, self.buffer, &mut arena);
        let (site, mut count, mut sites) = (passes.site_bytes::<T>(), 0, task.members());
        while sites > 0 {
            let columns = self.columns.min(sites);
            let region = Region::new(self.rows.min(sites / columns), columns, 1);
            let shape = Shape::new(region.height, columns, channels);
            let part = MapView::packed(input.split_off(..shape.len()).unwrap_or_default(), shape);
            passes.down::<T, K>(part, region, 1)?;
            passes.across::<T, K>(part, region, [1, 1], Some(&mut results[count * site..]));
            (count, sites) = (count + 1, sites - region.height * columns);
        }
        let all = Fold::new(backend, (count, site), (1, 0), site);
        // Sums of bytes may round from here on, so they take the fold of many, whose order is fixed.
        passes.folder::<T, K>(usize::MAX)(&all, results, cast_slice_mut(passes.pooled));
        passes.write::<T, O>(output);
        Ok(())
    }
}
