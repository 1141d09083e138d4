//! The L_p distances.

use crate::element::{Element, Kind, Number, full_scale};
use crate::error::{Error, Result, ensure, same};
use crate::kernels::math::careful_sum;
use crate::kernels::{Comparison, Exponent, Weighting};

/// A distance between patches of `T`: [`L1`], [`L2`], [`LInf`], [`Lp`] or [`Weighted`].
///
/// A program that names one of the first three compiles and links only that one's kernels.
pub trait Metric<T: Element>: sealed::Metric<T> + sealed::Distance + Copy {
    /// The exponent, which may be infinite.
    fn p(&self) -> f32 {
        self.exponent().p()
    }
}

pub(crate) mod sealed {
    use super::*;

    /// Shows the compiler that no metric is also a dot product.
    pub trait Distance {}

    /// The comparisons are for patches of `len` elements.
    pub trait Metric<T: Number> {
        fn exponent(&self) -> Exponent;

        #[inline(always)]
        fn weighting(&self) -> Option<&Weighting<'_, T>> {
            None
        }

        /// [`comparison`](Self::comparison), if any weights are as many as the elements.
        fn unchecked(&self, len: usize) -> Comparison<'_, T>;

        /// The same, for one that [screens](Comparison::screen).
        #[inline(always)]
        fn unchecked_screen(&self, len: usize) -> Comparison<'_, T> {
            self.unchecked(len)
        }

        /// `fastest`, or one that is faster for a layer's blocks of bytes. A search for neighbours
        /// has no margin for its rounding.
        #[inline(always)]
        fn for_blocks<'c>(&self, fastest: Comparison<'c, T>) -> Comparison<'c, T> {
            fastest
        }

        #[inline(always)]
        fn check(&self, len: usize) -> Result<()> {
            self.weighting()
                .map_or(Ok(()), |own| same("the number of weights", len, own.weights.len()))
        }

        /// The fastest for `f32` or `u8`. Its `f32` powers may overflow.
        #[inline(always)]
        fn comparison(&self, len: usize) -> Result<Comparison<'_, T>> {
            self.check(len)?;
            Ok(self.unchecked(len))
        }

        #[inline(always)]
        fn at_any_magnitude(&self, len: usize) -> Result<Comparison<'_, T>> {
            self.check(len)?;
            Ok(Comparison::any_power(self.exponent().p(), len, self.weighting()))
        }
    }
}
pub(crate) use sealed::Distance;

impl<T: Element, M: sealed::Metric<T> + Distance + Copy> Metric<T> for M {}

impl Distance for Lp {}
impl<T> Distance for Weighted<'_, T> {}

/// The power mean `(mean of |a - b|^p)^(1/p)` for a `p` chosen at run time.
///
/// The whole numbers 1 to 4 and infinity have kernels of their own. Any other `p` takes a vector
/// logarithm and exponential per element, and is about ten times slower.
///
/// ```
/// use ventral::{Lp, distance};
///
/// assert_eq!(distance(&[200.0, 200.0], &[0.0f32, 0.0], Lp::new(20.0)?)?, 200.0);
/// assert!(Lp::new(0.5).is_err());
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lp(Exponent);

impl Lp {
    /// The distance of this exponent.
    ///
    /// # Errors
    /// Unless `p >= 1`.
    #[inline]
    pub const fn new(p: f32) -> Result<Self> {
        Ok(Self(match p {
            1.0 => Exponent::One,
            2.0 => Exponent::Two,
            3.0 => Exponent::Three,
            4.0 => Exponent::Four,
            f32::INFINITY => Exponent::Infinite,
            1.0.. => Exponent::Other(p),
            _ => return Err(Error::Parameter("p must be at least 1")),
        }))
    }

    #[inline]
    pub(crate) const fn exponent(self) -> Exponent {
        self.0
    }

    /// The exponent, which may be infinite.
    #[inline]
    pub const fn p(self) -> f32 {
        self.0.p()
    }
}

impl<T: Number> sealed::Metric<T> for Lp {
    #[inline(always)]
    fn exponent(&self) -> Exponent {
        self.0
    }

