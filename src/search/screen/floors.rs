//! The floor of every placement of one pattern, from its products with the frame.
//!
//! A score also needs the patch's squares or its variation. Those are exact running sums, or under
//! a mask, more products.

use bytemuck::pod_align_to_mut;

use super::transform::{Sheets, Transform};
use crate::kernels::search::floors::{Pixels, Plane, Update, spare_len};
use crate::map::{MapView, Shape};
use crate::memory::{Arena, larger, padded};
use crate::search::score::{Lines, Method, Scorer, padded_line};
use crate::simd::Backend;

pub(super) const MOST_CHANNELS: usize = 4;
const CHANNELS: [Plane; MOST_CHANNELS] =
    [Plane::Channel(0), Plane::Channel(1), Plane::Channel(2), Plane::Channel(3)];

/// The running sums' words, with a spare to align them.
const fn running_len(frame: Shape) -> usize {
    2 * spare_len(frame.width, frame.channels) + 2
}

/// What [`write`] takes from its arena.
pub(super) const fn scratch_bytes(frame: Shape, sheets: &Sheets) -> usize {
    larger(padded(4 * running_len(frame)), sheets.bytes())
}

/// The rows of `floors` start a stride apart, and have room for whole vectors.
#[cfg_attr(on_demand, inline)]
pub(super) fn write(
    scorer: &Scorer,
    frame: MapView<u8>,
    sheets: Sheets,
    (floors, stride): (&mut [f32], usize),
    mut arena: Arena,
) {
    let (lines, shape) = (scorer.lines, frame.shape());
    let moments =
        if let Method::Correlation(moments) = scorer.method { Some(moments) } else { None };
    // The errors grow with the distance from this. A difference needs it taken from both sides.
    let centre = match moments {
        Some(_) => usual(shape, |y, x, channel| Some(frame.cell(y, x)[channel])),
        None => usual(lines.shape, |y, x, channel| element(lines, y, x, channel)),
    };
    let pixels = Pixels {
        bytes: frame.span(),
        rows: shape.height,
        row_stride: frame.row_stride(),
        columns: shape.width,
        centre: &centre[..shape.channels],
    };
    let is_exact = lines.mask.is_empty();
    if is_exact {
        let spare = pod_align_to_mut(arena.reborrow().take::<u32>(running_len(shape))).1;
        let (backend, window) = (Backend::current(), [lines.shape.height, lines.shape.width]);
        match moments {
            Some(_) => pixels.spreads::<true>(backend, window, spare, (floors, stride)),
            None => pixels.spreads::<false>(backend, window, spare, (floors, stride)),
        }
    }
    let mut transform = Transform::new(sheets, &mut arena);
    let channels = &CHANNELS[..shape.channels];
    if !is_exact {
        let mask = |_, at, values: &mut [f32]| fill(lines, 0, at, values, |_| 1);
        let start = Update::Start(moments.map_or(1, |moments| moments.pixels) as f32);
        transform.correlate(pixels, (&[Plane::Squares], &mask), start, (floors, stride));
        for plane in channels.chunks(1).filter(|_| moments.is_some()) {
            transform.correlate(pixels, (plane, &mask), Update::LessSquare, (floors, stride));
        }
    }
    let centred = |plane, at, values: &mut [f32]| {
        let Plane::Channel(channel) = plane else { return };
        match moments {
            Some(moments) => fill(lines, channel, at, values, |byte| {
                moments.pixels * i32::from(byte as i8) - moments.sums[channel]
            }),
            None => fill(lines, channel, at, values, |byte| {
                i32::from(byte) - i32::from(centre[channel])
            }),
        }
    };
    let update = match moments {
        Some(moments) => Update::Correlation { variation: moments.variation as f32, is_exact },
        None => Update::Distance(squares(lines, centre) as f32),
    };
    transform.correlate(pixels, (channels, &centred), update, (floors, stride));
}

/// The template's byte, if it counts.
#[inline]
fn element(lines: Lines, y: usize, x: usize, channel: usize) -> Option<u8> {
    let at = x * lines.shape.channels + channel;
    let counts = lines.mask.get(y * lines.shape.row_len() + at) != Some(&0);
    counts.then(|| lines.pixels[y * padded_line(lines.shape) + at])
}

/// Writes `value` of a channel's bytes, from this row and column on, where they count.
#[inline]
fn fill(
    lines: Lines,
    channel: usize,
    [y, x]: [usize; 2],
    values: &mut [f32],
    value: impl Fn(u8) -> i32,
) {
    for (x, target) in (x..).zip(values) {
        *target = element(lines, y, x, channel).map_or(0, &value) as f32;
    }
}

/// Each channel's mean over a sample of the pixels.
fn usual(shape: Shape, element: impl Fn(usize, usize, usize) -> Option<u8>) -> [u8; MOST_CHANNELS] {
    let along = |len: usize| (0..len).step_by(len.div_ceil(16));
    let mut means = [0; MOST_CHANNELS];
    for (channel, mean) in means.iter_mut().enumerate().take(shape.channels) {
        let places = along(shape.height).flat_map(|y| along(shape.width).map(move |x| (y, x)));
        let levels = places.filter_map(|(y, x)| element(y, x, channel));
        let (sum, count) =
            levels.fold((0, 0), |(sum, count), level| (sum + u32::from(level), count + 1));
        *mean = (sum + count / 2).checked_div(count).unwrap_or(128) as u8;
    }
    means
}

fn squares(lines: Lines, centre: [u8; MOST_CHANNELS]) -> u64 {
    let mut sum = 0;
    for (channel, centre) in centre.into_iter().enumerate().take(lines.shape.channels) {
        for y in 0..lines.shape.height {
            let levels = (0..lines.shape.width).filter_map(|x| element(lines, y, x, channel));
            sum += levels.map(|level| u64::from(level.abs_diff(centre)).pow(2)).sum::<u64>();
        }
    }
    sum
}
