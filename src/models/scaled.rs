//! The two-level derived distance whose transformations scale as well as translate.

use super::keep_best;
use super::scalings::{Buffers, MOST_SCALINGS, Scalings};
use crate::element::{Element, Pixel};
use crate::error::{Buffer, Result, long_enough};
use crate::layer::{Encoder, Global, Layer, Min, Region};
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::memory::Arena;
use crate::metric::{L2, Metric};
use crate::random::Random;
use crate::templates::{Bank, BankBuilder, Warp, draw_patch};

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
            let map = if index == 0 { &mut *best } else { &mut *next };
            let layer = Layer::new(*bank, self.metric).pool(Min, *region);
            layer.encode(image, map.view_mut(), scratch)?;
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
        sizes.check()?;
        long_enough(Buffer::Storage, sizes.storage_bytes::<T>(), storage.len())?;
        let mut arena = Arena::scratch(scratch, sizes.drawing_bytes::<T>()?)?;
        let [low, high] = sizes.levels;
        let draw = |[height, width]: [usize; 2], random: &mut Random| {
            draw_patch(images, height, width, random)
        };

        let mut first = FirstLevel { metric, banks: heapless::Vec::new() };
        let mut random = Random::new(seed);
        for (shape, region) in sizes.factors.iter().filter_map(|factor| sizes.first(*factor)) {
            let mut builder = BankBuilder::taking(&mut storage, shape)?;
            // Every factor magnifies the same patches.
            random = Random::new(seed);
            for index in 0..low.count {
                let patch = draw(low.domain, &mut random)?;
                let magnify = Warp::resize(patch.shape(), shape.window);
                builder.set_with(index, 0, magnify.sampler(patch, shape.window)?)?;
            }
            // There is room: the factors were counted.
            let _ = first.banks.push((builder.finish(), region));
        }

        let mut second = BankBuilder::taking(&mut storage, sizes.second())?;
        let (best, next, scratch) = (arena.take(low.count), arena.take(low.count), arena.rest());
        for index in 0..high.count {
            first.cells(draw(high.domain, &mut random)?, [best, next], scratch)?;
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
        Ok(self.sizes.buffers::<T>(input)?.bytes)
    }

    fn encode<O: Element>(
        &self,
        input: MapView<T>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let (sizes, count) = (self.sizes, self.second.shape().count);
        let Buffers { pixels, cells, bytes } = sizes.buffers::<T>(input.shape())?;
        let mut output = output.shaped(Shape::new(1, 1, count))?;
        let mut arena = Arena::scratch(scratch, bytes)?;
        let [pixels, cells, spare] = [pixels, cells, cells].map(|len| arena.take::<T>(len));
        let (best, next, scratch) = (arena.take(count), arena.take(count), arena.rest());
        let top = Layer::new(self.second, self.first.metric).pool(Min, Global);
        best.fill(f32::MAX);
        for factor in sizes.factors {
            let Some((seen, map)) = sizes.seen(input.shape(), *factor) else { continue };
            let mut resized = MapMut::packed(&mut pixels[..seen.len()], seen);
            Warp::resize(input.shape(), seen).apply(&input, &mut resized)?;
            let (cells, spare) = (&mut cells[..map.len()], &mut spare[..map.len()]);
            self.first.cells(resized.view(), [cells, spare], scratch)?;
            top.encode(MapView::packed(cells, map), next.view_mut(), scratch)?;
            keep_best(best, next, |next, best| next < best);
        }
        output.convert_from(best)
    }
}
