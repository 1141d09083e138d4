//! Large windows, summed piece by piece so that `f32` does not drift, `i32` does not wrap, and a
//! piece of the templates stays in cache while all placements use it.

use super::job::{EXACT_SQUARES, Job, Parameters, Piece, Window};
use super::terms::{AnyPower, Term};
use crate::simd::{Backend, Simd, dispatch};

/// How the responses to the pieces of a window become one.
#[derive(Clone, Copy)]
pub struct Joiner {
    /// The most steps in a piece that one accumulator sums, and that a vector's lanes share.
    limits: [usize; 2],
    carry: Carry,
}

/// Joins a piece's responses to the totals, each with a spare word; the flag marks the last piece.
type Carry = fn(Backend, &Parameters, &[u32], [&mut [u32]; 2], bool);

/// 512 additions in `f32` drift by less than 8e-6, even if all terms are equal.
pub const FLOAT_STEPS: usize = 512;
/// A template with lines of this many steps always has its elements spread over the lanes.
pub const LONG_LINE: usize = 64;
const FLOAT_LIMITS: [usize; 2] = [FLOAT_STEPS, 8 * FLOAT_STEPS];

pub const FLOATS: Joiner = Joiner { limits: FLOAT_LIMITS, carry: add_floats };
pub const NORMS: Joiner = Joiner { limits: FLOAT_LIMITS, carry: join_norms };
pub const INTEGERS: Joiner = Joiner { limits: [EXACT_SQUARES / 4; 2], carry: add_integers };
/// A maximum needs no pieces.
pub const WHOLE: Joiner = Joiner { limits: [usize::MAX; 2], carry: |_, _, _, _, _| {} };

impl Joiner {
    /// The first piece of a window, for a template that is stored `single` or in a block.
    #[inline]
    pub const fn first_piece(&self, window: Window, single: bool) -> Piece {
        window.first_piece(self.limits[(single && window.steps_per_line() >= LONG_LINE) as usize])
    }

    /// Calls `compare` for each piece, from the job's on, and leaves the joined responses in `totals`.
    /// With several pieces, `totals` is whole blocks and `spare` is twice as long.
    #[inline(always)]
    pub fn run(
        &self,
        job: &mut Job,
        totals: &mut [u32],
        spare: &mut [u32],
        mut compare: impl FnMut(&Job, &mut [u32]),
    ) {
        let first = job.piece;
        let whole = job.window.next_piece(first, first).is_none();
        let (responses, rests) = spare.split_at_mut(if whole { 0 } else { totals.len() });
        if !whole {
            totals.fill(0);
            rests[..totals.len()].fill(0);
        }
        loop {
            compare(job, if whole { totals } else { responses });
            if whole {
                return;
            }
            let next = job.window.next_piece(first, job.piece);
            (self.carry)(job.backend, job.parameters, responses, [totals, rests], next.is_none());
            job.piece = next.unwrap_or(first);
            if next.is_none() {
                return;
            }
        }
    }
}

#[inline(always)]
fn carry<S: Simd>(
    s: S,
    piece: &[u32],
    [totals, rests]: [&mut [u32]; 2],
    join: impl Fn([S::Vector; 2], S::Vector) -> [S::Vector; 2],
) {
    let pairs = totals.chunks_exact_mut(S::LANES).zip(rests.chunks_exact_mut(S::LANES));
    for ((total, rest), piece) in pairs.zip(piece.chunks_exact(S::LANES)) {
        let joined = join([s.load_words(total), s.load_words(rest)], s.load_words(piece));
        s.store_words(joined[0], total);
        s.store_words(joined[1], rest);
    }
}

/// Kahan's compensated sum: the spare word holds what the last addition lost.
fn add_floats(backend: Backend, _: &Parameters, piece: &[u32], totals: [&mut [u32]; 2], _: bool) {
    dispatch!(backend, s => carry(s, piece, totals, #[inline(always)] |[total, lost], piece| {
        let corrected = s.sub_f32(piece, lost);
        let sum = s.add_f32(total, corrected);
        [sum, s.sub_f32(s.sub_f32(sum, total), corrected)]
    }));
}

fn add_integers(
    backend: Backend,
    parameters: &Parameters,
    piece: &[u32],
    totals: [&mut [u32]; 2],
    _: bool,
) {
    let shift = parameters.shift;
    dispatch!(backend, s => carry(s, piece, totals, #[inline(always)] |[total, rest], piece| {
        [s.add_i32(total, s.shr_i32(s.add_i32(piece, s.splat((1 << shift) - 1)), shift)), rest]
    }));
}

/// Each piece's response is already a root, so it joins as one element of weight 1.
fn join_norms(
    backend: Backend,
    parameters: &Parameters,
    piece: &[u32],
    totals: [&mut [u32]; 2],
    last: bool,
) {
    let term = AnyPower::new(&Parameters { total_weight: 1.0, ..*parameters });
    dispatch!(backend, s => carry(s, piece, totals, #[inline(always)] |total, piece| {
        let joined = term.join(s, total, [piece, s.splat_f32(1.0)]);
        if last { [term.response(s, joined), joined[1]] } else { joined }
    }));
}
