//! Lanes across a window's elements, for one query and as many stored vectors as there are lanes.
//!
//! ```text
//! for each vector of the query: add the term to one accumulator per example
//! join all accumulators pairwise, so that lane i ends with example i's response
//! ```
//!
//! For short vectors the sums across lanes are most of the work, and here the examples share them.

use bytemuck::Zeroable;

use super::weights::unit_weight;
use crate::kernels::job::Parameters;
use crate::kernels::terms::{Sum, Term, join_each};
use crate::simd::{Lattice, LatticeMut, MAX_LANES, Simd};

/// Fills whole vectors of responses, for examples that each have a vector of bytes after them. With
/// `streams`, each lane walks its own share of the examples, and the CPU fetches ahead along all.
#[inline(always)]
pub fn run<S: Simd, T: Term>(
    s: S,
    query: &[u8],
    examples: &[u8],
    streams: bool,
    responses: &mut [u32],
) {
    if query.len() <= S::BYTES / 4 {
        compare::<S, T, 2>(s, query, examples, false, responses);
    } else if query.len() <= S::BYTES / 2 {
        compare::<S, T, 1>(s, query, examples, false, responses);
    } else {
        compare::<S, T, 0>(s, query, examples, streams, responses);
    }
}

/// `2^MERGES` examples fit one vector, and are interleaved before they are compared.
#[inline(always)]
fn compare<S: Simd, T: Term, const MERGES: usize>(
    s: S,
    query: &[u8],
    examples: &[u8],
    streams: bool,
    responses: &mut [u32],
) {
    let (term, len) = (T::new(&Parameters::NONE), query.len());
    let unit = s.splat(unit_weight::<T>(&Parameters::NONE));
    let whole = if MERGES > 0 { 0 } else { (len - 1) / S::BYTES * S::BYTES };
    let mut tail = s.load_first(&query[whole..], len - whole);
    let mut mask = s.load_first(&[u8::MAX; 4 * MAX_LANES], len - whole);
    for _ in 0..MERGES {
        (tail, mask) = (s.interleave(tail, tail)[0], s.interleave(mask, mask)[0]);
    }

    let tiles = responses.len() / S::LANES;
    let (pitch, advance) = if streams { (tiles * len, len) } else { (len, S::LANES * len) };
    let axes = [(tiles, advance), (whole / S::BYTES + 1, S::BYTES), (S::LANES, pitch)];
    let mut examples = Lattice::new(examples, axes, S::BYTES);
    for tile in 0..tiles {
        let (mut examples, mut query) = (examples.take(0), query);
        let mut sums: [Sum<S>; MAX_LANES] = Zeroable::zeroed();
        while const { MERGES == 0 } && examples.left(1) > 1 {
            let (mut vectors, template) = (examples.take(1), s.load(query));
            for row in 0..S::LANES {
                sums[row] = term.add(s, sums[row], s.load(vectors.take(2).first()), template, unit);
            }
            query = &query[S::BYTES..];
        }
        let mut rows: [S::Vector; MAX_LANES] = Zeroable::zeroed();
        for row in 0..S::LANES {
            rows[row] = s.load(examples.take(2).first());
        }
        for round in 1..MERGES + 1 {
            for row in 0..S::LANES >> round {
                rows[row] = s.interleave(rows[row], rows[row + (S::LANES >> round)])[0];
            }
        }
        for row in 0..S::LANES >> MERGES {
            let sum = term.add(s, sums[row], s.and(rows[row], mask), tail, unit);
            rows[row] = term.settle(s, sum)[0];
        }
        let totals = join_each(s, term, rows, S::LANES >> MERGES);
        if streams {
            let mut words = [0; MAX_LANES];
            s.store_words(totals, &mut words);
            let mut places = LatticeMut::new(&mut responses[tile..], [(S::LANES, tiles)], 1);
            for lane in 0..S::LANES {
                places.take(0).first()[0] = words[lane];
            }
        } else {
            s.store_words(totals, &mut responses[tile * S::LANES..]);
        }
    }
}
