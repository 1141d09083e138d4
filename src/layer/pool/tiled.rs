//! Minima, maxima and means of a map, down first and then across, in tiles that stay in cache.
//!
//! Rows fill the lanes whatever the cells' length, and a stride thins the data before the harder
//! pass. The first pass also keeps NaN and infinity, so only its results need checking.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Task, write};
use crate::element::{Element, Kind, Pixel};
use crate::error::Result;
use crate::kernels::fold::{self, BATCH, Fold, Folder};
use crate::kernels::halves::{self, Divisor};
use crate::kernels::{scan, thin};
use crate::layer::pooling::{Pooling, Region};
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::memory::{Arena, larger, room_for, smaller};
use crate::simd::{Backend, MAX_LANES};

/// The bytes of each of a tile's two buffers, if its regions allow.
const TILE_BYTES: usize = if cfg!(portable_backend) { 12 << 10 } else { 1 << 10 };

/// Room after a buffer, so that a short cell can be read as a whole vector.
const SLACK: usize = if cfg!(portable_backend) { 4 * MAX_LANES } else { 0 };

/// The bytes that an element takes once it is pooled down, at most.
const fn member_bytes<T: Pixel>(pooling: Pooling) -> usize {
    if matches!(pooling, Pooling::Mean) { 4 } else { size_of::<T>() }
}

/// The buffers of `rows` x `columns` cells that are pooled down, and of the cells made from them.
const fn buffer_bytes<T: Pixel>(task: &Task, rows: usize, columns: usize) -> usize {
    (rows * columns * task.input.channels * member_bytes::<T>(task.pooling) + SLACK)
        .next_multiple_of(4)
}

/// Regions of moderate height, a tile of the output at a time.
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

/// The whole of a map whose rows touch. Its cells are laid out anew as parts whose rows are whole
/// vectors, so that it is read straight through, and the parts' results are pooled in turn.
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
        let (cells, cell) = (task.members(), task.input.channels * size_of::<T>());
        if matches!(task.pooling, Pooling::Soft(_)) || cells < task.input.height * task.input.width
        {
            return None;
        }
        let mut columns = larger(1, ROW_BYTES >> cell.trailing_zeros());
        while columns > 1 && columns * cell > 8 * ROW_BYTES {
            columns /= 2;
        }
        if cells < 16 * columns {
            return None;
        }
        let rows = smaller(halves::MOST_MEMBERS, larger(16, PART_BYTES / (columns * cell)));
        let results = buffer_bytes::<T>(task, 1, cells.div_ceil(rows * columns) + 1);
        Some(Self { rows, columns, buffer: buffer_bytes::<T>(task, 1, columns), results })
    }

    pub const fn scratch(&self) -> usize {
        room_for(&[self.buffer, self.buffer, self.results])
    }

    pub fn run<T: Pixel, O: Element>(
        &self,
        task: &Task,
        mut input: &[T],
        output: MapMut<O>,
        mut arena: Arena,
    ) -> Result<()> {
        let (backend, channels) = (Backend::current(), task.input.channels);
        let results = arena.take(self.results);
        let mut passes = Passes::new::<T, O>(backend, task, self.buffer, &mut arena);
        let (cell, mut count, mut cells) = (passes.cell_bytes::<T>(), 0, task.members());
        while cells > 0 {
            let columns = self.columns.min(cells);
            let region = Region::new(self.rows.min(cells / columns), columns, 1);
            let shape = Shape::new(region.height, columns, channels);
            let part = MapView::packed(input.split_off(..shape.len()).unwrap_or_default(), shape);
            passes.down(part, region, 1)?;
            passes.across(part, region, [1, 1], Some(&mut results[count * cell..]));
            (count, cells) = (count + 1, cells - region.height * columns);
        }
        let all = Fold::new(backend, (count, cell), (1, 0), cell);
        passes.folder::<T>(count)(&all, results, cast_slice_mut(passes.pooled));
        passes.write::<T, O>(output);
        Ok(())
    }
}

struct Passes<'a> {
    backend: Backend,
    task: &'a Task,
    /// With this, sums of bytes stay in 16 bits to the end. Otherwise they go on as floats.
    divisor: Option<Divisor>,
    columns: &'a mut [u32],
    pooled: &'a mut [u32],
}

