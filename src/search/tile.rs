//! The rectangles of placements that are bounded and scored together.

use crate::error::{Result, attempt, fits, same};
use crate::kernels::search::scores;
use crate::map::Shape;
use crate::memory::smaller;

/// A whole tile's size: multiples of every block size. A small chip takes less, to save RAM.
pub(super) const ROWS: usize = 16;
pub(super) const COLUMNS: usize = if cfg!(portable_backend) { 64 } else { 16 };
const _: () = assert!(ROWS * COLUMNS <= scores::MOST);

/// Placements from the one whose top left corner is in row `y` and column `x`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tile {
    pub y: usize,
    pub x: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Tile {
    pub const fn len(self) -> usize {
        self.rows * self.columns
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

    pub const fn tile_count(self) -> usize {
        self.rows.div_ceil(ROWS) * self.columns.div_ceil(COLUMNS)
    }

    /// The tile that holds this placement.
    pub const fn tile_at(self, y: usize, x: usize) -> Tile {
        let (y, x) = (y - y % ROWS, x - x % COLUMNS);
        Tile {
            y,
            x,
            rows: smaller(ROWS, self.rows - y),
            columns: smaller(COLUMNS, self.columns - x),
        }
    }

    /// The tile that starts here, joined with up to `most - 1` whole tiles on its right if it is whole.
    pub const fn run_at(self, y: usize, x: usize, most: usize) -> Tile {
        let (tile, whole) = (self.tile_at(y, x), smaller(most, (self.columns - x) / COLUMNS));
        if whole > 1 { Tile { columns: whole * COLUMNS, ..tile } } else { tile }
    }

    /// Runs of up to `most` tiles that cover the grid.
    pub fn runs(self, most: usize) -> impl Iterator<Item = Tile> {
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
