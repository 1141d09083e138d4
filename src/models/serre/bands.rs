//! S1 and C1: Gabor responses, pooled over position and over two sizes, in eight bands.

use core::f32::consts::FRAC_PI_4;

use crate::element::{Kind, Pixel, known_as};
use crate::error::{Result, attempt};
use crate::kernels::math::scale_for_squares;
pub(super) use crate::kernels::mirrored::ORIENTATIONS;
use crate::kernels::mirrored::{Quadrants, STRIDE, Tap};
use crate::layer::Region;
use crate::map::{MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::simd::Backend;
use crate::templates::{Bank, BankShape, Gabor, Place};

pub(super) const BANDS: usize = 8;
const SCALES: usize = 2 * BANDS;

const fn side(scale: usize) -> usize {
    7 + 2 * scale
}

/// How far a band's larger filters reach from their centre.
const fn reach(band: usize) -> usize {
    side(2 * band + 1) / 2
}

const MARGIN: usize = reach(BANDS - 1);

const fn filters(scale: usize) -> BankShape {
    BankShape::new(ORIENTATIONS, Shape::new(side(scale), side(scale), 1))
}

fn gabor(scale: usize, turns: usize) -> Gabor {
    let side = side(scale);
    // The published fit of the envelope to the size.
    let sigma = 0.0036 * (side * side) as f32 + 0.35 * side as f32 + 0.18;
    let orientation = turns as f32 * FRAC_PI_4;
    Gabor { wavelength: sigma / 0.8, orientation, phase: 0.0, sigma, aspect: 0.3 }
}

/// Neighbouring regions overlap by half.
const fn region(band: usize) -> Region {
    Region::new(8 + 2 * band, 8 + 2 * band, 4 + band)
}

/// The pixels that this many cells of the first band cover.
pub(super) const fn pixels_under(cells: usize) -> usize {
    region(0).height + (cells - 1) * region(0).stride
}

/// The first band's map is the largest.
pub(super) const fn map_shape(band: usize, image: Shape) -> Result<Shape> {
    let (_, down, across) = attempt!(region(band).on(image.height, image.width));
    Ok(Shape::new(down, across, ORIENTATIONS))
}

#[derive(Clone, Debug)]
pub(super) struct Bands<'a, T: Pixel> {
    pub filters: heapless::Vec<Bank<'a, T::Weight>, SCALES>,
    quadrants: heapless::Vec<Quadrants<'a, T>, BANDS>,
}

/// An image as all bands read it: a word for each pixel, in a [`MARGIN`] of zeros.
pub(super) struct Padded<'a> {
    words: &'a [u32],
    pub shape: Shape,
}

impl<'a> Padded<'a> {
    const fn stride(image: Shape) -> usize {
        (image.width + 2 * MARGIN).next_multiple_of(STRIDE) + 2 * STRIDE
    }

    pub const fn words(image: Shape) -> usize {
        Self::stride(image).saturating_mul(image.height + 2 * MARGIN)
    }

    pub fn new<T: Pixel>(image: MapView<T>, arena: &mut Arena<'a>) -> Result<Self> {
        let (shape, magnitude) = (image.shape(), image.magnitude(Backend::current())?);
        // Cosines do not depend on the scale, and at this one the squares stay in range.
        let scale = scale_for_squares(magnitude);
        let words = arena.take(Self::words(shape));
        words.fill(0);
        for (row, words) in image.rows().zip(words.chunks_mut(Self::stride(shape)).skip(MARGIN)) {
            for (pixel, word) in row.iter().zip(&mut words[MARGIN..]) {
                *word = match T::KIND {
                    Kind::F32 => (pixel.to_real() * scale).to_bits(),
                    _ => known_as::<u8, _>(*pixel).into(),
                };
            }
        }
        Ok(Self { words, shape })
    }
}

impl<'a, T: Pixel> Bands<'a, T> {
    pub const STORAGE_BYTES: usize = {
        let (mut bytes, mut scale) = (0, 0);
        while scale < SCALES {
            bytes += filters(scale).storage_bytes::<T::Weight>();
            bytes += if scale % 2 == 0 { Self::quadrant_bytes(scale / 2) } else { 0 };
            scale += 1;
        }
        bytes
    };

