//! The three ways to fill the lanes: with templates, with placements, or with a window's elements.

mod elements;
mod placements;
mod templates;

pub use elements::pair;
pub use templates::across_templates;

use super::job::{Job, Parameters, Single};
use super::pieces::LONG_LINE;
use super::terms::Term;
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
    if placements.count() == 1 || window.steps_per_line() >= LONG_LINE {
        return false;
    }
    let line_span = (placements.columns - 1) * placements.column_pitch + T::ELEMENT_BYTES;
    let tile_span = 4 * lanes * T::ELEMENT_BYTES;
    let tiles = (placements.rows * line_span.div_ceil(tile_span))
        .min(((placements.rows - 1) * placements.row_pitch + line_span).div_ceil(tile_span));
    let (lines, steps) = (window.lines as u64, window.steps_per_line());
    let per_placement = lines * (steps.div_ceil(lanes) as u64 + LINE) + LANE_SUM;
    4 * tiles as u64 * lines * (steps as u64) < placements.count() as u64 * per_placement
}

/// The weights of a piece's steps, each in every lane.
struct Weights<'a, S: Simd, T> {
    s: S,
    term: T,
    job: &'a Job<'a>,
    /// The uniform measure's weights of a whole step and of a line's last one.
    unit: [S::Vector; 2],
    tail_mask: u32,
}

impl<'a, S: Simd, T: Term> Weights<'a, S, T> {
    #[inline(always)]
    fn new(s: S, job: &'a Job<'a>) -> Self {
        let tail_mask = if T::ELEMENT_BYTES == 4 {
            u32::MAX
        } else {
            u32::MAX >> (8 * (job.window.bytes_in(job.piece).wrapping_neg() % 4))
        };
        let unit = unit_weight::<T>(job.parameters);
        Self {
            s,
            term: T::new(job.parameters),
            job,
            unit: [s.splat(unit), s.splat(unit & tail_mask)],
            tail_mask,
        }
    }

    /// `line` and `step` count from the piece's corner.
    #[inline(always)]
    fn of_step(&self, line: usize, step: usize, last: bool) -> S::Vector {
        let Job { parameters, window, piece, .. } = self.job;
        if T::WEIGHTED && !parameters.weights.is_empty() {
            let weights = word_at(
                parameters.weights,
                (piece.first_line + line) * window.line_bytes + 4 * (piece.first_step + step),
            );
            self.term.weigh(
                self.s,
                self.s.splat(if last { weights & self.tail_mask } else { weights }),
                parameters,
            )
        } else if last {
            self.unit[1]
        } else {
            self.unit[0]
        }
    }
}

/// For floats this is a 1 that the compiler cannot see, lest it undo a product that is there on purpose.
#[inline(always)]
fn unit_weight<T: Term>(parameters: &Parameters) -> u32 {
    if T::ELEMENT_BYTES == 4 { parameters.weight_scale.to_bits() } else { T::UNIT_WEIGHT }
}

/// The four bytes at `offset`, with zeros for any past the end.
#[inline(always)]
fn word_at(bytes: &[u8], offset: usize) -> u32 {
    match bytes[offset..].first_chunk() {
        Some(word) => u32::from_le_bytes(*word),
        None => bytes[offset..].iter().rfold(0, |word, byte| word << 8 | u32::from(*byte)),
    }
}
