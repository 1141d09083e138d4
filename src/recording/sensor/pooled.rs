//! What one channel is like when the order of things is forgotten: its spectrum, its texture, and
//! where its values lie.

use core::cell::Cell;

use bytemuck::{cast_slice, cast_slice_mut};

use super::channel::Channel;
use crate::recognise::fold;
use crate::recording::summary::byte_distance;
use crate::recording::{Sample, outline, sketch, spectrum};
use crate::simd::{CHIP, sqrt};

/// Samples in one transform, and in one block of the texture.
pub const BLOCK: usize = 128;
/// The first bin of each band. Slow movements are told apart by single bins.
const BANDS: [u8; 33] = [
    0, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 42, 44,
    46, 48, 51, 54, 57, 60, 64,
];
/// The widths of the texture's filters' lobes; each is three of the last.
const WIDTHS: [usize; 3] = [1, 3, 9];
/// The samples beyond a block that its widest filter reads.
const OVERHANG: usize = 3 * WIDTHS[2] - 1;
/// The texture's integers per standard deviation. Its widest filter sums 36 of them within `i16`.
const UNIT: f32 = 64.0;
const LARGEST: i32 = i16::MAX as i32 / 36;
/// The histogram cells' thresholds, in [`UNIT`]s per sample of a lobe.
const THRESHOLDS: [i16; 4] = [-38, -10, 10, 38];
const CELLS: usize = WIDTHS.len() * 2 * THRESHOLDS.len();
/// Steps of a quartile's byte per standard deviation.
const QUARTILE_GAIN: f32 = 64.0;
/// Steps of a spread's logarithm per factor of e.
const LOG_UNIT: i32 = 256;
/// How much more it counts that one channel is stronger than that all are.
const BALANCE: u32 = 5;

// The words of a channel's features.
const MEAN: usize = 0;
const SPREAD: usize = 1;
const QUARTILES: usize = 2;
const LOG_SPREAD: usize = 3;
const OFFSET: usize = 4;
const SPECTRUM: usize = 5;
const TEXTURE: usize = SPECTRUM + (BANDS.len() - 1) / 4;
pub const WORDS: usize = TEXTURE + CELLS / 4;

/// Fills a channel's features. `bins` holds the means of its bins, and ends up sorted.
pub fn describe<T: Sample>(
    channel: &Channel<T>,
    bins: &mut [f32],
    buffer: &mut [f32; BLOCK],
    words: &mut [u32; WORDS],
) {
    let Channel { mean, spread, .. } = *channel;
    (words[MEAN], words[SPREAD]) = (mean.to_bits(), spread.to_bits());
    words[QUARTILES] = u32::from_le_bytes(quartiles(bins));
    words[LOG_SPREAD] = (LOG_UNIT as f32 * libm::logf(spread.max(1e-30))) as i32 as u32;
    // The spectrum at frequency 0: how much of the channel is constant, as gravity is.
    let ratio = spread / mean.abs().max(1e-30);
    words[OFFSET] = (510.0 / sqrt(1.0 + ratio * ratio)) as u32;
    spectrum::shares(&bands(channel, buffer), cast_slice_mut(&mut words[SPECTRUM..TEXTURE]));
    cast_slice_mut(&mut words[TEXTURE..]).copy_from_slice(&texture(channel));
}

/// A channel's standard deviation.
pub fn spread(words: &[u32; WORDS]) -> f32 {
    f32::from_bits(words[SPREAD])
}

/// The distances between two recordings' spectra, textures and values, summed over the channels.
pub fn distances(a: &[[u32; WORDS]], b: &[[u32; WORDS]]) -> [u32; 3] {
    let pairs = || a.iter().zip(b);
    let vigour = pairs().map(|(a, b)| stronger(a, b)).sum::<i32>() / a.len() as i32;
    pairs().fold([0; 3], |sums, (a, b)| {
        let distances = channel_distances(a, b, vigour);
        core::array::from_fn(|at| sums[at] + distances[at])
    })
}

