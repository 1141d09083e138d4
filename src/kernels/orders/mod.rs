//! The three ways to fill the lanes: with templates, with placements, or with a window's elements.

mod elements;
mod placements;
mod templates;

pub use elements::pair;
pub use templates::across_templates;

use super::job::{Job, Parameters, Piece, Single, Window};
use super::terms::{Sum, Term};
use crate::simd::{MAX_LANES, Simd};

/// Compares one template with every placement, in whichever order takes fewer vector steps.
#[inline(always)]
pub fn single<S: Simd, T: Term>(s: S, job: &Job, template: &Single, responses: &mut [u32]) {
    if const { T::ELEMENT_BYTES != 2 && (S::LANES > 1 || T::ORDERED) }
        && placements_are_cheaper::<T>(job, lanes_of::<S, T>())
    {
        s.enter(
            #[inline(always)]
            || placements::across_placements::<S, T>(s, job, template, responses),
        );
    } else {
        s.enter(
            #[inline(always)]
            || elements::across_elements::<S, T>(s, job, template, responses),
        );
    }
}

/// An ordered term behaves on every backend as it does on the widest.
#[inline(always)]
const fn lanes_of<S: Simd, T: Term>() -> usize {
    if T::ORDERED { MAX_LANES } else { S::LANES }
}

fn placements_are_cheaper<T: Term>(Job { placements, window, .. }: &Job, lanes: usize) -> bool {
    /// What starting a line and summing across the lanes cost, in vector steps.
    const LINE: u64 = 1;
    const LANE_SUM: u64 = 8;
    let line_span = (placements.columns - 1) * placements.column_pitch + T::ELEMENT_BYTES;
    let tile_span = 4 * lanes * T::ELEMENT_BYTES;
    let tiles = (placements.rows * line_span.div_ceil(tile_span))
        .min(((placements.rows - 1) * placements.row_pitch + line_span).div_ceil(tile_span));
    let (lines, steps) = (window.lines as u64, window.steps_per_line());
    let per_placement = lines * (steps.div_ceil(lanes) as u64 + LINE) + LANE_SUM;
    placements.count() > 1
        && 4 * tiles as u64 * lines * (steps as u64) < placements.count() as u64 * per_placement
}

/// The responses of a tile, given the settled sums of each piece of the window.
#[inline(always)]
fn over_pieces<S: Simd, T: Term, const ROWS: usize, const VECTORS: usize>(
    s: S,
    term: T,
    job: &Job,
    first: Piece,
    sums_of: impl Fn(Piece) -> [[Sum<S>; VECTORS]; ROWS],
) -> [[S::Vector; VECTORS]; ROWS] {
    let whole = first.lines == job.window.lines && first.steps == job.window.steps_per_line();
    let mut carried = None;
    let mut piece = first;
    let totals = loop {
        let sums = sums_of(piece);
        if whole {
            break sums;
        }
        let totals = carried.get_or_insert([[[s.zero(); 2]; VECTORS]; ROWS]);
        for row in 0..ROWS {
            for vector in 0..VECTORS {
                totals[row][vector] =
                    term.carry(s, totals[row][vector], sums[row][vector], job.parameters.shift);
            }
        }
        match job.window.next_piece(first, piece) {
            Some(next) => piece = next,
            None => break *totals,
        }
    };
    let mut responses = [[s.zero(); VECTORS]; ROWS];
    for row in 0..ROWS {
        for vector in 0..VECTORS {
            responses[row][vector] = term.response(s, totals[row][vector]);
        }
    }
    responses
}

/// The weight of one step, in every lane.
#[inline(always)]
fn step_weight<S: Simd, T: Term>(
    s: S,
    term: T,
    parameters: &Parameters,
    window: Window,
    line: usize,
    step: usize,
) -> S::Vector {
    let inside = if T::ELEMENT_BYTES < 4 && step + 1 == window.steps_per_line() {
        window.tail_mask()
    } else {
        u32::MAX
    };
    if T::WEIGHTED && !parameters.weights.is_empty() {
        let weights = word_at(parameters.weights, line * window.line_bytes + 4 * step);
        term.weigh(s, s.splat(weights & inside), parameters)
    } else {
        s.splat(T::UNIT_WEIGHT & inside)
    }
}

/// The four bytes at `offset`, with zeros for any past the end.
#[inline(always)]
fn word_at(bytes: &[u8], offset: usize) -> u32 {
    match bytes[offset..].first_chunk() {
        Some(word) => u32::from_le_bytes(*word),
        None => bytes[offset..].iter().rfold(0, |word, byte| word << 8 | u32::from(*byte)),
    }
}
