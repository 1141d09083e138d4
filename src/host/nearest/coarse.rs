//! Nearest neighbours at `p = 2` by way of [coarse distances](crate::kernels::sieve::coarse). Each example
//! that those cannot rule out is measured exactly, so no answer depends on them.

use std::vec;
use std::vec::Vec;

use super::Best;
use crate::classify::{Examples, Screen};
use crate::element::{Kind, Pixel, full_scale};
use crate::error::Result;
use crate::host::zeroed;
use crate::kernels::sieve::coarse::{self, CHUNK, GROUP, Grid, RUN, Step};
use crate::kernels::sieve::set_bits;
use crate::kernels::{EXACT_SQUARES, scan};
use crate::memory::{Arena, room_for};
use crate::metric::Metric;
use crate::simd::Backend;

/// Covers the rounding of `f32` in distances, residues and levels, the last for each element.
const SLACK: f32 = 1e-3;

/// Whether rounding both sides is repaid.
pub(super) fn pays<T: Pixel, L>(
    examples: &Examples<T, L>,
    metric: &impl Metric<T>,
    queries: usize,
) -> bool {
    // Each query measures some examples exactly, and more on a coarser grid.
    let (least_queries, least_examples) =
        match (T::KIND, coarse::has_few_levels(Backend::current())) {
            (Kind::F32, false) => (24, 1024),
            (Kind::F32, true) => (48, 2048),
            (_, true) => (64, 4096),
            (_, false) => return false,
        };
    metric.p() == 2.0
        && metric.weighting().is_none()
        && queries >= least_queries
        && examples.labels().len() >= least_examples
        && (128..=EXACT_SQUARES).contains(&examples.dimensions())
}

/// Improves `best` by the examples from the first on, and returns how many it took. It stops at one
/// that is not finite, or once so many pass that measuring them all in lanes would be quicker.
pub(super) fn search<T: Pixel, L>(
    examples: &Examples<T, L>,
    screen: &Screen<T, impl Metric<T>>,
    queries: &[T],
    best: &mut [Best],
) -> Result<usize> {
    let (len, count, backend) = (examples.dimensions(), examples.labels().len(), screen.backend);
    let (corner, span) = box_around(queries, len);
    let top = if coarse::has_few_levels(backend) { 63 } else { 255 };
    let grid = Grid { backend, corner: &corner, gain: f32::from(top) / span, top };
    if !(1e-30..1e30).contains(&span) {
        return Ok(0);
    }
    let mut widened = vec![0.0; len];
    let mut round = |vector: &[T], levels: &mut [u8]| {
        if const { matches!(T::KIND, Kind::F32) } {
            return grid.round(bytemuck::cast_slice(vector), levels);
        }
        scan::widen::<u8>(backend, bytemuck::cast_slice(vector), &mut widened);
        grid.round(&widened, levels)
    };

    let (stride, groups) = (len.next_multiple_of(CHUNK), best.len().div_ceil(GROUP));
    let bytes = room_for(&[groups * GROUP * stride, RUN * stride]);
    let mut memory = zeroed(bytes)?;
    let mut arena = Arena::memory(&mut memory, bytes)?;
    let (steps, levels) = (arena.take::<Step>(groups * stride / 4), arena.take::<u8>(RUN * stride));
    let (mut headers, mut residues) = (vec![[0; GROUP]; groups], Vec::new());
    for (index, query) in queries.chunks_exact(len).enumerate() {
        let (rounded, group) = (round(query, levels), &mut steps[index / GROUP * stride / 4..]);
        headers[index / GROUP][index % GROUP] =
            grid.place(&mut levels[..len], rounded.energy, index % GROUP, group);
        residues.push(rounded.residue);
    }

    // An example can be as near as a query's best only within this many levels, plus its own residue.
    let mut reaches = vec![[f32::INFINITY; GROUP]; groups];
    let root = libm::sqrtf(len as f32);
    let in_levels =
        |rank| screen.separation(rank).distance() * grid.gain * (full_scale::<T>() * root);
    let (mut energies, mut squares, mut measured) = ([0; RUN], [[0; GROUP]; RUN + 1], 0);
    for (run, vectors) in examples.features().chunks(RUN * len).enumerate() {
        let (first, rows, mut residue) = (run * RUN, vectors.len() / len, 0f32);
        for (row, vector) in vectors.chunks_exact(len).enumerate() {
            let rounded = round(vector, &mut levels[row * stride..]);
            if rounded.residue.is_nan() {
                return Ok(first);
            }
            (energies[row], residue) = (rounded.energy, residue.max(rounded.residue));
        }
        let bound = |reach: f32| {
            let levels = (reach + residue + SLACK * root) * (1.0 + SLACK);
            levels * levels
        };
        for (group, steps) in steps.chunks_exact(stride / 4).enumerate() {
            coarse::compare(backend, (levels, &energies), (steps, &headers[group]), &mut squares);
            let (lanes, reaches) = (GROUP.min(best.len() - group * GROUP), &mut reaches[group]);
            let open = (0..GROUP).fold(0, |open, lane| {
                open | u64::from(squares[RUN][lane] as f32 <= bound(reaches[lane])) << lane
            });
            for lane in set_bits(open & !(u64::MAX << lanes)) {
                let (index, reach) = (group * GROUP + lane, &mut reaches[lane]);
                let most = bound(*reach) as i32;
                let passed = (0..RUN)
                    .fold(0, |passed, row| passed | u64::from(squares[row][lane] <= most) << row);
                let passed = passed & !(u64::MAX << rows);
                // The likeliest goes first, as it may rule out the others.
                let Some(likeliest) = set_bits(passed).min_by_key(|row| squares[*row][lane]) else {
                    continue;
                };
                for row in [likeliest].into_iter().chain(set_bits(passed ^ 1 << likeliest)) {
                    if squares[row][lane] as f32 <= bound(*reach) {
                        let rank = screen.rank(&queries[index * len..][..len], first + row)?;
                        best[index] = best[index].min((rank, first + row));
                        *reach = in_levels(best[index].0) + residues[index];
                        measured += 1;
                    }
                }
            }
            // A pair that is measured alone costs about as much as five in lanes.
            let allowed = (count / 64) * if run == 0 { group * GROUP + lanes } else { best.len() };
            if measured > allowed + first * best.len() / 8 {
                return Ok(first);
            }
        }
    }
    Ok(count)
}

/// The lowest corner and the side of a cube that holds all `queries`, centred on them along each axis.
fn box_around<T: Pixel>(queries: &[T], len: usize) -> (Vec<f32>, f32) {
    let (mut lows, mut highs) = (queries[..len].to_vec(), queries[..len].to_vec());
    for query in queries.chunks_exact(len) {
        for ((x, low), high) in query.iter().zip(&mut lows).zip(&mut highs) {
            (*low, *high) =
                (if *x < *low { *x } else { *low }, if *x > *high { *x } else { *high });
        }
    }
    let raw = |x: &T| x.to_real() * full_scale::<T>();
    let ranges = || lows.iter().map(raw).zip(highs.iter().map(raw));
    let side = ranges().map(|(low, high)| high - low).fold(0.0, f32::max);
    (ranges().map(|(low, high)| low - (side - (high - low)) / 2.0).collect(), side)
}
