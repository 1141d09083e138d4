//! What layers and models have in common: a map goes in and a map comes out.

use super::plan::expect_sizes;
use super::pooling::{Region, places};
use crate::element::{Element, Pixel};
use crate::error::{Result, same};
use crate::map::{AsMap, AsMapMut, MapMut, MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::templates::BankShape;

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

    /// The output's shape for an input of this shape.
    ///
    /// # Errors
    /// If such an input does not fit.
    fn output_shape(&self, input: Shape) -> Result<Shape>;

    /// The bytes of scratch, at any address, with which an input of this shape is encoded fastest.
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

impl<E: Encoder> Encoder for &E {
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
        let mut arena = Arena::new("the scratch", scratch, self.scratch_bytes(input.shape())?)?;
        let (between, scratch) = (arena.take::<B::Pixel>(shape.len()), arena.rest());
        self.0.encode(input, MapMut::packed(between, shape), scratch)?;
        self.1.encode(MapView::packed(between, shape), output, scratch)
    }
}

/// Several encoders on one input, with all their features in one cell, the first encoder's first.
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

/// What an encoder's type says about shapes, checked when the program is built.
#[derive(Clone, Copy)]
pub struct ShapeRule {
    pub(crate) bank: Option<BankShape>,
    /// The pooling region, if that and the placements are fixed.
    pub(crate) region: Option<Region>,
    /// Whether each template may have several channels.
    pub(crate) cells: bool,
    pub(crate) keeps_channels: bool,
    pub(crate) input_channels: Option<usize>,
    pub(crate) output_channels: Option<usize>,
}

impl ShapeRule {
    pub(crate) const ANY: Self = Self {
        bank: None,
        region: None,
        cells: false,
        keeps_channels: false,
        input_channels: None,
        output_channels: None,
    };

    const fn takes(self) -> Option<usize> {
        if let Some(bank) = self.bank { Some(bank.window.channels) } else { self.input_channels }
    }

    const fn gives(self) -> Option<usize> {
        match self.bank {
            Some(bank) if !self.cells => Some(bank.count),
            _ => self.output_channels,
        }
    }

    const fn followed_by(self, next: Self) -> Self {
        if let (Some(given), Some(taken)) = (self.gives(), next.takes()) {
            assert!(
                given == taken,
                "the second layer's templates need one channel per template of the first"
            );
        }
        Self { input_channels: self.takes(), output_channels: next.gives(), ..Self::ANY }
    }

    pub(crate) const fn check(self, input: Option<Shape>, output: Option<Shape>) {
        let mut channels = self.gives();
        let mut grid = None;
        if let Some(input) = input {
            if let Some(taken) = self.takes() {
                expect_sizes(same("", taken, input.channels));
            }
            if self.keeps_channels {
                channels = Some(input.channels);
            }
            if let (Some(region), true) = (self.region, self.bank.is_some() || self.keeps_channels)
            {
                let window =
                    if let Some(bank) = self.bank { bank.window } else { Shape::new(1, 1, 1) };
                let rows = expect_sizes(places("", window.height, input.height, 1));
                let (_, down, across) = expect_sizes(
                    region.on(rows, expect_sizes(places("", window.width, input.width, 1))),
                );
                grid = Some((down, across));
            }
        }
        let Some(output) = output else { return };
        match (output.height * output.width == 1, grid, channels) {
            (true, Some((down, across)), Some(channels)) => {
                assert!(
                    output.len() == down * across * channels,
                    "the output array has the wrong length"
                );
            }
            (true, None, Some(channels)) => {
                assert!(
                    output.len().is_multiple_of(channels),
                    "the output array has the wrong length"
                );
            }
            (true, _, None) => {}
            (false, ..) => {
                if let Some((down, across)) = grid {
                    assert!(
                        output.height == down && output.width == across,
                        "the output has the wrong height or width"
                    );
                }
                if let Some(channels) = channels {
                    assert!(
                        output.channels == channels,
                        "the output needs one channel per template"
                    );
                }
            }
        }
    }
}
