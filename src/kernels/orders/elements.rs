//! Lanes across a window's elements, summed at the end: for two patches, or one long template.
//!
//! ```text
//! for each line: for each vector of it: add the term to the next of a few accumulators
//! join the accumulators, and then their lanes
//! ```
//!
//! No lane is idle however few the placements are, but each response pays for a sum across lanes.

use bytemuck::Zeroable;

use super::choose::SIDE;
use super::weights::unit_weight;
use crate::kernels::job::{Job, Parameters, Single};
use crate::kernels::terms::{Join, Sum, Term};
use crate::simd::chip::{Chip, Tiles};
use crate::simd::{CHIP, Lattice, LatticeMut, MAX_LANES, Simd};

/// `COUNT` independent accumulators.
struct Sums<'a, S: Simd, T, const COUNT: usize> {
    s: S,
    term: T,
    parameters: &'a Parameters<'a>,
    sums: [Sum<S>; COUNT],
}

/// Evaluates `$body` with `$count` accumulators: as many as give floats at least 16 lanes in all, and
/// an ordered term exactly 16, on every backend.
macro_rules! with_count {
    ($count:ident => $body:expr) => {
        with_count!($count => $body, 1 2 4 16)
    };
    ($count:ident => $body:expr, $($size:literal)*) => {
        $(if const { accumulators::<S, T>() == $size } {
            const $count: usize = $size;
            $body
        } else)* {
            unreachable!()
        }
    };
}

const fn accumulators<S: Simd, T: Term>() -> usize {
    match (T::ORDERED, S::LANES, T::JOIN) {
        (true, lanes, _) | (_, lanes @ 1, Join::AddFloats | Join::Own) => MAX_LANES / lanes,
        (_, 1, _) => 1,
        // Integer additions are quick, and long steps hide their own latency.
        (_, _, Join::AddIntegers | Join::Larger) => 2,
        _ => 4,
    }
}

impl<'a, S: Simd, T: Term, const COUNT: usize> Sums<'a, S, T, COUNT> {
    #[cfg_attr(optimised, inline(always))]
    fn new(s: S, parameters: &'a Parameters<'a>) -> Self {
        Self { s, term: T::new(parameters), parameters, sums: Zeroable::zeroed() }
    }

    /// Adds `len` bytes of `a` and `b`, weighted by the measure from byte `first_weight` on.
    #[cfg_attr(optimised, inline(always))]
    fn add_line(&mut self, a: &[u8], b: &[u8], len: usize, first_weight: usize) {
        let (s, term, parameters) = (self.s, self.term, self.parameters);
        if const { CHIP }
            && let Some(kind) = T::BYTE_SUM
        {
            let sum = s.splat(Chip::sum_line(kind, &a[..len], &b[..len]));
            return self.sums[0][0] = s.add_i32(self.sums[0][0], sum);
        }
        let weighted = const { T::WEIGHTED } && !parameters.weights.is_empty();
        let weights = if weighted { &parameters.weights[first_weight..] } else { a };
        assert!(len <= a.len() && len <= b.len() && len <= weights.len());
        let unit = s.splat(unit_weight::<T>(parameters));
        macro_rules! add {
            ($vector:expr, $bytes:ident => $load:expr) => {{
                let $bytes = a;
                let pixels = $load;
                let $bytes = b;
                let template = $load;
                let $bytes = weights;
                let weight = if const { T::WEIGHTED } && weighted {
                    term.weigh(s, $load, parameters)
                } else {
                    unit
                };
                self.sums[$vector] = term.add(s, self.sums[$vector], pixels, template, weight);
            }};
        }

        let (group, mut at) = (COUNT * S::BYTES, 0);
        while at + group <= len {
            for vector in 0..COUNT {
                add!(vector, bytes => s.load(&bytes[..len][at..at + group][vector * S::BYTES..]));
            }
            at += group;
        }
        for vector in 0..COUNT - usize::from(!T::ORDERED) {
            if len - at >= S::BYTES {
                add!(vector, bytes => s.load(&bytes[at..len]));
                at += S::BYTES;
            } else if const { T::ORDERED } && at < len {
                add!(vector, bytes => s.load_first(&bytes[at..], len - at));
                at = len;
            }
        }
        // The lanes past the end read as zeros on both sides, which add nothing to any term.
        if const { !T::ORDERED } && at < len {
            add!(COUNT - 1, bytes => s.load_last(bytes, len, len - at));
        }
    }

    /// Joins all lanes into the first, halving each time.
    #[cfg_attr(optimised, inline(always))]
    fn response(self) -> u32 {
        let Self { s, term, mut sums, .. } = self;
        for vector in 0..COUNT {
            sums[vector] = term.settle(s, sums[vector]);
        }
        for round in 0..const { COUNT.ilog2() } {
            let half = COUNT >> (round + 1);
            for vector in 0..half {
                sums[vector] = term.join(s, sums[vector], sums[vector + half]);
            }
        }
        let mut total = sums[0];
        for round in 0..const { S::LANES.ilog2() } {
            let half = S::LANES >> (round + 1);
            total =
                term.join(s, total, [s.upper_lanes(total[0], half), s.upper_lanes(total[1], half)]);
        }
        s.first_lane(term.response(s, total))
    }
}

