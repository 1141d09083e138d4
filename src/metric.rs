//! The L_p distances, and the kernel that serves each.

use crate::element::{Element, Kind, Number, full_scale};
use crate::error::{Error, Result, ensure, same};
use crate::kernels::catalog::{self, Kernel};
use crate::kernels::job::Parameters;
use crate::kernels::math::careful_sum;
use crate::kernels::readout::{Readout, Root};

/// A distance between patches of `T`: [`L1`], [`L2`], [`LInf`], [`Lp`] or [`Weighted`].
///
/// Firmware that names one of the first three links only that one's kernels.
pub trait Metric<T: Element>: sealed::Metric<T> + sealed::Distance + Copy {
    /// The exponent, which may be infinite.
    fn p(&self) -> f32 {
        self.spec().lp.p()
    }
}

pub(crate) mod sealed {
    /// A metric as data. It is a constant for the metrics that are types.
    #[derive(Clone, Copy)]
    pub struct Spec<'a, T> {
        pub lp: super::Lp,
        pub measure: Option<&'a super::Weighted<'a, T>>,
    }

    /// Shows the compiler that no metric is also a dot product.
    pub trait Distance {}

    pub trait Metric<T> {
        fn spec(&self) -> Spec<'_, T>;
    }
}
pub(crate) use sealed::{Distance, Spec};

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Exponent {
    One,
    Two,
    Three,
    Four,
    Infinite,
    Other(f32),
}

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

    /// The exponent, which may be infinite.
    #[inline]
    pub const fn p(self) -> f32 {
        match self.0 {
            Exponent::One => 1.0,
            Exponent::Two => 2.0,
            Exponent::Three => 3.0,
            Exponent::Four => 4.0,
            Exponent::Infinite => f32::INFINITY,
            Exponent::Other(p) => p,
        }
    }
}

impl<T> sealed::Metric<T> for Lp {
    #[inline(always)]
    fn spec(&self) -> Spec<'_, T> {
        Spec { lp: *self, measure: None }
    }
}

macro_rules! fixed_exponents {
    ($($(#[$doc:meta])* $name:ident = $exponent:ident;)*) => {$(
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

        impl<T> sealed::Metric<T> for $name {
            #[inline(always)]
            fn spec(&self) -> Spec<'_, T> {
                Spec { lp: Self.into(), measure: None }
            }
        }
    )*};
}

fixed_exponents! {
    /// The mean absolute difference.
    L1 = One;
    /// The root mean square difference.
    L2 = Two;
    /// The largest absolute difference.
    LInf = Infinite;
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
    weights: &'a [T],
    /// What the kernels multiply `f32` weights by, and the sum of the weights as they see them.
    scale: f32,
    total: f32,
    /// How many weights are positive, if those are all equal.
    mask_count: Option<u32>,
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
        Ok(Self { lp: metric.into(), weights, scale, total, mask_count })
    }
}

impl<T> sealed::Metric<T> for Weighted<'_, T> {
    #[inline(always)]
    fn spec(&self) -> Spec<'_, T> {
        Spec { lp: self.lp, measure: Some(self) }
    }
}

/// A kernel with what it needs, and what its responses mean.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'a> {
    pub kernel: Kernel,
    pub parameters: Parameters<'a>,
    pub readout: Readout,
}

impl<'a, T: Number> Spec<'a, T> {
    #[inline(always)]
    pub(crate) fn exponent(self) -> Exponent {
        self.lp.0
    }

    /// The fastest kernel for `f32` or `u8` patches of `len` elements. Its `f32` powers may overflow.
    #[inline(always)]
    pub(crate) fn fastest(self, len: usize) -> Result<Choice<'a>> {
        use Exponent::*;
        let (float, uniform) = (T::KIND == Kind::F32, self.measure.is_none());
        let mask_count = self.measure.map_or(Some(len as u32), |measure| measure.mask_count);
        let (kernel, root, integer) = match (float, self.lp.0) {
            (true, One) if uniform => (catalog::F32_ABSOLUTE, Root::None, false),
            (true, One) => (catalog::F32_WEIGHTED_ABSOLUTE, Root::None, false),
            (true, Two) if uniform => (catalog::F32_SQUARE, Root::Square, false),
            (true, Two) => (catalog::F32_WEIGHTED_SQUARE, Root::Square, false),
            (true, Three) if uniform => (catalog::F32_CUBE, Root::Cube, false),
            (true, Four) if uniform => (catalog::F32_FOURTH, Root::Fourth, false),
            (true, Infinite) if uniform => (catalog::F32_LARGEST, Root::None, false),
            (true, Infinite) => (catalog::F32_WEIGHTED_LARGEST, Root::None, false),
            (false, One) if uniform => (catalog::U8_ABSOLUTE, Root::None, true),
            (false, One) if mask_count.is_some() => (catalog::U8_MASKED_ABSOLUTE, Root::None, true),
            (false, One) => (catalog::U8_WEIGHTED_ABSOLUTE, Root::None, false),
            (false, Two) if uniform => (catalog::U8_SQUARE, Root::Square, true),
            (false, Two) if mask_count.is_some() => (catalog::U8_MASKED_SQUARE, Root::Square, true),
            (false, Two) => (catalog::U8_WEIGHTED_SQUARE, Root::Square, false),
            (false, Three) if uniform => (catalog::U8_CUBE, Root::Cube, false),
            (false, Four) if uniform => (catalog::U8_FOURTH, Root::Fourth, false),
            (false, Infinite) if uniform => (catalog::U8_LARGEST, Root::None, true),
            (false, Infinite) => (catalog::U8_MASKED_LARGEST, Root::None, true),
            (_, Three | Four | Other(_)) => return self.safest(len),
        };
        let (count, scale) = match (self.lp.0, self.measure, mask_count) {
            (Infinite, ..) => (1, 1.0),
            (_, Some(_), Some(count)) if integer => (count, 1.0),
            (_, Some(measure), _) => (1, 1.0 / measure.total),
            (_, None, _) => (len as u32, 1.0),
        };
        let readout =
            Readout { integer, shift: 0, scale, count, root, full_scale: full_scale::<T>() };
        Ok(Choice { kernel, parameters: self.parameters(len)?, readout })
    }

    /// The kernel that takes any exponent and any magnitude.
    #[inline(always)]
    pub(crate) fn safest(self, len: usize) -> Result<Choice<'a>> {
        let kernel =
            if T::KIND == Kind::F32 { catalog::F32_ANY_POWER } else { catalog::U8_ANY_POWER };
        let total_weight = self.measure.map_or(len as f32, |measure| measure.total);
        let parameters =
            Parameters { total_weight, p: self.lp.p().min(f32::MAX), ..self.parameters(len)? };
        Ok(Choice {
            kernel,
            parameters,
            readout: Readout { full_scale: full_scale::<T>(), ..Readout::PLAIN },
        })
    }

    #[inline(always)]
    fn parameters(self, len: usize) -> Result<Parameters<'a>> {
        let Some(measure) = self.measure else { return Ok(Parameters::NONE) };
        same("the number of weights", len, measure.weights.len())?;
        Ok(Parameters {
            weights: bytemuck::cast_slice(measure.weights),
            weight_scale: measure.scale,
            ..Parameters::NONE
        })
    }
}
