//! Fitting a linear readout by ridge regression.

use std::vec::Vec;

use nalgebra::DMatrix;
use rayon::prelude::*;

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
            let mut sums = DMatrix::zeros(dimensions, count);
            for first in (0..examples).step_by(BATCH) {
                let len = BATCH.min(examples - first);
                let batch = DMatrix::from_fn(dimensions, len, |dimension, at| {
                    centred(first + at, dimension)
                });
                sums.gemm(
                    1.0,
                    &batch,
                    &DMatrix::from_fn(len, count, |at, class| amount(first + at, class)),
                    1.0,
                );
            }
            sums
        };
        let weights = if examples >= dimensions {
            solve(
                gram(dimensions, examples, |dimension, example| centred(example, dimension))?,
                penalty,
                mix(&target),
            )?
        } else {
            let duals = solve(
                gram(examples, dimensions, centred)?,
                penalty,
                DMatrix::from_fn(examples, count, target),
            )?;
            mix(&|example, class| duals[(example, class)])
        };
        Self::rounded(&weights, &means, &shares)
    }

    /// Biases are worked out from the rounded weights, so that rounding does not shift a class.
    fn rounded(real: &DMatrix<f64>, means: &[f64], shares: &[f64]) -> Result<Self> {
        const FINEST_UNIT: f64 = (1 << 20) as f64;
        let is_bytes = T::KIND == Kind::U8;
        // No bias is larger than this, whichever way the weights round; half an i32 leaves room for that.
        let reach = |weights: &[f64]| {
            1.0 + weights.iter().zip(means).map(|(weight, mean)| (weight * mean).abs()).sum::<f64>()
        };
        let largest_bias = real.as_slice().chunks(means.len()).map(reach).fold(1.0, f64::max);
        let for_weights =
            if is_bytes { (255.0 * 127.0 / real.amax()).max(1.0) } else { FINEST_UNIT };
        let unit = for_weights.min(FINEST_UNIT).min(f64::from(i32::MAX / 2) / largest_bias).floor();
        ensure!(
            is_bytes || unit >= 1000.0,
            Error::Parameter(
                "the features lie too far from 0 for their spread; subtract their mean"
            )
        );
        let unit = unit.max(1.0);
        let step = 255.0 / unit;
        let real =
            if is_bytes { real.map(|weight| (weight / step).round() * step) } else { real.clone() };
        let weight = |&real: &f64| {
            if is_bytes { known_as((real / step).round() as i8) } else { known_as(real as f32) }
        };
        let biases = real.column_iter().zip(shares).map(|(weights, share)| {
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
/// Columns that one thread takes at once.
const PANEL: usize = 256;

/// The lower triangle of the products between `size` vectors of `terms` elements.
fn gram(size: usize, terms: usize, element: impl Fn(usize, usize) -> f64) -> Result<DMatrix<f64>> {
    let mut gram = super::zeroed::<f64>(size * size)?;
    for first in (0..terms).step_by(BATCH) {
        let batch = DMatrix::from_fn(size, BATCH.min(terms - first), |vector, at| {
            element(vector, first + at) as f32
        });
        gram.par_chunks_mut(PANEL * size).enumerate().for_each(|(panel, columns)| {
            let top = panel * PANEL;
            let products =
                batch.rows(top, size - top) * batch.rows(top, columns.len() / size).transpose();
            for (column, products) in
                columns.chunks_mut(size).zip(products.as_slice().chunks(size - top))
            {
                column[top..]
                    .iter_mut()
                    .zip(products)
                    .for_each(|(sum, &product)| *sum += f64::from(product));
            }
        });
    }
    Ok(DMatrix::from_vec(size, size, gram))
}

fn solve(mut gram: DMatrix<f64>, penalty: f32, mut targets: DMatrix<f64>) -> Result<DMatrix<f64>> {
    let mean = gram.trace() / gram.nrows() as f64;
    ensure!(mean.is_finite(), Error::Overflow);
    let ridge = if mean > 0.0 { f64::from(penalty) * mean } else { 1.0 };
    gram.set_diagonal(&gram.diagonal().add_scalar(ridge));
    let solved = factorise(&mut gram).is_some()
        && gram.solve_lower_triangular_mut(&mut targets)
        && gram.tr_solve_lower_triangular_mut(&mut targets);
    ensure!(solved, Error::Parameter("the penalty is too small for these features"));
    Ok(targets)
}

/// Replaces the lower triangle by its Cholesky factor. Going by panels turns nearly all of the
/// work into matrix products; `nalgebra`'s own goes column by column and waits for memory.
fn factorise(matrix: &mut DMatrix<f64>) -> Option<()> {
    let size = matrix.nrows();
    for top in (0..size).step_by(PANEL) {
        let width = PANEL.min(size - top);
        let earlier = matrix.view((top, 0), (size - top, top));
        let panel = matrix.view((top, top), (size - top, width))
            - earlier * earlier.rows(0, width).transpose();
        let corner = panel.rows(0, width).into_owned().cholesky()?.unpack();
        let inverse = corner.solve_lower_triangular(&DMatrix::identity(width, width))?;
        matrix.view_mut((top, top), (size - top, width)).copy_from(&(panel * inverse.transpose()));
    }
    Some(())
}
