//! What a picture is made of, wherever it is: histograms, as square roots, so that their Euclidean
//! distance is Hellinger's.

use super::cells::CHANNELS;
use super::{CELLS, SIDE, Square};
use crate::simd::{CHIP, sqrt};

/// A pixel's four neighbours are each darker, alike or lighter.
const PATTERNS: usize = 81;
/// How far the neighbours are, the grey levels that still count as alike, and the feature of a
/// pattern that every pixel has.
const SCALES: [(usize, u8, f32); 2] = [(1, 5, 251.0), (3, 11, 178.0)];
/// The thresholds of the histogram cells on each channel of the maps.
const LEVELS: [u8; 4] = [15, 30, 45, 60];
/// Half the feature of a threshold that every cell exceeds.
const CELL_GAIN: f32 = 55.0;

pub const BYTES: usize =
    (SCALES.len() * PATTERNS + 2 * LEVELS.len() * CHANNELS).next_multiple_of(4);

#[cfg_attr(any(on_demand, chip), inline)]
pub fn describe(square: &Square, maps: &[u8], features: &mut [u8]) {
    features.fill(0);
    let (patterns, cells) = features.split_at_mut(SCALES.len() * PATTERNS);
    for (features, scale) in patterns.as_chunks_mut().0.iter_mut().zip(SCALES) {
        count_patterns(square, scale, features);
    }
    let mut cells = cells.as_chunks_mut::<CHANNELS>().0.iter_mut();
    for map in maps.chunks_exact(CELLS * CELLS * CHANNELS) {
        for (level, features) in LEVELS.into_iter().zip(&mut cells) {
            let mut above = [0u8; 4 * CHANNELS];
            for four in map.as_chunks::<{ 4 * CHANNELS }>().0 {
                above = core::array::from_fn(|at| above[at] + u8::from(four[at] > level));
            }
            *features = core::array::from_fn(|channel| {
                let count: u8 = above[channel..].iter().step_by(CHANNELS).sum();
                let share = f32::from(count) / (CELLS * CELLS) as f32;
                (CELL_GAIN * (1.0 + sqrt(share) - sqrt(1.0 - share)) + 0.5) as u8
            });
        }
    }
}

#[cfg_attr(any(on_demand, chip), inline)]
fn count_patterns(
    square: &Square,
    (reach, alike, gain): (usize, u8, f32),
    features: &mut [u8; PATTERNS],
) {
    // Neighbouring pixels often share a pattern, and counting it in one place would make each wait.
    let (pixels, mut counts, mut total) = (square.as_flattened(), [[0u16; 128]; 2], 0);
    let digit = |middle: u8, other: u8| {
        1 + u8::from(other.saturating_sub(middle) > alike)
            - u8::from(middle.saturating_sub(other) > alike)
    };
    // The same by difference, from -255 on.
    let mut digits = [1; 511];
    digits[..usize::from(255 - alike)].fill(0);
    digits[256 + usize::from(alike)..].fill(2);
    // Far neighbours change slowly, so their rows are thinned out.
    for y in (reach..SIDE - reach).step_by(reach) {
        let row = |offset: usize| pixels[offset..].first_chunk::<SIDE>().unwrap_or(&square[0]);
        let (at, mut patterns) = (y * SIDE, [0; SIDE]);
        let neighbours = [at - reach, at + reach, at - reach * SIDE, at + reach * SIDE].map(row);
        if CHIP {
            // Without vectors, a look-up takes a fifth of the comparisons' instructions.
            let [a, b, c, d] = neighbours;
            for (x, pattern) in patterns.iter_mut().enumerate() {
                let digits = &digits[usize::from(!square[y][x])..][..256];
                let digit = |others: &[u8; SIDE]| digits[usize::from(others[x])];
                *pattern = 27 * digit(a) + 9 * digit(b) + 3 * digit(c) + digit(d);
            }
        } else {
            for others in neighbours {
                for ((pattern, &middle), &other) in patterns.iter_mut().zip(&square[y]).zip(others)
                {
                    *pattern = 3 * *pattern + digit(middle, other);
                }
            }
        }
        for [even, odd] in patterns[reach..SIDE - reach].as_chunks().0 {
            counts[0][usize::from(even & 127)] += 1;
            counts[1][usize::from(odd & 127)] += 1;
        }
        total += SIDE - 2 * reach;
    }
    for (pattern, feature) in features.iter_mut().enumerate() {
        let share = f32::from(counts[0][pattern] + counts[1][pattern]) / total as f32;
        *feature = (gain * sqrt(share) + 0.5) as u8;
    }
}
