//! The colours in the middle of a picture, whatever their brightness.

use crate::prepare::Frame;
use crate::simd::sqrt;

/// Bins from green to red, and from blue to yellow. A colour is shared among the four nearest.
const BINS: usize = 18;
pub const BYTES: usize = BINS * BINS;
/// A bin is 6% of the sum of red, green and blue wide; the second axis has the longer unit.
const GAINS: [f32; 2] = [1.0 / 0.06, 1.0 / 0.06 / 1.7];
/// It is added to the sum of the four pixels of a sample, so that the noise of dark ones has no hue.
const DARKNESS: i32 = 4 * 25;
/// The weights of the rows and the columns of samples. The border has none.
const WEIGHTS: [f32; 8] = [0.26, 0.5, 0.78, 0.97, 0.97, 0.78, 0.5, 0.26];

#[cfg_attr(any(on_demand, chip), inline)]
pub fn describe(frame: Frame, features: &mut [u8]) {
    let mut histogram = [0.0f32; BYTES];
    let mut add = |colour: [f32; 2], weight: f32| {
        let [(row, down), (column, across)] = [0, 1].map(|axis| {
            let place = (colour[axis] * GAINS[axis] + (BINS - 1) as f32 / 2.0)
                .clamp(0.0, BINS as f32 - 1.001);
            (place as u8, place - f32::from(place as u8))
        });
        let at = usize::from(row) * BINS + usize::from(column);
        for (at, weight) in [(at, weight * (1.0 - down)), (at + BINS, weight * down)] {
            histogram[at] += weight * (1.0 - across);
            histogram[at + 1] += weight * across;
        }
    };
    if frame.has_colour() {
        // Each sample is four pixels of one of the middle cells of a 12x12 grid.
        let places = |side: usize| -> [[usize; 2]; WEIGHTS.len()] {
            core::array::from_fn(|cell| [9, 11].map(|quarter| (4 * cell + quarter) * side / 48))
        };
        let (columns, rows) = (places(frame.width()), places(frame.height()));
        for ([top, bottom], row_weight) in rows.into_iter().zip(WEIGHTS) {
            for ([left, right], weight) in columns.into_iter().zip(WEIGHTS) {
                let mut sums = [0; 3];
                for (x, y) in [(left, top), (right, top), (left, bottom), (right, bottom)] {
                    let pixel = frame.rgb(x, y);
                    sums =
                        core::array::from_fn(|channel| sums[channel] + i32::from(pixel[channel]));
                }
                let [red, green, blue] = sums;
                let scale = 1.0 / (red + green + blue + DARKNESS) as f32;
                add(
                    [red - green, red + green - 2 * blue].map(|axis| axis as f32 * scale),
                    row_weight * weight,
                );
            }
        }
    } else {
        add([0.0; 2], TOTAL);
    }
    features.fill(0);
    for (feature, weight) in features.iter_mut().zip(histogram).filter(|(_, weight)| *weight > 0.0)
    {
        *feature = (254.0 * sqrt(weight / TOTAL) + 0.5) as u8;
    }
}

const TOTAL: f32 = {
    let [a, b, c, d, ..] = WEIGHTS;
    4.0 * (a + b + c + d) * (a + b + c + d)
};
