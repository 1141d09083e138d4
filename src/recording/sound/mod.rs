//! The features of a sound: a summary, its loudness, the outline of its cepstra, and its pooled bands.

pub mod mel;
pub mod voiced;

use bytemuck::cast_slice_mut;
use mel::{BANDS, LOW_BANDS, Mel, Slice};
use voiced::{Voiced, total};

use super::decibels::{energy, level, rough_log};
use super::outline::{self, Outline, STEPS};
use super::summary::{Summary, byte_distance, eventfulness, longest_pause};
use super::{Sample, sketch, spectrum};
use crate::memory::{Arena, larger, room_for};
use crate::recognise::fold_bytes;
use crate::simd::sqrt;

/// The outline's channels: ten cepstra of the low bands, and the two halves of the high ones. Sound
/// at a rate without high bands then differs in two channels only.
const CHANNELS: usize = 12;
const CEPSTRA: usize = 10;
/// Each channel's weight, which rises for the finer cepstra as their size falls.
const LIFTS: [f32; CHANNELS] = [0.8, 1.0, 1.23, 1.39, 1.52, 1.62, 1.71, 1.79, 1.87, 1.93, 1.0, 1.0];
/// The share of a cepstrum's mean that is taken for the speaker's and the microphone's, and removed.
const VOICE_SHARE: f32 = 0.6;
/// Bands count from this share of the loudest on: -40 dB.
const FLOOR: f32 = 1e-4;
/// Steps of an outline's byte per standard deviation.
const GAIN: f32 = 24.0;
/// What a warp pays for each wait.
const PENALTY: u32 = 24;
/// The contrasts between the parts of a steady sound and of a word, summed over the channels.
const CONTRASTS: [f32; 2] = [6.0, 12.0];
/// The slices of a whole recording that are held at once. Longer sounds get coarser ones.
const HELD: usize = 128;

// The words of the features.
const LOUDNESS: usize = Summary::WORDS;
const OUTLINE: usize = LOUDNESS + 1;
const SPECTRUM: usize = OUTLINE + STEPS * outline::step_words(CHANNELS);
const FLUTTER: usize = SPECTRUM + BANDS / 4;
pub const FEATURE_WORDS: usize = FLUTTER + BANDS / 4;

/// For sound at up to this rate.
pub const fn scratch_bytes(rate: u32) -> usize {
    let working = larger(4 * mel::transformed(rate), 4 * STEPS * CHANNELS);
    larger(room_for(&[HELD * BANDS, working]), outline::compare_bytes(CHANNELS))
}

/// The first rows of the orthonormal cosine transform, band by band, and the high bands' sums.
static BASIS: [[f32; CHANNELS]; BANDS] = {
    // The cosine and the sine of pi / 48; the others are turns by it.
    const TURN: (f64, f64) = (0.997_858_923_238_603_5, 0.065_403_129_230_143_06);
    let (mut cosines, mut point, mut at) = ([0.0; 4 * LOW_BANDS], (1.0, 0.0), 0);
    while at < cosines.len() {
        (cosines[at], at) = (point.0 as f32, at + 1);
        point = (point.0 * TURN.0 - point.1 * TURN.1, point.0 * TURN.1 + point.1 * TURN.0);
    }
    let (mut basis, mut at) = ([[0.0; CHANNELS]; BANDS], 0);
    while at < BANDS * CEPSTRA {
        let (band, row) = (at / CEPSTRA, at % CEPSTRA);
        if band < LOW_BANDS {
            let scale = if row == 0 { 0.204_124 } else { 0.288_675 };
            basis[band][row] = scale * cosines[(2 * band + 1) * row % cosines.len()];
        } else {
            basis[band][CEPSTRA + (band - LOW_BANDS) / 4] = 0.5;
        }
        at += 1;
    }
    basis
};

