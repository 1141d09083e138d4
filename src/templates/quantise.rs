//! Templates of few bits.

use crate::error::{Error, Result, ensure};
use crate::map::AsMap;
use crate::simd::Backend;

/// Rounds a template to `2^bits` evenly spaced levels from its least value to its greatest.
///
/// It shows what coarse weights do to a model. A bank stores them in as many bytes as before.
///
/// ```
/// let mut template = [-1.0, -0.2, 0.9, 1.2, 2.0];
/// ventral::templates::quantise(&mut template, 2)?;
/// assert_eq!(template, [-1.0, 0.0, 1.0, 1.0, 2.0]);
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// # Errors
/// If it is empty or not finite, or `bits` is not 1 to 16. It is then unchanged.
pub fn quantise(template: &mut [f32], bits: u32) -> Result<()> {
    ensure!((1..=16).contains(&bits), Error::Parameter("a template takes 1 to 16 bits"));
    template.view().shape().check()?;
    template.view().magnitude(Backend::current())?;
    let least = template.iter().copied().fold(f32::MAX, f32::min);
    let greatest = template.iter().copied().fold(f32::MIN, f32::max);
    let step = (greatest - least) / ((1 << bits) - 1) as f32;
    ensure!(step.is_finite(), Error::Overflow);
    if step > 0.0 {
        for value in template {
            *value = (least + step * libm::roundf((*value - least) / step)).min(greatest);
        }
    }
    Ok(())
}
