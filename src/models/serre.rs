//! The model of Serre, Wolf, Bileschi, Riesenhuber and Poggio, up to C2.

use core::f32::consts::FRAC_PI_4;

use super::keep_best;
use crate::element::{Element, Pixel};
use crate::error::{Error, Result, attempt, ensure, fits, long_enough, same};
use crate::kernels::activate::Activation;
use crate::layer::{
    Cells, Cosine, Encoder, Global, Layer, Max, Min, Plan, Pooling, Region, expect_sizes,
};
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::math;
use crate::memory::{Arena, larger, room_for};
use crate::metric::L2;
use crate::random::Random;
use crate::templates::{Bank, BankBuilder, BankShape, Gabor, draw_patch};

const ORIENTATIONS: usize = 4;
const BANDS: usize = 8;
/// The sides of the S2 prototypes, in C1 cells.
const SIDES: [usize; 4] = [4, 8, 12, 16];

const fn filters(scale: usize) -> BankShape {
    BankShape::new(ORIENTATIONS, Shape::new(7 + 2 * scale, 7 + 2 * scale, 1))
}

const fn prototypes(count: usize, side: usize) -> BankShape {
    BankShape::new(count, Shape::new(side, side, ORIENTATIONS))
}

/// Neighbouring regions overlap by half.
const fn region(band: usize) -> Region {
    Region::new(8 + 2 * band, 8 + 2 * band, 4 + band)
}

const fn c1_shape(image: Shape, band: usize) -> Result<Shape> {
    let (_, down, across) = attempt!(region(band).on(image.height, image.width));
    Ok(Shape::new(down, across, ORIENTATIONS))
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
    filters: heapless::Vec<Bank<'a, T::Weight>, { 2 * BANDS }>,
    prototypes: heapless::Vec<Bank<'a, T>, { SIDES.len() }>,
    width: f32,
}

impl<'a, T: Pixel> Serre<'a, T> {
    /// The prototypes of each side in the published model, which has 1,000 in all.
    pub const PER_SIDE: usize = 250;

    /// The storage for `per_side` prototypes of each side.
    pub const fn storage_bytes(per_side: usize) -> usize {
        let (mut bytes, mut index) = (0usize, 0);
        while index < 2 * BANDS {
            bytes = bytes.saturating_add(filters(index).storage_bytes::<T::Weight>());
            if index < SIDES.len() {
                bytes =
                    bytes.saturating_add(prototypes(per_side, SIDES[index]).storage_bytes::<T>());
            }
            index += 1;
        }
        bytes
    }

    /// The scratch for drawing from, or encoding, images of this shape.
    ///
    /// # Panics
    /// If the image is too small or not grey; in a constant, that stops the build.
    pub const fn scratch_bytes_for(per_side: usize, image: Shape) -> usize {
        room_for(&expect_sizes(Self::buffers(per_side, image)))
    }

    /// The bytes of two C1 maps, of two sets of features, and of the layers' scratch.
    const fn buffers(per_side: usize, image: Shape) -> Result<[usize; 5]> {
        const LEAST: usize = region(0).height + (SIDES[3] - 1) * region(0).stride;
        attempt!(image.check());
        attempt!(same("the image's number of channels", 1, image.channels));
        attempt!(fits("the largest prototype's height, in pixels,", LEAST, image.height));
        attempt!(fits("the largest prototype's width, in pixels,", LEAST, image.width));
        let (mut cells, mut layers, mut scale) = (0, 0, 0);
        while scale < 2 * BANDS {
            if let Ok(c1) = c1_shape(image, scale / 2) {
                let half = filters(scale).window.height / 2;
                let s1 = Plan::new::<T::Weight>(image, filters(scale))
                    .cosine()
                    .padding(half, half)
                    .cells(1);
                (cells, layers) = (
                    larger(cells, c1.len()),
                    larger(
                        layers,
                        attempt!(s1.pool(Pooling::Max, region(scale / 2)).sizes()).scratch,
                    ),
                );
                let mut side = 0;
                while side < SIDES.len() && SIDES[side] <= c1.height && SIDES[side] <= c1.width {
                    let s2 = Plan::new::<T>(c1, prototypes(per_side, SIDES[side]))
                        .pool(Pooling::Min, Region::GLOBAL);
                    (layers, side) = (larger(layers, attempt!(s2.sizes()).scratch), side + 1);
                }
            }
            scale += 1;
        }
        Ok([
            cells * size_of::<T>(),
            cells * size_of::<T>(),
            4 * SIDES.len() * per_side,
            4 * per_side,
            layers,
        ])
    }

    /// The Gabor templates of one of the 16 sizes.
    pub fn filters(&self, scale: usize) -> Option<Bank<'a, T::Weight>> {
        self.filters.get(scale).copied()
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
}