/// The response of two slices of equal length, whose sum neither wraps nor drifts.
#[cfg_attr(optimised, inline(always))]
pub fn pair<S: Simd, T: Term>(s: S, a: &[u8], b: &[u8], parameters: &Parameters) -> u32 {
    let len = a.len().min(b.len());
    if const { S::LANES >= 8 && !T::WEIGHTED && !T::ORDERED } && len <= 3 * S::BYTES {
        // Short vectors take no loop.
        let mut sums = Sums::<S, T, 1>::new(s, parameters);
        let (term, unit, mut at) = (sums.term, s.splat(unit_weight::<T>(parameters)), 0);
        for _ in 0..3 {
            if len - at <= S::BYTES {
                let (a, b) =
                    (s.load_first(&a[at..len], len - at), s.load_first(&b[at..len], len - at));
                sums.sums[0] = term.add(s, sums.sums[0], a, b, unit);
                break;
            }
            sums.sums[0] =
                term.add(s, sums.sums[0], s.load(&a[at..len]), s.load(&b[at..len]), unit);
            at += S::BYTES;
        }
        return sums.response();
    }
    with_count!(COUNT => {
        let mut sums = Sums::<S, T, COUNT>::new(s, parameters);
        sums.add_line(&a[..len], &b[..len], len, 0);
        sums.response()
    })
}

/// A job's lines, as the orders across elements read them.
pub struct Lines<'a> {
    /// By the grid's two axes and by line. The second axis has a tile of placements if either does.
    pub pixels: Lattice<'a, u8, 3>,
    /// By pose and line.
    pub poses: Lattice<'a, u8, 2>,
    /// By the same two axes and by pose.
    pub responses: LatticeMut<'a, u32, 3>,
}

impl<'a> Lines<'a> {
    #[cfg_attr(optimised, inline(always))]
    pub fn new<T: Term>(job: &Job<'a>, template: &Single<'a>, responses: &'a mut [u32]) -> Self {
        let Job { grid, piece, response_step, .. } = *job;
        let (mut len, mut lines) = (job.window.bytes_in(piece), piece.lines);
        // Lines that touch are one, which wastes no lanes at their ends.
        let touch = len == grid.line_stride && (len == template.line_stride || !T::READS_TEMPLATE);
        if !CHIP && !T::ORDERED && touch {
            (len, lines) = (len * lines, 1);
        }
        let mut axes = [
            (grid.rows, grid.row_pitch),
            (grid.columns, grid.column_pitch),
            (lines, grid.line_stride),
        ];
        let mut places = [
            (grid.rows, grid.columns * response_step),
            (grid.columns, response_step),
            (job.poses.0, 1),
        ];
        if !CHIP && grid.columns < SIDE {
            (axes[0], axes[1], places[0], places[1]) = (axes[1], axes[0], places[1], places[0]);
        }
        let (bytes, stride) = if T::READS_TEMPLATE {
            (template.bytes, template.line_stride)
        } else {
            (grid.bytes, 0)
        };
        Self {
            pixels: Lattice::new(&grid.bytes[piece.corner(grid.line_stride)..], axes, len),
            poses: Lattice::new(&bytes[piece.corner(stride)..], [job.poses, (lines, stride)], len),
            responses: LatticeMut::new(responses, places, 1),
        }
    }
}

#[cfg_attr(optimised, inline(always))]
pub fn run<S: Simd, T: Term>(s: S, job: &Job, template: &Single, responses: &mut [u32]) {
    let Lines { pixels, mut poses, mut responses } = Lines::new::<T>(job, template, responses);
    let (len, line_bytes) = (pixels.first().len(), job.window.line_bytes);
    while poses.left(0) > 0 {
        let (mut pixels, lines, mut responses) = (pixels, poses.take(0), responses.take(2));
        while pixels.left(0) > 0 {
            let (mut pixels, mut responses) = (pixels.take(0), responses.take(0));
            while pixels.left(1) > 0 {
                let (mut pixels, mut lines) = (pixels.take(1), lines);
                responses.take(1).first()[0] = with_count!(COUNT => {
                    let mut sums = Sums::<S, T, COUNT>::new(s, job.parameters);
                    let mut first_weight = job.piece.corner(line_bytes);
                    while pixels.left(2) > 0 {
                        let patch = pixels.take(2).readable::<S>([0; 3]);
                        sums.add_line(patch, lines.take(1).readable::<S>([0; 2]), len, first_weight);
                        first_weight += line_bytes;
                    }
                    sums.response()
                });
            }
        }
    }
}
