//! The model of Serre, Wolf, Bileschi, Riesenhuber and Poggio, up to C2.

mod bands;

use super::keep_best;
use crate::element::{Element, Pixel};
use crate::error::{Buffer, Error, Result, attempt, ensure, fits, long_enough, same};
use crate::layer::{Encoder, Global, Layer, Min, Plan, Pooling, Region, expect_sizes};
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::math;
use crate::memory::{Arena, larger, room_for};
use crate::metric::L2;
use crate::random::Random;
use crate::templates::{Bank, BankBuilder, BankShape, draw_patch};
use bands::{BANDS, Bands, ORIENTATIONS, Padded};

/// The sides of the S2 prototypes, in C1 cells.
const SIDES: [usize; 4] = [4, 8, 12, 16];
/// The least height and width of an image. Every band has a cell in one.
const LEAST_PIXELS: usize = bands::pixels_under(SIDES[3]);

const fn prototypes(count: usize, side: usize) -> BankShape {
    BankShape::new(count, Shape::new(side, side, ORIENTATIONS))
}

/// How many of the [`SIDES`] fit a C1 map.
const fn fitting_sides(c1: Shape) -> usize {
    let mut count = 0;
    while count < SIDES.len() && SIDES[count] <= c1.height && SIDES[count] <= c1.width {
        count += 1;
    }
    count
}

/// Serre's variant of the hierarchy, for grey photographs of at least 68 x 68 pixels.
///
/// | Stage | Computes |
/// |---|---|
/// | S1 | the magnitude of the cosine with Gabor templates of 4 orientations and 16 sizes, 7 to 37 |
/// | C1 | in 8 bands, the maximum over two sizes and over 8x8 to 22x22 positions, overlapping by half |
/// | S2 | `exp(-d^2 / (2 * width^2))` of the [`L2`] distance `d` to prototypes of 4, 8, 12 and 16 cells a side |
/// | C2 | the maximum over all positions and bands: one feature per prototype, smallest side first |
///
/// ```
/// use ventral::models::Serre;
/// use ventral::{Encoder, Map, Shape};
///
/// let photograph = Map::<u8, 80, 80>::from_fn(|y, x, _| ((y * y + 3 * x * y) / 7) as u8);
/// let mut storage = vec![0; Serre::<u8>::storage_bytes(10)];
/// let mut scratch = vec![0; Serre::<u8>::scratch_bytes_for(10, Shape::new(80, 80, 1))];
/// let model = Serre::draw(10, &[&photograph], 1, &mut storage, &mut scratch)?;
///
/// let mut c2 = [0f32; 40];
/// model.apply(&photograph, &mut c2, &mut scratch)?;
/// assert_eq!(c2, [1.0; 40], "each prototype is a part of this photograph");
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Serre<'a, T: Pixel> {
    bands: Bands<'a, T>,
    prototypes: heapless::Vec<Bank<'a, T>, { SIDES.len() }>,
    width: f32,
}

impl<'a, T: Pixel> Serre<'a, T> {
    /// The prototypes of each side in the published model, which has 1,000 in all.
    pub const PER_SIDE: usize = 250;

    /// The storage for `per_side` prototypes of each side.
    pub const fn storage_bytes(per_side: usize) -> usize {
        let (mut bytes, mut index) = (Bands::<T>::STORAGE_BYTES, 0);
        while index < SIDES.len() {
            bytes = bytes.saturating_add(prototypes(per_side, SIDES[index]).storage_bytes::<T>());
            index += 1;
        }
        bytes
    }

    /// The scratch for drawing from, or encoding, images of this shape.
    ///
    /// # Panics
    /// If the image is too small or not grey; in a constant, that stops the build.
    pub const fn scratch_bytes_for(per_side: usize, image: Shape) -> usize {
        expect_sizes(Self::checked_scratch(per_side, image))
    }

    /// Room for the padded image, for a C1 map, for all features and one side's, and for the layers.
    const fn checked_scratch(per_side: usize, image: Shape) -> Result<usize> {
        attempt!(image.check());
        attempt!(same("the image's number of channels", 1, image.channels));
        attempt!(fits("the largest prototype's height, in pixels,", LEAST_PIXELS, image.height));
        attempt!(fits("the largest prototype's width, in pixels,", LEAST_PIXELS, image.width));
        let (mut layers, mut band) = (Bands::<T>::scratch_bytes(image), 0);
        while band < BANDS {
            let (c1, mut index) = (attempt!(bands::map_shape(band, image)), 0);
            while index < fitting_sides(c1) {
                let s2 = Plan::new::<T>(c1, prototypes(per_side, SIDES[index]));
                let c2 = s2.pool(Pooling::Min, Region::GLOBAL);
                layers = larger(layers, attempt!(c2.sizes()).scratch);
                index += 1;
            }
            band += 1;
        }
        let map = attempt!(bands::map_shape(0, image)).len() * size_of::<T>();
        let features = per_side * size_of::<f32>();
        let padded = Padded::words(image).saturating_mul(4);
        Ok(room_for(&[padded, map, SIDES.len() * features, features, layers]))
    }

