//! The features of a sensor's recording: a summary, the outline, and each channel's pooled words.
//!
//! Nothing in them depends on other recordings, so channels may have any units, and no example goes
//! stale when another is learnt.

mod channel;
pub mod pooled;
pub mod rest;

use channel::{BINS, Channel};

use super::outline::{self, Outline, STEPS};
use super::summary::{Summary, eventfulness, longest_pause};
use super::{Sample, sketch};
use crate::memory::{Arena, larger, room_for};

pub const MOST_CHANNELS: usize = 12;
/// Steps of an outline's byte per standard deviation.
const GAIN: f32 = 32.0;
/// What a warp pays per channel for each wait.
const PENALTY: u32 = 40;
/// The contrasts between the parts of a steady signal and of a gesture, in standard deviations.
const CONTRASTS: [f32; 2] = [0.45, 0.8];
/// The steepness below which an outline rests.
const STILL: f32 = 0.03;

const fn outline_words(channels: usize) -> usize {
    STEPS * outline::step_words(channels)
}

pub const fn feature_words(channels: usize) -> usize {
    Summary::WORDS + outline_words(channels) + channels * pooled::WORDS
}

pub const fn scratch_bytes(channels: usize) -> usize {
    let describing = room_for(&[4 * BINS * channels, 4 * STEPS * channels, 4 * pooled::BLOCK]);
    larger(describing, outline::compare_bytes(channels))
}

/// The pooled words of each channel.
pub fn pooled_words(features: &[u32], channels: usize) -> &[[u32; pooled::WORDS]] {
    features[Summary::WORDS + outline_words(channels)..].as_chunks().0
}

/// Hands `take` the index of each example and its distances in outline, spectrum, texture and values.
pub fn compare(
    (query, examples): (&[u32], &[&[u8]]),
    channels: usize,
    arena: Arena,
    mut take: impl FnMut(usize, [u32; 4]),
) {
    let words = Summary::WORDS..Summary::WORDS + outline_words(channels);
    outline::compare(
        (query, examples),
        words,
        PENALTY * channels as u32,
        arena,
        &mut |at, warped| {
            let theirs = pooled_words(bytemuck::cast_slice(examples[at]), channels);
            let [spectrum, texture, values] =
                pooled::distances(pooled_words(query, channels), theirs);
            take(at, [warped, spectrum, texture, values].map(|sum| sum / channels as u32));
        },
    );
}

/// Fills a sketch of the [parts](sketch::SENSOR) of these features.
#[inline]
pub fn sketch(features: &[u32], channels: usize, bytes: &mut [u8]) {
    let [outline, spectrum, texture, values] = sketch::split(&sketch::SENSOR, bytes);
    sketch::of_outline(&features[Summary::WORDS..], channels, outline);
    pooled::sketch(pooled_words(features, channels), [spectrum, texture, values]);
}

/// Fills `features` from checked samples, unless no channel ever changes.
pub fn describe<T: Sample>(
    samples: &[T],
    count: usize,
    features: &mut [u32],
    mut arena: Arena,
) -> bool {
    if samples.is_empty() {
        return false;
    }
    let channels_of = |samples| -> heapless::Vec<_, MOST_CHANNELS> {
        (0..count).map(|index| Channel::new(samples, count, index)).collect()
    };
    let mut channels = channels_of(samples);
    let kept = rest::kept(&channels);
    if kept.len() < channels[0].len {
        channels = channels_of(&samples[kept.start * count..kept.end * count]);
    }
    if channels.iter().all(|channel| channel.spread == 0.0) {
        return false;
    }

    let (len, means) = (kept.len(), arena.take::<[f32; BINS]>(count));
    let mut outline = Outline::new(arena.take(count), len as f32);
    for (at, bin) in channel::bins(len).enumerate() {
        let mut values = [0.0; MOST_CHANNELS];
        for ((value, means), channel) in values.iter_mut().zip(&mut *means).zip(&channels) {
            *value = channel.mean_of(bin.clone());
            means[at] = *value;
        }
        outline.add(bin.len() as f32, &values);
    }
    let steps = outline.finish();
    let (stored, pooled) = features[Summary::WORDS..].split_at_mut(outline_words(count));
    // Steep slopes are scaled back, so that the direction of a movement counts more than its pace.
    outline::store(steps, GAIN, |steepness| 0.825 * GAIN / (steepness + 0.15), stored);

    let (buffer, mut contrasts) = (&mut arena.take(1)[0], [0.0; 2]);
    for ((channel, means), words) in channels.iter().zip(means).zip(pooled.as_chunks_mut().0) {
        let means = &mut means[..len.min(BINS)];
        let [halves, ends] = outline::contrasts(means);
        contrasts = [contrasts[0] + halves, contrasts[1] + ends];
        pooled::describe(channel, means, buffer, words);
    }
    let changing = channels.iter().filter(|channel| channel.spread > 0.0).count() as f32;
    Summary {
        length: len as u32,
        eventfulness: eventfulness(contrasts.map(|sum| sum / changing), CONTRASTS),
        pause: longest_pause((0..STEPS).map(|step| outline::steepness(steps, step) > STILL)),
    }
    .write(features);
    true
}

/// Draws the outline in [`STEPS`] x [`STEPS`] grey pixels, with a strip for each channel.
#[cfg_attr(on_demand, inline)]
pub fn draw(features: &[u32], channels: usize, pixels: &mut [u8; STEPS * STEPS]) {
    pixels.fill(255);
    let strip = STEPS / channels;
    for channel in 0..channels {
        // A strip spans five standard deviations.
        let row = |step: usize| {
            let value = outline::stored_value(&features[Summary::WORDS..], channels, step, channel);
            channel * strip + usize::from(207 - value.clamp(48, 207)) * strip / 160
        };
        for step in 0..STEPS {
            let (here, next) = (row(step), row((step + 1).min(STEPS - 1)));
            for y in here.min(next + 1)..=here.max(next.saturating_sub(1)) {
                pixels[y * STEPS + step] = if channel % 2 == 0 { 0 } else { 120 };
            }
        }
    }
}
