//! Packing templates into a bank.

use core::marker::PhantomData;

use bytemuck::cast_slice;

use super::bank::{check_place, checked_scale};
use super::shape::Slot;
use super::{AsBank, Bank, BankShape, Place};
use crate::element::{Coefficient, Element, Kind};
use crate::error::{Error, Result, ensure};
use crate::kernels::math::{careful_sum, scale_for_squares};
use crate::map::AsMap;
use crate::memory::Arena;
use crate::simd::Backend;

pub(super) const TEMPLATE_SIZES: [&str; 3] =
    ["a template's height", "a template's width", "a template's number of channels"];

/// A bank whose templates can be set one at a time, in any order. They start as zeros.
///
/// ```
/// use ventral::templates::BankBuilder;
/// use ventral::{BankShape, Map, Shape};
///
/// const SHAPE: BankShape = BankShape::new(20, Shape::new(2, 2, 1));
/// let mut storage = [0; SHAPE.storage_bytes::<u8>()];
/// let mut builder = BankBuilder::new(&mut storage, SHAPE)?;
/// builder.set(17, 0, &Map::from_rows([[1u8, 2], [3, 4]]))?;
///
/// let mut template = [0; 4];
/// builder.finish().unpack(17, 0, &mut template)?;
/// assert_eq!(template, [1, 2, 3, 4]);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Debug)]
pub struct BankBuilder<'a, C> {
    words: &'a mut [u32],
    shape: BankShape,
    scale: f32,
    magnitude: f32,
    coefficient: PhantomData<C>,
}

impl<'a, C: Coefficient> BankBuilder<'a, C> {
    /// A blank bank in [`storage_bytes`](BankShape::storage_bytes) of storage.
    ///
    /// # Errors
    /// If the shape is empty or oversized, or the storage is too small.
    pub fn new(storage: &'a mut [u8], shape: BankShape) -> Result<Self> {
        shape.check()?;
        let words = Arena::storage(storage, shape.storage_bytes::<C>())?.take(shape.words::<C>());
        Ok(Self::in_words(words, shape))
    }

    /// A blank bank at the front of `storage`, which is left as the rest.
    pub(crate) fn taking(storage: &mut &'a mut [u8], shape: BankShape) -> Result<Self> {
        Self::new(storage.split_off_mut(..shape.storage_bytes::<C>()).unwrap_or_default(), shape)
    }

    /// A blank bank in exactly the words that the checked `shape` takes.
    pub(crate) fn in_words(words: &'a mut [u32], shape: BankShape) -> Self {
        words.fill(0);
        Self::in_zeros(words, shape)
    }

    /// The same in words that are zeros already. With [`put`](Self::put), this packs a constant.
    pub(crate) const fn in_zeros(words: &'a mut [u32], shape: BankShape) -> Self {
        let scale = if matches!(C::KIND, Kind::I8) { 1.0 / 127.0 } else { 1.0 };
        Self { words, shape, scale, magnitude: 0.0, coefficient: PhantomData }
    }

    /// Stores one step of a line, and leaves the template's header as it is.
    #[inline(always)]
    pub(crate) const fn put(&mut self, slot: &Slot, y: usize, step: usize, bytes: [u8; 4]) {
        self.words[slot.word(y, step)] = u32::from_le_bytes(bytes);
    }

    /// Sets one pose of one template.
    ///
    /// # Errors
    /// If there is no such template or pose, or `template` has another shape or is not finite.
    pub fn set(
        &mut self,
        index: usize,
        pose: usize,
        template: &(impl AsMap<Element = C> + ?Sized),
    ) -> Result<()> {
        let template = template.view();
        check_place(self.shape, index, pose)?;
        self.shape.window.expect(template.shape(), TEMPLATE_SIZES)?;
        template.magnitude(Backend::current())?;
        self.write(index, pose, |y, step| {
            let bytes = &cast_slice::<C, u8>(template.row(y))[4 * step..];
            bytes
                .first_chunk()
                .copied()
                .unwrap_or_else(|| core::array::from_fn(|byte| *bytes.get(byte).unwrap_or(&0)))
        });
        Ok(())
    }