    /// Checks the image and the scratch, and takes the padded image and a C1 map from the latter.
    fn maps<'s>(
        per_side: usize,
        image: MapView<T>,
        scratch: &'s mut [u8],
    ) -> Result<(Padded<'s>, &'s mut [T], Arena<'s>)> {
        let bytes = Self::checked_scratch(per_side, image.shape())?;
        let mut arena = Arena::scratch(scratch, bytes)?;
        let len = bands::map_shape(0, image.shape())?.len();
        Ok((Padded::new(image, &mut arena)?, arena.take(len), arena))
    }

    /// The Gabor templates of one of the 16 sizes.
    pub fn filters(&self, scale: usize) -> Option<Bank<'a, T::Weight>> {
        self.bands.filters.get(scale).copied()
    }

    /// The prototypes of the smallest side at 0, and of the largest at 3.
    pub fn prototypes(&self, index: usize) -> Option<Bank<'a, T>> {
        self.prototypes.get(index).copied()
    }

    /// The width of S2's Gaussian. It starts as half the root mean square of the prototypes' values.
    pub const fn width(&self) -> f32 {
        self.width
    }

    /// The same model with another width.
    ///
    /// # Errors
    /// Unless the width lies in 1e-9..=1e9.
    pub fn with_width(self, width: f32) -> Result<Self> {
        ensure!(
            (1e-9..=1e9).contains(&width),
            Error::Parameter("the Gaussian's width must lie in 1e-9..=1e9")
        );
        Ok(Self { width, ..self })
    }

    /// Makes the Gabor templates, and draws `per_side` prototypes of each side from the first C1 band
    /// of `images`, an equal share from each.
    ///
    /// # Errors
    /// If there are no images or prototypes, an image is too small or not finite, or a buffer is too small.
    pub fn draw(
        per_side: usize,
        images: &[impl AsMap<Element = T>],
        seed: u64,
        mut storage: &'a mut [u8],
        scratch: &mut [u8],
    ) -> Result<Self> {
        long_enough(Buffer::Storage, Self::storage_bytes(per_side), storage.len())?;
        ensure!(!images.is_empty(), Error::Empty);
        let bands = Bands::taking(&mut storage)?;
        let builders =
            SIDES.iter().map(|side| BankBuilder::taking(&mut storage, prototypes(per_side, *side)));
        let mut builders: heapless::Vec<_, { SIDES.len() }> = builders.collect::<Result<_>>()?;
        let (mut random, mut mean_square) = (Random::new(seed), 0.0);
        for (first, image) in images.iter().take(per_side).map(AsMap::view).enumerate() {
            let (image, cells, arena) = Self::maps(per_side, image, scratch)?;
            let c1 = [bands.map(0, &image, cells, arena.rest())?];
            for index in (first..per_side).step_by(images.len()) {
                for (builder, side) in builders.iter_mut().zip(SIDES) {
                    let patch = draw_patch(&c1, side, side, &mut random)?;
                    let squares: f32 =
                        patch.rows().flatten().map(|value| value.to_real() * value.to_real()).sum();
                    mean_square += squares / (patch.shape().len() * per_side * SIDES.len()) as f32;
                    builder.set(index, 0, &patch)?;
                }
            }
        }
        let prototypes = builders.into_iter().map(BankBuilder::finish).collect();
        Ok(Self { bands, prototypes, width: (libm::sqrtf(mean_square) / 2.0).max(1e-3) })
    }

    /// Writes the C1 map of one of the 8 bands, which has the shape that [`c1_shape`](Self::c1_shape) gives.
    ///
    /// # Errors
    /// As [`Encoder::apply`], or if there is no such band.
    pub fn c1(
        &self,
        band: usize,
        image: &(impl AsMap<Element = T> + ?Sized),
        map: &mut (impl AsMapMut<Element: Element> + ?Sized),
        scratch: &mut [u8],
    ) -> Result<()> {
        let image = image.view();
        let mut map = map.view_mut().shaped(Self::c1_shape(band, image.shape())?)?;
        let (image, cells, arena) = Self::maps(self.per_side(), image, scratch)?;
        map.convert_from(&self.bands.map(band, &image, cells, arena.rest())?)
    }

    /// The shape of a band's C1 map.
    ///
    /// # Errors
    /// If there is no such band, or the image is smaller than its pooling region.
    pub fn c1_shape(band: usize, image: Shape) -> Result<Shape> {
        fits("the band", band, BANDS - 1)?;
        bands::map_shape(band, image)
    }

    fn per_side(&self) -> usize {
        self.prototypes[0].shape().count
    }
}

impl<T: Pixel> Encoder for Serre<'_, T> {
    type Pixel = T;

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        self.scratch_bytes(input).map(|_| Shape::new(1, 1, SIDES.len() * self.per_side()))
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        Self::checked_scratch(self.per_side(), input)
    }

    fn encode<O: Element>(
        &self,
        input: MapView<T>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let count = self.per_side();
        let (image, cells, mut arena) = Self::maps(count, input, scratch)?;
        let mut output = output.shaped(Shape::new(1, 1, SIDES.len() * count))?;
        let (least, next, scratch) =
            (arena.take::<f32>(SIDES.len() * count), arena.take::<f32>(count), arena.rest());
        least.fill(f32::MAX);
        for band in 0..BANDS {
            let c1 = self.bands.map(band, &image, cells, scratch)?;
            let fitting = &self.prototypes[..fitting_sides(c1.shape())];
            for (bank, least) in fitting.iter().zip(least.chunks_exact_mut(count)) {
                Layer::new(*bank, L2).pool(Min, Global).encode(c1, next.view_mut(), scratch)?;
                keep_best(least, next, |next, least| next < least);
            }
        }
        // The Gaussian falls with the distance, so its maximum is at the least distance.
        least.iter_mut().for_each(|distance| {
            *distance = -0.5 * (*distance / self.width) * (*distance / self.width)
        });
        math::exp(least)?;
        output.convert_from(least)
    }
}
