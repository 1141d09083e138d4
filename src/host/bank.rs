//! A bank on the heap.

#[cfg(not(target_has_atomic = "ptr"))]
use alloc::rc::Rc as Shared;
#[cfg(target_has_atomic = "ptr")]
use alloc::sync::Arc as Shared;
use alloc::vec::Vec;
use core::marker::PhantomData;

use crate::element::{Coefficient, Element, Weight};
use crate::error::{Error, Result};
use crate::map::{AsMap, Shape};
use crate::templates::{AsBank, Bank, BankShape, Gabor, Place, Transformations};

/// A [`Bank`] that owns its storage. Clones share it.
#[derive(Clone)]
pub struct BankBuf<C> {
    storage: Shared<Vec<u8>>,
    /// Where the aligned words start.
    offset: usize,
    shape: BankShape,
    scale: f32,
    magnitude: f32,
    coefficient: PhantomData<C>,
}

impl<C: Coefficient> BankBuf<C> {
    /// As [`Bank::pack`].
    ///
    /// # Errors
    /// If there are no templates, their shapes differ, or one is not finite.
    pub fn pack(templates: &[impl AsMap<Element = C>]) -> Result<Self> {
        let window = templates.first().ok_or(Error::Empty)?.view().shape();
        Self::with(BankShape::new(templates.len(), window), |storage| {
            Bank::pack(storage, templates)
        })
    }

    /// As [`Bank::from_fn`].
    ///
    /// # Errors
    /// If the shape is empty or oversized, or a number is not finite.
    pub fn from_fn(shape: BankShape, coefficient: impl Fn(Place) -> f32) -> Result<Self> {
        Self::with(shape, |storage| Bank::from_fn(storage, shape, coefficient))
    }

    /// As [`Bank::orbits`].
    ///
    /// # Errors
    /// If there are no templates or transformations, their shapes differ, or something is not finite.
    pub fn orbits(
        templates: &[impl AsMap<Element: Element>],
        group: &(impl Transformations + ?Sized),
    ) -> Result<Self> {
        Self::with(BankShape::of_orbits(templates, group)?, |storage| {
            Bank::orbits(storage, templates, group)
        })
    }

    /// As [`Bank::gabors`].
    ///
    /// # Errors
    /// If there are none, or a parameter is invalid.
    pub fn gabors(
        side: usize,
        gabors: impl IntoIterator<Item = Gabor, IntoIter: Clone>,
    ) -> Result<Self>
    where
        C: Weight,
    {
        let gabors = gabors.into_iter();
        Self::with(BankShape::new(gabors.clone().count(), Shape::new(side, side, 1)), |storage| {
            Bank::gabors(storage, side, gabors)
        })
    }

    /// Keeps the bank that `pack` makes in the storage that it is given, which has room for `shape`.
    ///
    /// # Errors
    /// If the shape is empty or oversized, `pack` fails, or its bank lies elsewhere.
    pub fn with(
        shape: BankShape,
        pack: impl FnOnce(&mut [u8]) -> Result<Bank<'_, C>>,
    ) -> Result<Self> {
        shape.check()?;
        let mut storage = super::zeroed::<u8>(shape.storage_bytes::<C>())?;
        let (start, len) = (storage.as_ptr().addr(), storage.len());
        let bank = pack(&mut storage)?;
        let (shape, scale, magnitude) = (bank.shape(), bank.scale(), bank.magnitude());
        let offset = bank.words().as_ptr().addr().checked_sub(start).filter(|offset| *offset < len);
        let offset =
            offset.ok_or(Error::Parameter("the bank must be packed into the storage given"))?;
        Ok(Self {
            storage: Shared::new(storage),
            offset,
            shape,
            scale,
            magnitude,
            coefficient: PhantomData,
        })
    }
}

impl<C: Coefficient> AsBank for BankBuf<C> {
    type Coefficient = C;

    #[inline]
    fn bank(&self) -> Bank<'_, C> {
        let words =
            bytemuck::cast_slice(&self.storage[self.offset..][..4 * self.shape.words::<C>()]);
        Bank::assemble(words, self.shape, self.scale, self.magnitude)
    }
}

impl<C: Coefficient> core::fmt::Debug for BankBuf<C> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.bank().fmt(formatter)
    }
}
