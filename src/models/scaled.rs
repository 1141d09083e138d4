//! The two-level derived distance whose transformations scale as well as translate.

use super::{Level, keep_best};
use crate::element::{Element, Pixel};
use crate::error::{Error, Result, attempt, ensure, fits, long_enough, within};
use crate::layer::{Encoder, Global, Layer, Min, Plan, Pooling, Region, expect_sizes};
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::memory::{Arena, larger, room_for};
use crate::metric::{L2, Metric};
use crate::random::Random;
use crate::templates::{Bank, BankBuilder, BankShape, Warp, draw_patch};

const MOST_SCALINGS: usize = 16;

/// The sizes of a [`Scaled`] model over grey images.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalings<'a> {
    /// The two levels, without fields.
    pub levels: [Level; 2],
    /// Up to 16 factors `alpha` from 1/2 to 2, one of them 1. Each level uses those that fit its domain.
    pub factors: &'a [f32],
}

const fn times(size: usize, factor: f32) -> usize {
    larger(1, (size as f32 * factor + 0.5) as usize)
}

impl<'a> Scalings<'a> {
    /// The paper's levels, with five factors in equal ratios from 1/2 to 2.
    pub const PAPER: Scalings<'static> = Scalings {
        levels: [Level::new(500, 4, 4), Level::new(50, 8, 8)],
        factors: &[0.5, core::f32::consts::FRAC_1_SQRT_2, 1.0, core::f32::consts::SQRT_2, 2.0],
    };

    /// The storage that [`Scaled::draw`] needs.
    ///
    /// # Panics
    /// If the sizes or the factors are invalid; in a constant, that stops the build.
    pub const fn storage_bytes<T: Pixel>(self) -> usize {
        expect_sizes(self.checked_storage::<T>())
    }

    /// The scratch for drawing templates, and for the features of an image of this shape.
    ///
    /// # Panics
    /// As [`storage_bytes`](Self::storage_bytes), or if the image is smaller than the second domain.
    pub const fn scratch_bytes<T: Pixel>(self, image: Shape) -> usize {
        room_for(&expect_sizes(self.buffers::<T>(image)))
    }

    /// The first level's templates magnified by `factor`, and the placements of them in the second
    /// domain, if they fit it.
    const fn first(self, factor: f32) -> Option<(BankShape, Region)> {
        let [Level { count, domain, .. }, Level { domain: field, .. }] = self.levels;
        let window = Shape::new(times(domain[0], factor), times(domain[1], factor), 1);
        if window.height > field[0] || window.width > field[1] {
            return None;
        }
        Some((
            BankShape::new(count, window),
            Region::new(field[0] - window.height + 1, field[1] - window.width + 1, 1),
        ))
    }

    const fn second(self) -> BankShape {
        BankShape::new(self.levels[1].count, Shape::new(1, 1, self.levels[0].count))
    }

    /// The image as the second domain, magnified by `factor`, sees it, and its first level's map.
    const fn seen(self, image: Shape, factor: f32) -> Option<(Shape, Shape)> {
        let (seen, domain) = (
            Shape::new(
                times(image.height, 1.0 / factor),
                times(image.width, 1.0 / factor),
                image.channels,
            ),
            self.levels[1].domain,
        );
        if seen.height < domain[0] || seen.width < domain[1] {
            return None;
        }
        Some((
            seen,
            Shape::new(
                seen.height - domain[0] + 1,
                seen.width - domain[1] + 1,
                self.levels[0].count,
            ),
        ))
    }

    const fn checked_storage<T: Pixel>(self) -> Result<usize> {
        let [first, second] = self.levels;
        attempt!(within("the number of scalings", self.factors.len(), MOST_SCALINGS));
        ensure!(
            first.field.is_none() && second.field.is_none(),
            Error::Parameter("scaled levels take no field")
        );
        attempt!(
            BankShape::new(first.count, Shape::new(first.domain[0], first.domain[1], 1)).check()
        );
        attempt!(
            BankShape::new(second.count, Shape::new(second.domain[0], second.domain[1], 1)).check()
        );
        attempt!(fits("the first domain's height", first.domain[0], second.domain[0]));
        attempt!(fits("the first domain's width", first.domain[1], second.domain[1]));
        let (mut bytes, mut index, mut valid) = (self.second().storage_bytes::<T>(), 0, false);
        while index < self.factors.len() {
            let factor = self.factors[index];
            if !(factor >= 0.5 && factor <= 2.0) {
                valid = false;
                break;
            }
            if let Some((bank, _)) = self.first(factor) {
                bytes = bytes.saturating_add(bank.storage_bytes::<T>());
            }
            (valid, index) = (valid || factor == 1.0, index + 1);
        }
        ensure!(valid, Error::Parameter("scalings must lie between 1/2 and 2 and include 1"));
        Ok(bytes)
    }

    /// The bytes of a resized image, of two first-level maps, of two sets of features and of the
    /// layers' scratch.
    const fn buffers<T: Pixel>(self, image: Shape) -> Result<[usize; 6]> {
        attempt!(self.checked_storage::<T>());
        attempt!(image.check());
        let domain = self.levels[1].domain;
        attempt!(fits("the second domain's height", domain[0], image.height));
        attempt!(fits("the second domain's width", domain[1], image.width));
        let (mut pixels, mut cells, mut layers, mut outer) = (0, 0, 0, 0);
        // The last round is for a second-level template, which is drawn at its own size.
        while outer <= self.factors.len() {
            let seen = if outer < self.factors.len() {
                self.seen(image, self.factors[outer])
            } else {
                self.seen(Shape::new(domain[0], domain[1], 1), 1.0)
            };
            if let Some((seen, map)) = seen {
                let top = attempt!(
                    Plan::new::<T>(map, self.second()).pool(Pooling::Min, Region::GLOBAL).sizes()
                );
                (pixels, cells, layers) = (
                    larger(pixels, seen.len()),
                    larger(cells, map.len()),
                    larger(layers, top.scratch),
                );
                let mut inner = 0;
                while inner < self.factors.len() {
                    if let Some((bank, region)) = self.first(self.factors[inner]) {
                        layers = larger(
                            layers,
                            attempt!(Plan::new::<T>(seen, bank).pool(Pooling::Min, region).sizes())
                                .scratch,
                        );
                    }
                    inner += 1;
                }
            }
            outer += 1;
        }
        let (size, features) = (size_of::<T>(), 4 * self.levels[1].count);
        Ok([pixels * size, cells * size, cells * size, features, features, layers])
    }
}

