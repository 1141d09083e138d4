//! The kernel for each way to compare, and what its responses mean.
//!
//! There is a function for each exponent, so that a program that names one metric compiles and links
//! no other's kernels. Distances are for `f32` and `u8`; [`Comparison::any_power`] takes `u16` too.

use core::marker::PhantomData;

use super::catalog::{self as of, Kernel, SingleKernel};
use super::compare::Comparison;
use super::job::{EXACT_SQUARES, Parameters, shift_for};
use super::math::scale_for_squares;
use super::orders::weighted;
use super::readout::{self, Readout, Root};
use super::{energy, expansion};
use crate::element::{Kind, Number, full_scale};
use crate::simd::CHIP;

/// The `p` of a distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exponent {
    One,
    Two,
    Three,
    Four,
    Infinite,
    Other(f32),
}

impl Exponent {
    #[inline]
    pub const fn p(self) -> f32 {
        match self {
            Self::One => 1.0,
            Self::Two => 2.0,
            Self::Three => 3.0,
            Self::Four => 4.0,
            Self::Infinite => f32::INFINITY,
            Self::Other(p) => p,
        }
    }
}

/// One weight for each element of a window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weighting<'a, T> {
    pub weights: &'a [T],
    /// What the kernels multiply `f32` weights by, and the sum of the weights as they see them.
    pub scale: f32,
    pub total: f32,
    /// How many weights are positive, if those are all equal.
    pub mask_count: Option<u32>,
}

impl<'a, T: Number> Weighting<'a, T> {
    #[inline(always)]
    fn parameters(&self) -> Parameters<'a> {
        let weights = bytemuck::must_cast_slice(self.weights);
        Parameters { weights, weight_scale: self.scale, ..Parameters::NONE }
    }
}

/// The first for elements of `f32`, else the second. The other is not compiled.
macro_rules! by_type {
    ($floats:expr, $bytes:expr) => {
        if const { matches!(C::KIND, Kind::F32) } { $floats } else { $bytes }
    };
}

impl<'a, C: Number> Comparison<'a, C> {
    /// For a kernel whose responses are floats: sums of `count` powers.
    #[inline(always)]
    fn of_reals(kernel: Kernel, root: Root, count: usize) -> Self {
        Self {
            kernel,
            parameters: None,
            shift: 0,
            energies: None,
            singles_take_energies: true,
            normalise: None,
            readout: Readout {
                count: count as u32,
                root,
                full_scale: full_scale::<C>(),
                ..Readout::PLAIN
            },
            writers: readout::ROUNDED,
            coefficient: PhantomData,
        }
    }

    /// For a kernel whose responses are exact sums of `count` differences of bytes.
    #[inline(always)]
    fn of_sums(kernel: Kernel, count: usize) -> Self {
        let reals = Self::of_reals(kernel, Root::None, count);
        let readout = Readout { integer: true, ..reals.readout };
        Self { readout, writers: readout::EXACT_MEANS, ..reals }
    }

    /// The same for their squares, whose sums may have to drop low bits.
    #[inline(always)]
    fn of_squares(kernel: Kernel, count: usize) -> Self {
        let (sums, shift) = (Self::of_sums(kernel, count), shift_for(count, EXACT_SQUARES));
        Self {
            shift,
            readout: Readout { root: Root::Square, shift, ..sums.readout },
            writers: readout::EXACT_ROOTS,
            ..sums
        }
    }

    #[inline(always)]
    pub fn absolute(len: usize) -> Self {
        by_type!(
            Self::of_reals(of::f32_absolute::KERNEL, Root::None, len),
            if const { CHIP } {
                Self::of_sums(of::u8_absolute::KERNEL, len)
            } else {
                let whole = len <= EXACT_SQUARES;
                let kernel = if whole { expansion::ABSOLUTE } else { of::u8_absolute::KERNEL };
                let energies = whole.then_some(energy::totals as _);
                Self { energies, singles_take_energies: false, ..Self::of_sums(kernel, len) }
            }
        )
    }

    /// This and the next two may overflow or underflow in `f32`.
    #[inline(always)]
    pub fn square(len: usize) -> Self {
        by_type!(Self::of_reals(of::f32_square::KERNEL, Root::Square, len), {
            let whole = len <= EXACT_SQUARES;
            let kernel = if whole { expansion::WHOLE } else { expansion::IN_PIECES };
            let energies = whole.then_some(energy::for_expansion as _);
            Self { energies, ..Self::of_squares(kernel, len) }
        })
    }

    #[inline(always)]
    pub fn cube(len: usize) -> Self {
        Self::of_reals(by_type!(of::f32_cube::KERNEL, of::u8_cube::KERNEL), Root::Cube, len)
    }

    #[inline(always)]
    pub fn fourth(len: usize) -> Self {
        Self::of_reals(by_type!(of::f32_fourth::KERNEL, of::u8_fourth::KERNEL), Root::Fourth, len)
    }

    #[inline(always)]
    pub fn largest(_len: usize) -> Self {
        by_type!(
            Self::of_reals(of::f32_largest::KERNEL, Root::None, 1),
            Self::of_sums(of::u8_largest::KERNEL, 1)
        )
    }

