//! Which loop order serves a job. This is a pure function of sizes; it reads no pixel.

use crate::kernels::job::{BLOCK, Grid, Job, STACKED_ROWS};
use crate::kernels::pieces::LONG_LINE;
use crate::kernels::terms::{Cost, Term};
use crate::simd::{CHIP, MAX_LANES, Simd};

/// What the lanes run across. The numbers say how much of the job that order takes, from its start;
/// the rest is chosen for again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// The templates of a block. With `paired`, half a block takes two steps at once.
    Templates { paired: bool },
    /// Neighbouring placements, for `together` templates or poses at a time.
    Placements { together: usize },
    /// Neighbouring placements, in several rows that share their loads.
    Stacked { rows: usize },
    /// Neighbouring placements, with each row's sums made from those above it.
    Running { rows: usize },
    /// A window's elements.
    Elements,
    /// A window's elements, for a tile of placements and of `together` poses.
    ElementTiles { together: usize },
    /// A window's elements, for as many short vectors as there are lanes. With `streams`, those lie far apart.
    Abreast { columns: usize, streams: bool },
}

/// How the job's templates lie.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Blocks {
        count: usize,
    },
    Single {
        equal_lines: bool,
    },
    /// One vector, among many of its length.
    Query,
}

/// What a term can do on a backend.
#[derive(Clone, Copy, Debug)]
pub struct Means {
    pub lanes: usize,
    pub element_bytes: usize,
    pub ordered: bool,
    /// The templates that share each load when lanes run across placements; 0 if they never do.
    pub together: usize,
    /// The rows of a stacked tile, or 0.
    pub stacked_rows: usize,
    pub runs: bool,
    /// The poses in a tile of elements; 0 if there are no such tiles.
    pub tiled_poses: usize,
}

/// The most placements, and the most poses, in a tile of elements.
pub const SIDE: usize = 4;

impl Means {
    pub const fn of<S: Simd, T: Term>() -> Self {
        let shares_templates = matches!(T::COST, Cost::Light) && S::LANES >= 8 && T::READS_TEMPLATE;
        let stacks = !CHIP && matches!(T::STACKS_IN, Some(needed) if needed <= S::REGISTERS);
        Self {
            lanes: S::LANES,
            element_bytes: T::ELEMENT_BYTES,
            ordered: T::ORDERED,
            together: match S::REGISTERS {
                _ if T::ELEMENT_BYTES == 2 || (CHIP && !T::ORDERED) => 0,
                _ if !shares_templates => 1,
                ..=16 => 2,
                _ => 4,
            },
            stacked_rows: if !stacks {
                0
            } else if S::REGISTERS >= 32 {
                STACKED_ROWS
            } else {
                2
            },
            runs: T::RUNS && !CHIP,
            // With one accumulator per response, narrower vectors would add too many floats in a row.
            tiled_poses: match S::LANES >= 8 && !T::WEIGHTED && !T::ORDERED {
                false => 0,
                true if T::READS_TEMPLATE => SIDE,
                true => 1,
            },
        }
    }

    /// The bytes between the responses of a tile of placements: an element, or a word if every
    /// placement starts at one.
    #[inline(always)]
    pub fn unit(&self, grid: &Grid) -> usize {
        let in_words =
            self.element_bytes == 4 || (grid.column_pitch | grid.row_pitch).is_multiple_of(4);
        if in_words { 4 } else { 1 }
    }

    /// How many such tiles cover the grid row by row, and how many if they run on from row to row.
    #[inline(always)]
    pub fn tiles(&self, grid: &Grid) -> [usize; 2] {
        let bits = (4 * self.lanes * self.unit(grid)).ilog2();
        let (row, above) = (grid.row_span(), (grid.rows - 1) * grid.row_pitch);
        [grid.rows * ((row >> bits) + 1), ((above + row) >> bits) + 1]
    }
}

/// The quickest order for the start of `job`.
#[cfg_attr(chip, inline(always))]
pub fn choose(job: &Job, operand: Operand, means: &Means) -> Order {
    match operand {
        Operand::Blocks { count } if count > BLOCK / 2 => Order::Templates { paired: false },
        Operand::Blocks { count } => for_few_templates(job, count, means),
        Operand::Query => {
            /// The most bytes in a vector for which summing across lanes is much of the work.
            const SHORT: usize = 256;
            // Far streams help the CPU to fetch ahead from memory, unless they share their cache sets.
            let len = job.window.line_bytes;
            let streams = job.grid.map_bytes >= 4 << 20 && len >= 128 && !len.is_multiple_of(2048);
            // The last vector of an example is read whole.
            let beyond = len.wrapping_neg() & (4 * means.lanes - 1);
            let columns = match job.grid.bytes.len().saturating_sub(beyond) {
                readable if readable >= job.grid.columns * len => job.grid.columns,
                readable => readable / len,
            };
            match columns & !(means.lanes - 1) {
                columns @ 1.. if streams || len <= SHORT => Order::Abreast { columns, streams },
                _ => for_single(job, false, means),
            }
        }
        Operand::Single { equal_lines } => for_single(job, equal_lines, means),
    }
}