/// The derived distance of the paper's section 1.1, with `h(x) = alpha * x + beta` at both levels.
///
/// The first level compares each placement with the template magnified by `alpha`, which under a mean
/// is the same as comparing the shrunk patch with the template. The second resamples the image by
/// `1 / alpha`. With the one factor 1 it is the [`DerivedDistance`](super::DerivedDistance) of that seed.
///
/// ```
/// use ventral::models::{Level, Scaled, Scalings};
/// use ventral::{Encoder, L2, Map, Shape};
///
/// const SIZES: Scalings = Scalings { levels: [Level::new(32, 2, 2), Level::new(8, 4, 4)], factors: &[0.5, 1.0, 2.0] };
/// let mut storage = [0; SIZES.storage_bytes::<u8>()];
/// let mut scratch = vec![0; SIZES.scratch_bytes::<u8>(Shape::new(12, 12, 1))];
/// let small = Map::<u8, 6, 6>::from_fn(|y, x, _| (47 * y * x) as u8);
/// let model = Scaled::draw(SIZES, L2, &[&small], 1, &mut storage, &mut scratch)?;
///
/// let doubled = Map::<u8, 12, 12>::from_fn(|y, x, _| small.0[y / 2][x / 2][0]);
/// let mut features = [1f32; 8];
/// model.apply(&doubled, &mut features, &mut scratch)?;
/// assert!(features.iter().all(|distance| *distance < 0.05), "each template is found at twice its size");
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scaled<'a, T, M = L2> {
    sizes: Scalings<'a>,
    first: FirstLevel<'a, T, M>,
    second: Bank<'a, T>,
}

#[derive(Clone, Debug)]
struct FirstLevel<'a, T, M> {
    metric: M,
    banks: heapless::Vec<(Bank<'a, T>, Region), MOST_SCALINGS>,
}

