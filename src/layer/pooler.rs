//! Pooling rows as they arrive: across them at once, and down when enough of them have gathered.

use core::ops::Range;

use super::pooling::{Pooling, Region, SOFT, Statistic, may_be};
use crate::element::{Kind, Pixel};
use crate::error::{Error, Result, ensure};
use crate::kernels::fold::{self, Fold, Folder};
use crate::kernels::{soft, thin};
use crate::memory::{padded, smaller};
use crate::simd::{Axis, Backend, CHIP};

/// What a layer pools. Floats that come from `u8` pixels must pool to the same bits on every backend.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Members {
    Integers,
    Floats,
    /// Floats whose result must not depend on the order of an orbit's poses either.
    InAnyOrder,
}

type Arrange = fn(Folder, usize, &Fold, &[u8], &mut [u8]);

/// The two kernels of a pooling.
#[derive(Clone, Copy)]
pub(super) struct Folders {
    across: Folder,
    /// Calls `across` in the way that suits the sites' length.
    arrange: Arrange,
    down: Folder,
    beta: f32,
}

impl Folders {
    /// For a layer's responses to pixels of `T`, by a pooling of `K` or else by the best match. Here and
    /// below, only the kernels that the types allow are compiled.
    #[inline(always)]
    pub fn of_responses<T: Pixel, K: Statistic, const SIMILARITY: bool>(
        pooling: Pooling,
        members: Members,
    ) -> Result<Self> {
        let of_sums = members == Members::Integers;
        Ok(Self::of_extreme(match pooling {
            Pooling::Min if const { may_be::<K>(Pooling::Min) || !SIMILARITY } => {
                if const { !matches!(T::KIND, Kind::F32) } && of_sums {
                    fold::min_i32
                } else {
                    fold::min_f32
                }
            }
            Pooling::Max if const { may_be::<K>(Pooling::Max) || SIMILARITY } => {
                if const { !matches!(T::KIND, Kind::F32) } && of_sums {
                    fold::max_i32
                } else {
                    fold::max_f32
                }
            }
            _ => return Self::of_values::<T, K>(pooling, members == Members::InAnyOrder),
        }))
    }

    /// For the elements of a map, which are widened to floats unless this takes an extreme.
    #[inline(always)]
    pub fn of_map<T: Pixel, K: Statistic>(pooling: Pooling) -> Result<Self> {
        match extreme_of_map::<T, K>(pooling) {
            Some(folder) => Ok(Self::of_extreme(folder)),
            None => Self::of_values::<T, K>(pooling, false),
        }
    }

    #[inline(always)]
    fn of_extreme(folder: Folder) -> Self {
        let arrange = if CHIP { thin::dense } else { thin::regrouped };
        Self { across: folder, arrange, down: folder, beta: 0.0 }
    }

    #[inline(always)]
    fn of_values<T: Pixel, K: Statistic>(pooling: Pooling, in_any_order: bool) -> Result<Self> {
        let (across, down, arrange): (Folder, Folder, Arrange) = match pooling {
            Pooling::Mean if const { may_be::<K>(Pooling::Mean) } => match in_any_order {
                true if const { !matches!(T::KIND, Kind::F32) } => {
                    (fold::add_f32_in_any_order, fold::add_f32, thin::dense)
                }
                _ => (fold::add_f32, fold::add_f32, thin::regrouped),
            },
            Pooling::Soft(_) if const { may_be::<K>(SOFT) } => match in_any_order {
                _ if const { matches!(T::KIND, Kind::F32) } => {
                    (soft::across, soft::down, thin::regrouped_softly::<true>)
                }
                true => (soft::across_in_any_order, soft::down_reproducibly, thin::dense),
                false => (
                    soft::across_reproducibly,
                    soft::down_reproducibly,
                    thin::regrouped_softly::<false>,
                ),
            },
            _ => unreachable!(),
        };
        let Pooling::Soft(beta) = pooling else {
            return Ok(Self { across, arrange, down, beta: 0.0 });
        };
        ensure!(beta.is_finite(), Error::Parameter("beta must be finite"));
        Ok(Self { across, arrange, down, beta })
    }
}

/// The fold of elements of `T`, if the pooling is a minimum or a maximum.
#[inline(always)]
pub(super) fn extreme_of_map<T: Pixel, K: Statistic>(pooling: Pooling) -> Option<Folder> {
    match pooling {
        Pooling::Min if const { may_be::<K>(Pooling::Min) } => {
            Some(if const { matches!(T::KIND, Kind::F32) } { fold::min_f32 } else { fold::min_u8 })
        }
        Pooling::Max if const { may_be::<K>(Pooling::Max) } => {
            Some(if const { matches!(T::KIND, Kind::F32) } { fold::max_f32 } else { fold::max_u8 })
        }
        _ => None,
    }
}

/// Refuses values of this magnitude if summing `members` of them could overflow.
#[inline(always)]
pub(super) fn check_sum(pooling: Pooling, magnitude: f32, members: usize) -> Result<()> {
    let sums = matches!(pooling, Pooling::Mean | Pooling::Soft(_));
    ensure!(!sums || (magnitude * 32.0 * members as f32).is_finite(), Error::Overflow);
    Ok(())
}

/// Room for rows that are pooled across but not yet down: for each cell and plane, `rows` of them.
#[derive(Clone, Copy)]
pub(crate) struct History {
    rows: usize,
    /// Enough for one row of the output.
    row_bytes: usize,
    planes: usize,
    cells: usize,
}

