//! The two maps of a grey picture: oriented filters, pooled, and divided by the contrast around them.
//!
//! A cell depends only on the pixels near it, so the maps of a whole frame hold those of its crops.

use super::super::filters::{Filters, Stroke};
use crate::error::Result;
use crate::kernels::activate::Activation;
use crate::layer::{Cells, Dot, Encoder, Layer, Mean, Plan, Pooling, Region};
use crate::map::{AsMapMut, MapView, Shape};
use crate::memory::{Arena, larger, room_for};
use crate::simd::{CHIP, sqrt};
use crate::templates::BankShape;

/// Pixels from one cell to the next.
pub const STEP: usize = 4;
/// In a cell of one map: edges in four directions, then lines. Neither has a sign, so dark on light
/// is the same as light on dark.
pub const CHANNELS: usize = 8;

const WINDOW: usize = 12;
const MARGIN: usize = WINDOW / 2;
const STRIDE: usize = 2;
const POOLED: Region = Region::new(3, 3, STEP / STRIDE);
const BANK: BankShape = BankShape::new(2 * CHANNELS, Shape::new(WINDOW, WINDOW, 1));
static FILTERS: Filters<{ BANK.words::<i8>() }> = Filters::pack::<i8>(
    BANK,
    &[
        Stroke::edge(0.7, 1.0, 1.0),
        Stroke::line(2.2, 2.4, 2.6),
        Stroke::edge(1.3, 1.3, 1.0),
        Stroke::line(1.0, 1.4, 2.0),
    ],
);

/// How a map's responses become features.
struct Normalisation {
    /// The weights of the contrast of the cells from this one outwards: a Gaussian.
    surround: &'static [f32],
    /// The share of a cell's mean response that each loses, which sharpens its direction.
    inhibition: f32,
}

const MAPS: [Normalisation; 2] = [
    Normalisation { surround: &[0.267, 0.213, 0.110, 0.036, 0.008], inhibition: 0.33 },
    Normalisation { surround: &[0.164, 0.151, 0.119, 0.080, 0.046, 0.022], inhibition: 0.0 },
];
/// A contrast that is added to all others, so that the grain of flat parts stays faint.
const GRAIN: f32 = 0.012;
/// The steps of a response that equals the contrast around it.
const UNIT: f32 = 185.0;

/// `100 * (step / UNIT)^(3/4)`, which brings out weak strokes and reaches 127.
static FEATURES: [u8; 256] = {
    let (mut features, mut step) = ([0; 256], 0);
    while step < features.len() {
        let cubed = (step as u128).pow(3) * 200u128.pow(4) / (UNIT as u128).pow(3);
        features[step] = cubed.isqrt().isqrt().div_ceil(2) as u8;
        step += 1;
    }
    features
};

/// The map of the picture's mirror image, for rows of `width` cells.
#[cfg_attr(any(on_demand, chip), inline)]
pub fn mirror(map: &[u8], width: usize, mirrored: &mut [u8]) {
    let rows = map.as_chunks::<CHANNELS>().0.chunks_exact(width);
    for (row, mirrored) in rows.zip(mirrored.as_chunks_mut().0.chunks_exact_mut(width)) {
        for (&[a, b, c, d, e, f, g, h], cell) in row.iter().rev().zip(mirrored) {
            *cell = [a, d, c, b, e, h, g, f];
        }
    }
}

const fn padded(height: usize, width: usize) -> Shape {
    Shape::new(height + 2 * MARGIN, width + 2 * MARGIN, 1)
}

const fn placements(width: usize) -> usize {
    width / STRIDE + 1
}

/// The scratch of [`describe`].
pub const fn scratch_bytes(height: usize, width: usize) -> usize {
    let (input, cells) = (padded(height, width), height / STEP * (width / STEP));
    let plan = Plan::new::<i8>(input, BANK).stride(STRIDE).cells(1).pool(Pooling::Mean, POOLED);
    let filtering = if CHIP { 4 * BANK.count * placements(width) } else { plan.scratch_bytes() };
    let steps = larger(room_for(&[input.len(), filtering]), room_for(&[4 * cells; 2]));
    room_for(&[4 * BANK.count * cells, steps])
}

