//! One channel of a sensor's recording, freed of its unit and its offset.

use core::ops::Range;

use crate::recording::Sample;
use crate::simd::sqrt;

/// The most *bins*, runs of neighbouring samples, that a channel is cut into.
pub const BINS: usize = 64;

/// Every `stride`th sample, in standard deviations from their mean.
#[derive(Clone, Copy)]
pub struct Channel<'a, T> {
    samples: &'a [T],
    stride: usize,
    pub len: usize,
    pub mean: f32,
    /// The standard deviation, which is exactly 0 for a constant channel.
    pub spread: f32,
    gain: f32,
}

impl<'a, T: Sample> Channel<'a, T> {
    /// Channel `index` of some whole readings of `stride` channels, at least one.
    pub fn new(readings: &'a [T], stride: usize, index: usize) -> Self {
        let (samples, len) = (&readings[index..], readings.len() / stride);
        let mut channel =
            Self { samples, stride, len, mean: samples[0].into(), spread: 0.0, gain: 1.0 };
        // Measured from the first sample and in units of the furthest, squares neither overflow nor cancel.
        let furthest = channel.values(0..len).fold(0, |most, x| most.max(x.abs().to_bits()));
        let furthest = f32::from_bits(furthest);
        if furthest < 1e-30 {
            return Self { gain: 0.0, ..channel };
        }
        channel.gain = 1.0 / furthest;
        let (sum, squares) = channel.bins().fold((0.0, 0.0), |(sum, squares), bin| {
            let part = channel.values(bin).fold((0.0, 0.0), |(a, b), x| (a + x, b + x * x));
            (sum + part.0, squares + part.1)
        });
        let mean = sum / len as f32;
        // One outlier among `len` samples leaves the least variance, about `1 / len`.
        let variance = (squares / len as f32 - mean * mean).max(0.25 / len as f32);
        let spread = sqrt(variance) * furthest;
        Self { mean: channel.mean + mean * furthest, spread, gain: 1.0 / spread, ..channel }
    }

    pub fn values(&self, range: Range<usize>) -> impl Iterator<Item = f32> + use<'a, T> {
        let Self { samples, stride, mean, gain, .. } = *self;
        range.map(move |at| (samples[at * stride].into() - mean) * gain)
    }

    pub fn bins(&self) -> impl DoubleEndedIterator<Item = Range<usize>> + Clone + use<T> {
        bins(self.len)
    }

    pub fn mean_of(&self, range: Range<usize>) -> f32 {
        self.values(range.clone()).sum::<f32>() / range.len() as f32
    }
}

/// Cuts `len` samples into [`BINS`] runs, or into single samples if they are fewer.
pub fn bins(len: usize) -> impl DoubleEndedIterator<Item = Range<usize>> + Clone {
    let scale = len.max(BINS);
    (0..len.min(BINS)).map(move |bin| bin * scale / BINS..(bin + 1) * scale / BINS)
}
