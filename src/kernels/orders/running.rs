//! Lanes across placements, walking down the map: for integer sums in which all lines count the same.
//!
//! Each row of responses is the one above it, plus the line that enters and less the one that leaves.

use super::stacked::store;
use super::weights::Weights;
use crate::kernels::job::{Job, Single};
use crate::kernels::terms::{Sum, Term};
use crate::simd::{Lattice, Simd};

/// The responses of the first `rows` rows of placements. Only the template's first line is read.
#[inline(always)]
pub fn run<S: Simd, T: Term>(
    s: S,
    job: &Job,
    rows: usize,
    template: &Single,
    responses: &mut [u32],
) {
    let job = &{ *job };
    let (grid, lines, weights) = (job.grid, job.piece.lines, Weights::<S, T>::new(s, job));
    for start in (0..grid.row_span() + 1).step_by(S::BYTES) {
        let axes = [(rows + lines - 1, grid.line_stride), (job.piece.steps, 4)];
        let mut entering = Lattice::new(&grid.bytes[start..], axes, 3 + S::BYTES);
        let mut leaving = entering;
        let [mut added, mut removed]: [[Sum<S>; 4]; 2] = bytemuck::Zeroable::zeroed();
        for _ in 1..lines {
            add_line(&weights, &mut added, entering.take(0), template);
        }
        for row in 0..rows {
            add_line(&weights, &mut added, entering.take(0), template);
            let mut vectors = [s.zero(); 4];
            for vector in 0..4 {
                let [added, removed] = [added[vector], removed[vector]];
                let difference = [s.sub_i32(added[0], removed[0]), s.sub_i32(added[1], removed[1])];
                vectors[vector] = weights.term.settle(s, difference)[0];
            }
            store::<S, T>(s, &grid, start, vectors, &mut responses[row * grid.columns..]);
            add_line(&weights, &mut removed, leaving.take(0), template);
        }
    }
}

#[inline(always)]
fn add_line<S: Simd, T: Term>(
    weights: &Weights<S, T>,
    sums: &mut [Sum<S>; 4],
    line: Lattice<u8, 2>,
    template: &Single,
) {
    let (s, steps) = (weights.s, line.left(1));
    macro_rules! add {
        ($step:expr, $last:expr) => {{
            let word = if T::READS_TEMPLATE {
                super::weights::word_at(template.bytes, 4 * $step)
            } else {
                0
            };
            let (pixels, weight) = (line.at([0, $step]), weights.of_step(0, $step, $last));
            for vector in 0..4 {
                sums[vector] = weights.term.add(
                    s,
                    sums[vector],
                    s.load(&pixels[vector..]),
                    s.splat(word),
                    weight,
                );
            }
        }};
    }
    for step in 0..steps - 1 {
        add!(step, false);
    }
    add!(steps - 1, true);
}