/// Half a block leaves lanes idle, where placements would fill them all. Costs are in vector steps.
#[inline(always)]
fn for_few_templates(job: &Job, count: usize, means: &Means) -> Order {
    let (piece, together) = (job.piece, means.together);
    let pairs =
        if means.lanes == BLOCK && together > 1 { job.window.bytes_in(piece) / 8 } else { 0 };
    if together > 1 && piece.steps < LONG_LINE {
        let (places, lines, steps) =
            (job.grid.count() as u64, piece.lines as u64, piece.steps as u64);
        let [by_rows, running_on] = means.tiles(&job.grid);
        let each = 4 * by_rows.min(running_on) as u64 * lines * steps + 4 * places;
        let rounded_up = (count + together - 1) & !(together - 1);
        if each * (rounded_up as u64) < places * lines * (steps - pairs as u64) {
            return Order::Placements { together };
        }
    }
    Order::Templates { paired: pairs > 0 }
}

#[inline(always)]
fn for_single(job: &Job, equal_lines: bool, means: &Means) -> Order {
    let (piece, poses) = (job.piece, job.poses.0);
    let runs =
        means.runs && equal_lines && piece.lines > 1 && piece.first_line + piece.first_step == 0;
    if runs || means.stacked_rows > 0 {
        match dense_rows(job, means) {
            rows @ 1.. if runs => return Order::Running { rows },
            rows if means.stacked_rows > 0 && rows.min(piece.lines) >= means.stacked_rows => {
                return Order::Stacked { rows };
            }
            _ => {}
        }
    }
    let tiled = means.tiled_poses > 0 && has_a_tile(&job.grid);
    if means.together > 0 && placements_are_cheaper(job, tiled, means) {
        Order::Placements { together: if poses >= means.together { means.together } else { 1 } }
    } else if means.tiled_poses == SIDE && poses >= SIDE {
        Order::ElementTiles { together: SIDE }
    } else if tiled {
        Order::ElementTiles { together: 1 }
    } else {
        Order::Elements
    }
}

#[inline(always)]
fn has_a_tile(grid: &Grid) -> bool {
    grid.columns.max(grid.rows) >= SIDE
}

/// The fewest accumulators over which the orders across elements spread a line of `f32`.
#[inline]
pub fn fewest_accumulators(job: &Job) -> usize {
    match job.backend.lanes() {
        lanes @ 8.. if has_a_tile(&job.grid) || job.poses.0 >= SIDE => lanes,
        lanes => MAX_LANES.max(4 * lanes),
    }
}

/// How many of the job's first rows whole tiles can take: none unless the placements are dense,
/// and not those whose vectors would reach past the map's end.
#[inline(always)]
fn dense_rows(job: &Job, means: &Means) -> usize {
    let (grid, piece) = (&job.grid, job.piece);
    let dense =
        grid.column_pitch <= 4 && grid.row_pitch == grid.line_stride && job.response_step == 1;
    let (span, tile_bytes) = (grid.row_span() + 1, 4 * means.lanes * means.element_bytes);
    let covered = (span + tile_bytes - 1) & !(tile_bytes - 1);
    // Floats gain less, so they must fill more of their tiles.
    let quarters = if means.element_bytes == 1 { 1 } else { 3 };
    if !dense || grid.rows == 1 || 4 * span < quarters * covered {
        return 0;
    }
    let reach = piece.corner(grid.line_stride)
        + (piece.lines - 1) * grid.line_stride
        + 4 * piece.steps
        + covered;
    grid.bytes.len().checked_sub(reach).map_or(0, |room| grid.rows.min(room / grid.row_pitch + 1))
}

#[inline(always)]
fn placements_are_cheaper(job: &Job, tiled: bool, means: &Means) -> bool {
    let (grid, lines, steps) = (&job.grid, job.window.lines as u64, job.window.steps_per_line());
    // Two patches have no pitch, and their lines are not padded to whole steps.
    if grid.column_pitch == 0 || steps >= LONG_LINE {
        return false;
    }
    // The two orders round differently, so an ordered term chooses by what no backend, band or row
    // stride changes: as if the widest backend had an endless row.
    let (lanes, places, vectors) = if means.ordered {
        (MAX_LANES, MAX_LANES, grid.column_pitch)
    } else {
        let [by_rows, running_on] = means.tiles(grid);
        (means.lanes, grid.count(), 4 * by_rows.min(running_on))
    };
    // What starting a line and summing across the lanes cost, in vector steps.
    let (line, lane_sum) = if tiled { (1, 2) } else { (2, 8) };
    let per_placement = lines * (((steps + lanes - 1) >> lanes.ilog2()) as u64 + line) + lane_sum;
    vectors as u64 * lines * (steps as u64) < places as u64 * per_placement
}

#[cfg(test)]
mod tests;
