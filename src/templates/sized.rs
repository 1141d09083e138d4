//! A bank whose shape is part of its type.

use super::{AsBank, Bank, BankShape, Place};
use crate::element::Coefficient;
use crate::error::{Error, Result, same};
use crate::map::{Map, Shape};

/// A [`Bank`] of `COUNT` templates of `HEIGHT` x `WIDTH` x `CHANNELS`. With it, a layer's shapes are
/// checked when the program is built.
///
/// ```
/// use ventral::{Map, Templates};
///
/// type Corners<'a> = Templates<'a, u8, 2, 2, 2>;
/// let maps = [Map::from_rows([[255, 0], [0, 0]]), Map::from_rows([[0, 0], [0, 255]])];
/// let mut storage = [0; Corners::STORAGE_BYTES];
/// let corners = Corners::pack(&mut storage, &maps)?;
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Templates<
    'a,
    C,
    const COUNT: usize,
    const HEIGHT: usize,
    const WIDTH: usize,
    const CHANNELS: usize = 1,
>(Bank<'a, C>);

impl<
    'a,
    C: Coefficient,
    const COUNT: usize,
    const HEIGHT: usize,
    const WIDTH: usize,
    const CHANNELS: usize,
> Templates<'a, C, COUNT, HEIGHT, WIDTH, CHANNELS>
{
    /// Its sizes.
    pub const SHAPE: BankShape = {
        let shape = BankShape::new(COUNT, Shape::new(HEIGHT, WIDTH, CHANNELS));
        assert!(shape.check().is_ok(), "the templates are empty or oversized");
        shape
    };
    /// The storage that packing needs.
    pub const STORAGE_BYTES: usize = Self::SHAPE.storage_bytes::<C>();

    /// As [`Bank::pack`].
    ///
    /// # Errors
    /// If a template is not finite, or the storage is too small.
    pub fn pack(
        storage: &'a mut [u8],
        templates: &[Map<C, HEIGHT, WIDTH, CHANNELS>; COUNT],
    ) -> Result<Self> {
        Bank::pack(storage, templates).map(Self)
    }

    /// As [`Bank::from_fn`].
    ///
    /// # Errors
    /// If a number is not finite, or the storage is too small.
    pub fn from_fn(storage: &'a mut [u8], coefficient: impl Fn(Place) -> f32) -> Result<Self> {
        Bank::from_fn(storage, Self::SHAPE, coefficient).map(Self)
    }
}

/// The bank may have any number of poses.
impl<'a, C: Coefficient, const K: usize, const H: usize, const W: usize, const D: usize>
    TryFrom<Bank<'a, C>> for Templates<'a, C, K, H, W, D>
{
    type Error = Error;

    fn try_from(bank: Bank<'a, C>) -> Result<Self> {
        same("the number of templates", K, bank.shape().count)?;
        let names =
            ["the templates' height", "the templates' width", "the templates' number of channels"];
        Self::SHAPE.window.expect(bank.shape().window, names)?;
        Ok(Self(bank))
    }
}

impl<C: Coefficient, const K: usize, const H: usize, const W: usize, const D: usize> AsBank
    for Templates<'_, C, K, H, W, D>
{
    type Coefficient = C;
    const SHAPE: Option<BankShape> = Some(Self::SHAPE);

    #[inline]
    fn bank(&self) -> Bank<'_, C> {
        self.0
    }
}