    #[inline(always)]
    fn unchecked(&self, len: usize) -> Comparison<'_, T> {
        Comparison::uniform(self.0, len)
    }

    #[inline(always)]
    fn unchecked_screen(&self, len: usize) -> Comparison<'_, T> {
        match self.0 {
            Exponent::One => Comparison::absolute_screen(len),
            Exponent::Two => Comparison::square_screen(len),
            Exponent::Infinite => Comparison::largest_screen(len),
            other => Comparison::uniform(other, len),
        }
    }
}

macro_rules! fixed_exponents {
    ($($(#[$doc:meta])* $name:ident = $exponent:ident, $comparison:ident, $screen:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name;

        impl Distance for $name {}

        impl From<$name> for Lp {
            #[inline(always)]
            fn from(_: $name) -> Self {
                Self(Exponent::$exponent)
            }
        }

        impl<T: Number> sealed::Metric<T> for $name {
            #[inline(always)]
            fn exponent(&self) -> Exponent {
                Exponent::$exponent
            }

            #[inline(always)]
            fn unchecked(&self, len: usize) -> Comparison<'_, T> {
                Comparison::$comparison(len)
            }

            #[inline(always)]
            fn unchecked_screen(&self, len: usize) -> Comparison<'_, T> {
                Comparison::$screen(len)
            }
        }
    )*};
}

fixed_exponents! {
    /// The mean absolute difference.
    L1 = One, absolute, absolute_screen;
    /// The root mean square difference.
    L2 = Two, square, square_screen;
    /// The largest absolute difference.
    LInf = Infinite, largest, largest_screen;
}

/// An L_p distance under a measure: one weight per element, in the patch's order and type.
///
/// Only the weights' ratios matter, and elements of weight 0 are ignored. `u8` weights that are all
/// either 0 or one other value are a mask, which keeps the exact integer kernels.
///
/// ```
/// use ventral::{L1, Weighted, distance};
///
/// let centre = Weighted::new(L1, &[0u8, 3, 1])?;
/// assert_eq!(distance(&[9u8, 255, 0], &[0u8, 0, 0], centre)?, 0.75);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weighted<'a, T> {
    lp: Lp,
    weighting: Weighting<'a, T>,
}

impl<'a, T: Element> Weighted<'a, T> {
    /// `metric` under `weights`.
    ///
    /// # Errors
    /// If a weight is negative or not finite, or none is positive.
    pub fn new(metric: impl Into<Lp>, weights: &'a [T]) -> Result<Self> {
        let reals = || weights.iter().map(|weight| weight.to_real());
        ensure!(reals().all(f32::is_finite), Error::NotFinite);
        let largest = reals().fold(0.0, f32::max);
        let valid = largest.is_normal() && reals().all(|weight| weight >= 0.0);
        ensure!(valid, Error::Parameter("weights must be at least 0, and one of them positive"));

        let scale = if T::KIND == Kind::F32 {
            (1.0 / largest).max(f32::MIN_POSITIVE)
        } else {
            full_scale::<T>()
        };
        let total = careful_sum(reals().map(|weight| weight * scale));
        let is_mask = reals().all(|weight| weight == 0.0 || weight == largest);
        let mask_count = is_mask.then(|| reals().filter(|weight| *weight > 0.0).count() as u32);
        Ok(Self { lp: metric.into(), weighting: Weighting { weights, scale, total, mask_count } })
    }
}

impl<T: Number> sealed::Metric<T> for Weighted<'_, T> {
    #[inline(always)]
    fn exponent(&self) -> Exponent {
        self.lp.0
    }

    #[inline(always)]
    fn weighting(&self) -> Option<&Weighting<'_, T>> {
        Some(&self.weighting)
    }

    #[inline(always)]
    fn unchecked(&self, _: usize) -> Comparison<'_, T> {
        Comparison::weighted(self.lp.0, &self.weighting)
    }

    #[inline(always)]
    fn for_blocks<'c>(&self, fastest: Comparison<'c, T>) -> Comparison<'c, T> {
        if self.lp.0 == Exponent::Two {
            fastest.with_expanded_blocks(&self.weighting)
        } else {
            fastest
        }
    }
}