/// Folds what [`distances`] compares into three parts of a sketch.
#[inline]
pub fn sketch(channels: &[[u32; WORDS]], [spectrum, texture, values]: [&mut [u8]; 3]) {
    const SHARES: usize = BANDS.len() - 1;
    let (count, gain) = (channels.len(), sketch::gain(channels.len()));
    let byte = |words: &[u32], at: usize| i32::from(cast_slice::<u32, u8>(words)[at]);
    let level = |words: &[u32; WORDS]| i32::from(words[LOG_SPREAD] as i16);
    let vigour = channels.iter().map(level).sum::<i32>() / count as i32;
    let of_spectrum = |at: usize| match (&channels[at / (SHARES + 3)], at % (SHARES + 3)) {
        (words, band @ 0..SHARES) => byte(&words[SPECTRUM..], band),
        (words, SHARES) => level(words) / 5,
        (words, more) if more == SHARES + 1 => (level(words) - vigour) / 2,
        (words, _) => words[OFFSET] as i32 / 5,
    };
    fold(count * (SHARES + 3), of_spectrum, gain, spectrum);
    fold(count * CELLS, |at| byte(&channels[at / CELLS][TEXTURE..], at % CELLS), gain, texture);
    let of_values = |at: usize| {
        let (words, mean) = (&channels[at / 2], f32::from_bits(channels[at / 2][MEAN]));
        let offset = 60.0 * mean / (mean.abs() + 2.0 * spread(words) + f32::MIN_POSITIVE);
        [offset as i32, level(words) / 16][at % 2]
    };
    fold(2 * count, of_values, gain, values);
}

/// The logarithm of the ratio of two spreads, in which the unit cancels. A dead channel's is bounded.
fn stronger(a: &[u32; WORDS], b: &[u32; WORDS]) -> i32 {
    (a[LOG_SPREAD].wrapping_sub(b[LOG_SPREAD]) as i32).clamp(-3 * LOG_UNIT, 3 * LOG_UNIT)
}

/// About 4,096 each between strangers. `vigour` is how much [`stronger`] the mean channel of `a` is.
#[inline]
fn channel_distances(a: &[u32; WORDS], b: &[u32; WORDS], vigour: i32) -> [u32; 3] {
    let spectrum = byte_distance(&a[SPECTRUM..TEXTURE], &b[SPECTRUM..TEXTURE])
        + stronger(a, b).unsigned_abs()
        + BALANCE * stronger(a, b).abs_diff(vigour)
        + a[OFFSET].abs_diff(b[OFFSET]).min(510);
    let texture = byte_distance(&a[TEXTURE..], &b[TEXTURE..]);

    // Only the pair's own spreads say what a difference in this channel's unit amounts to.
    let [a_quartiles, b_quartiles] = [a, b].map(|words| {
        let step = spread(words) * (1.0 / QUARTILE_GAIN);
        words[QUARTILES].to_le_bytes().map(|byte| (f32::from(byte) - 128.0) * step)
    });
    let shift = f32::from_bits(a[MEAN]) - f32::from_bits(b[MEAN]);
    let apart: f32 = (0..4).map(|at| (shift + (a_quartiles[at] - b_quartiles[at])).abs()).sum();
    let values = apart / (apart + 4.0 * (spread(a) + spread(b)) + f32::MIN_POSITIVE);
    [4 * spectrum, 8 * texture, u32::from((16384.0 * values) as u16)]
}

/// The mean of each quarter of the sorted values.
#[cfg_attr(on_demand, inline)]
fn quartiles(values: &mut [f32]) -> [u8; 4] {
    // Shell's sort. So few values do not repay the code of a better one.
    for gap in [13, 4, 1] {
        for next in gap..values.len() {
            let (value, mut place) = (values[next], next);
            while let Some(&before) = values.get(place.wrapping_sub(gap)).filter(|x| **x > value) {
                (values[place], place) = (before, place - gap);
            }
            values[place] = value;
        }
    }
    core::array::from_fn(|quarter| {
        let part = &values[quarter * values.len() / 4..((quarter + 1) * values.len()).div_ceil(4)];
        outline::byte(QUARTILE_GAIN * part.iter().sum::<f32>() / part.len() as f32)
    })
}

/// The energy in each band, summed over blocks that overlap by half or more (Welch's method).
fn bands<T: Sample>(channel: &Channel<T>, buffer: &mut [f32; BLOCK]) -> [f32; BANDS.len() - 1] {
    let len = channel.len.min(BLOCK);
    let (slack, mut bands) = (channel.len - len, [0.0; BANDS.len() - 1]);
    let moves = slack.div_ceil(BLOCK / 2);
    for block in 0..=moves {
        // The first moves are one sample longer, so that the last block ends with the channel.
        let start = block * (slack / moves.max(1)) + block.min(slack % moves.max(1));
        buffer.iter_mut().zip(channel.values(start..start + len)).for_each(|(to, x)| *to = x);
        add_bands(spectrum::power(buffer, len, 0.0), &mut bands);
    }
    bands
}

