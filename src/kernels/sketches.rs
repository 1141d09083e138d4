//! Weighted squared distances between short sketches, which say what is worth comparing in full.
//!
//! ```text
//! for each sketch:
//!     pooled = its least squared distance to any of the probe's pooled parts
//!     folded = the weighted squares of its other bytes' differences, the shorter way round 256
//! ```
//!
//! Lanes run along a sketch, as sketches lie far apart. Adding up a vector's lanes would cost more
//! than its products, so a vector of sketches is added up together, and ends with one in each lane.

use crate::simd::{Backend, Copies, MAX_LANES, Simd, dispatch};

/// The bytes of a pooled part. They run up to 127.
pub const POOLED: usize = 128;
/// The most pooled parts of a probe.
pub const MOST_SHIFTS: usize = 9;
/// A folded part is a multiple of this many bytes.
pub const FOLDED_STEP: usize = 4 * MAX_LANES;

/// What sketches are measured from. Each has a pooled part if this has any, and then a folded part.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub pooled: &'a [[u8; POOLED]],
    pub folded: &'a [u8],
    /// Up to 255, so that the sum over 256 bytes fits.
    pub pooled_weight: u32,
    /// The same for each word of the folded part.
    pub folded_weights: &'a [u32],
}

/// Writes the distance to each sketch.
pub fn distances(probe: &Probe, sketches: &[&[u8]], distances: &mut [u32]) {
    dispatch!(Backend::current(), Copies::Dots, s => in_lanes(s, probe, sketches, distances))
}

#[inline(always)]
fn in_lanes<S: Simd>(s: S, probe: &Probe, sketches: &[&[u8]], distances: &mut [u32]) {
    let mut energies = [0; MOST_SHIFTS];
    for (energy, pooled) in energies.iter_mut().zip(probe.pooled) {
        let mut sum = products(s, pooled, pooled);
        for round in 0..S::LANES.ilog2() {
            sum = s.add_i32(sum, s.upper_lanes(sum, S::LANES >> (round + 1)));
        }
        *energy = s.first_lane(sum);
    }
    let start = POOLED * probe.pooled.len().min(1);
    for (sketches, distances) in sketches.chunks(S::LANES).zip(distances.chunks_mut(S::LANES)) {
        // Spare lanes repeat the last sketch.
        let sketch = |lane: usize| sketches[lane.min(sketches.len() - 1)];
        let (mut sums, mut total) = ([s.zero(); MAX_LANES], s.zero());
        if !probe.folded.is_empty() {
            for lane in 0..S::LANES {
                sums[lane] = folded_squares(s, probe, &sketch(lane)[start..]);
            }
            total = add_up(s, sums);
        }
        if let Some(first) = probe.pooled.first() {
            let mut theirs = [first; MAX_LANES];
            for lane in 0..S::LANES {
                theirs[lane] = sketch(lane).first_chunk().unwrap_or(first);
                sums[lane] = products(s, theirs[lane], theirs[lane]);
            }
            let (their_energies, mut least) = (add_up(s, sums), s.splat(i32::MAX as u32));
            for (pooled, energy) in probe.pooled.iter().zip(energies) {
                for lane in 0..S::LANES {
                    sums[lane] = products(s, theirs[lane], pooled);
                }
                let both = add_up(s, sums);
                least = s.min_i32(least, s.sub_i32(s.splat(energy), s.add_i32(both, both)));
            }
            let squares = s.add_i32(least, their_energies);
            total = s.add_i32(total, s.mul_i32(squares, s.splat(probe.pooled_weight)));
        }
        s.store_first(total, bytemuck::cast_slice_mut(distances));
    }
}

#[inline(always)]
fn products<S: Simd>(s: S, a: &[u8; POOLED], b: &[u8; POOLED]) -> S::Vector {
    let mut sum = s.zero();
    for vector in 0..POOLED / S::BYTES {
        sum = s.dot_u7(sum, s.load(&a[vector * S::BYTES..]), s.load(&b[vector * S::BYTES..]));
    }
    sum
}

#[inline(always)]
fn folded_squares<S: Simd>(s: S, probe: &Probe, folded: &[u8]) -> S::Vector {
    let pairs = probe.folded.chunks_exact(S::BYTES).zip(folded.chunks_exact(S::BYTES));
    let mut sum = s.zero();
    for ((a, b), weights) in pairs.zip(probe.folded_weights.chunks_exact(S::LANES)) {
        let one_way = s.abs_diff_u8(s.load(a), s.load(b));
        // The other way is one short, which keeps both within 127.
        let apart = s.min_u8(one_way, s.xor(one_way, s.splat(u32::MAX)));
        sum = s.add_i32(sum, s.mul_i32(s.dot_u7(s.zero(), apart, apart), s.load_words(weights)));
    }
    sum
}

/// Lane `n` of the result is the sum of the lanes of vector `n`.
#[inline(always)]
fn add_up<S: Simd>(s: S, mut vectors: [S::Vector; MAX_LANES]) -> S::Vector {
    macro_rules! merge {
        ($($half:literal)*) => {$(
            if const { $half < S::LANES } {
                for at in 0..$half {
                    let [low, high] = s.interleave(vectors[at], vectors[at + $half]);
                    vectors[at] = s.add_i32(low, high);
                }
            }
        )*};
    }
    merge!(8 4 2 1);
    vectors[0]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn every_backend_agrees_with_plain_sums() {
        let random = &mut Random::new(1);
        let mut draw = |most: usize| -> [u8; POOLED + FOLDED_STEP] {
            core::array::from_fn(|at| random.below(if at < POOLED { 128 } else { most }) as u8)
        };
        let (stored, query) = ([(); 21].map(|()| draw(256)), draw(256));
        let shifted = [(); MOST_SHIFTS].map(|()| *draw(1).first_chunk().unwrap());
        let weights: [u32; FOLDED_STEP / 4] = core::array::from_fn(|at| 255 - 9 * at as u32);
        for (shifts, folded) in [(0, FOLDED_STEP), (1, 0), (MOST_SHIFTS, FOLDED_STEP)] {
            let (pooled, folded) = (&shifted[..shifts], &query[POOLED..][..folded]);
            let probe = Probe { pooled, folded, pooled_weight: 255, folded_weights: &weights };
            let sketches =
                stored.each_ref().map(|all| &all[if shifts == 0 { POOLED } else { 0 }..]);
            let expected = stored.map(|all| {
                let square = |(a, b): (&u8, &u8)| u32::from(a.abs_diff(*b)).pow(2);
                let least = pooled.iter().map(|ours| ours.iter().zip(&all).map(square).sum()).min();
                let round = folded.iter().zip(&all[POOLED..]).enumerate().map(|(at, (a, b))| {
                    weights[at / 4] * u32::from(a.abs_diff(*b).min(255 - a.abs_diff(*b))).pow(2)
                });
                255 * least.unwrap_or(0u32) + round.sum::<u32>()
            });
            for backend in Backend::available() {
                let (mut found, (probe, sketches)) = ([0; 21], (&probe, &sketches));
                let out = &mut found;
                dispatch!(backend, Copies::Dots, s => in_lanes(s, probe, sketches, out));
                assert_eq!(found, expected, "{backend}, {shifts} shifts");
            }
        }
    }
}