    /// Sets one pose of one template to the real numbers that `coefficient` returns for each
    /// `(y, x, channel)`, rounded and clamped to what the bank can hold.
    ///
    /// # Errors
    /// If there is no such template or pose, or a number is not finite; it is then stored as 0.
    pub fn set_with(
        &mut self,
        index: usize,
        pose: usize,
        coefficient: impl Fn(usize, usize, usize) -> f32,
    ) -> Result<()> {
        check_place(self.shape, index, pose)?;
        let (window, scale, mut finite) = (self.shape.window, self.scale, true);
        let mut real = |y, element: usize| {
            let inside = element < window.row_len();
            let value = if inside {
                coefficient(y, element / window.channels, element % window.channels)
            } else {
                0.0
            };
            finite &= value.is_finite();
            if value.is_finite() { value } else { 0.0 }
        };
        self.write(index, pose, |y, step| match C::KIND {
            Kind::F32 => real(y, step).to_le_bytes(),
            Kind::I8 => core::array::from_fn(|byte| {
                libm::roundf(real(y, 4 * step + byte) / scale).clamp(-127.0, 127.0) as i8 as u8
            }),
            Kind::U8 | Kind::U16 => {
                core::array::from_fn(|byte| u8::from_real(real(y, 4 * step + byte)))
            }
        });
        ensure!(finite, Error::NotFinite);
        Ok(())
    }

    /// Makes an `i8` bank's largest coefficient, 127, stand for `largest`. Call it before setting
    /// templates from real numbers. Other banks have no scale and ignore it.
    ///
    /// # Errors
    /// Unless `largest` lies in about 1e-18..1e22.
    pub fn set_range(&mut self, largest: f32) -> Result<()> {
        if C::KIND == Kind::I8 {
            self.scale = checked_scale(largest / 127.0)?;
        }
        Ok(())
    }

    /// Sets every template, as [`Bank::from_fn`] does.
    ///
    /// # Errors
    /// If a number is not finite.
    pub fn fill(&mut self, coefficient: impl Fn(Place) -> f32) -> Result<()> {
        let BankShape { count, frames: poses, window } = self.shape;
        let templates =
            || (0..count).flat_map(|template| (0..poses).map(move |pose| (template, pose)));
        if C::KIND == Kind::I8 {
            let mut largest = 0f32;
            for (template, pose) in templates() {
                for (y, x) in
                    (0..window.height).flat_map(|y| (0..window.width).map(move |x| (y, x)))
                {
                    let cell = (0..window.channels)
                        .map(|channel| coefficient(Place { template, frame: pose, y, x, channel }));
                    largest = cell.fold(largest, |largest, value| largest.max(value.abs()));
                }
            }
            ensure!(largest.is_finite(), Error::NotFinite);
            self.set_range(if largest > 0.0 { largest } else { 1.0 })?;
        }
        templates().try_for_each(|(template, pose)| {
            self.set_with(template, pose, |y, x, channel| {
                coefficient(Place { template, frame: pose, y, x, channel })
            })
        })
    }

    /// The bank as it stands, for as long as the storage lives.
    pub fn finish(self) -> Bank<'a, C> {
        Bank::assemble(self.words, self.shape, self.scale, self.magnitude)
    }

    /// Stores the word of each line and step, and the header: the sum of squares that expanded `u8`
    /// distances add, or the inverse length that cosines multiply by.
    #[inline(always)]
    fn write(&mut self, index: usize, pose: usize, mut word: impl FnMut(usize, usize) -> [u8; 4]) {
        let (slot, walk) = (self.shape.slot::<C>(index, pose), self.shape.walk::<C>());
        let (mut squares, mut magnitude) = (0u64, 0f32);
        for y in 0..walk.lines {
            for step in 0..walk.steps_per_line() {
                let bytes = word(y, step);
                self.put(&slot, y, step, bytes);
                if C::KIND == Kind::F32 {
                    magnitude = magnitude.max(f32::from_le_bytes(bytes).abs());
                } else {
                    let size = |byte: u8| {
                        u32::from(if C::KIND == Kind::I8 {
                            (byte as i8).unsigned_abs()
                        } else {
                            byte
                        })
                    };
                    squares += u64::from(bytes.iter().map(|byte| size(*byte).pow(2)).sum::<u32>());
                }
            }
        }
        let over_length = |scale: f32, squares: f32| {
            if squares > 0.0 { scale / libm::sqrtf(squares) } else { 0.0 }
        };
        self.words[slot.header] = match C::KIND {
            Kind::F32 if magnitude < f32::MIN_POSITIVE => 0,
            Kind::F32 => {
                let (scale, words) = (
                    scale_for_squares(magnitude),
                    self.words[slot.first..].iter().step_by(slot.spacing),
                );
                let scaled =
                    words.take(self.shape.steps::<C>()).map(|word| f32::from_bits(*word) * scale);
                self.magnitude = self.magnitude.max(magnitude);
                over_length(scale, careful_sum(scaled.map(|value| value * value))).to_bits()
            }
            Kind::I8 => over_length(1.0, squares as f32).to_bits(),
            Kind::U8 | Kind::U16 => squares as u32,
        };
    }
}

impl<C: Coefficient> AsBank for BankBuilder<'_, C> {
    type Coefficient = C;

    fn bank(&self) -> Bank<'_, C> {
        Bank::assemble(self.words, self.shape, self.scale, self.magnitude)
    }
}
