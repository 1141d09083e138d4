//! How simple cells compare a patch with a template.

use crate::element::{Coefficient, Kind, Pixel, Weight};
use crate::error::{Error, Result, ensure};
use crate::kernels::{Comparison, Root};
use crate::metric::{self, Distance, Metric};
use crate::templates::Bank;

/// What a layer's simple cells compute with templates of `C`: any [`Metric`] on `f32` or `u8`
/// templates, and [`Dot`] or [`Cosine`] on `f32` or `i8` ones.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot tune templates of `{C}`",
    note = "distances take `u8` or `f32` templates; `Dot` and `Cosine` take `i8` or `f32`"
)]
pub trait Tuning<C: Coefficient>: sealed::Tuning<C> {}

impl<C: Coefficient, M: sealed::Tuning<C>> Tuning<C> for M {}

/// The dot product of the patch and the template, within 1e-5 of the sum of its terms' magnitudes.
/// With `i8` templates the sum is exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dot;

/// The dot product divided by both lengths; 0 where the patch or the template is all zeros.
/// In `f32`, a patch under 1e-28 of the image's largest value counts as zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cosine;

pub(super) mod sealed {
    use super::*;

    pub trait Tuning<C> {
        const NORMALISED: bool = false;
        /// Whether the best match has the largest response.
        const SIMILARITY: bool = false;

        /// For pixels up to `magnitude`; and a bound on the responses, if they are `f32`.
        fn comparison(&self, bank: &Bank<C>, magnitude: f32) -> Result<(Comparison<'_, C>, f32)>;
    }
}

/// Whether plain `f32` sums of `len` powers of numbers up to `reach` stay far from both ends of the range.
#[inline]
fn powers_stay_in_range(reach: f32, root: Root, len: usize) -> bool {
    let p = match root {
        Root::None => 1,
        Root::Square => 2,
        Root::Cube => 3,
        Root::Fourth => 4,
    };
    let exponent = p * ((reach.to_bits() >> 23) as i32 - 126);
    exponent + (len.ilog2() as i32) < 126 && (exponent > -60 || p == 1 || reach < f32::MIN_POSITIVE)
}

impl<T: Pixel, M: Metric<T> + Distance> sealed::Tuning<T> for M {
    #[inline(always)]
    fn comparison(&self, bank: &Bank<T>, magnitude: f32) -> Result<(Comparison<'_, T>, f32)> {
        let len = bank.shape().window.len();
        let fastest = metric::sealed::Metric::comparison(self, len)?;
        if const { !matches!(T::KIND, Kind::F32) } {
            let has_blocks = bank.shape().in_blocks() > 0;
            return Ok((if has_blocks { self.for_blocks(fastest) } else { fastest }, 1.0));
        }
        let reach = magnitude + bank.magnitude();
        ensure!(reach.is_finite(), Error::Overflow);
        let in_range = powers_stay_in_range(reach, fastest.readout.root, len);
        Ok((if in_range { fastest } else { self.at_any_magnitude(len)? }, reach))
    }
}

/// A bound on the dot products of `f32` pixels up to `magnitude`.
#[inline(always)]
fn product_reach<C: Coefficient>(bank: &Bank<C>, magnitude: f32) -> Result<f32> {
    if C::KIND != Kind::F32 {
        return Ok(1.0);
    }
    let reach = magnitude * bank.magnitude() * bank.shape().window.len() as f32;
    ensure!(reach.is_finite(), Error::Overflow);
    Ok(reach)
}

impl<C: Weight> sealed::Tuning<C> for Dot {
    const SIMILARITY: bool = true;

    #[inline(always)]
    fn comparison(&self, bank: &Bank<C>, magnitude: f32) -> Result<(Comparison<'_, C>, f32)> {
        Ok((
            Comparison::product(bank.shape().window.len(), bank.scale()),
            product_reach(bank, magnitude)?,
        ))
    }
}

impl<C: Weight> sealed::Tuning<C> for Cosine {
    const NORMALISED: bool = true;
    const SIMILARITY: bool = true;

    #[inline(always)]
    fn comparison(&self, bank: &Bank<C>, magnitude: f32) -> Result<(Comparison<'_, C>, f32)> {
        product_reach(bank, magnitude)?;
        if C::KIND == Kind::F32 {
            let blank = magnitude < f32::MIN_POSITIVE || bank.magnitude() < f32::MIN_POSITIVE;
            ensure!(blank || magnitude * bank.magnitude() > 1e-28, Error::TooFaint);
        }
        Ok((Comparison::cosine(bank.shape().window.len(), magnitude), 1.0))
    }
}