/// Hands `take` the index of each example and its distances in outline, spectrum and flutter.
pub fn compare(
    (query, examples): (&[u32], &[&[u8]]),
    arena: Arena,
    mut take: impl FnMut(usize, [u32; 4]),
) {
    outline::compare((query, examples), OUTLINE..SPECTRUM, PENALTY, arena, &mut |at, warped| {
        let theirs: &[u32] = bytemuck::cast_slice(examples[at]);
        let [spectrum, flutter] = [SPECTRUM..FLUTTER, FLUTTER..FEATURE_WORDS]
            .map(|words| byte_distance(&query[words.clone()], &theirs[words]));
        take(at, [warped / 4, 4 * spectrum, 4 * flutter, 0]);
    });
}

/// Fills a sketch of the [parts](sketch::SOUND) of these features.
#[inline]
pub fn sketch(features: &[u32], bytes: &mut [u8]) {
    let [outline, spectrum, flutter, _] = sketch::split(&sketch::SOUND, bytes);
    sketch::of_outline(&features[OUTLINE..], CHANNELS, outline);
    for (words, part) in [(SPECTRUM..FLUTTER, spectrum), (FLUTTER..FEATURE_WORDS, flutter)] {
        fold_bytes(bytemuck::cast_slice(&features[words]), sketch::gain(CHANNELS), part);
    }
}

/// The [level](super::decibels) of the loudest slice.
pub fn loudness(features: &[u32]) -> u8 {
    features[LOUDNESS] as u8
}

/// Fills `mono` with the mean of each reading's channels, with full scale at 1.
#[inline]
pub fn mix<T: Sample>(samples: &[T], channels: usize, mono: &mut [f32]) {
    // Far beyond full scale, and far from overflowing a transform.
    const LARGEST: f32 = 1e9;
    let scale = 1.0 / (T::FULL_SCALE * channels as f32);
    let bounded = |x: f32| if T::IS_INTEGER { x } else { x.clamp(-LARGEST, LARGEST) };
    let scaled = |sum: f32| bounded(sum * scale);
    if channels == 1 {
        return mono
            .iter_mut()
            .zip(samples)
            .for_each(|(to, sample)| *to = scaled((*sample).into()));
    }
    for (to, reading) in mono.iter_mut().zip(samples.chunks_exact(channels)) {
        *to = scaled(reading.iter().map(|sample| (*sample).into()).sum());
    }
}

/// Fills `features` from the checked samples of a whole recording, unless it is silent.
pub fn describe<T: Sample>(
    (samples, channels): (&[T], usize),
    mel: Mel,
    features: &mut [u32],
    mut arena: Arena,
) -> bool {
    let (len, held) = (samples.len() / channels, arena.take::<Slice>(HELD));
    if len == 0 {
        return false;
    }
    let (window, mut buffer_arena) = (mel.window().min(len), arena.reborrow());
    let buffer = buffer_arena.take(mel.transformed());
    let mut slice_at = |index: usize| {
        mix(&samples[index * mel.hop() * channels..], channels, &mut buffer[..window]);
        mel.slice(buffer, window)
    };
    // Where the slices do not fit, find the sound in coarse ones, and look at that part again.
    let mut wanted = 0..(len - window) / mel.hop() + 1;
    loop {
        let merged = wanted.len().div_ceil(HELD);
        let held = &mut held[..wanted.len().div_ceil(merged)];
        for (slice, first) in held.iter_mut().zip(wanted.clone().step_by(merged)) {
            *slice = mean_slice((first..wanted.end.min(first + merged)).map(&mut slice_at));
        }
        let Some(Voiced { span, .. }) = Voiced::find(held) else { return false };
        let margin = merged + voiced::NOISE_SLICES;
        let start = wanted.start + (span.start * merged).saturating_sub(margin);
        let end = wanted.end.min(wanted.start + span.end * merged + margin);
        if 2 * (end - start).div_ceil(HELD) > merged + 1 || merged == 1 {
            return describe_slices(held, merged, features, arena);
        }
        wanted = start..end;
    }
}

fn mean_slice(slices: impl ExactSizeIterator<Item = Slice>) -> Slice {
    let (scale, mut sums) = (1.0 / slices.len() as f32, [0.0; BANDS]);
    for slice in slices {
        sums.iter_mut().zip(slice).for_each(|(sum, level)| *sum += energy(level));
    }
    sums.map(|sum| level(sum * scale))
}

