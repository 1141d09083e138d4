//! Vector exponentials, logarithms and roots, in place on slices.
//!
//! The results have the same bits on every backend. The bounds are relative errors for normal
//! results. On an error the slice is unchanged.
//!
//! ```
//! let mut values = [0.0, -200.0];
//! ventral::math::exp(&mut values)?;
//! assert_eq!(values, [1.0, 0.0]);
//! # Ok::<(), ventral::Error>(())
//! ```

use crate::error::{Error, Result, ensure};
use crate::kernels::elementwise;
use crate::map::AsMap;
use crate::simd::Backend;

/// The backend to run on, if `values` are finite.
fn checked(values: &[f32]) -> Result<Backend> {
    let backend = Backend::current();
    values.view().magnitude(backend).map(|_| backend)
}

/// Unlike `Iterator::all`, this has no early exit, and so runs on vectors.
fn all(values: &[f32], holds: impl Fn(f32) -> bool) -> bool {
    values.iter().fold(true, |all, &value| all & holds(value))
}

/// `e^x`, within 3e-7. Above 88.72 the result is infinite.
///
/// # Errors
/// [`Error::NotFinite`].
#[cfg_attr(on_demand, inline)]
pub fn exp(values: &mut [f32]) -> Result<()> {
    elementwise::exp(checked(values)?, values);
    Ok(())
}

/// The natural logarithm, within 5e-7.
///
/// # Errors
/// [`Error::NotFinite`], or [`Error::Parameter`] for a value that is not positive.
#[cfg_attr(on_demand, inline)]
pub fn ln(values: &mut [f32]) -> Result<()> {
    let backend = checked(values)?;
    ensure!(all(values, |x| x > 0.0), Error::Parameter("a logarithm needs positive values"));
    elementwise::ln(backend, values);
    Ok(())
}

/// The `p`-th root: correctly rounded for `p = 2`, else within 5e-7 for results from 1/16 to 16 and
/// within 4e-6 for all.
///
/// # Errors
/// [`Error::NotFinite`], or [`Error::Parameter`] for a negative value or `p < 1`.
#[cfg_attr(on_demand, inline)]
pub fn root(values: &mut [f32], p: f32) -> Result<()> {
    ensure!(
        (1.0..=f32::MAX).contains(&p),
        Error::Parameter("a root's p must be finite and at least 1")
    );
    let backend = checked(values)?;
    ensure!(all(values, |x| x >= 0.0), Error::Parameter("a root needs values of at least 0"));
    elementwise::root(backend, values, p);
    Ok(())
}

/// `1 / (1 + e^-x)`, within 2e-7 absolutely.
///
/// # Errors
/// [`Error::NotFinite`].
#[cfg_attr(on_demand, inline)]
pub fn sigmoid(values: &mut [f32]) -> Result<()> {
    elementwise::sigmoid(checked(values)?, values);
    Ok(())
}