/// Writes both maps, one after the other, of a picture whose sides are multiples of [`STEP`].
#[cfg_attr(any(on_demand, chip), inline)]
pub fn describe(pixels: &[u8], width: usize, maps: &mut [u8], scratch: &mut [u8]) -> Result<()> {
    let height = pixels.len() / width;
    let (shape, cells) = (padded(height, width), height / STEP * (width / STEP));
    let mut arena = Arena::scratch(scratch, scratch_bytes(height, width))?;
    let responses = arena.take::<f32>(BANK.count * cells);

    // Zeros around the picture would make an edge, so its border is repeated.
    let mut filtering = arena.reborrow();
    let input = filtering.take::<u8>(shape.len());
    for (y, row) in input.chunks_exact_mut(shape.width).enumerate() {
        let source = &pixels[y.saturating_sub(MARGIN).min(height - 1) * width..][..width];
        row[..MARGIN].fill(source[0]);
        row[MARGIN..][..width].copy_from_slice(source);
        row[MARGIN + width..][..MARGIN].fill(source[width - 1]);
    }
    if const { CHIP } {
        let sums = filtering.take(placements(width));
        FILTERS.strokes().mean_magnitudes((input, shape.width), sums, responses.as_chunks_mut().0);
    } else {
        let layer = Layer::new(FILTERS.bank::<i8>(), Dot).stride(STRIDE);
        let layer = layer.cells(Cells::single(Activation::Magnitude)).pool(Mean, POOLED);
        layer.encode(MapView::packed(input, shape), responses.view_mut(), filtering.rest())?;
    }

    let buffers = [arena.take(cells), arena.take(cells)];
    normalise(responses.as_chunks().0.as_chunks().0, width / STEP, buffers, maps.as_chunks_mut().0);
    Ok(())
}

#[cfg_attr(any(on_demand, chip), inline)]
fn normalise(
    responses: &[[[f32; CHANNELS]; 2]],
    width: usize,
    [energies, blurred]: [&mut [f32]; 2],
    maps: &mut [[u8; CHANNELS]],
) {
    let sum = |[a, b, c, d, e, f, g, h]: [f32; CHANNELS]| ((a + e) + (c + g)) + ((b + f) + (d + h));
    for (which, (map, rule)) in maps.chunks_exact_mut(responses.len()).zip(&MAPS).enumerate() {
        for (energy, cell) in energies.iter_mut().zip(responses) {
            *energy = sum(cell[which].map(|response| response * response));
        }
        blur_and_transpose(energies, width, rule.surround, blurred);
        blur_and_transpose(blurred, responses.len() / width, rule.surround, energies);
        for ((features, cell), energy) in map.iter_mut().zip(responses).zip(&*energies) {
            let (gain, cell) = (UNIT / sqrt(energy + GRAIN * GRAIN), cell[which]);
            let floor = sum(cell) * (rule.inhibition / CHANNELS as f32);
            let steps = cell.map(|response| nearest_byte((response - floor) * gain));
            *features = steps.map(|step| FEATURES[usize::from(step)]);
        }
    }
}

/// Unlike a saturating cast, adding 2^23 vectorises: it leaves the rounded value in the low bits.
#[inline(always)]
fn nearest_byte(value: f32) -> u8 {
    let value = if value > 0.0 { value } else { 0.0 };
    ((if value < 255.0 { value } else { 255.0 }) + 8_388_608.0).to_bits() as u8
}

/// Blurs down the columns, four at a time. The first and last rows continue outwards.
#[cfg_attr(any(on_demand, chip), inline)]
fn blur_and_transpose(from: &[f32], width: usize, weights: &[f32], to: &mut [f32]) {
    let height = from.len() / width;
    for y in 0..height {
        for left in (0..width).step_by(4) {
            let four = |y: usize| match from[y * width + left..].first_chunk::<4>() {
                Some(four) => *four,
                None => core::array::from_fn(|x| {
                    from.get(y * width + left + x).map_or(0.0, |last| *last)
                }),
            };
            let mut sums = four(y).map(|value| value * weights[0]);
            for (offset, weight) in weights.iter().enumerate().skip(1) {
                let (above, below) =
                    (four(y.saturating_sub(offset)), four((y + offset).min(height - 1)));
                sums = core::array::from_fn(|x| sums[x] + weight * (above[x] + below[x]));
            }
            for (x, sum) in (left..width).zip(sums) {
                to[x * height + y] = sum;
            }
        }
    }
}
