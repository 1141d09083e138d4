//! The nonlinearities of simple cells.

use core::f32::consts::LOG2_E;

use super::math::{exp2, sigmoid};
use crate::simd::{Backend, Simd, dispatch};

/// The function that a [cell](crate::Cells) applies to a response `x`, its offset added.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Activation<'a> {
    /// `1 / (1 + exp(-gain * x))`, within 2e-7.
    Sigmoid {
        /// Four times the slope at 0.
        gain: f32,
    },
    /// 1 where `x > 0`, else 0.
    Step,
    /// `max(x, 0)`.
    Rectifier,
    /// `|x|`.
    Magnitude,
    /// `exp(-x^2 / (2 * width^2))`, within 3e-7.
    Gaussian {
        /// The standard deviation.
        width: f32,
    },
    /// `x` in the first cell, `x^2` in the second and so on: pooled by the mean, the raw moments.
    Powers,
    /// Your own function. It runs once per response and cell, without SIMD.
    Custom(&'a (dyn Fn(f32) -> f32 + Sync)),
}

impl Activation<'_> {
    /// Whether every result lies in 0..=1.
    pub(crate) const fn is_bounded(&self) -> bool {
        matches!(self, Self::Sigmoid { .. } | Self::Step | Self::Gaussian { .. })
    }
}

impl core::fmt::Debug for Activation<'_> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self {
            Self::Sigmoid { gain } => {
                formatter.debug_struct("Sigmoid").field("gain", gain).finish()
            }
            Self::Gaussian { width } => {
                formatter.debug_struct("Gaussian").field("width", width).finish()
            }
            Self::Step => formatter.write_str("Step"),
            Self::Rectifier => formatter.write_str("Rectifier"),
            Self::Magnitude => formatter.write_str("Magnitude"),
            Self::Powers => formatter.write_str("Powers"),
            Self::Custom(_) => formatter.write_str("Custom(..)"),
        }
    }
}

/// In `u8` layers bounded activations are rounded to multiples of one over this, so that sums of up
/// to this many are exact in any order.
pub const GRID: usize = 1 << 12;

/// One cell of a layer.
pub struct Cell<'a> {
    pub activation: Activation<'a>,
    pub index: usize,
    pub offset: f32,
}

/// Applies `cell` to `responses`. Both slices hold whole vectors. With `FUSED` off, the bits are the
/// same on every backend.
#[inline(always)]
fn activate<S: Simd, const FUSED: bool>(
    s: S,
    cell: &Cell,
    responses: &[u32],
    activated: &mut [u32],
) {
    let offset = s.splat_f32(cell.offset);
    let rounder = s.splat_f32(((1 << 23) / GRID) as f32);
    macro_rules! each {
        (bounded $x:ident => $result:expr) => {
            each!($x => if FUSED { $result } else { s.sub_f32(s.add_f32($result, rounder), rounder) })
        };
        ($x:ident => $result:expr) => {
            for (from, to) in responses.chunks_exact(S::LANES).zip(activated.chunks_exact_mut(S::LANES)) {
                let $x = s.add_f32(s.load_words(from), offset);
                s.store_words($result, to);
            }
        };
    }
    match cell.activation {
        Activation::Sigmoid { gain } => each!(bounded x => sigmoid::<S, FUSED>(s, x, gain)),
        Activation::Step => each!(x => s.if_less_i32(s.zero(), x, s.splat_f32(1.0), s.zero())),
        Activation::Rectifier => each!(x => s.max_f32(x, s.zero())),
        Activation::Magnitude => each!(x => s.abs_f32(x)),
        Activation::Gaussian { width } => each!(bounded x => {
            let deviations = s.mul_f32(x, s.splat_f32(1.0 / width));
            exp2::<S, FUSED>(s, s.mul_f32(s.mul_f32(deviations, deviations), s.splat_f32(-0.5 * LOG2_E)))
        }),
        Activation::Powers => each!(x => {
            let mut power = x;
            for _ in 0..cell.index {
                power = s.mul_f32(power, x);
            }
            power
        }),
        // The caller applies it, to the lanes that hold responses.
        Activation::Custom(_) => each!(x => x),
    }
}

pub fn activate_fused(backend: Backend, cell: &Cell, responses: &[u32], activated: &mut [u32]) {
    dispatch!(backend, s => activate::<_, true>(s, cell, responses, activated));
}

pub fn activate_alike(backend: Backend, cell: &Cell, responses: &[u32], activated: &mut [u32]) {
    dispatch!(backend, s => activate::<_, false>(s, cell, responses, activated));
}
