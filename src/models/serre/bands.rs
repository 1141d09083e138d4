//! S1 and C1: Gabor responses, pooled over position and over two sizes, in eight bands.

use core::f32::consts::FRAC_PI_4;

use crate::element::Pixel;
use crate::error::{Result, attempt};
use crate::kernels::activate::Activation;
use crate::layer::{Cells, Cosine, Encoder, Layer, Max, Plan, Pooling, Region};
use crate::map::{AsMapMut, MapView, Shape};
use crate::memory::larger;
use crate::models::keep_best;
use crate::templates::{Bank, BankShape, Gabor};

pub(super) const ORIENTATIONS: usize = 4;
pub(super) const BANDS: usize = 8;
const SCALES: usize = 2 * BANDS;

const fn side(scale: usize) -> usize {
    7 + 2 * scale
}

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
}

impl<'a, T: Pixel> Bands<'a, T> {
    pub const STORAGE_BYTES: usize = {
        let (mut bytes, mut scale) = (0, 0);
        while scale < SCALES {
            bytes += filters(scale).storage_bytes::<T::Weight>();
            scale += 1;
        }
        bytes
    };

    /// The most that any band's layers need.
    pub const fn scratch_bytes(image: Shape) -> Result<usize> {
        let (mut most, mut scale) = (0, 0);
        while scale < SCALES {
            let half = side(scale) / 2;
            let s1 = Plan::new::<T::Weight>(image, filters(scale)).cosine().padding(half, half);
            let c1 = s1.cells(1).pool(Pooling::Max, region(scale / 2));
            most = larger(most, attempt!(c1.sizes()).scratch);
            scale += 1;
        }
        Ok(most)
    }

    /// Packs the filters at the front of `storage`, which is left as the rest.
    pub fn taking(storage: &mut &'a mut [u8]) -> Result<Self> {
        let banks = (0..SCALES).map(|scale| {
            let room = storage.split_off_mut(..filters(scale).storage_bytes::<T::Weight>());
            let gabors = (0..ORIENTATIONS).map(|turns| gabor(scale, turns));
            Bank::gabors(room.unwrap_or_default(), side(scale), gabors)
        });
        Ok(Self { filters: banks.collect::<Result<_>>()? })
    }

    /// A band's C1 map, in the first of `maps`.
    pub fn map<'m>(
        &self,
        band: usize,
        image: MapView<T>,
        maps: [&'m mut [T]; 2],
        scratch: &mut [u8],
    ) -> Result<MapView<'m, T>> {
        let shape = map_shape(band, image.shape())?;
        let [best, next] = maps.map(|map| &mut map[..shape.len()]);
        for (scale, map) in (2 * band..).zip([&mut *best, &mut *next]) {
            let half = side(scale) / 2;
            let s1 = Layer::new(self.filters[scale], Cosine).padding(half, half);
            let c1 = s1.cells(Cells::single(Activation::Magnitude)).pool(Max, region(band));
            c1.encode(image, map.view_mut(), scratch)?;
        }
        keep_best(best, next, |next, best| next > best);
        Ok(MapView::packed(best, shape))
    }
}
