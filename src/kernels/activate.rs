//! The nonlinearities of simple cells.

use core::f32::consts::LOG2_E;

use bytemuck::{must_cast_slice, must_cast_slice_mut};

use super::math::{decay_exponent, exp2, layer_exp2, map, sigmoid_of_decay};
use crate::simd::{Backend, Simd, dispatch};

/// The function that a [cell](crate::Cells) applies to `x`, a response less its threshold.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Activation<'a> {
    /// `1 / (1 + exp(-gain * x))`, within 4e-6 of that for the response as computed.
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
    /// `exp(-x^2 / (2 * width^2))`, within 1e-6 likewise.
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
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub activation: Activation<'a>,
    pub index: usize,
    pub offset: f32,
    /// If set, the responses have been through [`decays`] with this offset.
    pub shared_offset: Option<f32>,
}

#[inline(always)]
fn activate_on<S: Simd, const FUSED: bool>(
    s: S,
    cell: &Cell,
    responses: &[f32],
    activated: &mut [f32],
) {
    let cell = &{ *cell };
    let (responses, activated): (&[u8], &mut [u8]) =
        (must_cast_slice(responses), must_cast_slice_mut(activated));
    macro_rules! each {
        (bounded $s:ident, $x:ident => $result:expr) => {
            each!($s, $x => on_grid::<_, FUSED>($s, $result))
        };
        ($s:ident, $x:ident => $result:expr) => {
            map!($s, responses => activated, response => {
                let $x = $s.add_f32(response, $s.splat_f32(cell.offset));
                $result
            })
        };
    }
    match cell.activation {
        Activation::Sigmoid { gain } => match cell.shared_offset {
            None => {
                each!(bounded s, x => sigmoid_of_decay(s, layer_exp2::<_, FUSED>(s, decay_exponent(s, x, gain))))
            }
            Some(shared) => {
                let factor = s.first_lane(exp2::<_, FUSED>(
                    s,
                    decay_exponent(s, s.splat_f32(cell.offset - shared), gain),
                ));
                map!(s, responses => activated, decay => on_grid::<_, FUSED>(s, sigmoid_of_decay(s, s.mul_f32(decay, s.splat(factor)))))
            }
        },
        Activation::Step => each!(s, x => s.if_less_i32(s.zero(), x, s.splat_f32(1.0), s.zero())),
        Activation::Rectifier => each!(s, x => s.max_f32(x, s.zero())),
        Activation::Magnitude => each!(s, x => s.abs_f32(x)),
        Activation::Gaussian { width } => each!(bounded s, x => {
            let deviations = s.mul_f32(x, s.splat_f32(1.0 / width));
            layer_exp2::<_, FUSED>(s, s.mul_f32(s.mul_f32(deviations, deviations), s.splat_f32(-0.5 * LOG2_E)))
        }),
        Activation::Powers => each!(s, x => {
            let mut power = x;
            for _ in 0..cell.index {
                power = s.mul_f32(power, x);
            }
            power
        }),
        // The caller applies it, to the lanes that hold responses.
        Activation::Custom(_) => each!(s, x => x),
    }
}

/// Applies `cell` to `values`. Both slices hold whole vectors. With `FUSED` off, the bits are the
/// same on every backend.
pub fn activate<const FUSED: bool>(
    backend: Backend,
    cell: &Cell,
    values: &[f32],
    activated: &mut [f32],
) {
    dispatch!(backend, s => activate_on::<_, FUSED>(s, cell, values, activated));
}

#[inline(always)]
fn on_grid<S: Simd, const FUSED: bool>(s: S, x: S::Vector) -> S::Vector {
    let rounder = s.splat_f32(((1 << 23) / GRID) as f32);
    if const { FUSED } { x } else { s.sub_f32(s.add_f32(x, rounder), rounder) }
}

/// Sigmoids whose offsets lie within this of a shared one, times the gain, can share one exponential:
/// where that saturates, they all do.
pub const SHARED_REACH: f32 = 64.0;

/// Replaces each value `x` by `e^(-gain * (x + offset))`.
pub fn decays<const FUSED: bool>(backend: Backend, gain: f32, offset: f32, values: &mut [f32]) {
    let bytes: &mut [u8] = must_cast_slice_mut(values);
    dispatch!(backend, s => map!(s, bytes, x => {
        layer_exp2::<_, FUSED>(s, decay_exponent(s, s.add_f32(x, s.splat_f32(offset)), gain))
    }));
}