    /// The one path for any exponent, any weights and any magnitude. Its responses are already rooted.
    #[inline(always)]
    pub fn any_power(p: f32, len: usize, weighting: Option<&Weighting<'a, C>>) -> Self {
        let kernel = by_type!(
            of::f32_any_power::KERNEL,
            if const { matches!(C::KIND, Kind::U16) } {
                of::U16_ANY_POWER
            } else {
                of::u8_any_power::KERNEL
            }
        );
        let parameters = Parameters {
            p: p.min(f32::MAX),
            total_weight: weighting.map_or(len as f32, |weighting| weighting.total),
            ..weighting.map_or(Parameters::NONE, Weighting::parameters)
        };
        Self { parameters: Some(parameters), ..Self::of_reals(kernel, Root::None, 1) }
    }

    #[inline(always)]
    pub fn uniform(exponent: Exponent, len: usize) -> Self {
        match exponent {
            Exponent::One => Self::absolute(len),
            Exponent::Two => Self::square(len),
            Exponent::Three => Self::cube(len),
            Exponent::Four => Self::fourth(len),
            Exponent::Infinite => Self::largest(len),
            Exponent::Other(p) => Self::any_power(p, len, None),
        }
    }

    #[inline(always)]
    pub fn weighted(exponent: Exponent, weighting: &Weighting<'a, C>) -> Self {
        let parameters = Some(weighting.parameters());
        let graded = |kernel, root| {
            let sums = Self::of_reals(kernel, root, 1);
            Self { readout: Readout { scale: 1.0 / weighting.total, ..sums.readout }, ..sums }
        };
        let unweighted = match (exponent, weighting.mask_count.map(|count| count as usize)) {
            (Exponent::One, Some(count)) if const { matches!(C::KIND, Kind::U8) } => {
                Self::of_sums(of::u8_masked_absolute::KERNEL, count)
            }
            (Exponent::Two, Some(count)) if const { matches!(C::KIND, Kind::U8) } => {
                Self::of_squares(of::u8_masked_square::KERNEL, count)
            }
            (Exponent::One, _) => graded(
                by_type!(of::f32_weighted_absolute::KERNEL, of::u8_weighted_absolute::KERNEL),
                Root::None,
            ),
            (Exponent::Two, _) => graded(
                by_type!(of::f32_weighted_square::KERNEL, of::u8_weighted_square::KERNEL),
                Root::Square,
            ),
            (Exponent::Infinite, _) => by_type!(
                Self::of_reals(of::f32_weighted_largest::KERNEL, Root::None, 1),
                Self::of_sums(of::u8_masked_largest::KERNEL, 1)
            ),
            _ => return Self::any_power(exponent.p(), weighting.weights.len(), Some(weighting)),
        };
        Self { parameters, ..unweighted }
    }

    /// The same weighted squares of bytes, expanded for a layer's blocks.
    #[inline(always)]
    pub fn with_expanded_blocks(self, weighting: &Weighting<C>) -> Self {
        if weighting.mask_count.is_some() || weighting.weights.len() > EXACT_SQUARES {
            return self;
        }
        let joiner = self.kernel.joiner.with_whole_blocks();
        Self {
            kernel: Kernel { blocks: weighted::blocks, joiner, ..self.kernel },
            energies: Some(weighted::energies),
            shift: shift_for(weighting.total as usize, EXACT_SQUARES),
            ..self
        }
    }

    /// Dot products, with `i8` templates whose unit stands for `scale`.
    #[inline(always)]
    pub fn product(len: usize, scale: f32) -> Self {
        by_type!(Self::of_reals(of::f32_product::KERNEL, Root::None, 1), {
            let reals = Self::of_reals(of::u8_product::KERNEL, Root::None, 1);
            let shift = shift_for(len, 2 * EXACT_SQUARES);
            let readout = Readout { integer: true, shift, scale, ..reals.readout };
            Self { shift, readout, ..reals }
        })
    }

    /// Cosines, of `f32` pixels up to `magnitude`.
    #[inline(always)]
    pub fn cosine(len: usize, magnitude: f32) -> Self {
        let products = Self { readout: Readout::PLAIN, ..Self::product(len, 1.0) };
        by_type!(
            Self {
                parameters: Some(Parameters {
                    weight_scale: scale_for_squares(magnitude),
                    ..Parameters::NONE
                }),
                energies: Some(energy::inverse_f32_lengths),
                normalise: Some(energy::normalise::<false>),
                ..products
            },
            Self {
                energies: Some(energy::inverse_u8_lengths),
                normalise: Some(energy::normalise::<true>),
                ..products
            }
        )
    }

    /// This and the next two add an order for short vectors, with which they [screen](Self::screen).
    #[inline(always)]
    pub fn absolute_screen(len: usize) -> Self {
        Self::absolute(len).with_single(by_type!(of::f32_absolute::screen, of::u8_absolute::screen))
    }

    #[inline(always)]
    pub fn square_screen(len: usize) -> Self {
        Self::square(len).with_single(by_type!(of::f32_square::screen, of::u8_square::screen))
    }

    #[inline(always)]
    pub fn largest_screen(len: usize) -> Self {
        Self::largest(len).with_single(by_type!(of::f32_largest::screen, of::u8_largest::screen))
    }

    #[inline(always)]
    fn with_single(self, single: SingleKernel) -> Self {
        Self { kernel: Kernel { single, ..self.kernel }, ..self }
    }
}
