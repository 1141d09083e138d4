//! Large windows, summed piece by piece so that `f32` does not drift, `i32` does not wrap, and a
//! piece of the templates stays in cache while all placements use it.

use super::job::{EXACT_SQUARES, Job, Parameters, Piece, Window};
use super::math::compensate;
use super::orders::fewest_accumulators;
use super::terms::{AnyPower, CHAIN, Term};
use crate::simd::{Backend, Simd, dispatch};

/// How the responses to the pieces of a window become one.
#[derive(Clone, Copy)]
pub struct Joiner {
    /// The most steps in a piece: of blocks, of a single template, and of one with long lines.
    limits: [usize; 3],
    /// The most terms for one accumulator. Between lines, the orders that have only one for each
    /// response set it [aside](super::orders).
    chain: Option<usize>,
    carry: Carry,
}

/// Joins a piece's responses to the totals and their spare planes; the flags mark the first piece and the last.
type Carry = fn(Backend, &Parameters, &[u32], [&mut [u32]; 2], [bool; 2]);

/// A template with lines of this many steps always has its elements spread over the lanes.
pub const LONG_LINE: usize = 64;
const FLOAT_LIMITS: [usize; 3] = [512, 512, 4096];

/// For floats from integer pixels, whose pieces must not depend on the backend.
pub const WIDENED: Joiner = Joiner { limits: FLOAT_LIMITS, chain: None, carry: add_floats };
pub const WIDENED_NORMS: Joiner = Joiner { carry: join_norms::<false>, ..WIDENED };
pub const FLOATS: Joiner = Joiner { chain: Some(CHAIN), ..WIDENED };
/// For sums that a root follows.
pub const POWERS: Joiner = Joiner { chain: Some(2 * CHAIN), ..WIDENED };
pub const NORMS: Joiner =
    Joiner { limits: [CHAIN, CHAIN, FLOAT_LIMITS[2]], carry: join_norms::<true>, ..FLOATS };
pub const INTEGERS: Joiner =
    Joiner { limits: [EXACT_SQUARES / 4; 3], chain: None, carry: add_integers };
/// A maximum needs no pieces.
pub const WHOLE: Joiner =
    Joiner { limits: [usize::MAX; 3], chain: None, carry: |_, _, _, _, _| {} };

/// How many times the responses' own room any comparison of `f32`, or else of `u8`, needs beside it.
pub const fn spare_planes(window: Window, floats: bool) -> usize {
    match window.lines * window.steps_per_line() {
        steps if floats && steps > CHAIN => 3,
        steps if steps > FLOAT_LIMITS[0] => 2,
        _ => 0,
    }
}

impl Joiner {
    /// For a kernel that takes blocks whole.
    #[inline(always)]
    pub const fn with_whole_blocks(self) -> Self {
        Self { limits: [usize::MAX, self.limits[1], self.limits[2]], ..self }
    }

    /// The job's first piece, for a template that is stored `single` or in a block.
    #[inline(always)]
    fn first_piece(&self, job: &Job, single: bool) -> Piece {
        let (lines, steps) = (job.window.lines, job.window.steps_per_line());
        let long = single && steps >= LONG_LINE;
        let limit = self.limits[usize::from(single) + usize::from(long)];
        job.window.first_piece(match self.chain {
            Some(chain) if lines * steps > chain => {
                let accumulators = if single { fewest_accumulators(job) } else { 1 };
                match steps.div_ceil(accumulators) {
                    each if each > chain => limit.min(chain * accumulators),
                    each if single => limit.min(chain / each * steps),
                    _ => limit,
                }
            }
            _ => limit,
        })
    }

    /// Calls `compare` for each piece of the job's window, and leaves the joined responses in `totals`,
    /// which is whole blocks.
    #[inline(always)]
    pub fn run(
        &self,
        job: &mut Job,
        single: bool,
        [totals, spare]: [&mut [u32]; 2],
        mut compare: impl FnMut(&Job, &mut [u32]),
    ) {
        let first = self.first_piece(job, single);
        let whole = job.window.next_piece(first, first).is_none();
        let (responses, rests) = spare.split_at_mut(if whole { 0 } else { totals.len() });
        job.piece = first;
        loop {
            compare(job, if whole { totals } else { responses });
            if whole {
                return;
            }
            let next = job.window.next_piece(first, job.piece);
            let ends = [job.piece.first_line + job.piece.first_step == 0, next.is_none()];
            (self.carry)(job.backend, job.parameters, responses, [totals, rests], ends);
            let Some(next) = next else { return };
            job.piece = next;
        }
    }
}

/// Joins the piece to `PLANES` planes of state: the totals, and then the spare ones.
#[inline(always)]
fn carry<S: Simd, const PLANES: usize>(
    s: S,
    piece: &[u32],
    [totals, spare]: [&mut [u32]; 2],
    first: bool,
    join: impl Fn([S::Vector; PLANES], S::Vector) -> [S::Vector; PLANES],
) {
    let len = totals.len();
    for at in (0..len).step_by(S::LANES) {
        let mut state = [s.zero(); PLANES];
        if !first {
            state[0] = s.load_words(&totals[at..]);
            for plane in 1..PLANES {
                state[plane] = s.load_words(&spare[(plane - 1) * len + at..]);
            }
        }
        let state = join(state, s.load_words(&piece[at..]));
        s.store_words(state[0], &mut totals[at..]);
        for plane in 1..PLANES {
            s.store_words(state[plane], &mut spare[(plane - 1) * len + at..]);
        }
    }
}

#[cfg_attr(on_demand, inline)]
fn add_floats(
    backend: Backend,
    _: &Parameters,
    piece: &[u32],
    totals: [&mut [u32]; 2],
    [first, _]: [bool; 2],
) {
    dispatch!(backend, s => carry(s, piece, totals, first, #[inline(always)] |[total, rest], piece| {
        let [rest, total] = compensate(s, [s.add_f32(rest, piece), total]);
        [total, rest]
    }));
}

#[cfg_attr(on_demand, inline)]
fn add_integers(
    backend: Backend,
    parameters: &Parameters,
    piece: &[u32],
    totals: [&mut [u32]; 2],
    [first, _]: [bool; 2],
) {
    let shift = parameters.shift;
    dispatch!(backend, s => carry(s, piece, totals, first, #[inline(always)] |[total], piece| {
        [s.add_i32(total, s.shr_i32(s.add_i32(piece, s.splat((1 << shift) - 1)), shift))]
    }));
}

/// Each piece's response is already a root, so it joins as one element of weight 1.
fn join_norms<const COMPENSATED: bool>(
    backend: Backend,
    parameters: &Parameters,
    piece: &[u32],
    totals: [&mut [u32]; 2],
    [first, last]: [bool; 2],
) {
    let term = AnyPower::new(&Parameters { total_weight: 1.0, ..*parameters });
    dispatch!(backend, s => if const { COMPENSATED } {
        carry(s, piece, totals, first, #[inline(always)] |[largest, total, rest], piece| {
            // Both parts are rescaled to the new largest, and the piece goes to the rest.
            let [_, total] = term.join(s, [largest, total], [piece, s.zero()]);
            let [largest, rest] = term.join(s, [largest, rest], [piece, s.splat_f32(1.0)]);
            let [rest, total] = compensate(s, [rest, total]);
            [if last { term.response(s, [largest, total]) } else { largest }, total, rest]
        })
    } else {
        carry(s, piece, totals, first, #[inline(always)] |total, piece| {
            let joined = term.join(s, total, [piece, s.splat_f32(1.0)]);
            if last { [term.response(s, joined), joined[1]] } else { joined }
        })
    });
}