#[cfg_attr(on_demand, inline)]
fn add_bands(power: &[[f32; 2]], bands: &mut [f32; BANDS.len() - 1]) {
    let (mut band, mut sum) = (0, 0.0);
    for (next, [power, _]) in (1..).zip(power) {
        sum += power;
        if next == BANDS[band + 1] {
            (bands[band], band, sum) = (bands[band] + sum, band + 1, 0.0);
        }
    }
}

/// I-theory's histogram cells: the share of an edge's and a line's responses above each threshold,
/// at each width. The filters are sums of boxes, so each width costs three additions a sample.
fn texture<T: Sample>(channel: &Channel<T>) -> [u8; CELLS] {
    let mut counts = [0u32; CELLS];
    let integer = |x: f32| ((x * UNIT) as i32).clamp(-LARGEST, LARGEST) as i16;
    for start in (0..channel.len).step_by(BLOCK) {
        let len = BLOCK.min(channel.len - start);
        // The channel's first and last values go on beyond its ends.
        let mut boxes = [0i16; BLOCK + OVERHANG];
        let before = (OVERHANG / 2).saturating_sub(start);
        let read = start.saturating_sub(OVERHANG / 2)..channel.len.min(start + len + OVERHANG / 2);
        let after = before + read.len();
        boxes[before..].iter_mut().zip(channel.values(read)).for_each(|(to, x)| *to = integer(x));
        let (first, last) = (boxes[before], boxes[after - 1]);
        boxes[..before].fill(first);
        boxes[after..].fill(last);
        count_cells(&mut boxes[..len + OVERHANG], &mut counts);
    }
    // Close to the arcsine of the root, under which rare and common responses are equally noisy.
    counts.map(|count| {
        let share = count as f32 / channel.len as f32;
        outline::byte(127.0 * (sqrt(share) - sqrt(1.0 - share)))
    })
}

/// Adds the responses above each threshold in one block, whose samples overhang it on both sides.
#[cfg_attr(on_demand, inline)]
fn count_cells(boxes: &mut [i16], counts: &mut [u32; CELLS]) {
    let len = boxes.len() - OVERHANG;
    for (width, counts) in WIDTHS.into_iter().zip(counts.as_chunks_mut().0.as_chunks_mut().0) {
        let centred = &boxes[(OVERHANG + 1 - 3 * width) / 2..];
        count_above([0, 1, 2].map(|lobe| &centred[lobe * width..][..len]), width as i16, counts);
        if width < WIDTHS[2] {
            let boxes = Cell::from_mut(&mut *boxes).as_slice_of_cells();
            for ((a, b), c) in boxes.iter().zip(&boxes[width..]).zip(&boxes[2 * width..]) {
                a.set(a.get() + b.get() + c.get());
            }
        }
    }
}

/// Counts an edge's and a line's responses above each threshold, given the sums under their lobes.
#[cfg_attr(chip, inline(never))]
#[cfg_attr(not(chip), inline(always))]
fn count_above([a, b, c]: [&[i16]; 3], width: i16, counts: &mut [[u32; 2]; THRESHOLDS.len()]) {
    let responses = || a.iter().zip(b).zip(c).map(|((a, b), c)| [b - a, 2 * b - a - c]);
    if CHIP {
        // With one lane, a table counts for all thresholds at once.
        let (width, mut sums) = (i32::from(width), [0, 0]);
        let gain = (0xffff + width) / width;
        let mean = |response: i16| ((i32::from(response) + 64 * width - 1) * gain) >> 16;
        for pair in responses() {
            sums = [0, 1].map(|at| sums[at] + EXCEEDED[mean(pair[at]).clamp(0, 127) as usize]);
        }
        for (counts, at) in counts.iter_mut().zip(0..) {
            *counts = [0, 1].map(|kind| counts[kind] + (sums[kind] >> (8 * at) & 0xff));
        }
        return;
    }
    for (threshold, counts) in THRESHOLDS.iter().zip(counts) {
        let (threshold, mut edges, mut lines) = (threshold * width, 0u16, 0u16);
        for [edge, line] in responses() {
            (edges, lines) =
                (edges + u16::from(edge > threshold), lines + u16::from(line > threshold));
        }
        *counts = [counts[0] + u32::from(edges), counts[1] + u32::from(lines)];
    }
}

/// For a response just above each level from -64 to 63, a byte of 1 for each threshold that it exceeds.
static EXCEEDED: [u32; 128] = {
    let (mut table, mut at) = ([0; 128], 0);
    while at < 4 * 128 {
        table[at / 4] |= ((at as i16 / 4 - 64 >= THRESHOLDS[at % 4]) as u32) << (8 * (at % 4));
        at += 1;
    }
    table
};
