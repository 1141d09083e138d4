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

use bytemuck::cast_slice_mut;

use crate::error::{Error, Result, ensure};
use crate::kernels::math::{self as lanes, map};
use crate::kernels::scan::magnitude;
use crate::simd::{Backend, Simd, dispatch};

macro_rules! map_finite {
    ($values:ident, $([only if $valid:expr, else $rule:literal])? $s:ident, $x:ident => $result:expr) => {{
        let backend = Backend::current();
        ensure!(magnitude(backend, $values).is_finite(), Error::NotFinite);
        $(ensure!($values.iter().fold(true, |all, &$x| all & $valid), Error::Parameter($rule));)?
        let bytes = cast_slice_mut::<f32, u8>($values);
        dispatch!(backend, $s => map!($s, bytes, $x => $result));
        Ok(())
    }};
}

/// `e^x`, within 3e-7. Above 88.72 the result is infinite.
///
/// # Errors
/// [`Error::NotFinite`].
pub fn exp(values: &mut [f32]) -> Result<()> {
    map_finite!(values, s, x => lanes::any_exp(s, x))
}

/// The natural logarithm, within 5e-7.
///
/// # Errors
/// [`Error::NotFinite`], or [`Error::Parameter`] for a value that is not positive.
pub fn ln(values: &mut [f32]) -> Result<()> {
    map_finite!(values, [only if x > 0.0, else "a logarithm needs positive values"] s, x => lanes::any_ln(s, x))
}

/// The `p`-th root: correctly rounded for `p = 2`, else within 5e-7 for results from 1/16 to 16 and
/// within 4e-6 for all.
///
/// # Errors
/// [`Error::NotFinite`], or [`Error::Parameter`] for a negative value or `p < 1`.
pub fn root(values: &mut [f32], p: f32) -> Result<()> {
    ensure!(
        (1.0..=f32::MAX).contains(&p),
        Error::Parameter("a root's p must be finite and at least 1")
    );
    map_finite!(values, [only if x >= 0.0, else "a root needs values of at least 0"] s, x => {
        if p == 2.0 { s.sqrt_f32(x) } else { lanes::any_root(s, x, p) }
    })
}

/// `1 / (1 + e^-x)`, within 2e-7 absolutely.
///
/// # Errors
/// [`Error::NotFinite`].
pub fn sigmoid(values: &mut [f32]) -> Result<()> {
    map_finite!(values, s, x => lanes::sigmoid_of_decay(s, lanes::exp2::<_, false>(s, lanes::decay_exponent(s, x, 1.0))))
}
