//! What layers and models have in common: a map goes in and a map comes out.

use super::rule::ShapeRule;
use crate::element::{Element, Pixel};
use crate::error::Result;
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::memory::{Arena, room_for};

/// Turns a map into features, in the caller's memory. Layers, chains of them and models all do.
///
/// The output may be `f32`, or `u8` or `u16`, which hold 0..=1 and clamp to it. Hand `u8` to a next
/// layer, and keep a top layer in `u16` or `f32`.
///
/// ```
/// use ventral::{Encoder, Global, L1, Layer, Map, Min, Shape, Square, Templates};
///
/// let (mut low, mut high) = ([0; 1024], [0; 1024]);
/// let s1 = Templates::<u8, 8, 3, 3>::from_fn(&mut low, |at| at.template as f32 / 8.0)?;
/// let s2 = Templates::<u8, 4, 1, 1, 8>::from_fn(&mut high, |at| at.channel as f32 / 8.0)?;
/// let model = Layer::new(s1, L1).pool(Min, Square::<2, 2>).then(Layer::new(s2, L1).pool(Min, Global));
///
/// let mut scratch = vec![0; model.scratch_bytes(Shape::new(12, 12, 1))?];
/// let mut features = [1.0f32; 4];
/// model.apply(&Map::<u8, 12, 12>::zeros(), &mut features, &mut scratch)?;
/// assert_eq!(features, [0.0; 4]);
/// # Ok::<(), ventral::Error>(())
/// ```
pub trait Encoder {
    /// What the input holds.
    type Pixel: Pixel;

    #[doc(hidden)]
    const RULE: ShapeRule = ShapeRule::ANY;

    /// How many inputs it would rather take at once, stacked on top of each other, with one row of
    /// output each.
    const STACK: usize = 1;

    /// An encoder that gives the same for a [stack](Encoder::STACK) of inputs of this shape, if that is faster.
    #[doc(hidden)]
    fn stacked(&self, _input: Shape) -> Option<impl Encoder<Pixel = Self::Pixel> + Sync>
    where
        Self: Sync,
    {
        None::<&Self>
    }

    /// The output's shape for an input of this shape.
    ///
    /// # Errors
    /// If such an input does not fit.
    fn output_shape(&self, input: Shape) -> Result<Shape>;

    /// The bytes of scratch, at any address, for an input of this shape. A lone
    /// [`Layer`](super::Layer) or a derived distance also runs in [less](super::Plan::least_scratch_bytes), more slowly.
    ///
    /// # Errors
    /// If such an input does not fit.
    fn scratch_bytes(&self, input: Shape) -> Result<usize>;

    /// [`apply`](Encoder::apply) on views; the method to implement.
    ///
    /// # Errors
    /// As `apply`.
    fn encode<O: Element>(
        &self,
        input: MapView<Self::Pixel>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()>;

    /// Writes the features of `input` to `output`, which has the [output's shape](Encoder::output_shape)
    /// or is an array or slice of as many elements. What the scratch holds does not matter.
    ///
    /// # Errors
    /// If a shape is wrong, the scratch is too small, a parameter is invalid, or the input is not
    /// finite. The output may then be partly written.
    #[inline]
    fn apply<I, O>(&self, input: &I, output: &mut O, scratch: &mut [u8]) -> Result<()>
    where
        I: AsMap<Element = Self::Pixel> + ?Sized,
        O: AsMapMut<Element: Element> + ?Sized,
    {
        const { Self::RULE.check(I::SHAPE, O::SHAPE) };
        self.encode(input.view(), output.view_mut(), scratch)
    }

    /// This, then `next` on its output. The map between them lies in the scratch, in `next`'s precision.
    fn then<E: Encoder>(self, next: E) -> Chain<Self, E>
    where
        Self: Sized,
    {
        Chain(self, next)
    }
}

impl<E: Encoder + ?Sized> Encoder for &E {
    type Pixel = E::Pixel;
    const RULE: ShapeRule = E::RULE;
    const STACK: usize = E::STACK;

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        (**self).output_shape(input)
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        (**self).scratch_bytes(input)
    }

    #[inline]
    fn encode<O: Element>(
        &self,
        input: MapView<E::Pixel>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        (**self).encode(input, output, scratch)
    }
}

/// One encoder after another; see [`Encoder::then`].
#[derive(Clone, Copy, Debug)]
pub struct Chain<A, B>(pub A, pub B);

impl<A: Encoder, B: Encoder> Encoder for Chain<A, B> {
    type Pixel = A::Pixel;
    const RULE: ShapeRule = A::RULE.followed_by(B::RULE);

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        self.1.output_shape(self.0.output_shape(input)?)
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        let between = self.0.output_shape(input)?;
        let stages = self.0.scratch_bytes(input)?.max(self.1.scratch_bytes(between)?);
        Ok(room_for(&[between.len() * size_of::<B::Pixel>(), stages]))
    }

    fn encode<O: Element>(
        &self,
        input: MapView<A::Pixel>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let shape = self.0.output_shape(input.shape())?;
        let mut arena = Arena::scratch(scratch, self.scratch_bytes(input.shape())?)?;
        let (between, scratch) = (arena.take::<B::Pixel>(shape.len()), arena.rest());
        self.0.encode(input, MapMut::packed(between, shape), scratch)?;
        self.1.encode(MapView::packed(between, shape), output, scratch)
    }
}

/// Several encoders on one input, with all their features in one site, the first encoder's first.
#[derive(Clone, Copy, Debug)]
pub struct Beside<'a, E>(pub &'a [E]);

impl<E: Encoder> Encoder for Beside<'_, E> {
    type Pixel = E::Pixel;

    fn output_shape(&self, input: Shape) -> Result<Shape> {
        let len = self.0.iter().try_fold(0usize, |len, encoder| {
            Ok(len.saturating_add(encoder.output_shape(input)?.len()))
        })?;
        Shape::new(1, 1, len).check().map(|()| Shape::new(1, 1, len))
    }

    fn scratch_bytes(&self, input: Shape) -> Result<usize> {
        self.0.iter().try_fold(0, |most, encoder| Ok(encoder.scratch_bytes(input)?.max(most)))
    }

    fn encode<O: Element>(
        &self,
        input: MapView<E::Pixel>,
        output: MapMut<O>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let mut features = output.shaped(self.output_shape(input.shape())?)?.span();
        self.0.iter().try_for_each(|encoder| {
            let own = features
                .split_off_mut(..encoder.output_shape(input.shape())?.len())
                .unwrap_or_default();
            encoder.encode(input, own.view_mut(), scratch)
        })
    }
}