impl History {
    /// For `total` rows that arrive `batch` at a time, in about `budget` bytes if the region allows.
    pub const fn new(
        region: Region,
        [total, batch]: [usize; 2],
        row_bytes: usize,
        cells: usize,
        soft: bool,
        budget: usize,
    ) -> Self {
        let all =
            Self { rows: total, row_bytes, planes: if soft { soft::PLANES } else { 1 }, cells };
        // Rows that a later region needs are moved to the front, so leave room to spread that cost.
        let kept = (region.height - 1) * if budget >= 8 << 10 { 2 } else { 1 };
        if all.bytes() <= budget { all } else { Self { rows: smaller(total, kept + batch), ..all } }
    }

    const fn plane_bytes(self) -> usize {
        padded(self.rows.saturating_mul(self.row_bytes))
    }

    pub const fn bytes(self) -> usize {
        self.plane_bytes().saturating_mul(self.planes * self.cells)
    }

    /// The most output rows that can be ready at once.
    pub const fn most_ready(self, region: Region) -> usize {
        complete(self.rows, region)
    }
}

/// How many regions fit down this many rows.
#[inline]
const fn complete(rows: usize, region: Region) -> usize {
    match rows.checked_sub(region.height) {
        Some(spare) if region.stride == 1 => spare + 1,
        Some(spare) => spare / region.stride + 1,
        None => 0,
    }
}

pub(super) struct Pooler<'a> {
    folders: Folders,
    across: Fold,
    region: Region,
    history: History,
    slots: &'a mut [u8],
    /// One row of the output, as it lies in the slots.
    row_bytes: usize,
    filled: usize,
    /// The slot of the next region's top row, which lies ahead if the stride skips rows.
    top: usize,
    output_row: usize,
}

impl<'a> Pooler<'a> {
    /// For rows whose sites are `poses` responses of `site_bytes` each, pooled into `columns` sites.
    #[inline]
    pub fn new(
        backend: Backend,
        folders: Folders,
        region: Region,
        [poses, site_bytes, columns]: [usize; 3],
        history: History,
        slots: &'a mut [u8],
    ) -> Self {
        let across = Fold::new(
            backend,
            (region.width * poses, site_bytes),
            (columns, region.stride * poses * site_bytes),
            site_bytes,
        );
        let across = Fold { beta: folders.beta, plane_step: history.plane_bytes(), ..across };
        Self {
            folders,
            across,
            region,
            history,
            slots,
            row_bytes: columns * site_bytes,
            filled: 0,
            top: 0,
            output_row: 0,
        }
    }

    #[inline]
    fn start(&self, cell: usize, slot: usize) -> usize {
        cell * self.history.planes * self.across.plane_step + slot * self.row_bytes
    }

    /// Pools one cell's part of the next `rows` across.
    #[inline]
    pub fn absorb(&mut self, cell: usize, rows: Axis, source: &[u8]) {
        let start = self.start(cell, self.filled);
        self.across.rows = rows;
        (self.folders.arrange)(
            self.folders.across,
            self.history.planes,
            &self.across,
            source,
            &mut self.slots[start..],
        );
    }

    /// As [`absorb`](Self::absorb), by a fold of the caller's.
    #[inline]
    pub fn absorb_by(&mut self, cell: usize, rows: Axis, fold: impl FnOnce(&Fold, &mut [u8])) {
        let start = self.start(cell, self.filled);
        fold(&Fold { rows, ..self.across }, &mut self.slots[start..]);
    }

    /// Counts `rows` as absorbed. If the `next` would not fit, or there are none, returns the rows of
    /// the output that are ready; [`drain`](Self::drain) each cell and then [`release`](Self::release) them.
    #[inline]
    pub fn advance(&mut self, rows: usize, next: usize) -> Option<Range<usize>> {
        self.filled += rows;
        let due = next == 0 || self.filled + next > self.history.rows;
        due.then(|| {
            self.output_row
                ..self.output_row + complete(self.filled.saturating_sub(self.top), self.region)
        })
    }

    /// Pools one cell's part of the `ready` rows down.
    #[inline]
    pub fn drain(&self, cell: usize, ready: usize, target: &mut [u8]) {
        let Fold { backend, beta, plane_step, .. } = self.across;
        let down = Fold::new(
            backend,
            (self.region.height, self.row_bytes),
            (ready, self.region.stride * self.row_bytes),
            self.row_bytes,
        );
        (self.folders.down)(
            &Fold { beta, plane_step, ..down },
            &self.slots[self.start(cell, self.top)..],
            target,
        );
    }

    /// Drops the rows that no later region covers.
    #[cfg_attr(on_demand, inline)]
    pub fn release(&mut self, ready: usize) {
        let top = self.top + ready * self.region.stride;
        let dropped = top.min(self.filled);
        for plane in self.slots.chunks_exact_mut(self.across.plane_step) {
            let kept = dropped * self.row_bytes..self.filled * self.row_bytes;
            if !CHIP {
                plane.copy_within(kept, 0);
            } else if kept.start > 0 {
                // Pieces that do not overlap need no `memmove`, which takes 1.5 KB of flash.
                for start in kept.clone().step_by(kept.start) {
                    let (to, from) = plane[start - kept.start..].split_at_mut(kept.start);
                    let len = kept.start.min(kept.end - start);
                    to[..len].copy_from_slice(&from[..len]);
                }
            }
        }
        (self.top, self.filled, self.output_row) =
            (top - dropped, self.filled - dropped, self.output_row + ready);
    }
}
