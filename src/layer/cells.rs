//! Simple cells with thresholds.

use core::ops::RangeInclusive;

use crate::error::{Error, Result, ensure, within};
use crate::kernels::activate::{Activation, Cell, SHARED_REACH};

/// `count` cells per template; cell `n` responds with `activation(x - threshold(n))`.
///
/// With a sigmoid or a step and [`Mean`](crate::Mean) pooling, they are a cumulative histogram of
/// the responses `x`. In `u8` layers, sigmoids and Gaussians are rounded to multiples of 1/4096,
/// and lie within 1/4096 of the formula.
///
/// ```
/// use ventral::{Activation, Cells};
///
/// let cells = Cells::spanning(Activation::Sigmoid { gain: 4.0 }, 0.0..=2.0, 5);
/// assert_eq!(cells.threshold(1), 0.5);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Cells<'a> {
    /// The nonlinearity, sigma.
    pub activation: Activation<'a>,
    /// Cells per template.
    pub count: usize,
    /// What the first cell adds to the response: minus its threshold.
    pub first_offset: f32,
    /// What each further cell adds on top, delta.
    pub spacing: f32,
}

impl<'a> Cells<'a> {
    /// The most cells per template.
    pub const MAX_COUNT: usize = 4096;

    /// One cell with no offset.
    pub const fn single(activation: Activation<'a>) -> Self {
        Self { activation, count: 1, first_offset: 0.0, spacing: 0.0 }
    }

    /// `count` cells whose thresholds run evenly from one end of the range to the other, up or down.
    pub const fn spanning(
        activation: Activation<'a>,
        thresholds: RangeInclusive<f32>,
        count: usize,
    ) -> Self {
        let (first, last) = (*thresholds.start(), *thresholds.end());
        let spacing = if count > 1 { (first - last) / (count - 1) as f32 } else { 0.0 };
        Self { activation, count, first_offset: -first, spacing }
    }

    /// The powers 1 to `count`, whose means are the raw moments.
    pub const fn moments(count: usize) -> Self {
        Self { count, ..Self::single(Activation::Powers) }
    }

    /// The response at which cell `index` turns on.
    pub const fn threshold(&self, index: usize) -> f32 {
        -self.offset(index)
    }

    /// What cell `index` adds to the response.
    pub const fn offset(&self, index: usize) -> f32 {
        self.first_offset + index as f32 * self.spacing
    }

    pub(crate) fn cell(&self, index: usize) -> Cell<'a> {
        Cell {
            activation: self.activation,
            index,
            offset: self.offset(index),
            shared_offset: self.shared().map(|(_, offset)| offset),
        }
    }

    /// The gain and the middle offset, if the cells are sigmoids that can share an exponential.
    pub(crate) fn shared(&self) -> Option<(f32, f32)> {
        let Activation::Sigmoid { gain } = self.activation else { return None };
        let near = gain * (self.spacing * (self.count / 2) as f32).abs() <= SHARED_REACH;
        (self.count > 1 && near).then(|| (gain, self.offset(self.count / 2)))
    }

    pub(crate) fn check(&self) -> Result<()> {
        within("the number of cells", self.count, Self::MAX_COUNT)?;
        let moderate = |offset: f32| offset.abs() <= 1e30;
        ensure!(
            moderate(self.offset(0)) && moderate(self.offset(self.count)),
            Error::Parameter("cells' offsets must lie within 1e30 of 0")
        );
        match self.activation {
            Activation::Sigmoid { gain: sharpness } | Activation::Gaussian { width: sharpness } => {
                ensure!(
                    sharpness.is_normal() && sharpness > 0.0,
                    Error::Parameter("a gain or a width must be positive and finite")
                );
            }
            _ => {}
        }
        Ok(())
    }
}

/// Marks a [`Layer`](crate::Layer) that pools its responses as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NoCells;

/// What a layer may have before its pooling: [`Cells`] or [`NoCells`].
pub trait OptionalCells {
    /// Whether there are cells.
    const PRESENT: bool;

    /// The cells, if there are any.
    fn cells(&self) -> Option<&Cells<'_>>;
}

impl OptionalCells for NoCells {
    const PRESENT: bool = false;

    #[inline(always)]
    fn cells(&self) -> Option<&Cells<'_>> {
        None
    }
}

impl OptionalCells for Cells<'_> {
    const PRESENT: bool = true;

    #[inline(always)]
    fn cells(&self) -> Option<&Cells<'_>> {
        Some(self)
    }
}
