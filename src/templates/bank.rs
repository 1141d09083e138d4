//! A packed, borrowed bank.

use core::marker::PhantomData;

use bytemuck::cast_slice;

use super::{BankBuilder, BankShape};
use crate::element::{Coefficient, Kind, known_as};
use crate::error::{Error, Result, ensure, fits, same};
use crate::kernels::{self, BLOCK, scan};
use crate::map::{AsMap, AsMapMut};
use crate::simd::Backend;

/// Templates in the layout that the kernels read, which is the same on every target.
///
/// It borrows its words, so they can lie in flash. [`Templates`](super::Templates) is the same with
/// its shape in the type.
///
/// ```
/// use ventral::{Bank, BankShape, Shape};
///
/// const EDGES: BankShape = BankShape::new(2, Shape::new(2, 2, 1));
/// let mut storage = [0; EDGES.storage_bytes::<i8>()];
/// let bank = Bank::<i8>::from_fn(&mut storage, EDGES, |at| [at.y, at.x][at.template] as f32 - 0.5)?;
/// assert_eq!(bank.scale(), 0.5 / 127.0);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Bank<'a, C> {
    words: &'a [u32],
    shape: BankShape,
    scale: f32,
    /// No `f32` coefficient is larger; layers choose overflow-free kernels by it.
    magnitude: f32,
    coefficient: PhantomData<C>,
}

/// One coefficient's place in a bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Place {
    pub template: usize,
    pub frame: usize,
    pub y: usize,
    pub x: usize,
    pub channel: usize,
}

/// Anything that lends a [`Bank`].
pub trait AsBank {
    /// What the templates hold.
    type Coefficient: Coefficient;
    /// The shape, if the type fixes it. Such shapes are checked when the program is built.
    const SHAPE: Option<BankShape> = None;

    /// The whole bank, borrowed.
    fn bank(&self) -> Bank<'_, Self::Coefficient>;
}

impl<C: Coefficient> AsBank for Bank<'_, C> {
    type Coefficient = C;

    #[inline]
    fn bank(&self) -> Bank<'_, C> {
        *self
    }
}

impl<B: AsBank + ?Sized> AsBank for &B {
    type Coefficient = B::Coefficient;
    const SHAPE: Option<BankShape> = B::SHAPE;

    #[inline]
    fn bank(&self) -> Bank<'_, Self::Coefficient> {
        (**self).bank()
    }
}

impl<'a, C: Coefficient> Bank<'a, C> {
    /// Packs `templates`, which all have one shape, into [`storage_bytes`](BankShape::storage_bytes)
    /// of storage. An `i8` bank gets the scale 1/127.
    ///
    /// # Errors
    /// If there are none, their shapes differ, one is not finite, or the storage is too small.
    pub fn pack(storage: &'a mut [u8], templates: &[impl AsMap<Element = C>]) -> Result<Self> {
        let window = templates.first().ok_or(Error::Empty)?.view().shape();
        let mut builder = BankBuilder::new(storage, BankShape::new(templates.len(), window))?;
        for (index, template) in templates.iter().enumerate() {
            builder.set(index, 0, template)?;
        }
        Ok(builder.finish())
    }

    /// Packs the real numbers that `coefficient` returns. `u8` clamps them to 0..=1. `i8` scales the
    /// largest to 127, for which it asks for each twice.
    ///
    /// # Errors
    /// If the shape is empty or oversized, a number is not finite, or the storage is too small.
    pub fn from_fn(
        storage: &'a mut [u8],
        shape: BankShape,
        coefficient: impl Fn(Place) -> f32,
    ) -> Result<Self> {
        let mut builder = BankBuilder::new(storage, shape)?;
        builder.fill(coefficient)?;
        Ok(builder.finish())
    }

    /// A bank from the [`words`](Self::words), shape and [`scale`](Self::scale) of one packed before,
    /// on any target. Nothing is copied; on a host, words that start on a 64-byte line are fastest.
    ///
    /// # Errors
    /// If the number of words is wrong, or an `f32` coefficient or the scale is not finite.
    pub fn from_words(words: &'a [u32], shape: BankShape, scale: f32) -> Result<Self> {
        shape.check()?;
        same("the number of words in the bank", shape.words::<C>(), words.len())?;
        let mut bank = Self::assemble(words, shape, 1.0, 1.0);
        match C::KIND {
            Kind::I8 => bank.scale = checked_scale(scale)?,
            Kind::F32 => {
                bank.magnitude = bank.largest_coefficient();
                ensure!(bank.magnitude.is_finite(), Error::NotFinite);
            }
            Kind::U8 | Kind::U16 => {}
        }
        Ok(bank)
    }

