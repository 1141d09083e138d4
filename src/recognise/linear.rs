//! A linear readout, evaluated anywhere.

use bytemuck::cast_slice;

use super::ranking::CERTAIN;
use crate::distance::dot;
use crate::element::{Kind, Pixel};
use crate::error::{Error, Result, ensure, same, within};
use crate::kernels;

/// One row of weights and one bias per class, over the features of any level, or of several laid
/// end to end. With `u8` features the weights are `i8`, and classifying uses integers alone.
///
/// `host::Ridge` fits one. It borrows its numbers, so they can lie in flash.
///
/// ```
/// use ventral::recognise::Linear;
///
/// let readout = Linear::<u8>::new(&[1, -1, -1, 1], &[0, 0], 255)?;
/// assert_eq!(readout.classify(&[10, 200])?, 1);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Linear<'a, T: Pixel> {
    weights: &'a [T::Weight],
    biases: &'a [i32],
    unit: u32,
}

impl<'a, T: Pixel> Linear<'a, T> {
    /// The most features.
    pub const MAX_FEATURES: usize = 1 << 16;

    /// A class scores `(features . weights + bias) / unit`, where `u8` features and their weights
    /// count as raw integers. For `f32` it scores `features . weights + bias / unit`.
    ///
    /// # Errors
    /// If there are no classes, the rows are not of one length or are too long, or `unit` is 0.
    #[inline]
    pub fn new(weights: &'a [T::Weight], biases: &'a [i32], unit: u32) -> Result<Self> {
        ensure!(!weights.is_empty() && !biases.is_empty(), Error::Empty);
        ensure!(unit > 0, Error::Parameter("a readout's unit must be at least 1"));
        let features = weights.len() / biases.len();
        same("the number of weights", features * biases.len(), weights.len())?;
        within("the number of features", features, Self::MAX_FEATURES)?;
        Ok(Self::assemble(weights, biases, unit))
    }

    pub(crate) const fn assemble(weights: &'a [T::Weight], biases: &'a [i32], unit: u32) -> Self {
        Self { weights, biases, unit }
    }

    /// The weights, the biases and the unit, as [`new`](Self::new) takes them.
    pub const fn parts(&self) -> (&'a [T::Weight], &'a [i32], u32) {
        (self.weights, self.biases, self.unit)
    }

    /// The class with the highest score, the earliest among equals.
    ///
    /// # Errors
    /// If `features` has another length than a row of weights, or is not finite.
    pub fn classify(&self, features: &[T]) -> Result<usize> {
        let mut best = (0, i64::MIN);
        self.for_each_sum(features, |class, sum| {
            // A float's bits order as it does once the negative ones are mirrored.
            let rank =
                if T::KIND == Kind::U8 || sum >= 0 { sum } else { sum ^ i64::from(i32::MAX) };
            if rank > best.1 {
                best = (class, rank);
            }
        })?;
        Ok(best.0)
    }

    /// Writes each class's score. A fitted readout aims at 1 for the right class and 0 for the
    /// others.
    ///
    /// # Errors
    /// As [`classify`](Self::classify), or if `scores` has not one element per class.
    pub fn scores(&self, features: &[T], scores: &mut [f32]) -> Result<()> {
        same("the number of scores", self.biases.len(), scores.len())?;
        self.for_each_sum(features, |class, sum| {
            scores[class] = if T::KIND == Kind::U8 {
                sum as f32 / self.unit as f32
            } else {
                f32::from_bits(sum as u32)
            };
        })
    }

    /// Each class's exact integer sum for `u8`, or the sign-extended bits of its score for `f32`.
    #[inline]
    fn for_each_sum(&self, features: &[T], mut take: impl FnMut(usize, i64)) -> Result<()> {
        same(
            "the number of features times classes",
            self.weights.len(),
            features.len().saturating_mul(self.biases.len()),
        )?;
        for (class, (row, &bias)) in
            self.weights.chunks(features.len().max(1)).zip(self.biases).enumerate()
        {
            take(
                class,
                if T::KIND == Kind::U8 {
                    i64::from(product(cast_slice(features), cast_slice(row))) + i64::from(bias)
                } else {
                    i64::from(
                        (dot(features, row)? + bias as f32 / self.unit as f32).to_bits() as i32
                    )
                },
            );
        }
        Ok(())
    }
}

impl Linear<'_, u8> {
    /// Each class's score in a ranking's fixed point, without floating point. `features` is as long
    /// as a row.
    #[inline]
    pub(super) fn for_each_score(&self, features: &[u8], mut take: impl FnMut(i32)) {
        // One division serves every class: it is slow on a small chip.
        let gain = i64::from(((CERTAIN as u32) << 10) / self.unit.max(1));
        for (row, &bias) in self.weights.chunks(features.len().max(1)).zip(self.biases) {
            let sum = i64::from(product(features, cast_slice(row))) + i64::from(bias);
            take(((sum * gain) >> 10).clamp(i32::MIN.into(), i32::MAX.into()) as i32);
        }
    }
}

/// The exact dot product of up to 65,536 unsigned with as many signed bytes.
#[inline(never)]
pub(super) fn product(unsigned: &[u8], signed: &[u8]) -> i32 {
    kernels::product_of_bytes(unsigned, bytemuck::must_cast_slice(signed))
}