/// Fills `features` from slices that each stand for `merged`, unless they are silent.
#[cfg_attr(on_demand, inline)]
pub fn describe_slices(
    slices: &[Slice],
    merged: usize,
    features: &mut [u32],
    mut arena: Arena,
) -> bool {
    let Some(voiced) = Voiced::find(slices) else { return false };
    let slices = &slices[voiced.span.clone()];
    let floor = FLOOR * energy(slices.as_flattened().iter().copied().max().unwrap_or(0));
    // Loud slices get more of the outline, so it matters little where a faint end is cut.
    let duration = |slice: &Slice| sqrt(sqrt(total(slice) / voiced.loudest));
    let mut outline = Outline::new(arena.take(CHANNELS), slices.iter().map(duration).sum());
    let [mut energies, mut logs, mut squares] = [[0.0; BANDS]; 3];
    for slice in slices {
        let mut values = [0.0; CHANNELS];
        for (band, energy) in voiced.energies(slice).into_iter().enumerate() {
            let log = rough_log(1.0 + energy / floor);
            values.iter_mut().zip(BASIS[band]).for_each(|(value, basis)| *value += log * basis);
            energies[band] += energy;
            logs[band] += log;
            squares[band] += log * log;
        }
        outline.add(duration(slice), &values);
    }
    let contrasts = store_outline(outline.finish(), &mut features[OUTLINE..SPECTRUM]);

    spectrum::shares(&energies, cast_slice_mut(&mut features[SPECTRUM..FLUTTER]));
    // How much each band's level varies tells a rattle from a hum of the same spectrum.
    let flutter: &mut [u8] = cast_slice_mut(&mut features[FLUTTER..FEATURE_WORDS]);
    for ((byte, sum), squares) in flutter.iter_mut().zip(logs).zip(squares) {
        let (mean, mean_square) = (sum / slices.len() as f32, squares / slices.len() as f32);
        *byte = (64.0 * sqrt((mean_square - mean * mean).max(0.0))) as u8;
    }
    features[LOUDNESS] = level(voiced.loudest).into();
    Summary {
        length: (slices.len() * merged) as u32,
        eventfulness: eventfulness(contrasts, CONTRASTS),
        pause: longest_pause(slices.iter().map(|slice| total(slice) >= voiced.edge)),
    }
    .write(features);
    true
}

/// Removes loudness and much of the voice, and returns the contrasts between the sound's parts.
#[cfg_attr(on_demand, inline)]
fn store_outline(channels: &mut [[f32; STEPS]], words: &mut [u32]) -> [f32; 2] {
    let (mut contrasts, mut squares) = ([0.0; 2], 0.0);
    for (channel, (steps, lift)) in channels.iter_mut().zip(LIFTS).enumerate() {
        let [halves, ends] = outline::contrasts(steps);
        contrasts = [contrasts[0] + halves, contrasts[1] + ends];
        let share = if (1..CEPSTRA).contains(&channel) { VOICE_SHARE } else { 1.0 };
        let removed = share * steps.iter().sum::<f32>() / STEPS as f32;
        steps.iter_mut().for_each(|step| *step = (*step - removed) * lift);
        squares += steps.iter().map(|step| step * step).sum::<f32>();
    }
    let gain = GAIN / sqrt(squares / (CEPSTRA * STEPS) as f32).max(0.5);
    outline::store(
        channels,
        gain,
        |steepness| 0.75 * gain / (steepness * gain / GAIN + 0.2),
        words,
    );
    contrasts
}

/// Draws the spectrogram that the outline keeps, in [`STEPS`] x [`STEPS`] grey pixels. Loud is dark.
#[cfg_attr(on_demand, inline)]
pub fn draw(features: &[u32], pixels: &mut [u8; STEPS * STEPS]) {
    for (row, basis) in pixels.chunks_exact_mut(STEPS).zip(BASIS.iter().rev()) {
        for (step, pixel) in row.iter_mut().enumerate() {
            let value =
                |channel| outline::stored_value(&features[OUTLINE..], CHANNELS, step, channel);
            let parts =
                (0..CHANNELS).map(|at| (f32::from(value(at)) - 128.0) / LIFTS[at] * basis[at]);
            *pixel = outline::byte(-4.0 * parts.sum::<f32>());
        }
    }
}
