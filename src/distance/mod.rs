//! Distances and dot products between two patches.

mod patches;

use bytemuck::cast_slice;
use patches::{Patches, integer_sum, of_patches, response};

use crate::element::{Element, Kind, Pixel};
use crate::error::{Error, Result, ensure};
use crate::kernels::catalog;
use crate::kernels::job::Parameters;
use crate::kernels::pieces;
use crate::kernels::readout::{Readout, Root};
use crate::kernels::scan;
use crate::map::{AsMap, MapView};
use crate::metric::{Choice, Exponent, Lp, Metric, Spec, Weighted};
use crate::simd::Backend;

/// The distance between two slices, arrays or maps of one shape, of `f32`, `u8` or `u16`.
///
/// ```
/// use ventral::{L1, L2, LInf, distance};
///
/// assert_eq!(distance(&[8192.0f32], &[8192.5], L2)?, 0.5);
/// assert_eq!(distance(&[10u8, 250], &[250, 10], L1)?, 240.0 / 255.0);
/// assert_eq!(distance(&[1.0f32, 9.0, 0.0], &[0.0; 3], LInf)?, 9.0);
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// Shapes that the types fix must agree for the program to build:
///
/// ```compile_fail
/// ventral::distance(&[0u8; 3], &[0u8; 4], ventral::L2);
/// ```
///
/// # Errors
/// If the shapes differ or are empty, an element is not finite, or the distance exceeds `f32`.
#[inline(always)]
pub fn distance<T: Element, A, B>(a: &A, b: &B, metric: impl Metric<T>) -> Result<f32>
where
    A: AsMap<Element = T> + ?Sized,
    B: AsMap<Element = T> + ?Sized,
{
    let (a, b) = alike(a, b)?;
    Ok(separation(a, b, metric.spec())?.distance())
}

/// The exact sum of `|a - b|^p` over the raw integers of two `u8` or `u16` patches, for `p` of 1 or
/// 2; for infinity, the largest difference. It orders patches as [`distance`] does, and needs no
/// floating point.
///
/// ```
/// assert_eq!(ventral::power_sum(&[1u8, 5], &[4, 1], ventral::L2)?, 25);
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// # Errors
/// If the shapes differ or are empty, or the metric has no integer sum.
#[inline(always)]
pub fn power_sum<T: Element + Into<u64>, A, B>(a: &A, b: &B, metric: impl Metric<T>) -> Result<u64>
where
    A: AsMap<Element = T> + ?Sized,
    B: AsMap<Element = T> + ?Sized,
{
    let (a, b) = alike(a, b)?;
    let Separation { rank, readout } = separation(a, b, metric.spec())?;
    ensure!(readout.integer, NO_INTEGER_SUM);
    Ok(rank)
}

pub(crate) const NO_INTEGER_SUM: Error =
    Error::Parameter("only p = 1, 2 or infinity, at most masked, has integer sums");

/// The dot product of `f32` pixels with `f32` weights, or of `u8` pixels with `i8` weights. The
/// latter is of the raw integers, summed exactly and then rounded to `f32`.
///
/// ```
/// assert_eq!(ventral::dot(&[255u8, 2], &[-128i8, 3])?, -32634.0);
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// # Errors
/// If the shapes differ or are empty, an element is not finite, or the product exceeds `f32`.
#[inline(always)]
pub fn dot<T, A, B>(pixels: &A, weights: &B) -> Result<f32>
where
    T: Pixel,
    A: AsMap<Element = T> + ?Sized,
    B: AsMap<Element = T::Weight> + ?Sized,
{
    let (pixels, weights) = alike(pixels, weights)?;
    if T::KIND == Kind::U8 {
        return Ok(integer_sum(catalog::U8_PRODUCT, &Parameters::NONE, pixels, weights) as f32);
    }
    let product =
        f32::from_bits(response(catalog::F32_PRODUCT, &Parameters::NONE, pixels, weights));
    if !product.is_finite() {
        Patches::new(pixels, weights).check_finite()?;
        return Err(Error::Overflow);
    }
    Ok(product)
}

type Views<'a, A, B> = (MapView<'a, <A as AsMap>::Element>, MapView<'a, <B as AsMap>::Element>);

#[inline(always)]
fn alike<'a, A: AsMap + ?Sized, B: AsMap + ?Sized>(a: &'a A, b: &'a B) -> Result<Views<'a, A, B>> {
    const {
        if let (Some(a), Some(b)) = (A::SHAPE, B::SHAPE) {
            assert!(a.equals(b), "the two patches have different shapes");
        }
    }
    let (a, b) = (a.view(), b.view());
    a.shape().expect(
        b.shape(),
        ["the second patch's height", "the second patch's width", "the second patch's length"],
    )?;
    a.shape().check()?;
    Ok((a, b))
}

