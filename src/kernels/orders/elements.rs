//! Lanes across a window's elements, summed at the end: for two patches, or one long template.

use super::unit_weight;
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

    /// Adds `a` and `b`, of one length, weighted by the measure from byte `first_weight` on.
    #[cfg_attr(optimised, inline(always))]
    fn add_line(&mut self, a: &[u8], b: &[u8], first_weight: usize) {
        let (s, term, parameters, len) = (self.s, self.term, self.parameters, a.len());
        if let Some(kind) = const { if S::LANES == 1 { T::BYTE_SUM } else { None } } {
            let sum = s.splat(Chip::sum_line(kind, a, &b[..len]));
            return self.sums[0][0] = s.add_i32(self.sums[0][0], sum);
        }
        let weighted = T::WEIGHTED && !parameters.weights.is_empty();
        let (b, weights) =
            (&b[..len], if weighted { &parameters.weights[first_weight..][..len] } else { a });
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
        while len - at >= group {
            for vector in 0..COUNT {
                add!(vector, bytes => s.load(&bytes[at..][..group][vector * S::BYTES..]));
            }
            at += group;
        }
        for vector in 0..COUNT - usize::from(!T::ORDERED) {
            if len - at >= S::BYTES {
                add!(vector, bytes => s.load(&bytes[at..]));
                at += S::BYTES;
            } else if T::ORDERED && at < len {
                add!(vector, bytes => s.load_first(&bytes[at..], len - at));
                at = len;
            }
        }
        // The lanes past the end read as zeros on both sides, which add nothing to any term.
        if !T::ORDERED && at < len {
            add!(COUNT - 1, bytes => s.load_last(bytes, len - at));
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
    if const { S::LANES >= 8 && !T::WEIGHTED && !T::ORDERED } && a.len() <= 2 * S::BYTES {
        // Short vectors take no loop.
        let (mut sums, b) = (Sums::<S, T, 1>::new(s, parameters), &b[..a.len()]);
        let (term, unit, first) =
            (sums.term, s.splat(unit_weight::<T>(parameters)), a.len().min(S::BYTES));
        let mut sum =
            term.add(s, sums.sums[0], s.load_first(a, first), s.load_first(b, first), unit);
        if let rest @ 1.. = a.len() - first {
            sum = term.add(
                s,
                sum,
                s.load_first(&a[first..], rest),
                s.load_first(&b[first..], rest),
                unit,
            );
        }
        sums.sums = [sum];
        return sums.response();
    }
    with_count!(COUNT => {
        let mut sums = Sums::<S, T, COUNT>::new(s, parameters);
        sums.add_line(a, b, 0);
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
    let (len, corner) = (window.bytes_in(piece), |line_stride| {
        piece.first_line * line_stride + 4 * piece.first_step
    });
    let axes = [
        (grid.rows, grid.row_pitch),
        (grid.columns, grid.column_pitch),
        (piece.lines, grid.line_stride),
    ];
    let mut pixels = Lattice::new(&grid.bytes[corner(grid.line_stride)..], axes, len);
    let (lines, line_stride) =
        if T::READS_TEMPLATE { (template.bytes, template.line_stride) } else { (grid.bytes, 0) };
    let lines = Lattice::new(&lines[corner(line_stride)..], [(piece.lines, line_stride)], len);
    let axes = [(grid.rows, grid.columns * response_step), (grid.columns, response_step)];
    let mut responses = LatticeMut::new(responses, axes, 1);
    while pixels.left(0) > 0 {
        let (mut pixels, mut responses) = (pixels.take(0), responses.take(0));
        while const { shares_loads::<S, T>() } && pixels.left(1) >= NEIGHBOURS {
            let neighbours = pixels.take_several(1, NEIGHBOURS);
            let words = of_neighbours::<S, T>(s, job.parameters, neighbours, lines);
            for place in 0..NEIGHBOURS {
                responses.take(1).first()[0] = words[place];
            }
        }
        while pixels.left(1) > 0 {
            let (mut pixels, mut lines) = (pixels.take(1), lines);
            responses.take(1).first()[0] = with_count!(COUNT => {
                let mut sums = Sums::<S, T, COUNT>::new(s, job.parameters);
                while pixels.left(2) > 0 {
                    let line = piece.lines - pixels.left(2);
                    let first_weight = corner(window.line_bytes) + line * window.line_bytes;
                    sums.add_line(pixels.take(2).first(), lines.take(0).first(), first_weight);
                }
                sums.response()
            });
        }
    }
}

/// Placements that share each load of the template, and the work of summing across lanes.
pub const NEIGHBOURS: usize = 4;

/// With one accumulator each, narrower vectors would add too many floats in a row.
pub const fn shares_loads<S: Simd, T: Term>() -> bool {
    S::LANES >= 8 && !T::WEIGHTED && !matches!(T::COST, Cost::Heavy)
}

#[cfg_attr(optimised, inline(always))]
fn of_neighbours<S: Simd, T: Term>(
    s: S,
    parameters: &Parameters,
    mut pixels: Lattice<u8, 3>,
    mut lines: Lattice<u8, 1>,
) -> [u32; NEIGHBOURS] {
    let (term, unit) = (T::new(parameters), s.splat(unit_weight::<T>(parameters)));
    let mut sums: [Sum<S>; NEIGHBOURS] = [[s.zero(); 2]; NEIGHBOURS];
    macro_rules! add {
        ($patches:ident, $line:expr, $bytes:ident => $load:expr) => {{
            let $bytes = $line;
            let template = $load;
            for place in 0..NEIGHBOURS {
                let $bytes = $patches.at([0, place, 0]);
                sums[place] = term.add(s, sums[place], $load, template, unit);
            }
        }};
    }
    let len = lines.first().len();
    let whole = len / S::BYTES * S::BYTES;
    if whole > 0 {
        let (mut pixels, mut lines) = (pixels, lines);
        while lines.left(0) > 0 {
            let (patches, line, mut at) = (pixels.take(2), lines.take(0).first(), 0);
            while at + S::BYTES <= len {
                add!(patches, line, bytes => s.load(&bytes[at..at + S::BYTES]));
                at += S::BYTES;
            }
        }
    }
    while whole < len && lines.left(0) > 0 {
        let patches = pixels.take(2);
        add!(patches, lines.take(0).first(), bytes => s.load_last(bytes, len - whole));
    }

    macro_rules! join {
        ($pair:expr) => {{
            let [a, b] = $pair;
            term.join(s, [a, s.zero()], [b, s.zero()])[0]
        }};
    }
    let mut totals = [s.zero(); NEIGHBOURS];
    for place in 0..NEIGHBOURS {
        totals[place] = term.settle(s, sums[place])[0];
    }
    // Each join halves a placement's lanes, until lane `i` has the total of placement `i`.
    let [a, b, c, d] = totals;
    let mut total = join!(s.interleave(join!(s.interleave(a, c)), join!(s.interleave(b, d))));
    for round in 2..const { S::LANES.ilog2() } {
        total = join!([total, s.upper_lanes(total, S::LANES >> (round - 1))]);
    }
    let mut words = [0; MAX_LANES];
    s.store_words(term.response(s, [total, s.zero()]), &mut words);
    [words[0], words[1], words[2], words[3]]
}