    const fn quadrant_bytes(band: usize) -> usize {
        room_for(&[Quadrants::<T>::taps(reach(band)) * size_of::<Tap>()])
    }

    /// The words of a row's best responses, and those that the kernel needs.
    const fn buffers(image: Shape) -> [usize; 2] {
        let width = image.width.next_multiple_of(STRIDE);
        [ORIENTATIONS * width, Quadrants::<T>::scratch_words(MARGIN, width)]
    }

    /// What [`map`](Self::map) needs for any band.
    pub const fn scratch_bytes(image: Shape) -> usize {
        let [best, folded] = Self::buffers(image);
        room_for(&[best.saturating_mul(4), folded.saturating_mul(4)])
    }

    /// Packs the filters at the front of `storage`, which is left as the rest.
    pub fn taking(storage: &mut &'a mut [u8]) -> Result<Self> {
        let banks = (0..SCALES).map(|scale| {
            let room = storage.split_off_mut(..filters(scale).storage_bytes::<T::Weight>());
            let gabors = (0..ORIENTATIONS).map(|turns| gabor(scale, turns));
            Bank::gabors(room.unwrap_or_default(), side(scale), gabors)
        });
        let filters: heapless::Vec<Bank<T::Weight>, SCALES> = banks.collect::<Result<_>>()?;
        let quadrants = (0..BANDS).map(|band| {
            let bytes = Self::quadrant_bytes(band);
            let mut room =
                Arena::storage(storage.split_off_mut(..bytes).unwrap_or_default(), bytes)?;
            let weight = |size: usize, template, down: usize, right: usize| {
                let (scale, centre) = (2 * band + size, side(2 * band + size) / 2);
                if down.max(right) > centre {
                    return 0.0;
                }
                let (y, x) = (centre + down, centre + right);
                let weight = filters[scale].at(Place { template, y, x, ..Place::default() });
                if T::KIND == Kind::F32 {
                    known_as(weight)
                } else {
                    known_as::<i8, _>(weight).into()
                }
            };
            Ok(Quadrants::new(reach(band), room.take(Quadrants::<T>::taps(reach(band))), &weight))
        });
        let quadrants = quadrants.collect::<Result<_>>()?;
        Ok(Self { filters, quadrants })
    }

    /// A band's C1 map, in `cells`.
    pub fn map<'m>(
        &self,
        band: usize,
        image: &Padded,
        cells: &'m mut [T],
        scratch: &mut [u8],
    ) -> Result<MapView<'m, T>> {
        let (shape, backend) = (map_shape(band, image.shape)?, Backend::current());
        let mut arena = Arena::scratch(scratch, Self::scratch_bytes(image.shape))?;
        let ([best, folded], stride) = (Self::buffers(image.shape), Padded::stride(image.shape));
        let (best, folded) = (arena.take::<f32>(best), arena.take(folded));
        let (cells, step) = (&mut cells[..shape.len()], region(band).stride);
        let corner = (MARGIN - reach(band)) * (stride + 1);
        // A region is two strips of `step` rows, and the lower one is the next region's upper one.
        for strip in 0..=shape.height {
            best.fill(0.0);
            for y in strip * step..(strip + 1) * step {
                let rows = (&image.words[corner + y * stride..], stride);
                self.quadrants[band].raise(backend, rows, folded, best);
            }
            for (turns, row) in best.chunks_exact(best.len() / ORIENTATIONS).enumerate() {
                // Magnitudes order as their bits do.
                let mut squares = row
                    .chunks_exact(step)
                    .map(|square| square.iter().fold(0, |most, cosine| cosine.to_bits().max(most)));
                let mut left = squares.next().unwrap_or_default();
                for (x, right) in squares.take(shape.width).enumerate() {
                    let most = T::from_real(f32::from_bits(left.max(right)));
                    let at = strip * shape.row_len() + x * ORIENTATIONS + turns;
                    if let Some(above) = at.checked_sub(shape.row_len()) {
                        cells[above] = if most > cells[above] { most } else { cells[above] };
                    }
                    if let Some(cell) = cells.get_mut(at) {
                        *cell = most;
                    }
                    left = right;
                }
            }
        }
        Ok(MapView::packed(cells, shape))
    }
}