impl<'a> Passes<'a> {
    #[inline]
    fn new<T: Pixel, O: Element>(
        backend: Backend,
        task: &'a Task,
        buffer: usize,
        arena: &'a mut Arena,
    ) -> Self {
        let (columns, pooled) = (arena.take(buffer / 4), arena.take(buffer / 4));
        let of_bytes =
            matches!((task.pooling, T::KIND, O::KIND), (Pooling::Mean, Kind::U8, Kind::U8));
        let divisor = if of_bytes { Divisor::new(task.members()) } else { None };
        Self { backend, task, divisor, columns, pooled }
    }

    /// The length of a cell that is pooled down.
    #[inline]
    fn cell_bytes<T: Pixel>(&self) -> usize {
        let member = if self.divisor.is_some() { 2 } else { member_bytes::<T>(self.task.pooling) };
        member * self.task.input.channels
    }

    /// What pools this many results of [`down`](Self::down).
    #[inline]
    fn folder<T: Pixel>(&self, members: usize) -> Folder {
        match (self.task.pooling, T::KIND) {
            (Pooling::Min, Kind::F32) => fold::min_f32,
            (Pooling::Max, Kind::F32) => fold::max_f32,
            (Pooling::Min, _) => fold::min_u8,
            (Pooling::Max, _) => fold::max_u8,
            _ if self.divisor.is_some() => fold::add_u16,
            _ if members <= BATCH => fold::add_few_f32,
            _ => fold::add_f32,
        }
    }

    /// Pools every column of `source` for `rows` rows of regions.
    #[inline]
    fn down<T: Pixel>(&mut self, source: MapView<T>, region: Region, rows: usize) -> Result<()> {
        let (len, line) = (source.shape().row_len(), source.row_stride() * size_of::<T>());
        let runs = (rows, if rows > 1 { region.stride * line } else { 0 });
        let fold = Fold::new(self.backend, (region.height, line), runs, len * size_of::<T>());
        let bytes = cast_slice(source.span());
        let folder = match (self.task.pooling, T::KIND) {
            (Pooling::Min, Kind::F32) => fold::finite_extreme::<false>,
            (Pooling::Max, Kind::F32) => fold::finite_extreme::<true>,
            (Pooling::Mean, Kind::U8) if self.divisor.is_none() => {
                halves::add_bytes(&fold, bytes, cast_slice_mut(self.pooled));
                scan::widen::<u16>(
                    self.backend,
                    &cast_slice(self.pooled)[..rows * len],
                    self.columns,
                );
                return Ok(());
            }
            (Pooling::Mean, Kind::U8) => halves::add_bytes,
            _ => self.folder::<T>(region.height),
        };
        folder(&fold, bytes, cast_slice_mut(self.columns));
        if T::KIND != Kind::F32 {
            return Ok(());
        }
        let magnitude = scan::magnitude(self.backend, cast_slice(&self.columns[..rows * len]));
        self.task.check_results(self.backend, magnitude / region.height as f32, source)
    }

    /// Pools the results of [`down`](Self::down) across, into `target` or else for [`write`](Self::write).
    #[inline]
    fn across<T: Pixel>(
        &mut self,
        source: MapView<T>,
        region: Region,
        [rows, columns]: [usize; 2],
        target: Option<&mut [u8]>,
    ) {
        let (width, cell) = (source.shape().width, self.cell_bytes::<T>());
        let fold =
            Fold::new(self.backend, (region.width, cell), (columns, region.stride * cell), cell);
        thin::regrouped(
            self.folder::<T>(region.width),
            1,
            &Fold { rows: (rows, width * cell), ..fold },
            cast_slice(self.columns),
            target.unwrap_or(cast_slice_mut(self.pooled)),
        );
    }

    #[inline]
    fn write<T: Pixel, O: Element>(&self, target: MapMut<O>) {
        let Some(divisor) = self.divisor else {
            return write::<T, O>(self.backend, self.task, self.pooled, target);
        };
        super::for_each_run(target, |start, run| {
            let sums = &cast_slice(self.pooled)[2 * start..];
            halves::means(self.backend, divisor, sums, cast_slice_mut(run));
        });
    }
}
