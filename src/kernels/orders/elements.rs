//! Lanes across a window's elements, summed at the end: for two patches, or one long template.

use super::{lanes_of, over_pieces};
use crate::kernels::job::{Job, Parameters, Single};
use crate::kernels::terms::{Sum, Term, piece_limit};
use crate::simd::{MAX_LANES, Simd};

/// Independent accumulators. An ordered term has as many as make 16 lanes, on every backend.
struct Sums<S: Simd, T> {
    s: S,
    term: T,
    sums: [Sum<S>; MAX_LANES],
}

impl<S: Simd, T: Term> Sums<S, T> {
    const COUNT: usize = match (T::ORDERED, S::LANES) {
        (true, lanes) => MAX_LANES / lanes,
        (false, 1) => 1,
        (false, _) => 4,
    };

    #[inline(always)]
    fn new(s: S, parameters: &Parameters) -> Self {
        Self { s, term: T::new(parameters), sums: [[s.zero(); 2]; MAX_LANES] }
    }

    /// Adds the first `len` bytes of `a` and `b`, weighted by the measure from byte `first_weight` on.
    #[inline(always)]
    fn add_line(
        &mut self,
        a: &[u8],
        b: &[u8],
        len: usize,
        parameters: &Parameters,
        first_weight: usize,
    ) {
        let (s, term, group) = (self.s, self.term, Self::COUNT * S::BYTES);
        let weighted = T::WEIGHTED && !parameters.weights.is_empty();
        let b = if T::READS_TEMPLATE { b } else { a };
        let weights = if weighted { &parameters.weights[first_weight..] } else { a };
        let unit = s.splat(T::UNIT_WEIGHT);

        let whole = len / group * group;
        let groups = a[..whole].chunks_exact(group).zip(b[..whole].chunks_exact(group));
        for (index, (a, b)) in groups.enumerate() {
            for vector in 0..Self::COUNT {
                let at = vector * S::BYTES;
                let weight = if weighted {
                    term.weigh(s, s.load(&weights[index * group + at..]), parameters)
                } else {
                    unit
                };
                self.sums[vector] =
                    term.add(s, self.sums[vector], s.load(&a[at..]), s.load(&b[at..]), weight);
            }
        }
        // Past the end both sides read as zero, which adds nothing to any term.
        for vector in 0..Self::COUNT {
            let at = whole + vector * S::BYTES;
            if at < len {
                let len = (len - at).min(S::BYTES);
                let weight = if weighted {
                    term.weigh(s, s.load_first(&weights[at..], len), parameters)
                } else {
                    unit
                };
                let (a, b) = (s.load_first(&a[at..], len), s.load_first(&b[at..], len));
                self.sums[vector] = term.add(s, self.sums[vector], a, b, weight);
            }
        }
    }

    /// Joins all lanes into the first, halving each time.
    #[inline(always)]
    fn total(self) -> Sum<S> {
        let Self { s, term, mut sums } = self;
        for vector in 0..Self::COUNT {
            sums[vector] = term.settle(s, sums[vector]);
        }
        for round in 0..Self::COUNT.ilog2() {
            let half = Self::COUNT >> (round + 1);
            for vector in 0..half {
                sums[vector] = term.join(s, sums[vector], sums[vector + half]);
            }
        }
        let mut total = sums[0];
        for round in 0..S::LANES.ilog2() {
            let half = S::LANES >> (round + 1);
            total =
                term.join(s, total, [s.upper_lanes(total[0], half), s.upper_lanes(total[1], half)]);
        }
        total
    }
}

/// The response of two slices of equal length, at most [`SHORT_PAIR`](crate::kernels::catalog::SHORT_PAIR) bytes.
#[inline(always)]
pub fn pair<S: Simd, T: Term>(s: S, a: &[u8], b: &[u8], parameters: &Parameters) -> u32 {
    let mut sums = Sums::<S, T>::new(s, parameters);
    sums.add_line(a, b, a.len(), parameters, 0);
    let term = sums.term;
    s.first_lane(term.response(s, sums.total()))
}

#[inline(always)]
pub fn across_elements<S: Simd, T: Term>(
    s: S,
    job: &Job,
    template: &Single,
    responses: &mut [u32],
) {
    let job = &{ *job };
    let (grid, window, term) = (job.placements, job.window, T::new(job.parameters));
    let (limit, granule) = piece_limit::<T>(lanes_of::<S, T>());
    let first_piece = window.first_piece(limit, granule);
    for row in 0..grid.rows {
        for column in 0..grid.columns {
            let patch = &grid.bytes[row * grid.row_pitch + column * grid.column_pitch..];
            let [[response]] = over_pieces(
                s,
                term,
                job,
                first_piece,
                #[inline(always)]
                |piece| {
                    let mut sums = Sums::<S, T>::new(s, job.parameters);
                    let start = 4 * piece.first_step;
                    let len = (4 * piece.steps).min(window.line_bytes - start);
                    for line in piece.first_line..piece.first_line + piece.lines {
                        let pixels = &patch[line * grid.line_stride + start..];
                        let template = if T::READS_TEMPLATE {
                            &template.bytes[line * template.line_stride + start..]
                        } else {
                            &[]
                        };
                        sums.add_line(
                            pixels,
                            template,
                            len,
                            job.parameters,
                            line * window.line_bytes + start,
                        );
                    }
                    [[sums.total()]]
                },
            );
            responses[(row * grid.columns + column) * job.response_step] = s.first_lane(response);
        }
    }
}
