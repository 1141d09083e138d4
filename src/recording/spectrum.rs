//! The power at each frequency of a short run of samples.

use microfft::Complex32;

use crate::simd::sqrt;

/// Tapers the first `len` values of `buffer` and transforms them in place with `fft`, one of
/// `microfft`'s. Returns the power in each bin below half the rate. It adds up to a constant share
/// of the values' mean square, whatever the sizes.
pub fn power<const SIZE: usize, const BINS: usize>(
    buffer: &mut [f32; SIZE],
    len: usize,
    fft: fn(&mut [f32; SIZE]) -> &mut [Complex32; BINS],
) -> &[f32] {
    let (values, padding) = buffer.split_at_mut(len);
    let step = 2.0 / (len + 1) as f32;
    // The biweight window is close to Hann's, and needs neither a cosine nor a table.
    for (place, value) in (1..).zip(values) {
        let from_middle = place as f32 * step - 1.0;
        let parabola = 1.0 - from_middle * from_middle;
        *value *= parabola * parabola;
    }
    padding.fill(0.0);
    // The first bin's imaginary part holds the bin at half the rate.
    fft(buffer)[0].im = 0.0;
    let scale = 1.0 / (SIZE * len) as f32;
    for bin in 0..BINS {
        let (real, imaginary) = (buffer[2 * bin], buffer[2 * bin + 1]);
        buffer[bin] = (real * real + imaginary * imaginary) * scale;
    }
    &buffer[..BINS]
}

/// Writes the fourth root of each band's share of the total, from 0 to 255. Unlike a logarithm,
/// that makes little of the noise in bands that are nearly empty.
pub fn shares(bands: &[f32], bytes: &mut [u8]) {
    let scale = 1.0 / bands.iter().fold(f32::MIN_POSITIVE, |total, band| total + band);
    for (byte, band) in bytes.iter_mut().zip(bands) {
        *byte = (255.0 * sqrt(sqrt(band * scale)) + 0.5) as u8;
    }
}
