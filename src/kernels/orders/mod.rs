//! The ways to fill the lanes: with templates, with a window's elements, or with placements, which
//! may share their loads (`stacked`) or their sums (`running`) with the rows below.

mod elements;
mod placements;
mod running;
mod shared;
mod stacked;
mod templates;
mod weights;

pub use elements::pair;
pub use weights::unit_weight;

use bytemuck::cast_slice;
use placements::{Few, across_placements};

use super::job::{BLOCK, Blocks, Job, Single};
use super::pieces::LONG_LINE;
use super::terms::{Cost, Term};
use crate::simd::{MAX_LANES, Simd};

/// Compares the templates of `blocks` with every placement.
#[inline(always)]
pub fn blocks<S: Simd, T: Term>(s: S, job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    // A block of a few templates leaves most lanes idle, where placements would fill them all.
    if const { together::<S, T>() > 1 } && blocks.count <= BLOCK / 2 {
        let (places, steps) =
            (job.placements.count() as u64, (job.piece.lines * job.piece.steps) as u64);
        let together = together::<S, T>();
        let vectors = templates::few_vectors::<S>(job) as u64;
        let count = blocks.count.next_multiple_of(together) as u64;
        if (4 * tiles::<T>(job, S::LANES) * steps + 4 * places) * count
            < places * job.piece.lines as u64 * vectors
        {
            for first in (0..blocks.count).step_by(together) {
                let (bytes, line_stride) = (
                    cast_slice(&blocks.words[BLOCK + first..]),
                    4 * BLOCK * job.window.steps_per_line(),
                );
                let few = Few {
                    bytes,
                    template_step: 4,
                    line_stride,
                    step: 4 * BLOCK,
                    headers: &blocks.words[first..],
                };
                several::<S, T>(s, job, &few, &mut responses[first..]);
            }
            return;
        }
    }
    templates::across_templates::<S, T>(s, job, blocks, responses);
}

/// The templates, or frames of one, that share each load when lanes run across placements.
const fn together<S: Simd, T: Term>() -> usize {
    match S::REGISTERS {
        _ if !matches!(T::COST, Cost::Light) || S::LANES < 8 || !T::READS_TEMPLATE => 1,
        ..=16 => 2,
        _ => 4,
    }
}

/// Compares that many with every placement.
fn several<S: Simd, T: Term>(s: S, job: &Job, few: &Few, responses: &mut [u32]) {
    s.enter(
        #[inline(always)]
        || {
            if const { together::<S, T>() == 4 } {
                across_placements::<S, T, 4>(s, job, few, responses)
            } else {
                across_placements::<S, T, 2>(s, job, few, responses)
            }
        },
    );
}

/// Compares one template with every placement, in whichever order takes fewer vector steps.
#[inline(always)]
pub fn single<S: Simd, T: Term>(s: S, job: &Job, template: &Single, responses: &mut [u32]) {
    let mut done = 0;
    if const { S::LANES > 1 && matches!(T::STACKS_IN, Some(needed) if needed <= S::REGISTERS) }
        && let rows = stacked::dense_rows::<S, T>(job)
        && rows.min(job.piece.lines) >= stacked::tile_rows::<S>()
    {
        s.enter(
            #[inline(always)]
            || stacked::across_rows::<S, T>(s, job, rows, template, responses),
        );
        done = rows;
    }
    after_rows::<S, T>(s, job, done, template, responses);
}

/// As [`single`] for a whole window, a term that adds integers, and a template whose lines are alike.
#[inline(always)]
pub fn running<S: Simd, T: Term>(s: S, job: &Job, template: &Single, responses: &mut [u32]) {
    let rows = stacked::dense_rows::<S, T>(job);
    if rows > 0 {
        s.enter(
            #[inline(always)]
            || running::down_rows::<S, T>(s, job, rows, template, responses),
        );
    }
    after_rows::<S, T>(s, job, rows, template, responses);
}

/// The rows of placements after the first `done`, one by one.
#[inline(always)]
fn after_rows<S: Simd, T: Term>(
    s: S,
    job: &Job,
    done: usize,
    template: &Single,
    responses: &mut [u32],
) {
    let (grid, rest) = (job.placements, &mut None);
    let job = match done {
        0 => job,
        _ if done == grid.rows => return,
        _ => rest.insert(Job { placements: grid.band(done, grid.rows - done), ..*job }),
    };
    let responses = &mut responses[done * grid.columns..];
    if const { T::ELEMENT_BYTES != 2 && (S::LANES > 1 || T::ORDERED) }
        && placements_are_cheaper::<S, T>(job)
    {
        let mut frame = 0;
        while frame < job.frames.0 {
            let few = Few {
                bytes: &template.bytes[frame * job.frames.1..],
                template_step: job.frames.1,
                line_stride: template.line_stride,
                step: 4,
                headers: &[],
            };
            let responses = &mut responses[frame..];
            if const { together::<S, T>() > 1 } && job.frames.0 - frame >= together::<S, T>() {
                several::<S, T>(s, job, &few, responses);
                frame += together::<S, T>();
            } else {
                s.enter(
                    #[inline(always)]
                    || across_placements::<S, T, 1>(s, job, &few, responses),
                );
                frame += 1;
            }
        }
    } else {
        s.enter(
            #[inline(always)]
            || elements::across_elements::<S, T>(s, job, template, responses),
        );
    }
}

/// How many tiles cover the job's placements when those run across `lanes` lanes.
#[inline(always)]
fn tiles<T: Term>(Job { placements, .. }: &Job, lanes: usize) -> u64 {
    let unit = placements::unit::<T>(placements);
    let (line_span, tile_span) =
        ((placements.columns - 1) * placements.column_pitch + unit, 4 * lanes * unit);
    let whole_span = (placements.rows - 1) * placements.row_pitch + line_span;
    (placements.rows * line_span.div_ceil(tile_span)).min(whole_span.div_ceil(tile_span)) as u64
}

#[inline(always)]
fn placements_are_cheaper<S: Simd, T: Term>(job: &Job) -> bool {
    /// What starting a line and summing across the lanes cost, in vector steps.
    const ALONE: (u64, u64) = (2, 8);
    const SHARED: (u64, u64) = (1, 2);
    let (lines, steps) = (job.window.lines as u64, job.window.steps_per_line());
    // The two orders round differently, so an ordered term chooses by what no backend, band or row
    // stride changes: as if the widest backend had an endless row.
    let (lanes, places, vectors) = if T::ORDERED {
        (MAX_LANES, MAX_LANES as u64, job.placements.column_pitch as u64)
    } else {
        (S::LANES, job.placements.count() as u64, 4 * tiles::<T>(job, S::LANES))
    };
    let tiled = shared::shares_loads::<S, T>()
        && job.placements.columns.max(job.placements.rows) >= shared::SIDE;
    let (line, lane_sum) = if tiled { SHARED } else { ALONE };
    let per_placement = lines * (steps.div_ceil(lanes) as u64 + line) + lane_sum;
    // Two patches have no pitch, and their lines are not padded to whole steps.
    job.placements.column_pitch > 0
        && steps < LONG_LINE
        && vectors * lines * (steps as u64) < places * per_placement
}
