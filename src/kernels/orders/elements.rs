//! Lanes across a window's elements, summed at the end: for two patches, or one long template.

use super::shared::{SIDE, in_tiles, shares_loads};
use super::weights::unit_weight;
use crate::kernels::job::{Job, Parameters, Single};
use crate::kernels::terms::{Cost, Join, Sum, Term};
use crate::simd::chip::{Chip, Tiles};
use crate::simd::{Lattice, LatticeMut, MAX_LANES, Simd};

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
        Self { s, term: T::new(parameters), parameters, sums: [[s.zero(); 2]; COUNT] }
    }

    /// Adds `len` bytes of `a` and `b`, weighted by the measure from byte `first_weight` on.
    #[cfg_attr(optimised, inline(always))]
    fn add_line(&mut self, a: &[u8], b: &[u8], len: usize, first_weight: usize) {
        let (s, term, parameters) = (self.s, self.term, self.parameters);
        if let Some(kind) = const { if S::LANES == 1 { T::BYTE_SUM } else { None } } {
            let sum = s.splat(Chip::sum_line(kind, &a[..len], &b[..len]));
            return self.sums[0][0] = s.add_i32(self.sums[0][0], sum);
        }
        let weighted = T::WEIGHTED && !parameters.weights.is_empty();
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
                let weight = if weighted { term.weigh(s, $load, parameters) } else { unit };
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
            } else if T::ORDERED && at < len {
                add!(vector, bytes => s.load_first(&bytes[at..], len - at));
                at = len;
            }
        }
        // The lanes past the end read as zeros on both sides, which add nothing to any term.
        if !T::ORDERED && at < len {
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

/// The response of two slices of equal length, at most [`SHORT_PAIR`](crate::kernels::catalog::SHORT_PAIR) bytes.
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

#[cfg_attr(optimised, inline(always))]
pub fn across_elements<S: Simd, T: Term>(
    s: S,
    job: &Job,
    template: &Single,
    responses: &mut [u32],
) {
    let Job { placements: grid, window, piece, response_step, .. } = *job;
    let corner = |line_stride| piece.first_line * line_stride + 4 * piece.first_step;
    let (mut len, mut piece) = (window.bytes_in(piece), piece);
    // Lines that touch are one, which wastes no lanes at their ends.
    let touch = len == grid.line_stride && (len == template.line_stride || !T::READS_TEMPLATE);
    if const { S::LANES > 1 && !T::ORDERED } && touch {
        (len, piece.lines) = (len * piece.lines, 1);
    }
    let mut axes = [
        (grid.rows, grid.row_pitch),
        (grid.columns, grid.column_pitch),
        (piece.lines, grid.line_stride),
    ];
    let mut places = [(grid.rows, grid.columns * response_step), (grid.columns, response_step)];
    if const { shares_loads::<S, T>() } && grid.columns < SIDE {
        axes.swap(0, 1);
        places.swap(0, 1);
    }
    let pixels = Lattice::new(&grid.bytes[corner(grid.line_stride)..], axes, len);
    let (lines, line_stride) =
        if T::READS_TEMPLATE { (template.bytes, template.line_stride) } else { (grid.bytes, 0) };
    let mut frames =
        Lattice::new(&lines[corner(line_stride)..], [job.frames, (piece.lines, line_stride)], len);
    let mut responses = LatticeMut::new(responses, [places[0], places[1], (job.frames.0, 1)], 1);

    while const { shares_loads::<S, T>() && T::READS_TEMPLATE } && frames.left(0) >= SIDE {
        let (frames, responses) = (frames.take_several(0, SIDE), responses.take_several(2, SIDE));
        if const { S::REGISTERS > 16 && matches!(T::COST, Cost::Light) } {
            in_tiles::<S, T, SIDE, SIDE>(s, job.parameters, pixels, frames, responses);
        } else {
            in_tiles::<S, T, 2, SIDE>(s, job.parameters, pixels, frames, responses);
        }
    }
    while frames.left(0) > 0 {
        let (mut pixels, lines, mut responses) = (pixels, frames.take(0), responses.take(2));
        if const { shares_loads::<S, T>() } && pixels.left(1) >= SIDE {
            in_tiles::<S, T, SIDE, 1>(s, job.parameters, pixels, lines, responses);
            continue;
        }
        while pixels.left(0) > 0 {
            let (mut pixels, mut responses) = (pixels.take(0), responses.take(0));
            while pixels.left(1) > 0 {
                let (mut pixels, mut lines) = (pixels.take(1), lines);
                responses.take(1).first()[0] = with_count!(COUNT => {
                    let mut sums = Sums::<S, T, COUNT>::new(s, job.parameters);
                    while pixels.left(2) > 0 {
                        let line = piece.lines - pixels.left(2);
                        let first_weight = corner(window.line_bytes) + line * window.line_bytes;
                        let patch = pixels.take(2).readable::<S>([0; 3]);
                        sums.add_line(patch, lines.take(1).readable::<S>([0; 2]), len, first_weight);
                    }
                    sums.response()
                });
            }
        }
    }
}