impl<'a, T: Pixel> Serre<'a, T> {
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
        long_enough("the model's storage", Self::storage_bytes(per_side), storage.len())?;
        ensure!(!images.is_empty(), Error::Empty);
        let mut model =
            Self { filters: heapless::Vec::new(), prototypes: heapless::Vec::new(), width: 1.0 };
        model.filters = (0..2 * BANDS)
            .map(|scale| {
                let side = filters(scale).window.height;
                // The published fit of the envelope to the size.
                let sigma = 0.0036 * (side * side) as f32 + 0.35 * side as f32 + 0.18;
                let gabor = |turns| Gabor {
                    wavelength: sigma / 0.8,
                    orientation: turns as f32 * FRAC_PI_4,
                    phase: 0.0,
                    sigma,
                    aspect: 0.3,
                };
                let room = storage
                    .split_off_mut(..filters(scale).storage_bytes::<T::Weight>())
                    .unwrap_or_default();
                Bank::gabors(room, side, (0..ORIENTATIONS).map(gabor))
            })
            .collect::<Result<_>>()?;

        let builders =
            SIDES.iter().map(|side| BankBuilder::taking(&mut storage, prototypes(per_side, *side)));
        let mut builders: heapless::Vec<_, { SIDES.len() }> = builders.collect::<Result<_>>()?;
        let (mut random, mut mean_square) = (Random::new(seed), 0.0);
        for (first, image) in images.iter().take(per_side).map(AsMap::view).enumerate() {
            let buffers = Self::buffers(per_side, image.shape())?;
            let mut arena = Arena::new("the scratch", scratch, room_for(&buffers))?;
            let maps = [0, 1].map(|index| arena.take::<T>(buffers[index] / size_of::<T>()));
            let c1 = [model.band(0, image, maps, arena.rest())?.ok_or(Error::Empty)?];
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
        model.prototypes = builders.into_iter().map(BankBuilder::finish).collect();
        model.with_width((libm::sqrtf(mean_square) / 2.0).max(1e-3))
    }

    /// Writes the C1 map of one of the 8 bands, which has the shape that [`c1_shape`](Self::c1_shape) gives.
    ///
    /// # Errors
    /// As [`Encoder::apply`], or if the image has no such band.
    pub fn c1(
        &self,
        band: usize,
        image: &impl AsMap<Element = T>,
        map: &mut (impl AsMapMut<Element: Element> + ?Sized),
        scratch: &mut [u8],
    ) -> Result<()> {
        let (shape, buffers) = (
            Self::c1_shape(band, image.view().shape())?,
            Self::buffers(self.per_side(), image.view().shape())?,
        );
        let mut arena = Arena::new("the scratch", scratch, room_for(&buffers))?;
        let maps = [0, 1].map(|_| arena.take::<T>(shape.len()));
        map.view_mut()
            .shaped(shape)?
            .convert_from(&self.band(band, image.view(), maps, arena.rest())?.ok_or(Error::Empty)?)
    }

    /// The shape of a band's C1 map.
    ///
    /// # Errors
    /// If there is no such band, or the image is smaller than its pooling region.
    pub fn c1_shape(band: usize, image: Shape) -> Result<Shape> {
        fits("the band", band, BANDS - 1)?;
        c1_shape(image, band)
    }

    fn per_side(&self) -> usize {
        self.prototypes[0].shape().count
    }

    /// A band's C1 map in the first of `maps`, or `None` if the image is too small for it.
    fn band<'m>(
        &self,
        band: usize,
        image: MapView<T>,
        maps: [&'m mut [T]; 2],
        scratch: &mut [u8],
    ) -> Result<Option<MapView<'m, T>>> {
        let Ok(shape) = c1_shape(image.shape(), band) else { return Ok(None) };
        let [best, next] = maps.map(|map| &mut map[..shape.len()]);
        for (bank, map) in self.filters[2 * band..].iter().zip([&mut *best, &mut *next]) {
            let half = bank.shape().window.height / 2;
            let s1 = Layer::new(*bank, Cosine)
                .padding(half, half)
                .cells(Cells::single(Activation::Magnitude));
            s1.pool(Max, region(band)).encode(image, map.view_mut(), scratch)?;
        }
        keep_best(best, next, |next, best| next > best);
        Ok(Some(MapView::packed(best, shape)))
    }
}

impl<T: Pixel> Encoder for Serre<'_, T> {
    type Pixel = T;

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        Self::buffers(self.per_side(), input)
            .map(|_| Shape::new(1, 1, SIDES.len() * self.per_side()))
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        Ok(room_for(&Self::buffers(self.per_side(), input)?))
    }

    fn encode<O: Element>(
        &self,
        input: MapView<T>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let (buffers, count) = (Self::buffers(self.per_side(), input.shape())?, self.per_side());
        let mut output = output.shaped(Shape::new(1, 1, SIDES.len() * count))?;
        let mut arena = Arena::new("the scratch", scratch, room_for(&buffers))?;
        let [cells, other_cells] =
            [0, 1].map(|index| arena.take::<T>(buffers[index] / size_of::<T>()));
        let (least, next, scratch) =
            (arena.take::<f32>(SIDES.len() * count), arena.take::<f32>(count), arena.rest());
        least.fill(f32::MAX);
        for band in 0..BANDS {
            let Some(c1) = self.band(band, input, [cells, other_cells], scratch)? else { break };
            let fitting =
                SIDES.iter().take_while(|side| **side <= c1.shape().height.min(c1.shape().width));
            for ((bank, least), _) in
                self.prototypes.iter().zip(least.chunks_exact_mut(count)).zip(fitting)
            {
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
