//! Fitting a linear readout by ridge regression.

mod likeness;
mod system;

use std::vec::Vec;

use ndarray::Array2;
use ndarray::linalg::general_mat_mul;
use system::Gram;

use crate::element::{Kind, Pixel, known_as};
use crate::error::{Error, Result, ensure, same, within};
use crate::map::{AsMap, MapView};
use crate::recognise::Linear;
use crate::simd::Backend;

/// A [`Linear`] readout that owns its numbers, fitted in closed form.
///
/// ```
/// use ventral::{Map, host::Ridge};
///
/// // One row of features per example, as `Run::run_batch` gives them.
/// let features = Map::from_rows([[250u8, 10], [200, 30], [20, 240], [0, 180]]);
/// let ridge = Ridge::fit(&features, &[0, 0, 1, 1], 0.01)?;
/// assert_eq!(ridge.linear().classify(&[40, 160])?, 1);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ridge<T: Pixel> {
    weights: Vec<T::Weight>,
    biases: Vec<i32>,
    unit: u32,
}

impl<T: Pixel> Ridge<T> {
    /// The most that the smaller of the numbers of examples and of features may be.
    pub const MAX_RANK: usize = 1 << 14;
    /// The most classes.
    pub const MAX_CLASSES: usize = 1 << 12;

    /// Regresses each class's indicator on the rows of `features`, with a free intercept. Classes
    /// count from 0. `penalty` is relative to the mean eigenvalue of the system solved; 0.01 suits most data.
    ///
    /// With `n` the smaller of the numbers of examples and features, it needs `8 n^2` bytes,
    /// plus 8 KiB for each feature and 8 bytes for each pair of a feature and a class.
    ///
    /// # Errors
    /// If there is not one class per row, a feature is not finite, `penalty` is not positive or too
    /// small for these features, or a size is above its limit.
    pub fn fit(
        features: &(impl AsMap<Element = T> + ?Sized),
        classes: &[usize],
        penalty: f32,
    ) -> Result<Self> {
        Self::fit_rows(features.view(), classes, penalty)
    }

    /// The readout.
    pub fn linear(&self) -> Linear<'_, T> {
        Linear::assemble(&self.weights, &self.biases, self.unit)
    }

    fn fit_rows(features: MapView<T>, classes: &[usize], penalty: f32) -> Result<Self> {
        let (examples, dimensions) = (features.shape().height, features.shape().row_len());
        features.shape().check()?;
        features.magnitude(Backend::current())?;
        same("the number of classes given", examples, classes.len())?;
        let count = classes.iter().max().map_or(0, |last| last.saturating_add(1));
        within("the number of classes", count, Self::MAX_CLASSES)?;
        within("the number of features", dimensions, Linear::<T>::MAX_FEATURES)?;
        within(
            "the smaller of the numbers of examples and features",
            examples.min(dimensions),
            Self::MAX_RANK,
        )?;
        ensure!(
            penalty > 0.0 && penalty.is_finite(),
            Error::Parameter("a penalty must be positive and finite")
        );

        let (mut means, mut shares) = (std::vec![0f64; dimensions], std::vec![0f64; count]);
        for (row, &class) in features.rows().zip(classes) {
            means
                .iter_mut()
                .zip(row)
                .for_each(|(mean, feature)| *mean += f64::from(feature.to_real()));
            shares[class] += 1.0;
        }
        means.iter_mut().chain(&mut shares).for_each(|sum| *sum /= examples as f64);
        let centred = |example, dimension: usize| {
            f64::from(features.row(example)[dimension].to_real()) - means[dimension]
        };
        let target = |example: usize, class| f64::from(classes[example] == class) - shares[class];
        // Each class's sum of `amount(example, class)` times the centred features.
        let mix = |amount: &dyn Fn(usize, usize) -> f64| {
            let mut sums = Array2::zeros((count, dimensions));
            for first in (0..examples).step_by(BATCH) {
                let len = BATCH.min(examples - first);
                let amounts =
                    Array2::from_shape_fn((count, len), |(class, at)| amount(first + at, class));
                let batch = Array2::from_shape_fn((len, dimensions), |(at, dimension)| {
                    centred(first + at, dimension)
                });
                general_mat_mul(1.0, &amounts, &batch, 1.0, &mut sums);
            }
            sums
        };
        let weights = if examples >= dimensions {
            gram(dimensions, examples, |dimension, example| centred(example, dimension))?
                .solve(penalty, mix(&target))?
        } else {
            let targets = Array2::from_shape_fn((count, examples), |(class, at)| target(at, class));
            let duals = gram(examples, dimensions, centred)?.solve(penalty, targets)?;
            mix(&|example, class| duals[(class, example)])
        };
        Self::rounded(weights.into_raw_vec_and_offset().0, &means, &shares)
    }

    /// Biases are worked out from the rounded weights, so that rounding does not shift a class.
    fn rounded(mut real: Vec<f64>, means: &[f64], shares: &[f64]) -> Result<Self> {
        const FINEST_UNIT: f64 = (1 << 20) as f64;
        let is_bytes = T::KIND == Kind::U8;
        // No bias is larger than this, whichever way the weights round; half an i32 leaves room for that.
        let reach = |weights: &[f64]| {
            1.0 + weights.iter().zip(means).map(|(weight, mean)| (weight * mean).abs()).sum::<f64>()
        };
        let largest_bias = real.chunks(means.len()).map(reach).fold(1.0, f64::max);
        let largest = real.iter().map(|weight| weight.abs()).fold(0.0, f64::max);
        let for_weights = if is_bytes { (255.0 * 127.0 / largest).max(1.0) } else { FINEST_UNIT };
        let unit = for_weights.min(FINEST_UNIT).min(f64::from(i32::MAX / 2) / largest_bias).floor();
        ensure!(is_bytes || unit >= 1000.0, Error::Uncentred);
        let unit = unit.max(1.0);
        let step = 255.0 / unit;
        if is_bytes {
            real.iter_mut().for_each(|weight| *weight = (*weight / step).round() * step);
        }
        let weight = |&real: &f64| {
            if is_bytes { known_as((real / step).round() as i8) } else { known_as(real as f32) }
        };
        let biases = real.chunks(means.len()).zip(shares).map(|(weights, share)| {
            let at_mean: f64 = weights.iter().zip(means).map(|(weight, mean)| weight * mean).sum();
            ((share - at_mean) * unit).round() as i32
        });
        Ok(Self {
            weights: real.iter().map(weight).collect(),
            biases: biases.collect(),
            unit: unit as u32,
        })
    }
}

/// Terms that are summed in `f32` before they join an `f64` total.
const BATCH: usize = 1024;

/// The products between `size` vectors of `terms` elements.
fn gram(size: usize, terms: usize, element: impl Fn(usize, usize) -> f64) -> Result<Gram> {
    let mut gram = Gram::zeros(size)?;
    for first in (0..terms).step_by(BATCH) {
        gram.add(&Array2::from_shape_fn((size, BATCH.min(terms - first)), |(vector, at)| {
            element(vector, first + at) as f32
        }))?;
    }
    Ok(gram)
}