impl<T: Pixel, M: Metric<T>> FirstLevel<'_, T, M> {
    /// The least distance over all scalings and translations, within each placement of the second domain.
    fn cells(
        &self,
        image: MapView<T>,
        [best, next]: [&mut [T]; 2],
        scratch: &mut [u8],
    ) -> Result<()> {
        for (index, (bank, region)) in self.banks.iter().enumerate() {
            Layer::new(*bank, self.metric).pool(Min, *region).encode(
                image,
                if index == 0 { &mut *best } else { &mut *next }.view_mut(),
                scratch,
            )?;
            if index > 0 {
                keep_best(best, next, |next, best| next < best);
            }
        }
        Ok(())
    }
}

impl<'a, T: Pixel, M: Metric<T>> Scaled<'a, T, M> {
    /// Draws the templates as [`DerivedDistance::draw`](super::DerivedDistance::draw) does.
    ///
    /// # Errors
    /// If the sizes or factors are invalid, an image is too small or not finite, or a buffer is too small.
    pub fn draw(
        sizes: Scalings<'a>,
        metric: M,
        images: &[impl AsMap<Element = T>],
        seed: u64,
        mut storage: &'a mut [u8],
        scratch: &mut [u8],
    ) -> Result<Self> {
        long_enough("the model's storage", sizes.checked_storage::<T>()?, storage.len())?;
        let [
            Level { domain: [small_height, small_width], .. },
            Level { domain: [height, width], count, .. },
        ] = sizes.levels;
        let (mut first, mut random) =
            (FirstLevel { metric, banks: heapless::Vec::new() }, Random::new(seed));
        for (shape, region) in sizes.factors.iter().filter_map(|factor| sizes.first(*factor)) {
            let mut builder = BankBuilder::taking(&mut storage, shape)?;
            random = Random::new(seed);
            for index in 0..shape.count {
                let patch = draw_patch(images, small_height, small_width, &mut random)?;
                builder.set_with(
                    index,
                    0,
                    Warp::resize(patch.shape(), shape.window).sampler(patch, shape.window)?,
                )?;
            }
            // There is room: the factors were counted.
            let _ = first.banks.push((builder.finish(), region));
        }

        let mut second = BankBuilder::taking(&mut storage, sizes.second())?;
        let [.., layers] = sizes.buffers::<T>(Shape::new(height, width, 1))?;
        let len = sizes.second().window.len();
        let mut arena = Arena::new(
            "the scratch",
            scratch,
            room_for(&[len * size_of::<T>(), len * size_of::<T>(), layers]),
        )?;
        let (best, next, scratch) = (arena.take::<T>(len), arena.take::<T>(len), arena.rest());
        for index in 0..count {
            first.cells(draw_patch(images, height, width, &mut random)?, [best, next], scratch)?;
            second.set(index, 0, best)?;
        }
        Ok(Self { sizes, first, second: second.finish() })
    }
}

impl<T: Pixel, M: Metric<T>> Encoder for Scaled<'_, T, M> {
    type Pixel = T;

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        self.sizes.buffers::<T>(input).map(|_| Shape::new(1, 1, self.second.shape().count))
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        Ok(room_for(&self.sizes.buffers::<T>(input)?))
    }

    fn encode<O: Element>(
        &self,
        input: MapView<T>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let (buffers, count) = (self.sizes.buffers::<T>(input.shape())?, self.second.shape().count);
        let mut output = output.shaped(Shape::new(1, 1, count))?;
        let mut arena = Arena::new("the scratch", scratch, room_for(&buffers))?;
        let [pixels, cells, other_cells] =
            [0, 1, 2].map(|index| arena.take::<T>(buffers[index] / size_of::<T>()));
        let (best, next, scratch) =
            (arena.take::<f32>(count), arena.take::<f32>(count), arena.rest());
        best.fill(f32::MAX);
        for (seen, map) in
            self.sizes.factors.iter().filter_map(|factor| self.sizes.seen(input.shape(), *factor))
        {
            let (mut resized, cells) =
                (MapMut::packed(&mut pixels[..seen.len()], seen), &mut cells[..map.len()]);
            Warp::resize(input.shape(), seen).apply(&input, &mut resized)?;
            self.first.cells(resized.view(), [cells, &mut other_cells[..map.len()]], scratch)?;
            Layer::new(self.second, self.first.metric).pool(Min, Global).encode(
                MapView::packed(cells, map),
                next.view_mut(),
                scratch,
            )?;
            keep_best(best, next, |next, best| next < best);
        }
        output.convert_from(best)
    }
}
