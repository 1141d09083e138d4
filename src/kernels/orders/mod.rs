//! The loop orders: the ways to fill a vector's lanes with the work of a comparison.
//!
//! [`choose`] picks one from the job's sizes. Each is generic over the term and the backend, and is
//! compiled as a small function of its own, only for the terms whose [`Means`] allow it.

mod abreast;
mod choose;
mod element_tiles;
mod elements;
mod placements;
pub mod poses;
mod running;
mod stacked;
mod subtotals;
mod templates;
pub mod weighted;
mod weights;

pub use choose::fewest_accumulators;
pub use elements::pair;

use choose::{Means, Operand, Order, SIDE, choose};
use placements::Few;

use super::job::{BLOCK, Blocks, Job, Single};
use super::terms::Term;
use crate::simd::{CHIP, Simd, dispatch};

/// Runs `$kernel` in a function that is compiled for the instruction set of `$s`.
macro_rules! enter {
    ($s:ident, $kernel:expr) => {
        $s.enter(
            #[inline(always)]
            || $kernel,
        )
    };
}
use enter;

/// Compares the templates of `blocks` with every placement.
#[inline(never)]
pub fn blocks<T: Term>(job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    dispatch!(job.backend, T::BLOCK_COPIES, bare s => blocks_on::<_, T>(s, job, blocks, responses))
}

#[inline(always)]
fn blocks_on<S: Simd, T: Term>(s: S, job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    match choose(job, Operand::Blocks { count: blocks.count }, &const { Means::of::<S, T>() }) {
        Order::Placements { together } if const { Means::of::<S, T>().together > 1 } => {
            for first in (0..blocks.count).step_by(together) {
                let few = Few::in_block(blocks, first, job);
                placements::of_several::<S, T>(s, job, &few, &mut responses[first..]);
            }
            if const { T::EXPANDED } {
                enter!(s, placements::expand::<S, T>(s, job, &blocks.words[..BLOCK], responses));
            }
        }
        Order::Templates { paired } => templates::run::<S, T>(s, job, blocks, paired, responses),
        _ => unreachable!(),
    }
}

/// As [`blocks`], always with lanes across the templates.
#[inline(never)]
pub fn whole_blocks<T: Term>(job: &Job, blocks: &Blocks, responses: &mut [u32]) {
    dispatch!(job.backend, T::BLOCK_COPIES, bare s => templates::run::<_, T>(s, job, blocks, false, responses))
}

/// Compares each pose of one template with every placement.
#[inline(never)]
pub fn single<T: Term>(job: &Job, template: &Single, responses: &mut [u32]) {
    dispatch!(job.backend, T::COPIES, bare s => single_on::<_, T>(s, job, template, responses))
}

#[inline(always)]
fn single_on<S: Simd, T: Term>(s: S, job: &Job, template: &Single, responses: &mut [u32]) {
    let means = &const { Means::of::<S, T>() };
    in_turn(job, template, means, responses, &|order, job, template, responses| match order {
        Order::Running { rows } if const { Means::of::<S, T>().runs } => {
            enter!(s, running::run::<S, T>(s, job, rows, template, responses))
        }
        Order::Stacked { rows } if const { Means::of::<S, T>().stacked_rows > 0 } => {
            enter!(s, stacked::run::<S, T>(s, job, rows, template, responses))
        }
        Order::Placements { together } if const { Means::of::<S, T>().together > 0 } => {
            for first in (0..job.poses.0 / together).map(|group| group * together) {
                let (few, responses) = (Few::poses(template, first, job), &mut responses[first..]);
                if const { Means::of::<S, T>().together > 1 } && together > 1 {
                    placements::of_several::<S, T>(s, job, &few, responses);
                } else {
                    placements::run::<S, T, 1>(s, job, &few, responses);
                }
            }
        }
        Order::ElementTiles { together: SIDE } if const { Means::of::<S, T>().tiled_poses == SIDE } =>
        {
            enter!(s, element_tiles::of_poses::<S, T>(s, job, template, responses))
        }
        Order::ElementTiles { .. } if const { Means::of::<S, T>().tiled_poses > 0 } => {
            enter!(s, element_tiles::of_placements::<S, T>(s, job, template, responses))
        }
        _ => enter!(s, elements::run::<S, T>(s, job, template, responses)),
    })
}

type RunOrder<'a> = dyn Fn(Order, &Job, &Single, &mut [u32]) + 'a;

/// Runs the order that suits the job, and then those that suit the rows or poses that it left.
#[inline]
fn in_turn(job: &Job, template: &Single, means: &Means, responses: &mut [u32], run: &RunOrder) {
    let order = choose(job, Operand::Single { equal_lines: template.line_stride == 0 }, means);
    run(order, job, template, responses);
    let (grid, (poses, pose_bytes)) = (&job.grid, job.poses);
    match order {
        _ if CHIP => {}
        Order::Running { rows } | Order::Stacked { rows } if rows < grid.rows => {
            let rest = Job { grid: grid.rows(rows, grid.rows - rows), ..*job };
            in_turn(&rest, template, means, &mut responses[rows * grid.columns..], run);
        }
        Order::Placements { together } | Order::ElementTiles { together }
            if poses & (together - 1) > 0 =>
        {
            let done = poses & !(together - 1);
            let rest = Job { poses: (poses - done, pose_bytes), ..*job };
            let template = Single { bytes: &template.bytes[done * pose_bytes..], ..*template };
            in_turn(&rest, &template, means, &mut responses[done..], run);
        }
        _ => {}
    }
}

/// As [`single`] for a query among vectors of its length. It may fill `responses` to a whole block.
#[inline(never)]
pub fn screen<T: Term>(job: &Job, query: &Single, responses: &mut [u32]) {
    dispatch!(job.backend, T::COPIES, bare s => screen_on::<_, T>(s, job, query, responses))
}

#[inline(always)]
fn screen_on<S: Simd, T: Term>(s: S, job: &Job, query: &Single, responses: &mut [u32]) {
    match choose(job, Operand::Query, &const { Means::of::<S, T>() }) {
        Order::Abreast { columns, streams } if const { !CHIP } => {
            let (len, left) = (job.window.line_bytes, job.grid.columns - columns);
            let run = |examples: &[u8], streams, responses: &mut [u32]| {
                enter!(
                    s,
                    abreast::run::<S, T>(s, &query.bytes[..len], examples, streams, responses)
                )
            };
            let (first, rest) = responses.split_at_mut(columns);
            run(job.grid.bytes, streams, first);
            // The last few go through a copy that can be read past its end, if they are short.
            const COPY: usize = 1152;
            let lanes = left.next_multiple_of(S::LANES);
            if left > 0 && lanes * len + S::BYTES <= COPY {
                let mut copy = [0; COPY];
                copy[..left * len].copy_from_slice(&job.grid.bytes[columns * len..][..left * len]);
                run(&copy, false, &mut rest[..lanes]);
            } else if left > 0 {
                single::<T>(&Job { grid: job.grid.columns(columns, left), ..*job }, query, rest);
            }
        }
        _ => single::<T>(job, query, responses),
    }
}
