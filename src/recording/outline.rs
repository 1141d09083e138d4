//! A recording of any length as [`STEPS`] steps, each with every channel's value and slope.

use core::ops::Range;

use crate::kernels::warp;
pub use crate::kernels::warp::STEPS;
use crate::memory::{Arena, room_for};
use crate::simd::{Backend, sqrt};

/// Half the width of the triangle that a step averages over, in steps.
const SMOOTHING: f32 = 1.3;

/// The words in one step of a stored outline: a value and a slope of each channel, in pairs of words.
pub const fn step_words(channels: usize) -> usize {
    2 * channels.div_ceil(4)
}

/// Averages moments, which arrive in order and may differ in duration, into steps of equal duration.
pub struct Outline<'a> {
    /// The steps of each channel.
    sums: &'a mut [[f32; STEPS]],
    weights: [f32; STEPS],
    steps_per_duration: f32,
    elapsed: f32,
}

impl<'a> Outline<'a> {
    /// The moments' durations will add up to `duration`.
    pub fn new(channels: &'a mut [[f32; STEPS]], duration: f32) -> Self {
        channels.fill([0.0; STEPS]);
        let steps_per_duration = STEPS as f32 / duration;
        Self { sums: channels, weights: [0.0; STEPS], steps_per_duration, elapsed: 0.0 }
    }

    /// Adds the next moment, with a value of each channel.
    #[cfg_attr(on_demand, inline)]
    pub fn add(&mut self, duration: f32, values: &[f32]) {
        let width = duration * self.steps_per_duration;
        // Step `k` has its middle at `k`. A wide moment reaches further, so that no step is left empty.
        let (middle, reach) = (self.elapsed + 0.5 * width - 0.5, SMOOTHING.max(width));
        self.elapsed += width;
        let fall = width / reach;
        for step in (middle - reach + 1.0) as usize..STEPS.min((middle + reach + 1.0) as usize) {
            let weight = (width - fall * (step as f32 - middle).abs()).max(0.0);
            self.weights[step] += weight;
            for (sums, value) in self.sums.iter_mut().zip(values) {
                sums[step] += weight * value;
            }
        }
    }

    /// The steps of each channel.
    pub fn finish(self) -> &'a mut [[f32; STEPS]] {
        let scales = self.weights.map(|weight| 1.0 / weight.max(f32::MIN_POSITIVE));
        for steps in &mut *self.sums {
            steps.iter_mut().zip(scales).for_each(|(step, scale)| *step *= scale);
        }
        self.sums
    }
}

/// The change per step of one channel at `step`.
pub fn slope(steps: &[f32; STEPS], step: usize) -> f32 {
    let (before, after) = (step.saturating_sub(1), (step + 1).min(STEPS - 1));
    (steps[after] - steps[before]) * if after - before == 2 { 0.5 } else { 1.0 }
}

/// Stores values in units of `1 / gain` and slopes in units of `1 / slope_gain(steepness)`, where a
/// step's steepness is the mean magnitude of its slopes.
pub fn store(
    channels: &[[f32; STEPS]],
    gain: f32,
    slope_gain: impl Fn(f32) -> f32,
    words: &mut [u32],
) {
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(words);
    bytes.fill(0);
    for (step, bytes) in bytes.chunks_exact_mut(4 * step_words(channels.len())).enumerate() {
        let slope_gain = slope_gain(steepness(channels, step));
        for (steps, pair) in channels.iter().zip(bytes.as_chunks_mut().0) {
            *pair = [steps[step] * gain, slope(steps, step) * slope_gain].map(byte);
        }
    }
}

/// The mean magnitude of the channels' slopes at `step`.
pub fn steepness(channels: &[[f32; STEPS]], step: usize) -> f32 {
    channels.iter().map(|steps| slope(steps, step).abs()).sum::<f32>() / channels.len() as f32
}

/// A signed value, with 0 at 128.
pub fn byte(value: f32) -> u8 {
    (value + 128.5) as u8
}

/// How much the parts of a series differ in their mean and their spread: its first half from its
/// second, and its middle from its ends. The second test sees a gesture that returns as it went.
#[cfg_attr(on_demand, inline)]
pub fn contrasts(series: &[f32]) -> [f32; 2] {
    let quarters: [[f32; 3]; 4] = core::array::from_fn(|quarter| {
        let part = &series[quarter * series.len() / 4..(quarter + 1) * series.len() / 4];
        let (sum, squares) = part.iter().fold((0.0, 0.0), |(a, b), x| (a + x, b + x * x));
        [part.len() as f32, sum, squares]
    });
    let moments = |a: usize, b: usize| {
        let [count, sum, squares] = [0, 1, 2].map(|at| quarters[a][at] + quarters[b][at]);
        let mean = sum / count.max(1.0);
        (mean, sqrt((squares / count.max(1.0) - mean * mean).max(0.0)))
    };
    [(moments(0, 1), moments(2, 3)), (moments(1, 2), moments(0, 3))]
        .map(|(a, b)| (a.0 - b.0).abs() + (a.1 - b.1).abs())
}

/// Hands `take` the index of each example and the warped distance to its outline, which lies at the
/// same `words` of its features as the query's.
#[cfg_attr(on_demand, inline)]
pub fn compare(
    (query, examples): (&[u32], &[&[u8]]),
    words: Range<usize>,
    penalty: u32,
    mut arena: Arena,
    take: &mut dyn FnMut(usize, u32),
) {
    let query = warp::Query { steps: &query[words.clone()], penalty };
    let outline = |index: usize| &bytemuck::cast_slice(examples[index])[words.clone()];
    let scratch = arena.take(warp::scratch_words(words.len() / STEPS));
    warp::distances(Backend::current(), query, (examples.len(), &outline), scratch, take);
}

/// What [`compare`] takes from its arena.
pub const fn compare_bytes(channels: usize) -> usize {
    room_for(&[4 * warp::scratch_words(step_words(channels))])
}

/// The stored value of one of `channels` at `step`, with 0 at 128.
pub fn stored_value(words: &[u32], channels: usize, step: usize, channel: usize) -> u8 {
    bytemuck::cast_slice::<u32, u8>(words)[4 * step_words(channels) * step + 2 * channel]
}