/// A distance before its root, which orders patches without floating point where it can.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Separation {
    /// An exact integer sum, or the bits of the distance.
    pub rank: u64,
    pub readout: Readout,
}

impl Separation {
    #[inline(always)]
    pub(crate) fn of_distance(distance: f32) -> Self {
        Self { rank: distance.to_bits().into(), readout: Readout::PLAIN }
    }

    #[inline(always)]
    pub(crate) fn distance(&self) -> f32 {
        if self.readout.integer {
            self.readout.value(self.rank as i64 as f32)
        } else {
            f32::from_bits(self.rank as u32)
        }
    }
}

/// `a` and `b` have one shape, which is not empty.
#[inline(always)]
pub(crate) fn separation<T: Element>(
    a: MapView<T>,
    b: MapView<T>,
    spec: Spec<T>,
) -> Result<Separation> {
    if T::KIND == Kind::U16 {
        return separation_of_halves(a, b, spec);
    }
    let Choice { kernel, parameters, readout } = spec.fastest(a.shape().len())?;
    // Lending a constant spares each call from building the parameters on the stack.
    let plain = spec.measure.is_none() && !matches!(spec.exponent(), Exponent::Other(_));
    let parameters = if plain { &Parameters::NONE } else { &parameters };
    if readout.integer {
        let rank = match spec.exponent() {
            Exponent::Infinite => response(kernel, parameters, a, b).into(),
            _ => integer_sum(kernel, parameters, a, b) as u64,
        };
        return Ok(Separation { rank, readout });
    }
    if T::KIND == Kind::F32 && spec.measure.is_some() {
        // A weight of 0 could hide a NaN.
        Patches::new(a, b).check_finite()?;
    }
    let sum = f32::from_bits(response(kernel, parameters, a, b));
    let least: f32 = if T::KIND == Kind::F32 && readout.root != Root::None { 1e-24 } else { 0.0 };
    // Sums are not negative, so one comparison of their bits covers both ends and NaN.
    let in_range =
        sum.to_bits().wrapping_sub(least.to_bits()) <= f32::MAX.to_bits() - least.to_bits();
    let distance = if in_range {
        readout.value(sum)
    } else {
        beyond_fast_range(Patches::new(a, b), a.shape().len(), spec.lp, spec.measure)?
    };
    Ok(Separation::of_distance(distance))
}

/// The powers overflowed or underflowed, the patches are equal, or one is not finite.
#[cold]
fn beyond_fast_range<T: Element>(
    patches: Patches,
    len: usize,
    lp: Lp,
    measure: Option<&Weighted<T>>,
) -> Result<f32> {
    if patches.largest_difference() < f32::MIN_POSITIVE {
        return Ok(0.0);
    }
    patches.check_finite()?;
    let Choice { kernel, parameters, .. } = Spec { lp, measure }.safest(len)?;
    let distance = f32::from_bits(of_patches(kernel.single, kernel.joiner, &parameters, patches));
    ensure!(distance.is_finite(), Error::Overflow);
    Ok(distance)
}

#[inline(always)]
fn separation_of_halves<T: Element>(
    a: MapView<T>,
    b: MapView<T>,
    spec: Spec<T>,
) -> Result<Separation> {
    let (backend, len) = (Backend::current(), a.shape().len());
    let rows = |of: fn(Backend, &[u16], &[u16]) -> u64| {
        a.rows().zip(b.rows()).map(move |(a, b)| of(backend, cast_slice(a), cast_slice(b)))
    };
    let (rank, count, root) = match (spec.exponent(), spec.measure) {
        (Exponent::One, None) => (rows(scan::u16_absolute).sum(), len, Root::None),
        (Exponent::Two, None) => (rows(scan::u16_square).sum(), len, Root::Square),
        (Exponent::Infinite, None) => (rows(scan::u16_largest).fold(0, u64::max), 1, Root::None),
        _ => {
            let choice = spec.safest(len)?;
            let word = of_patches(
                catalog::u16_any_power,
                pieces::NORMS,
                &choice.parameters,
                Patches::new(a, b),
            );
            return Ok(Separation::of_distance(choice.readout.value(f32::from_bits(word))));
        }
    };
    let readout =
        Readout { integer: true, count: count as u32, root, full_scale: 65535.0, ..Readout::PLAIN };
    Ok(Separation { rank, readout })
}
