//! The power at each frequency of a short run of samples.

mod fourier;

pub use fourier::LONGEST;
use fourier::{Complex, turn};

use crate::simd::sqrt;

/// Takes `offset` from the first `len` values of `buffer`, tapers them, and transforms all in place.
/// `buffer` has a power of two of values, from 8 to [`LONGEST`].
///
/// Returns the bins below half the rate, each with its power first. That adds up to a constant share
/// of the values' mean square, whatever the sizes.
#[inline(never)]
pub fn power(buffer: &mut [f32], len: usize, offset: f32) -> &[Complex] {
    let (size, step, mut place) = (buffer.len(), 2.0 / (len + 1) as f32, 0.0);
    let (values, padding) = buffer.split_at_mut(len);
    // The biweight window is close to Hann's, and needs neither a cosine nor a table.
    for value in values {
        place += 1.0;
        let from_middle = place * step - 1.0;
        let parabola = 1.0 - from_middle * from_middle;
        *value = (*value - offset) * (parabola * parabola);
    }
    padding.fill(0.0);

    // Even and odd values are transformed as one complex series. Bins from both ends part them again.
    let bins = buffer.as_chunks_mut().0;
    fourier::transform(bins);
    let scale = 1.0 / (size * len) as f32;
    let (low, high) = bins.split_at_mut(size / 4);
    let ([first, low @ ..], [middle, high @ ..]) = (low, high) else { return &[] };
    let power = |[re, im]: Complex, scale: f32| (re * re + im * im) * scale;
    (first[0], middle[0]) = (power([first[0] + first[1], 0.0], scale), power(*middle, scale));
    let last = high.len().wrapping_sub(1);
    for (at, low) in low.iter_mut().enumerate() {
        let Some(high) = high.get_mut(last.wrapping_sub(at)) else { break };
        let [cosine, sine] = turn((at + 1) * (LONGEST / size));
        // Both are twice their size, which is made up for exactly.
        let (sum, gap) =
            ([low[0] + high[0], low[1] + high[1]], [low[0] - high[0], low[1] - high[1]]);
        let [a, b, c, d] = [cosine * sum[1], sine * gap[0], sine * sum[1], cosine * gap[0]];
        low[0] = power([sum[0] + a + b, gap[1] + c - d], 0.25 * scale);
        high[0] = power([sum[0] - a - b, c - gap[1] - d], 0.25 * scale);
    }
    bins
}

/// Writes the fourth root of each band's share of the total, from 0 to 255. Unlike a logarithm,
/// that makes little of the noise in bands that are nearly empty.
pub fn shares(bands: &[f32], bytes: &mut [u8]) {
    let scale = 1.0 / bands.iter().fold(f32::MIN_POSITIVE, |total, band| total + band);
    for (byte, band) in bytes.iter_mut().zip(bands) {
        *byte = (255.0 * sqrt(sqrt(band * scale)) + 0.5) as u8;
    }
}

#[cfg(test)]
#[test]
fn it_is_the_power_of_the_definition() {
    let random = &mut crate::Random::new(1);
    for (size, len) in [(8, 8), (128, 77), (256, 200), (512, 400), (2048, 2048)] {
        let values: [f32; LONGEST] = core::array::from_fn(|_| random.normal());
        let mut buffer = values;
        for (bin, found) in
            power(&mut buffer[..size], len, 0.5).iter().enumerate().step_by(size / 64 + 1)
        {
            let [re, im] = [libm::cos, libm::sin].map(|wave| {
                let term = |at: usize| {
                    let from_middle = 2.0 * (at + 1) as f64 / (len + 1) as f64 - 1.0;
                    let angle = core::f64::consts::TAU * (at * bin) as f64 / size as f64;
                    (f64::from(values[at]) - 0.5)
                        * libm::pow(1.0 - from_middle * from_middle, 2.0)
                        * wave(angle)
                };
                (0..len).map(term).sum::<f64>()
            });
            let expected = (re * re + im * im) / (size * len) as f64;
            assert!(
                (f64::from(found[0]) - expected).abs() < 1e-4 * expected + 1e-8,
                "{bin} of {size}"
            );
        }
    }
}
