//! How simple cells compare a patch with a template, and the kernels that do it.

use crate::element::{Coefficient, Kind, Pixel, Weight};
use crate::error::{Error, Result, ensure};
use crate::kernels::catalog::{self, Kernel};
use crate::kernels::energy::{self, Energies};
use crate::kernels::job::{EXACT_SQUARES, Job, Parameters, shift_for};
use crate::kernels::math::scale_for_squares;
use crate::kernels::readout::{self, Readout, Root, Writers};
use crate::metric::{Choice, Distance, Exponent, Metric};
use crate::templates::{Bank, Group};

/// What a layer's simple cells compute with templates of `C`: any [`Metric`] on `f32` or `u8`
/// templates, and [`Dot`] or [`Cosine`] on `f32` or `i8` ones.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot tune templates of `{C}`",
    note = "distances take `u8` or `f32` templates; `Dot` and `Cosine` take `i8` or `f32`"
)]
pub trait Tuning<C: Coefficient>: sealed::Tuning<C> {}

impl<C: Coefficient, M: sealed::Tuning<C>> Tuning<C> for M {}

/// The dot product of the patch and the template, within 1e-5 of the sum of its terms' magnitudes.
/// With `i8` templates the sum is exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dot;

/// The dot product divided by both lengths; 0 where the patch or the template is all zeros.
/// In `f32`, a patch under 1e-28 of the image's largest value counts as zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cosine;

/// A tuning as kernels.
pub struct Comparison<'a> {
    pub kernel: Kernel,
    pub parameters: Parameters<'a>,
    pub energies: Option<Energies>,
    /// Turns a group's dot products into cosines.
    pub(crate) normalise: Option<fn(&Job, &Group, &mut [u32])>,
    pub readout: Readout,
    pub writers: Writers,
    /// No `f32` layer's response is larger.
    pub reach: f32,
}

pub(super) mod sealed {
    use super::*;

    pub trait Tuning<C> {
        const NORMALISED: bool = false;

        /// `magnitude` bounds the pixels.
        fn comparison(&self, bank: &Bank<C>, magnitude: f32) -> Result<Comparison<'_>>;
    }
}

/// Whether plain `f32` sums of `len` powers of numbers up to `reach` stay far from both ends of the range.
fn powers_stay_in_range(reach: f32, root: Root, len: usize) -> bool {
    let p = match root {
        Root::None => 1,
        Root::Square => 2,
        Root::Cube => 3,
        Root::Fourth => 4,
    };
    let exponent = p * ((reach.to_bits() >> 23) as i32 - 126);
    exponent + (len.ilog2() as i32) < 126 && (exponent > -60 || p == 1 || reach < f32::MIN_POSITIVE)
}

impl<T: Pixel, M: Metric<T> + Distance> sealed::Tuning<T> for M {
    #[inline(always)]
    fn comparison(&self, bank: &Bank<T>, magnitude: f32) -> Result<Comparison<'_>> {
        let (spec, len) = (self.spec(), bank.shape().window.len());
        let mut choice = spec.fastest(len)?;
        let mut reach = 1.0;
        if T::KIND == Kind::F32 {
            reach = magnitude + bank.magnitude();
            ensure!(reach.is_finite(), Error::Overflow);
            if !powers_stay_in_range(reach, choice.readout.root, len) {
                choice = spec.safest(len)?;
            }
        }
        let Choice { mut kernel, mut parameters, mut readout } = choice;
        let (mut energies, mut writers) = (None, readout::ROUNDED);
        if readout.integer && spec.exponent() == Exponent::Two {
            writers = readout::EXACT_ROOTS;
            readout.shift = shift_for(readout.count as usize, EXACT_SQUARES);
            parameters.shift = readout.shift;
            if spec.measure.is_none() && len <= EXACT_SQUARES {
                (kernel, energies) =
                    (catalog::U8_EXPANDED_SQUARE, Some(energy::for_expansion as Energies));
            }
        } else if readout.integer {
            writers = readout::EXACT_MEANS;
        }
        Ok(Comparison { kernel, parameters, energies, normalise: None, readout, writers, reach })
    }
}

#[inline(always)]
fn products<C: Coefficient>(bank: &Bank<C>, magnitude: f32) -> Result<Comparison<'static>> {
    let len = bank.shape().window.len();
    let plain = Comparison {
        kernel: catalog::F32_PRODUCT,
        parameters: Parameters::NONE,
        energies: None,
        normalise: None,
        readout: Readout::PLAIN,
        writers: readout::ROUNDED,
        reach: 1.0,
    };
    if C::KIND == Kind::F32 {
        let reach = magnitude * bank.magnitude() * len as f32;
        ensure!(reach.is_finite(), Error::Overflow);
        return Ok(Comparison { reach, ..plain });
    }
    let shift = shift_for(len, 2 * EXACT_SQUARES);
    let readout =
        Readout { integer: true, shift, scale: bank.scale(), full_scale: 255.0, ..Readout::PLAIN };
    Ok(Comparison {
        kernel: catalog::U8_PRODUCT,
        parameters: Parameters { shift, ..Parameters::NONE },
        readout,
        ..plain
    })
}

#[inline(always)]
fn cosines<C: Coefficient>(bank: &Bank<C>, magnitude: f32) -> Result<Comparison<'static>> {
    let mut products = products(bank, magnitude)?;
    let energies: Energies = if C::KIND == Kind::F32 {
        let blank = magnitude < f32::MIN_POSITIVE || bank.magnitude() < f32::MIN_POSITIVE;
        ensure!(
            blank || magnitude * bank.magnitude() > 1e-28,
            Error::Parameter("the image and the templates are too faint for f32 products")
        );
        products.parameters.weight_scale = scale_for_squares(magnitude);
        energy::inverse_f32_lengths
    } else {
        energy::inverse_u8_lengths
    };
    let normalise = |job: &Job, group: &Group, responses: &mut [u32]| match group {
        Group::Blocks(blocks) => {
            energy::normalise_blocks(job, blocks, C::KIND != Kind::F32, responses)
        }
        Group::Single(template) => {
            energy::normalise_single(job, template, C::KIND != Kind::F32, responses)
        }
    };
    Ok(Comparison {
        normalise: Some(normalise),
        energies: Some(energies),
        readout: Readout::PLAIN,
        reach: 1.0,
        ..products
    })
}

impl<C: Weight> sealed::Tuning<C> for Dot {
    #[inline(always)]
    fn comparison(&self, bank: &Bank<C>, magnitude: f32) -> Result<Comparison<'_>> {
        products(bank, magnitude)
    }
}

impl<C: Weight> sealed::Tuning<C> for Cosine {
    const NORMALISED: bool = true;

    #[inline(always)]
    fn comparison(&self, bank: &Bank<C>, magnitude: f32) -> Result<Comparison<'_>> {
        cosines(bank, magnitude)
    }
}
