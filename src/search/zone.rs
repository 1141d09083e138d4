//! Zones: the rectangles of placements that are bounded and scored together.

use crate::error::{Result, attempt, fits, same};
use crate::kernels::search::scores;
use crate::map::Shape;
use crate::memory::smaller;
use crate::simd::CHIP;

/// A whole zone's size: multiples of every block size. A small chip takes less, to save RAM.
pub(super) const ROWS: usize = 16;
pub(super) const COLUMNS: usize = if CHIP { 16 } else { 64 };
const _: () = assert!(ROWS * COLUMNS <= scores::MOST);

/// Placements from the one whose top left corner is in row `y` and column `x`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Zone {
    pub y: usize,
    pub x: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Zone {
    pub const fn len(self) -> usize {
        self.rows * self.columns
    }

    /// The placement of this index, row by row.
    pub const fn only(self, index: usize) -> Self {
        Self {
            y: self.y + index / self.columns,
            x: self.x + index % self.columns,
            rows: 1,
            columns: 1,
        }
    }
}

/// All placements of a template in a frame.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub rows: usize,
    pub columns: usize,
}

impl Grid {
    pub const fn new(frame: Shape, template: Shape) -> Result<Self> {
        attempt!(frame.check());
        attempt!(template.check());
        attempt!(same("the frame's number of channels", template.channels, frame.channels));
        attempt!(fits("the template's height", template.height, frame.height));
        attempt!(fits("the template's width", template.width, frame.width));
        Ok(Self {
            rows: frame.height - template.height + 1,
            columns: frame.width - template.width + 1,
        })
    }

    pub const fn zone_count(self) -> usize {
        self.rows.div_ceil(ROWS) * self.columns.div_ceil(COLUMNS)
    }

    /// The zone that holds this placement.
    pub const fn zone_at(self, y: usize, x: usize) -> Zone {
        let (y, x) = (y - y % ROWS, x - x % COLUMNS);
        Zone {
            y,
            x,
            rows: smaller(ROWS, self.rows - y),
            columns: smaller(COLUMNS, self.columns - x),
        }
    }

    /// The zone that starts here, joined with up to `most - 1` whole zones on its right if it is whole.
    pub const fn run_at(self, y: usize, x: usize, most: usize) -> Zone {
        let (zone, whole) = (self.zone_at(y, x), smaller(most, (self.columns - x) / COLUMNS));
        if whole > 1 { Zone { columns: whole * COLUMNS, ..zone } } else { zone }
    }

    /// Runs of up to `most` zones that cover the grid.
    pub fn runs(self, most: usize) -> impl Iterator<Item = Zone> {
        core::iter::successors(Some(self.run_at(0, 0, most)), move |run| {
            let (y, x) = if run.x + run.columns < self.columns {
                (run.y, run.x + run.columns)
            } else {
                (run.y + ROWS, 0)
            };
            (y < self.rows).then(|| self.run_at(y, x, most))
        })
    }
}
