//! The neural similarity and the derived distance, at any depth.

use core::marker::PhantomData;

use super::{Architecture, Level};
use crate::element::{Element, Kind, Pixel};
use crate::error::{Error, Result, ensure, fits, same};
use crate::layer::{Encoder, Layer, Min, Region};
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::metric::{L2, Metric};
use crate::random::Random;
use crate::templates::{Bank, BankBuilder, BankShape, draw_patch};

/// Smale, Poggio, Caponnetto and Bouvrie's hierarchy: each level's features are the distances from
/// the best placement to each template, measured between the features of the level below.
///
/// As an [`Encoder`] it gives the top level's neural similarity, and the derived distance is the
/// [`distance`](crate::distance) between two of those. In `u8`, the maps between levels are `u8`.
///
/// ```
/// use ventral::models::{Architecture, DerivedDistance, Level};
/// use ventral::{Encoder, L1, Map, Shape, distance};
///
/// const LEVELS: Architecture = Architecture::new(&[Level::new(32, 2, 2), Level::new(16, 4, 4), Level::new(8, 6, 6)]);
/// let dot_at = |column| Map::<u8, 16, 16>::from_fn(|y, x, _| if (y, x) == (8, column) { 255 } else { 0 });
/// let texture = [Map::<u8, 16, 16>::from_fn(|y, x, _| (37 * y * x) as u8)];
///
/// let mut storage = [0; LEVELS.storage_bytes::<u8>()];
/// let mut scratch = [0; LEVELS.scratch_bytes::<u8>(Shape::new(16, 16, 1))];
/// let model = DerivedDistance::draw(LEVELS, L1, &texture, 7, &mut storage, &mut scratch)?;
///
/// let (mut left, mut right) = ([0u16; 8], [0u16; 8]);
/// model.apply(&dot_at(6), &mut left, &mut scratch)?;
/// model.apply(&dot_at(9), &mut right, &mut scratch)?;
/// assert_eq!(distance(&left, &right, L1)?, 0.0);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct DerivedDistance<'a, T, M = L2> {
    architecture: Architecture<'a>,
    metric: M,
    words: &'a [u32],
    /// No `f32` coefficient of any level is larger.
    magnitude: f32,
    pixel: PhantomData<T>,
}

impl<'a, T: Pixel, M: Metric<T>> DerivedDistance<'a, T, M> {
    /// Draws each level's templates from `images` by [`draw_patch`], the first level first, with a
    /// [`Random`] of this seed.
    ///
    /// # Errors
    /// If the levels do not nest, an image is too small or not finite, or a buffer is too small.
    pub fn draw(
        architecture: Architecture<'a>,
        metric: M,
        images: &[impl AsMap<Element = T>],
        seed: u64,
        storage: &'a mut [u8],
        scratch: &mut [u8],
    ) -> Result<Self> {
        let mut random = Random::new(seed);
        Self::from_patches(architecture, metric, storage, scratch, |below, _| {
            let [height, width] = architecture.levels[below].domain;
            draw_patch(images, height, width, &mut random)
        })
    }

    /// Takes each template from `patch(below, index)`, in order: template `index` of the level that
    /// has `below` levels under it, which is `architecture.levels[below]`.
    ///
    /// # Errors
    /// As [`draw`](Self::draw), or if a patch has not its level's domain.
    pub fn from_patches<P: AsMap<Element = T>>(
        architecture: Architecture<'a>,
        metric: M,
        storage: &'a mut [u8],
        scratch: &mut [u8],
        mut patch: impl FnMut(usize, usize) -> Result<P>,
    ) -> Result<Self> {
        let len = architecture.checked_words::<T>()?;
        let words = Arena::storage(storage, room_for(&[len.saturating_mul(4)]))?.take::<u32>(len);
        let (mut done, mut magnitude) = (0, 0f32);
        for (below, Level { count, domain, .. }) in architecture.levels.iter().enumerate() {
            let shape = architecture.bank(below)?;
            let (packed, rest) = words.split_at_mut(done);
            let lower = DerivedDistance {
                architecture,
                metric,
                words: packed,
                magnitude,
                pixel: PhantomData,
            };
            let mut builder = BankBuilder::<T>::in_words(&mut rest[..shape.words::<T>()], shape);
            for index in 0..*count {
                let patch = patch(below, index)?;
                let names = ["a patch's height", "a patch's width", "a patch's number of channels"];
                Shape::new(domain[0], domain[1], architecture.channels)
                    .expect(patch.view().shape(), names)?;
                if below == 0 {
                    builder.set(index, 0, &patch)?;
                    continue;
                }
                let mut arena =
                    Arena::scratch(scratch, room_for(&[shape.window.len() * size_of::<T>()]))?;
                let mut template =
                    MapMut::packed(arena.take::<T>(shape.window.len()), shape.window);
                lower.complex_cells(below, &patch, &mut template, arena.rest())?;
                builder.set(index, 0, &template)?;
            }
            (done, magnitude) =
                (done + shape.words::<T>(), magnitude.max(builder.finish().magnitude()));
        }
        Ok(Self { architecture, metric, words, magnitude, pixel: PhantomData })
    }

    /// A model from the [`words`](Self::words) of one made before with the same metric. Nothing is copied.
    ///
    /// # Errors
    /// If the levels do not nest, the number of words is wrong, or a coefficient is not finite.
    pub fn from_words(architecture: Architecture<'a>, metric: M, words: &'a [u32]) -> Result<Self> {
        Self::of_length(architecture.checked_words::<T>()?, architecture, metric, words)
    }

