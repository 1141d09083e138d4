//! The normal equations: a Gram matrix, summed in batches and solved by Cholesky's method.

use std::vec::Vec;

use ndarray::{Array2, ArrayView1, ArrayView2, s};

use crate::error::{Error, Result, ensure};
use crate::host::parallel::for_each_share;
use crate::host::zeroed;

/// Rows or columns that are taken at once, so that nearly all of the work is matrix products.
const PANEL: usize = 256;

/// The products between `size` vectors, row by row. Only the lower triangle counts.
pub struct Gram {
    size: usize,
    sums: Vec<f64>,
}

impl Gram {
    pub fn zeros(size: usize) -> Result<Self> {
        Ok(Self { size, sums: zeroed(size * size)? })
    }

    /// Adds the products of the rows of `batch`, which hold some terms of each vector.
    pub fn add(&mut self, batch: &Array2<f32>) -> Result<()> {
        let size = self.size;
        for_each_share(&mut self.sums, PANEL * size, |first, share| {
            for (top, rows) in (first * PANEL..).step_by(PANEL).zip(share.chunks_mut(PANEL * size))
            {
                let bottom = top + rows.len() / size;
                let products =
                    batch.slice(s![top..bottom, ..]).dot(&batch.slice(s![..bottom, ..]).t());
                for (sums, products) in rows.chunks_mut(size).zip(products.rows()) {
                    sums.iter_mut().zip(products).for_each(|(sum, &term)| *sum += f64::from(term));
                }
            }
            Ok(())
        })
    }

    /// The solution for each row of `targets`, with `penalty` times the mean eigenvalue on the diagonal.
    pub fn solve(self, penalty: f32, mut targets: Array2<f64>) -> Result<Array2<f64>> {
        let mut matrix = Array2::from_shape_vec((self.size, self.size), self.sums).expect("square");
        let mean = matrix.diag().sum() / self.size as f64;
        ensure!(mean.is_finite(), Error::Overflow);
        let ridge = if mean > 0.0 { f64::from(penalty) * mean } else { 1.0 };
        matrix.diag_mut().mapv_inplace(|sum| sum + ridge);
        factorise(&mut matrix)?;
        for_each_share(targets.as_slice_mut().expect("row by row"), self.size, |_, share| {
            for row in share.chunks_mut(self.size) {
                substitute_forwards(matrix.view(), row);
                substitute_backwards(matrix.view(), row);
            }
            Ok(())
        })?;
        Ok(targets)
    }
}

/// Replaces the lower triangle by its Cholesky factor, a panel of columns at a time.
fn factorise(matrix: &mut Array2<f64>) -> Result<()> {
    let size = matrix.nrows();
    for top in (0..size).step_by(PANEL) {
        let end = size.min(top + PANEL);
        let earlier = matrix.slice(s![top.., ..top]);
        let panel = &matrix.slice(s![top.., top..end])
            - earlier.dot(&earlier.slice(s![..end - top, ..]).t());
        let corner = factor(panel.slice(s![..end - top, ..]))?;
        let mut inverse_transposed = Array2::eye(end - top);
        for mut row in inverse_transposed.rows_mut() {
            substitute_forwards(corner.view(), row.as_slice_mut().expect("row by row"));
        }
        matrix.slice_mut(s![top.., top..end]).assign(&panel.dot(&inverse_transposed));
    }
    Ok(())
}

/// The Cholesky factor of a small matrix's lower triangle, row by row.
fn factor(matrix: ArrayView2<f64>) -> Result<Array2<f64>> {
    let mut lower = Array2::zeros(matrix.dim());
    for (index, given) in matrix.rows().into_iter().enumerate() {
        let mut row = given.slice(s![..index]).to_vec();
        substitute_forwards(lower.view(), &mut row);
        let rest = given[index] - row.iter().map(|term| term * term).sum::<f64>();
        ensure!(rest.is_normal() && rest > 0.0, Error::PenaltyTooSmall);
        row.push(rest.sqrt());
        lower.slice_mut(s![index, ..=index]).assign(&ArrayView1::from(&row));
    }
    Ok(lower)
}

/// Solves `lower x = vector` in place, for as many rows as `vector` has.
fn substitute_forwards(lower: ArrayView2<f64>, vector: &mut [f64]) {
    for index in 0..vector.len() {
        let known = lower.slice(s![index, ..index]).dot(&ArrayView1::from(&vector[..index]));
        vector[index] = (vector[index] - known) / lower[(index, index)];
    }
}

/// Solves `transpose(lower) x = vector` in place.
fn substitute_backwards(lower: ArrayView2<f64>, vector: &mut [f64]) {
    for index in (0..vector.len()).rev() {
        let solved = vector[index] / lower[(index, index)];
        vector[index] = solved;
        let row = lower.row(index).to_slice().expect("row by row");
        vector[..index].iter_mut().zip(row).for_each(|(rest, term)| *rest -= solved * term);
    }
}
