//! Sliding the detector over a frame, band by band.
//!
//! ```text
//! for each band of rows of sites:
//!     for each zone of the band:  scale its pixels, with a margin, and describe them
//!     slide the detector over the band and the rows that are kept from the one before
//!     hand over the placements that respond more than their neighbours
//! ```
//!
//! The margin is all that a site depends on, so the sizes of bands and zones change no result.

use super::detector::{BANK, Detector};
use super::scaled::{self, Ruler};
use super::{MAPS, SIDE};
use crate::error::Result;
use crate::layer::{Dot, Encoder, Layer, Plan};
use crate::map::{MapView, Shape};
use crate::memory::{Arena, larger, room_for, smaller};
use crate::prepare::Frame;
use crate::recognise::photo_cells::{self as sites, CHANNELS, STEP};
use crate::simd::CHIP;

/// The most rows and columns of sites that are described at once.
const ZONE: [usize; 2] = if CHIP { [16, 16] } else { [136, 178] };
const MARGIN: usize = 7;
/// The sites by which a placement may overhang the frame. The last is only compared with.
const OVERHANG: usize = 4;
/// The rows that are kept from one band to the next: a window's, and those of its two neighbours.
const KEPT: usize = SIDE + 1;

/// The rows or columns of sites for this length of a frame, and of a thing.
pub(super) const fn sites_along(frame: usize, thing: f32) -> usize {
    larger(((frame * SIDE) as f32 / thing + 0.5) as usize + 2 * OVERHANG, KEPT + 1)
}

/// The scratch for a frame of this width whose description has these rows and columns.
pub(super) const fn scratch_bytes(frame_width: usize, [rows, columns]: [usize; 2]) -> usize {
    let (band, zone) =
        (smaller(rows, KEPT + ZONE[0]), [smaller(rows, ZONE[0]), smaller(columns, ZONE[1])]);
    let (height, width) = (STEP * (zone[0] + 2 * MARGIN), STEP * (zone[1] + 2 * MARGIN));
    let described = room_for(&[
        height * width,
        height * width / (STEP * STEP) * MAPS * CHANNELS,
        larger(4 * scaled::spare_words(frame_width, width), sites::scratch_bytes(height, width)),
    ]);
    let responses = 4 * (band + 1 - SIDE) * (columns + 1 - SIDE);
    let layer = Plan::new::<i8>(Shape::new(band, columns, CHANNELS), BANK).scratch_bytes();
    room_for(&[
        MAPS * band * columns * CHANNELS,
        larger(described, room_for(&[responses, responses, layer])),
    ])
}

/// Hands `take` each peak of the response above `threshold`: its height, and the x and y of its
/// centre. `size` is a thing's height and width.
#[cfg_attr(on_demand, inline)]
pub(super) fn slide(
    detector: &Detector,
    frame: &Frame,
    size: [f32; 2],
    threshold: f32,
    scratch: &mut [u8],
    take: &mut dyn FnMut([f32; 3]),
) -> Result<()> {
    let [rows, columns] =
        [sites_along(frame.height(), size[0]), sites_along(frame.width(), size[1])];
    let rulers = size
        .map(|size| size / SIDE as f32)
        .map(|site| Ruler { origin: -site * OVERHANG as f32, pitch: site / STEP as f32 });
    let (row_len, mut arena) = (columns * CHANNELS, Arena::scratch(scratch, 0)?);
    let map_len = rows.min(KEPT + ZONE[0]) * row_len;
    let (band, mut held) = (arena.take::<u8>(MAPS * map_len), 0usize);
    for top in (0..rows).step_by(ZONE[0]) {
        let (kept, new) = (held.min(KEPT), ZONE[0].min(rows - top));
        for map in band.chunks_exact_mut(map_len) {
            map.copy_within((held - kept) * row_len..held * row_len, 0);
        }
        held = kept + new;
        for left in (0..columns).step_by(ZONE[1]) {
            let count = ZONE[1].min(columns - left);
            let maps = describe(frame, rulers, [top, left], [new, count], arena.reborrow())?;
            for (to, from) in band.chunks_exact_mut(map_len).zip(maps) {
                for (row, from) in to[kept * row_len..].chunks_exact_mut(row_len).zip(from.rows()) {
                    row[left * CHANNELS..][..from.len()].copy_from_slice(from);
                }
            }
        }

        let (mut arena, width) = (arena.reborrow(), columns + 1 - SIDE);
        let [sums, others] = [(); MAPS].map(|()| arena.take::<f32>((held + 1 - SIDE) * width));
        let scratch = arena.rest();
        for ((bank, map), responses) in
            detector.banks.iter().zip(band.chunks_exact(map_len)).zip([&mut *sums, others])
        {
            let map = MapView::packed(&map[..held * row_len], Shape::new(held, columns, CHANNELS));
            Layer::new(*bank, Dot).apply(&map, responses, scratch)?;
        }
        sums.iter_mut().zip(&*others).for_each(|(sum, other)| *sum += other + detector.bias);
        for_each_peak(sums, [top - kept, width], threshold, |response, [y, x]| {
            let centre = |ruler: Ruler, site: f32| {
                ruler.origin + (site + SIDE as f32 / 2.0) * STEP as f32 * ruler.pitch - 0.5
            };
            take([response, centre(rulers[1], x), centre(rulers[0], y)]);
        });
    }
    Ok(())
}

/// The maps of `count` rows and columns of sites from `first`.
#[cfg_attr(on_demand, inline)]
fn describe<'s>(
    frame: &Frame,
    rulers: [Ruler; 2],
    first: [usize; 2],
    count: [usize; 2],
    mut arena: Arena<'s>,
) -> Result<[MapView<'s, u8>; MAPS]> {
    let shape = Shape::new(count[0] + 2 * MARGIN, count[1] + 2 * MARGIN, CHANNELS);
    let (pixels, maps) =
        (arena.take(STEP * STEP * shape.height * shape.width), arena.take(MAPS * shape.len()));
    let (first, width) =
        (first.map(|site| (site as isize - MARGIN as isize) * STEP as isize), STEP * shape.width);
    scaled::scale(
        frame,
        rulers,
        first,
        width,
        pixels,
        arena.reborrow().take(scaled::spare_words(frame.width(), width)),
    );
    sites::describe(pixels, width, maps, arena.rest())?;
    let maps = &*maps;
    let inner = |map: usize| {
        MapView::packed(&maps[map * shape.len()..][..shape.len()], shape)
            .crop(MARGIN, MARGIN, count[0], count[1])
    };
    Ok([inner(0)?, inner(1)?])
}

/// Peaks off the border, the first among equals, with their row and column refined by parabolas.
fn for_each_peak(
    values: &[f32],
    [first_row, width]: [usize; 2],
    threshold: f32,
    mut take: impl FnMut(f32, [f32; 2]),
) {
    let inner = values.iter().enumerate().take(values.len() - width).skip(width);
    for (at, &value) in
        inner.filter(|(at, value)| **value > threshold && (1..width - 1).contains(&(at % width)))
    {
        let steps = [1, width - 1, width, width + 1];
        if steps.iter().all(|step| value > values[at - step] && value >= values[at + step]) {
            let offset = |step: usize| {
                let (before, after) = (value - values[at - step], value - values[at + step]);
                0.5 * (before - after) / (before + after)
            };
            take(
                value,
                [(first_row + at / width) as f32 + offset(width), (at % width) as f32 + offset(1)],
            );
        }
    }
}
