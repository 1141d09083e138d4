//! The two-level model of the derived-distance paper's experiment.

use super::{Architecture, DerivedDistance, Level};
use crate::element::{Element, Pixel};
use crate::error::Result;
use crate::layer::{Encoder, Layer, Plan, Pooling, ShapeRule, Sizes, expect_sizes};
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::memory::Arena;
use crate::metric::{L2, Metric};
use crate::simd::CHIP;

/// The paper's model: 500 templates of 4x4 and 50 of 8x8, on a 14x14 image. Its features are `N^2`.
///
/// ```
/// use ventral::models::Paper;
/// use ventral::{Encoder, L2, Map};
///
/// let images = [Map::<u8, 14, 14>::from_fn(|y, x, _| (19 * y * x) as u8)];
/// let mut storage = [0; Paper::<u8>::STORAGE_BYTES];
/// let mut scratch = [0; Paper::<u8>::SCRATCH_BYTES];
/// let model = Paper::draw(L2, &images, 1, &mut storage, &mut scratch)?;
///
/// let mut features = [0u16; 50];
/// model.apply(&images[0], &mut features, &mut scratch)?;
/// assert_eq!(features, [0; 50], "each template is a patch of this image");
/// assert!(scratch.len() <= 36_000);
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// The features' length is checked when the program is built:
///
/// ```compile_fail
/// # use ventral::{models::Paper, *};
/// fn encode(model: &Paper<u8>, image: &Map<u8, 14, 14>) -> Result<()> {
///     model.apply(image, &mut [0u16; 49], &mut [])
/// }
/// # std::hint::black_box(encode as fn(_, _) -> _);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Paper<'a, T, M = L2>(DerivedDistance<'a, T, M>);

impl<'a, T: Pixel, M: Metric<T>> Paper<'a, T, M> {
    /// Its two levels.
    pub const ARCHITECTURE: Architecture<'static> =
        Architecture::new(&[Level::new(500, 4, 4), Level::new(50, 8, 8)]);
    /// The image that [`SCRATCH_BYTES`](Self::SCRATCH_BYTES) is for.
    pub const IMAGE: Shape = Shape::new(14, 14, 1);
    /// The number of features.
    pub const FEATURES: usize = Self::ARCHITECTURE.levels[1].count;
    /// The storage that drawing the templates needs.
    pub const STORAGE_BYTES: usize = Self::ARCHITECTURE.storage_bytes::<T>();
    /// The scratch for drawing the templates and for any level's features: in `u8`, under 36 KB.
    pub const SCRATCH_BYTES: usize =
        expect_sizes(Self::ARCHITECTURE.checked_scratch::<T>(Self::IMAGE, Self::LAYER_ROOM));
    /// With this much, a host pools the first level's map in one go, which is faster in `u8`.
    pub const FAST_SCRATCH_BYTES: usize = Self::ARCHITECTURE.scratch_bytes::<T>(Self::IMAGE);

    /// What a layer may take of [`SCRATCH_BYTES`](Self::SCRATCH_BYTES).
    const LAYER_ROOM: usize = 11_200 * size_of::<T>();
    const LOW: Sizes = Self::sizes(0, Self::IMAGE);
    const HIGH: Sizes = Self::sizes(1, Self::LOW.output);

    const fn sizes(level: usize, input: Shape) -> Sizes {
        let plan = Plan::new::<T>(input, expect_sizes(Self::ARCHITECTURE.bank(level)));
        let plan = plan.pool(Pooling::Min, Self::ARCHITECTURE.region(level));
        expect_sizes(plan.sizes_within(Self::LAYER_ROOM))
    }

    /// The features of an image of [`IMAGE`](Self::IMAGE)'s shape. A small chip has both layers
    /// planned when it is built, which keeps 5 KB out of its flash.
    #[inline]
    pub(crate) fn encode_image(
        &self,
        image: &[T],
        features: &mut [u16],
        mut arena: Arena,
    ) -> Result<()> {
        let image = MapView::packed(image, Self::IMAGE);
        if const { !CHIP } {
            return self.encode(image, features.view_mut(), arena.rest());
        }
        let (low, high) = (&const { Self::LOW }, &const { Self::HIGH });
        let (low_words, high_words) =
            const { (Self::LOW.bank.words::<T>(), Self::HIGH.bank.words::<T>()) };
        let layer = |bank| Layer::new(bank, self.0.metric());
        let (cells, scratch) = (arena.take::<T>(const { Self::LOW.output.len() }), arena.rest());
        let map = MapMut::packed(cells, low.output);
        layer(self.0.bank_at(0, low_words, low.bank)).encode_planned(low, image, map, scratch)?;
        let map = MapView::packed(cells, low.output);
        layer(self.0.bank_at(low_words, high_words, high.bank)).encode_planned(
            high,
            map,
            features.view_mut(),
            scratch,
        )
    }

    /// As [`DerivedDistance::draw`].
    ///
    /// # Errors
    /// If an image is smaller than 8x8 or not finite, or a buffer is too small.
    pub fn draw(
        metric: M,
        images: &[impl AsMap<Element = T>],
        seed: u64,
        storage: &'a mut [u8],
        scratch: &mut [u8],
    ) -> Result<Self> {
        DerivedDistance::draw(Self::ARCHITECTURE, metric, images, seed, storage, scratch).map(Self)
    }

    /// As [`DerivedDistance::from_words`].
    ///
    /// # Errors
    /// If the number of words is wrong, or a coefficient is not finite.
    pub fn from_words(metric: M, words: &'a [u32]) -> Result<Self> {
        let len = const { Self::ARCHITECTURE.words::<T>() };
        DerivedDistance::of_length(len, Self::ARCHITECTURE, metric, words).map(Self)
    }

    /// The general model, which has each level's templates and features.
    pub const fn levels(&self) -> &DerivedDistance<'a, T, M> {
        &self.0
    }
}

impl<T: Pixel, M: Metric<T>> Encoder for Paper<'_, T, M> {
    type Pixel = T;
    const RULE: ShapeRule = ShapeRule {
        input_channels: Some(1),
        output_channels: Some(Self::FEATURES),
        ..ShapeRule::ANY
    };

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        self.0.output_shape(input)
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        self.0.scratch_bytes(input)
    }

    fn encode<O: Element>(
        &self,
        input: MapView<T>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        self.0.encode(input, output, scratch)
    }
}
