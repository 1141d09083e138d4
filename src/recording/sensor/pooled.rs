//! What one channel is like when the order of things is forgotten: its spectrum, its texture, and
//! where its values lie.

use bytemuck::{cast_slice, cast_slice_mut};

use super::channel::Channel;
use crate::recognise::fold;
use crate::recording::summary::byte_distance;
use crate::recording::{Sample, outline, sketch, spectrum};
use crate::simd::sqrt;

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
const LARGEST: f32 = (i16::MAX / 36) as f32;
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
    // So few values do not repay the code of a better sort.
    for next in 1..values.len() {
        let (value, mut place) = (values[next], next);
        while place > 0 && values[place - 1] > value {
            (values[place], place) = (values[place - 1], place - 1);
        }
        values[place] = value;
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
        let power = spectrum::power(buffer, len, microfft::real::rfft_128);
        for (band, edges) in bands.iter_mut().zip(BANDS.windows(2)) {
            *band += power[edges[0].into()..edges[1].into()].iter().sum::<f32>();
        }
    }
    bands
}

/// I-theory's histogram cells: the share of an edge's and a line's responses above each threshold,
/// at each width. The filters are sums of boxes, so each width costs three additions a sample.
fn texture<T: Sample>(channel: &Channel<T>) -> [u8; CELLS] {
    let mut counts = [0u32; CELLS];
    let integer = |x: f32| (x * UNIT).clamp(-LARGEST, LARGEST) as i16;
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

        for (width, counts) in WIDTHS.into_iter().zip(counts.as_chunks_mut::<8>().0) {
            let centred = &boxes[(OVERHANG + 1 - 3 * width) / 2..];
            let [a, b, c] = [0, 1, 2].map(|lobe| &centred[lobe * width..][..len]);
            for (at, threshold) in THRESHOLDS.into_iter().enumerate() {
                let (threshold, mut edges, mut lines) = (threshold * width as i16, 0u16, 0u16);
                for ((a, b), c) in a.iter().zip(b).zip(c) {
                    edges += u16::from(b - a > threshold);
                    lines += u16::from(2 * b - a - c > threshold);
                }
                counts[2 * at] += u32::from(edges);
                counts[2 * at + 1] += u32::from(lines);
            }
            if width < WIDTHS[2] {
                for at in 0..BLOCK + OVERHANG - 2 * width {
                    boxes[at] += boxes[at + width] + boxes[at + 2 * width];
                }
            }
        }
    }
    // Close to the arcsine of the root, under which rare and common responses are equally noisy.
    counts.map(|count| {
        let share = count as f32 / channel.len as f32;
        outline::byte(127.0 * (sqrt(share) - sqrt(1.0 - share)))
    })
}
