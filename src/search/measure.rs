//! What a search minimises.

use crate::layer::expect_sizes;
use crate::metric::{L1, L2, LInf, Lp};

/// How a template is compared with a part of a frame: [`L1`], [`L2`], [`LInf`], an [`Lp`] or
/// [`Correlation`], each of which converts into this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    /// The power mean of the differences, from 0 to 1.
    Distance(Lp),
    /// See [`Correlation`].
    Correlation,
}

impl Measure {
    /// [`L1`] as a constant.
    pub const L1: Self = Self::Distance(expect_sizes(Lp::new(1.0)));
    /// [`L2`] as a constant.
    pub const L2: Self = Self::Distance(expect_sizes(Lp::new(2.0)));
}

/// One minus the correlation coefficient, from 0 to 2, which ignores the light's gain and offset.
///
/// The coefficient is OpenCV's `TM_CCOEFF_NORMED`: each channel's mean is removed from both sides.
/// A flat part of the frame has the coefficient 0, and so the distance 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Correlation;

impl From<Correlation> for Measure {
    fn from(_: Correlation) -> Self {
        Self::Correlation
    }
}

macro_rules! distances {
    ($($metric:ty),*) => {$(
        impl From<$metric> for Measure {
            fn from(metric: $metric) -> Self {
                Self::Distance(metric.into())
            }
        }
    )*};
}
distances!(L1, L2, LInf, Lp);
