//! Minima, maxima and means of a part of a map, down first and then across.
//!
//! Rows fill the lanes whatever the sites' length, and a stride thins the data before the harder
//! pass. The first pass also keeps NaN and infinity, so only its results need checking.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Task, write};
use crate::element::{Element, Kind, Pixel};
use crate::error::Result;
use crate::kernels::fold::{self, BATCH, Fold, Folder};
use crate::kernels::halves::{self, Divisor};
use crate::kernels::{scan, thin};
use crate::layer::pooler::extreme_of_map;
use crate::layer::pooling::{Pooling, Region, Statistic, may_be};
use crate::map::{MapMut, MapView};
use crate::memory::Arena;
use crate::simd::{Backend, CHIP, MAX_LANES};

/// Room after a buffer, so that a short site can be read as a whole vector.
const SLACK: usize = if CHIP { 0 } else { 4 * MAX_LANES };

/// The bytes that an element takes once it is pooled down, at most.
pub(super) const fn member_bytes<T: Pixel>(pooling: Pooling) -> usize {
    if matches!(pooling, Pooling::Mean) { 4 } else { size_of::<T>() }
}

/// The buffers of `rows` x `columns` sites that are pooled down, and of the sites made from them.
pub(super) const fn buffer_bytes<T: Pixel>(task: &Task, rows: usize, columns: usize) -> usize {
    (rows * columns * task.input.channels * member_bytes::<T>(task.pooling) + SLACK)
        .next_multiple_of(4)
}

/// The two passes over one slab, and their buffers.
pub(super) struct Passes<'a> {
    backend: Backend,
    task: &'a Task,
    /// With this, sums of bytes stay in 16 bits to the end. Otherwise they go on as floats.
    divisor: Option<Divisor>,
    columns: &'a mut [u32],
    pub pooled: &'a mut [u32],
}

impl<'a> Passes<'a> {
    #[inline]
    pub fn new<T: Pixel, O: Element>(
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

    /// The length of a site that is pooled down.
    #[inline]
    pub fn site_bytes<T: Pixel>(&self) -> usize {
        let member = if self.divisor.is_some() { 2 } else { member_bytes::<T>(self.task.pooling) };
        member * self.task.input.channels
    }

    /// What pools this many results of [`down`](Self::down).
    #[inline]
    pub fn folder<T: Pixel, K: Statistic>(&self, members: usize) -> Folder {
        match extreme_of_map::<T, K>(self.task.pooling) {
            Some(folder) => folder,
            _ if const { !may_be::<K>(Pooling::Mean) } => unreachable!(),
            _ if const { !matches!(T::KIND, Kind::F32) } && self.divisor.is_some() => fold::add_u16,
            _ if members <= BATCH => fold::add_few_f32,
            _ => fold::add_f32,
        }
    }

    /// Pools every column of `source` for `rows` rows of regions.
    #[inline]
    pub fn down<T: Pixel, K: Statistic>(
        &mut self,
        source: MapView<T>,
        region: Region,
        rows: usize,
    ) -> Result<()> {
        let (len, line) = (source.shape().row_len(), source.row_stride() * size_of::<T>());
        let runs = (rows, if rows > 1 { region.stride * line } else { 0 });
        let fold = Fold::new(self.backend, (region.height, line), runs, len * size_of::<T>());
        let bytes = cast_slice(source.span());
        let folder = match self.task.pooling {
            Pooling::Min if const { may_be::<K>(Pooling::Min) && matches!(T::KIND, Kind::F32) } => {
                fold::finite_extreme::<false>
            }
            Pooling::Max if const { may_be::<K>(Pooling::Max) && matches!(T::KIND, Kind::F32) } => {
                fold::finite_extreme::<true>
            }
            Pooling::Mean if const { may_be::<K>(Pooling::Mean) && matches!(T::KIND, Kind::U8) } => {
                if self.divisor.is_none() {
                    halves::add_bytes(&fold, bytes, cast_slice_mut(self.pooled));
                    let sums = &cast_slice(self.pooled)[..rows * len];
                    scan::widen::<u16>(self.backend, sums, cast_slice_mut(self.columns));
                    return Ok(());
                }
                halves::add_bytes
            }
            _ => self.folder::<T, K>(region.height),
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
    pub fn across<T: Pixel, K: Statistic>(
        &mut self,
        source: MapView<T>,
        region: Region,
        [rows, columns]: [usize; 2],
        target: Option<&mut [u8]>,
    ) {
        let (width, site) = (source.shape().width, self.site_bytes::<T>());
        let fold =
            Fold::new(self.backend, (region.width, site), (columns, region.stride * site), site);
        thin::regrouped(
            self.folder::<T, K>(region.width),
            1,
            &Fold { rows: (rows, width * site), ..fold },
            cast_slice(self.columns),
            target.unwrap_or(cast_slice_mut(self.pooled)),
        );
    }

    #[inline]
    pub fn write<T: Pixel, O: Element>(&self, target: MapMut<O>) {
        let Some(divisor) = self.divisor else {
            return write::<T, O>(self.backend, self.task, self.pooled, target);
        };
        super::for_each_run(target, |start, run| {
            let sums = &cast_slice(self.pooled)[2 * start..];
            halves::means(self.backend, divisor, sums, cast_slice_mut(run));
        });
    }
}
