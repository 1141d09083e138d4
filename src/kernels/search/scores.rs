//! From the 32-bit sums of a zone's placements to their 64-bit scores, and from those to distances.
//!
//! A score is an integer sum where the distance has one, and else the bits of the distance.

use bytemuck::cast_slice_mut;

use crate::kernels::math::{bytes_of, clamp, map};
use crate::kernels::readout::{Readout, Root};
use crate::simd::{Backend, Simd, dispatch};

/// The most scores that [`least`] takes.
pub const MOST: usize = 1 << 10;
/// Above every score, and low enough for [`least`].
pub const CEILING: i64 = 1 << 48;

/// Sets each score to `f` of itself and its two words.
#[inline(always)]
fn update(
    backend: Backend,
    [a, b]: [&[u32]; 2],
    scores: &mut [i64],
    f: impl Fn(i64, i32, i32) -> i64,
) {
    dispatch!(backend, _s => for ((score, a), b) in scores.iter_mut().zip(a).zip(b) {
        *score = f(*score, *a as i32, *b as i32);
    });
}

/// Sets each score to its word.
pub fn widen(backend: Backend, words: &[u32], scores: &mut [i64]) {
    update(backend, [words; 2], scores, |_, word, _| word.into());
}

/// Adds `factor` times its sum to each score.
pub fn add_multiples(backend: Backend, factor: i32, sums: &[u32], scores: &mut [i64]) {
    let factor = i64::from(factor);
    update(backend, [sums; 2], scores, move |score, sum, _| score + factor * i64::from(sum));
}

/// Takes the square of its sum from each score.
pub fn subtract_squares(backend: Backend, sums: &[u32], scores: &mut [i64]) {
    update(backend, [sums; 2], scores, |score, sum, _| score - i64::from(sum) * i64::from(sum));
}

/// Adds its energy less twice its product to each score, or to `start` in its place.
pub fn add_expansions(
    backend: Backend,
    start: Option<i64>,
    [energies, products]: [&[u32]; 2],
    scores: &mut [i64],
) {
    let words = [energies, products];
    let sum = |energy: i32, product: i32| i64::from(energy.wrapping_sub(product << 1));
    match start {
        Some(start) => update(backend, words, scores, move |_, a, b| start + sum(a, b)),
        None => update(backend, words, scores, move |score, a, b| score + sum(a, b)),
    }
}

/// Replaces each covariation by the bits of one minus its correlation coefficient. Both `spare`
/// slices have a word for each, in whole vectors.
pub fn correlate(
    backend: Backend,
    template_variation: f32,
    variations: &[i64],
    spare: [&mut [u32]; 2],
    covariations: &mut [i64],
) {
    let [words, squares] = spare;
    dispatch!(backend, s => {
        for (word, covariation) in words.iter_mut().zip(&*covariations) {
            *word = (*covariation as f32).to_bits();
        }
        for (square, variation) in squares.iter_mut().zip(variations) {
            *square = ((*variation).max(1) as f32 * template_variation).to_bits();
        }
        let lanes = bytes_of(s) / 4;
        for (words, squares) in words.chunks_exact_mut(lanes).zip(squares.chunks_exact(lanes)) {
            let coefficient = s.div_f32(s.load_words(words), s.sqrt_f32(s.load_words(squares)));
            s.store_words(s.sub_f32(s.splat_f32(1.0), clamp(s, coefficient, -1.0, 1.0)), words);
        }
        for (score, word) in covariations.iter_mut().zip(&*words) {
            *score = (*word).into();
        }
    });
}

/// The least score and its index, the first among equals, unless none is below [`CEILING`].
pub fn least(backend: Backend, scores: &[i64]) -> Option<(u64, usize)> {
    const PLACES: i64 = MOST as i64;
    let least = dispatch!(backend, _s => {
        let mut least = i64::MAX;
        for (index, score) in scores.iter().enumerate() {
            least = least.min(score * PLACES + index as i64);
        }
        least
    });
    (least / PLACES < CEILING).then_some(((least / PLACES) as u64, (least % PLACES) as usize))
}

/// Writes the distances of rows of `columns` scores to rows that start `row_stride` apart. It rounds
/// as [`Readout::value`] does, so that a map holds the matches' very distances.
pub fn to_distances(
    backend: Backend,
    readout: Readout,
    scores: &[i64],
    [columns, row_stride]: [usize; 2],
    distances: &mut [f32],
) {
    dispatch!(backend, s => for (y, scores) in scores.chunks(columns).enumerate() {
        let row = &mut distances[y * row_stride..][..columns];
        for (distance, score) in row.iter_mut().zip(scores) {
            *distance = if readout.integer { *score as f32 } else { f32::from_bits(*score as u32) };
        }
        if readout.integer {
            let bytes = cast_slice_mut::<f32, u8>(row);
            map!(s, bytes, sums => {
                let means = s.div_f32(sums, s.splat_f32(readout.count as f32));
                let rooted = if readout.root == Root::Square { s.sqrt_f32(means) } else { means };
                s.div_f32(rooted, s.splat_f32(readout.full_scale))
            });
        }
    });
}