    /// `len` is the architecture's number of words.
    #[inline]
    pub(super) fn of_length(
        len: usize,
        architecture: Architecture<'a>,
        metric: M,
        words: &'a [u32],
    ) -> Result<Self> {
        same("the number of words in the model", len, words.len())?;
        let mut model = Self { architecture, metric, words, magnitude: 0.0, pixel: PhantomData };
        if T::KIND != Kind::F32 {
            return Ok(Self { magnitude: 1.0, ..model });
        }
        for level in 1..=architecture.levels.len() {
            let bank = model.templates(level)?;
            let magnitude = Bank::<T>::from_words(bank.words(), bank.shape(), 1.0)?.magnitude();
            model.magnitude = f32::from_bits(model.magnitude.to_bits().max(magnitude.to_bits()));
        }
        Ok(model)
    }

    /// Its levels.
    pub const fn architecture(&self) -> Architecture<'a> {
        self.architecture
    }

    /// The distance of every level.
    pub const fn metric(&self) -> M {
        self.metric
    }

    /// All levels' packed templates, for saving.
    pub const fn words(&self) -> &'a [u32] {
        self.words
    }

    /// The bank of this shape that starts at word `first`.
    #[inline(always)]
    pub(super) fn bank_at(&self, first: usize, len: usize, shape: BankShape) -> Bank<'a, T> {
        Bank::assemble(&self.words[first..][..len], shape, 1.0, self.magnitude)
    }

    /// The templates of a level, counting from 1: pixels at the first, features above it.
    ///
    /// # Errors
    /// If there is no such level.
    pub fn templates(&self, level: usize) -> Result<Bank<'a, T>> {
        self.check_level(level)?;
        let mut first = 0;
        for below in 0..level - 1 {
            first += self.architecture.bank(below)?.words::<T>();
        }
        let shape = self.architecture.bank(level - 1)?;
        Ok(self.bank_at(first, shape.words::<T>(), shape))
    }

    /// The neural similarity of a level, counting from 1: for each of its templates, the distance
    /// from the best placement anywhere in `image`.
    ///
    /// # Errors
    /// As [`Encoder::apply`], or if there is no such level.
    pub fn similarity<I, O>(
        &self,
        level: usize,
        image: &I,
        features: &mut O,
        scratch: &mut [u8],
    ) -> Result<()>
    where
        I: AsMap<Element = T> + ?Sized,
        O: AsMapMut<Element: Element> + ?Sized,
    {
        self.check_level(level)?;
        self.run(level, Region::GLOBAL, image.view(), features.view_mut(), scratch)
    }

    /// The map of a level's complex cells, counting from 1, as the next level sees it: the same
    /// distances within each placement of the level's field.
    ///
    /// # Errors
    /// As [`similarity`](Self::similarity).
    pub fn complex_cells<I, O>(
        &self,
        level: usize,
        image: &I,
        map: &mut O,
        scratch: &mut [u8],
    ) -> Result<()>
    where
        I: AsMap<Element = T> + ?Sized,
        O: AsMapMut<Element: Element> + ?Sized,
    {
        self.check_level(level)?;
        self.run(level, self.architecture.region(level - 1), image.view(), map.view_mut(), scratch)
    }

    /// The shape of [`complex_cells`](Self::complex_cells) for an image of this shape.
    ///
    /// # Errors
    /// If there is no such level, or the image is too small.
    pub fn complex_cells_shape(&self, level: usize, image: Shape) -> Result<Shape> {
        self.check_level(level)?;
        Ok(self.architecture.buffers::<T>(image, level, self.architecture.region(level - 1), 0)?.1)
    }

    fn check_level(&self, level: usize) -> Result<()> {
        ensure!(level > 0, Error::Parameter("levels count from 1"));
        fits("the level", level, self.architecture.levels.len())
    }

    fn run<O: Element>(
        &self,
        depth: usize,
        top: Region,
        image: MapView<T>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let (bytes, _) = self.architecture.buffers::<T>(image.shape(), depth, top, 0)?;
        let mut arena = Arena::scratch(scratch, room_for(&bytes))?;
        let (mut next, mut current) = (
            arena.take::<T>(bytes[0] / size_of::<T>()),
            arena.take::<T>(bytes[1] / size_of::<T>()),
        );
        let (scratch, mut shape) = (arena.rest(), image.shape());
        let layer =
            |level, region| Ok(Layer::new(self.templates(level)?, self.metric).pool(Min, region));
        for level in 1..depth {
            let input =
                if level == 1 { image } else { MapView::packed(&current[..shape.len()], shape) };
            let layer = layer(level, self.architecture.region(level - 1))?;
            shape = layer.output_shape(shape)?;
            layer.encode(input, MapMut::packed(&mut next[..shape.len()], shape), scratch)?;
            core::mem::swap(&mut current, &mut next);
        }
        let input =
            if depth == 1 { image } else { MapView::packed(&current[..shape.len()], shape) };
        layer(depth, top)?.encode(input, output, scratch)
    }
}

impl<T: Pixel, M: Metric<T>> Encoder for DerivedDistance<'_, T, M> {
    type Pixel = T;

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        self.complex_cells_shape(self.architecture.levels.len(), input)
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        self.architecture.checked_scratch::<T>(input, usize::MAX)
    }

    fn encode<O: Element>(
        &self,
        input: MapView<T>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        self.run(self.architecture.levels.len(), Region::GLOBAL, input, output, scratch)
    }
}

impl<T, M: core::fmt::Debug> core::fmt::Debug for DerivedDistance<'_, T, M> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut fields = formatter.debug_struct("DerivedDistance");
        fields
            .field("architecture", &self.architecture)
            .field("metric", &self.metric)
            .finish_non_exhaustive()
    }
}
