//! Distances and dot products between two patches.

use bytemuck::cast_slice;

use crate::element::{Element, Kind, Number, Pixel};
use crate::error::{Error, Result, ensure};
use crate::kernels::{Comparison, Exponent, Patch, Readout, Root, scan};
use crate::map::{AsMap, MapView};
use crate::metric::Metric;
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
    let (a, b) = of_one_shape(a, b)?;
    Ok(separation(a, b, metric)?.distance())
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
    let (a, b) = of_one_shape(a, b)?;
    let Separation { rank, readout } = separation(a, b, metric)?;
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
    let (pixels, weights) = of_one_shape(pixels, weights)?;
    let (comparison, (a, b)) = (Comparison::product(1, 1.0), patches(pixels, weights));
    if const { matches!(T::KIND, Kind::U8) } {
        return Ok(comparison.exact_sum(a, b) as f32);
    }
    let product = comparison.pair(a, b).real();
    if !product.is_finite() {
        check_finite(pixels, weights)?;
        return Err(Error::Overflow);
    }
    Ok(product)
}

type Views<'a, A, B> = (MapView<'a, <A as AsMap>::Element>, MapView<'a, <B as AsMap>::Element>);

#[inline(always)]
fn of_one_shape<'a, A: AsMap + ?Sized, B: AsMap + ?Sized>(
    a: &'a A,
    b: &'a B,
) -> Result<Views<'a, A, B>> {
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
    metric: impl Metric<T>,
) -> Result<Separation> {
    if const { matches!(T::KIND, Kind::U16) } {
        return separation_of_halves(a, b, metric);
    }
    let (comparison, (a_patch, b_patch)) = (metric.comparison(a.shape().len())?, patches(a, b));
    let readout = comparison.readout;
    if readout.integer {
        let rank = match metric.exponent() {
            Exponent::Infinite => comparison.pair(a_patch, b_patch).sum().into(),
            _ => comparison.exact_sum(a_patch, b_patch),
        };
        return Ok(Separation { rank: rank as u64, readout });
    }
    if const { !matches!(T::KIND, Kind::F32) } {
        return Ok(Separation::of_distance(
            readout.value(comparison.pair(a_patch, b_patch).real()),
        ));
    }
    if metric.weighting().is_some() {
        // A weight of 0 could hide a NaN.
        check_finite(a, b)?;
    }
    let sum = comparison.pair(a_patch, b_patch).real();
    let least: f32 = if readout.root != Root::None { 1e-24 } else { 0.0 };
    // Sums are not negative, so one comparison of their bits covers both ends and NaN.
    let in_range =
        sum.to_bits().wrapping_sub(least.to_bits()) <= f32::MAX.to_bits() - least.to_bits();
    Ok(Separation::of_distance(if in_range {
        readout.value(sum)
    } else {
        beyond_fast_range(&[a, b], metric)?
    }))
}

/// Two maps of one shape as patches: of one line, if the rows of both touch.
#[inline(always)]
fn patches<'a, A: Number, B: Number>(
    a: MapView<'a, A>,
    b: MapView<'a, B>,
) -> (Patch<'a, A>, Patch<'a, B>) {
    match (a.as_slice(), b.as_slice()) {
        (Some(a), Some(b)) => (Patch::line(a), Patch::line(b)),
        _ => (a.patch(a.shape()), b.patch(b.shape())),
    }
}

#[inline(always)]
fn check_finite<A: Number, B: Number>(a: MapView<A>, b: MapView<B>) -> Result<()> {
    let backend = Backend::current();
    a.magnitude(backend).and(b.magnitude(backend)).map(drop)
}

/// The `f32` powers overflowed or underflowed, the patches are equal, or one is not finite.
#[cold]
fn beyond_fast_range<T: Element>(&[a, b]: &[MapView<T>; 2], metric: impl Metric<T>) -> Result<f32> {
    check_finite(a, b)?;
    if a.rows().map(cast_slice::<T, u8>).eq(b.rows().map(cast_slice::<T, u8>)) {
        return Ok(0.0);
    }
    let (comparison, (a, b)) = (metric.at_any_magnitude(a.shape().len())?, patches(a, b));
    let distance = comparison.pair(a, b).real();
    ensure!(distance.is_finite(), Error::Overflow);
    Ok(if distance < f32::MIN_POSITIVE { 0.0 } else { distance })
}

#[inline(always)]
fn separation_of_halves<T: Element>(
    a: MapView<T>,
    b: MapView<T>,
    metric: impl Metric<T>,
) -> Result<Separation> {
    let (backend, len) = (Backend::current(), a.shape().len());
    let rows = |of: fn(Backend, &[u16], &[u16]) -> u64| {
        a.rows().zip(b.rows()).map(move |(a, b)| of(backend, cast_slice(a), cast_slice(b)))
    };
    let (rank, count, root) = match (metric.exponent(), metric.weighting()) {
        (Exponent::One, None) => (rows(scan::u16_absolute).sum(), len, Root::None),
        (Exponent::Two, None) => (rows(scan::u16_square).sum(), len, Root::Square),
        (Exponent::Infinite, None) => (rows(scan::u16_largest).fold(0, u64::max), 1, Root::None),
        _ => {
            let (comparison, (a, b)) = (metric.at_any_magnitude(len)?, patches(a, b));
            return Ok(Separation::of_distance(
                comparison.readout.value(comparison.pair(a, b).real()),
            ));
        }
    };
    let readout =
        Readout { integer: true, count: count as u32, root, full_scale: 65535.0, ..Readout::PLAIN };
    Ok(Separation { rank, readout })
}
