//! Pooling row by row: across each row as it arrives, then down a ring of the last rows.

use super::pooling::{Pooling, Region};
use crate::error::{Error, Result, ensure};
use crate::kernels::fold::{self, Fold, Folder};
use crate::kernels::soft;
use crate::memory::padded;
use crate::simd::Backend;

/// What the rows hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Members {
    Bytes,
    Integers,
    Floats,
    /// Floats from `u8` pixels, which must pool to the same bits on every backend.
    FloatsAlike,
    /// The same, and in whatever order an orbit's frames come.
    FloatsInAnyOrder,
}

/// The two kernels of a pooling.
#[derive(Clone, Copy)]
pub(super) struct Folders {
    across: Folder,
    down: Folder,
    beta: f32,
}

impl Folders {
    #[inline(always)]
    pub fn new(pooling: Pooling, members: Members) -> Result<Self> {
        use Members::*;
        let both = |folder: Folder| (folder, folder);
        let (across, down): (Folder, Folder) = match (pooling, members) {
            (Pooling::Min, Bytes) => both(fold::min_u8),
            (Pooling::Max, Bytes) => both(fold::max_u8),
            (Pooling::Min, Integers) => both(fold::min_i32),
            (Pooling::Max, Integers) => both(fold::max_i32),
            (Pooling::Min, _) => both(fold::min_f32),
            (Pooling::Max, _) => both(fold::max_f32),
            (Pooling::Mean, FloatsInAnyOrder) => (fold::add_f32_in_any_order, fold::add_f32),
            (Pooling::Mean, _) => both(fold::add_f32),
            (Pooling::Soft(_), Floats) => (soft::across, soft::down),
            (Pooling::Soft(_), FloatsInAnyOrder) => (soft::across_in_any_order, soft::down_alike),
            (Pooling::Soft(_), _) => (soft::across_alike, soft::down_alike),
        };
        let Pooling::Soft(beta) = pooling else { return Ok(Self { across, down, beta: 0.0 }) };
        ensure!(beta.is_finite(), Error::Parameter("beta must be finite"));
        Ok(Self { across, down, beta })
    }
}

/// Refuses values of this magnitude if summing `members` of them could overflow.
#[inline(always)]
pub(super) fn check_sum(pooling: Pooling, magnitude: f32, members: usize) -> Result<()> {
    let sums = matches!(pooling, Pooling::Mean | Pooling::Soft(_));
    ensure!(!sums || (magnitude * 32.0 * members as f32).is_finite(), Error::Overflow);
    Ok(())
}

/// The layout of the rows that are already pooled across: for each cell, `rows` slots.
#[derive(Clone, Copy)]
pub(crate) struct Ring {
    rows: usize,
    /// One row of the output.
    pub row_bytes: usize,
    slot_bytes: usize,
    cells: usize,
}

impl Ring {
    pub const fn new(rows: usize, row_bytes: usize, cells: usize, soft: bool) -> Self {
        let slot_bytes = if soft {
            soft::plane_bytes(row_bytes).saturating_mul(soft::PLANES)
        } else {
            padded(row_bytes)
        };
        Self { rows, row_bytes, slot_bytes, cells }
    }

    pub const fn bytes(self) -> usize {
        self.slot_bytes.saturating_mul(self.rows).saturating_mul(self.cells)
    }
}

pub(super) struct Pooler<'a> {
    folders: Folders,
    across: Fold,
    down: Fold,
    ring: Ring,
    slots: &'a mut [u8],
    stride: usize,
    /// The slot of the current row.
    slot: usize,
    /// Rows to come before the next region is complete, this one included.
    missing: usize,
    output_row: usize,
}

impl<'a> Pooler<'a> {
    /// For rows whose cells are `frames` responses of `cell_bytes` each, pooled into `columns` cells.
    pub fn new(
        backend: Backend,
        folders: Folders,
        region: Region,
        [frames, cell_bytes, columns]: [usize; 3],
        ring: Ring,
        slots: &'a mut [u8],
    ) -> Self {
        let across = Fold {
            beta: folders.beta,
            ..Fold::new(backend, region.width * frames, cell_bytes, cell_bytes)
        };
        let down = Fold {
            members: region.height,
            member_step: ring.slot_bytes,
            run_bytes: columns * cell_bytes,
            ..across
        };
        let across = across.repeated(columns, region.stride * frames * cell_bytes);
        Self {
            folders,
            across,
            down,
            ring,
            slots,
            stride: region.stride,
            slot: 0,
            missing: region.height,
            output_row: 0,
        }
    }

    /// Whether any region covers the current row.
    pub fn needs_row(&self) -> bool {
        self.missing <= self.ring.rows
    }

    /// Pools one cell's part of the current row across.
    pub fn absorb(&mut self, cell: usize, row: &[u8]) {
        (self.folders.across)(
            &self.across,
            row,
            &mut self.slots[(cell * self.ring.rows + self.slot) * self.ring.slot_bytes..],
        );
    }

    /// Moves on a row, and returns the row of the output that is now ready, if one is.
    pub fn advance(&mut self) -> Option<usize> {
        self.slot = if self.slot + 1 == self.ring.rows { 0 } else { self.slot + 1 };
        self.down.first_member = self.slot;
        self.missing -= 1;
        (self.missing == 0).then(|| {
            (self.missing, self.output_row) = (self.stride, self.output_row + 1);
            self.output_row - 1
        })
    }

    /// Pools one cell's part of the row that is ready down.
    pub fn drain(&self, cell: usize, target: &mut [u8]) {
        (self.folders.down)(
            &self.down,
            &self.slots[cell * self.ring.rows * self.ring.slot_bytes..],
            target,
        );
    }
}