    #[inline]
    pub(crate) const fn assemble(
        words: &'a [u32],
        shape: BankShape,
        scale: f32,
        magnitude: f32,
    ) -> Self {
        Self { words, shape, scale, magnitude, coefficient: PhantomData }
    }

    /// Its sizes.
    #[inline]
    pub const fn shape(&self) -> BankShape {
        self.shape
    }

    /// What one unit of an `i8` coefficient stands for; 1 in other banks.
    #[inline]
    pub const fn scale(&self) -> f32 {
        self.scale
    }

    /// The packed form, for saving.
    #[inline]
    pub const fn words(&self) -> &'a [u32] {
        self.words
    }

    /// Copies one pose of one template into `target`.
    ///
    /// # Errors
    /// If there is no such template or pose, or `target` has not the window's shape.
    pub fn unpack(
        &self,
        index: usize,
        pose: usize,
        target: &mut (impl AsMapMut<Element = C> + ?Sized),
    ) -> Result<()> {
        check_place(self.shape, index, pose)?;
        let mut target = target.view_mut().shaped(self.shape.window)?;
        target.fill_with(|y, x, channel| {
            self.at(Place { template: index, frame: pose, y, x, channel })
        });
        Ok(())
    }

    #[inline]
    pub(crate) fn at(&self, place: Place) -> C {
        let (slot, per_word) =
            (self.shape.slot::<C>(place.template, place.frame), 4 / size_of::<C>());
        let element = place.x * self.shape.window.channels + place.channel;
        let word = self.words[slot.word(place.y, element / per_word)];
        if per_word == 1 { known_as(word) } else { known_as(word.to_le_bytes()[element % 4]) }
    }

    #[inline]
    pub(crate) const fn magnitude(&self) -> f32 {
        self.magnitude
    }

    /// Up to `most` templates from `first` on, which starts a block or is a single.
    // Returned through memory, the result stalls its first use.
    #[cfg_attr(all(not(chip), optimised), inline(always))]
    pub(crate) fn group(&self, first: usize, most: usize) -> kernels::Templates<'a, C> {
        let (shape, slot) = (self.shape, self.shape.slot::<C>(first, 0));
        let (words, steps) = (&self.words[slot.first.min(slot.header)..], shape.steps::<C>());
        let templates = if first < shape.in_blocks() {
            kernels::Templates::blocks(words, steps, most.min(shape.in_blocks() - first))
        } else {
            let line_stride = shape.walk::<C>().steps_per_line() * (4 / size_of::<C>());
            kernels::Templates::single(cast_slice(words), line_stride, words[steps])
        };
        templates.in_poses(shape.frames, shape.pose_words::<C>())
    }

    fn largest_coefficient(&self) -> f32 {
        let (backend, mut largest) = (Backend::current(), 0);
        for pose in 0..self.shape.frames {
            let starts = (0..self.shape.in_blocks()).step_by(BLOCK);
            for index in starts.chain(self.shape.in_blocks()..self.shape.count) {
                let slot = self.shape.slot::<C>(index, pose);
                let coefficients =
                    &self.words[slot.first..][..self.shape.steps::<C>() * slot.spacing];
                largest = largest.max(scan::magnitude(backend, cast_slice(coefficients)).to_bits());
            }
        }
        f32::from_bits(largest)
    }
}

impl<C> core::fmt::Debug for Bank<'_, C> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter
            .debug_struct("Bank")
            .field("shape", &self.shape)
            .field("scale", &self.scale)
            .finish_non_exhaustive()
    }
}

pub(super) fn check_place(shape: BankShape, index: usize, pose: usize) -> Result<()> {
    shape.check()?;
    fits("the template's index", index, shape.count - 1)?;
    fits("the pose's index", pose, shape.frames - 1)
}

/// Compares bits, so that opening an `i8` bank needs no floating point.
pub(super) fn checked_scale(scale: f32) -> Result<f32> {
    let allowed = 1e-20f32.to_bits()..=1e20f32.to_bits();
    ensure!(
        allowed.contains(&scale.to_bits()),
        Error::Parameter("an i8 bank's scale must lie in 1e-20..=1e20")
    );
    Ok(scale)
}
