//! The nonlinearities of simple cells.

use core::f32::consts::LOG2_E;

use bytemuck::{must_cast_slice, must_cast_slice_mut};

use super::fold::Fold;
use super::math::{bytes_of, decay_exponent, exp2, layer_exp2, map, sigmoid_of_decay};
use crate::simd::{Backend, Lattice, LatticeMut, Simd, Unrolled, dispatch};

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
                let factor = factor_for::<_, FUSED>(s, gain, cell.offset - shared);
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

/// The bits of what turns [`decays`] into those of an offset that is `further` on.
#[inline(always)]
fn factor_for<S: Simd, const FUSED: bool>(s: S, gain: f32, further: f32) -> u32 {
    s.first_lane(exp2::<_, FUSED>(s, decay_exponent(s, s.splat_f32(further), gain)))
}

/// [`activate`] and a sum across in one pass, for a `u8` layer's cell of sigmoids whose offset is
/// `further` on than that of their [`decays`]. Sites are whole blocks, and a run's members at most [`GRID`].
///
/// Sigmoids wait for the divider, and meanwhile a running sum costs nothing. On the grid it is an
/// integer, so a region's sum is exactly that at its end less that at its start.
#[cfg_attr(on_demand, inline)]
pub fn add_sigmoids(fold: &Fold, [gain, further]: [f32; 2], decays: &[u8], target: &mut [u8]) {
    dispatch!(fold.backend, s => {
        let (factor, two) = (factor_for::<_, false>(s, gain, further), Unrolled::<_, 2>(s));
        if fold.run_bytes.is_multiple_of(bytes_of(two)) {
            running_sums(two, fold, factor, decays, target)
        } else {
            running_sums(s, fold, factor, decays, target)
        }
    });
}

#[inline(always)]
fn running_sums<S: Simd>(s: S, fold: &Fold, factor: u32, decays: &[u8], target: &mut [u8]) {
    let Fold { rows, runs: (runs, run_step), members: (members, site), .. } = *fold;
    let (step, vectors) = (run_step / site, (site / S::BYTES, S::BYTES));
    let mut decays =
        Lattice::new(decays, [rows, vectors, ((runs - 1) * step + members, site)], S::BYTES);
    let mut target =
        LatticeMut::new(target, [(rows.0, runs * site), vectors, (runs, site)], S::BYTES);
    let rounder = s.splat_f32(ROUNDER);
    while decays.left(0) > 0 {
        let (mut decays, mut target) = (decays.take(0), target.take(0));
        while decays.left(1) > 0 {
            let (mut decays, mut target, mut total) = (decays.take(1), target.take(1), s.zero());
            // The next region to start and to end, and the members that are left at those times.
            let (mut starting, mut ending) = (0, 0);
            let (mut start, mut end) = (decays.left(2), decays.left(2) - members);
            while ending < runs {
                let starts = start > end && starting < runs;
                while decays.left(2) > if starts { start } else { end } {
                    let decay = s.mul_f32(s.load(decays.take(2).first()), s.splat(factor));
                    let raised = s.add_f32(sigmoid_of_decay(s, decay), rounder);
                    total = s.add_i32(total, s.sub_i32(raised, rounder));
                }
                if starts {
                    s.store(total, target.at([0, 0, starting]));
                    (starting, start) = (starting + 1, start.saturating_sub(step));
                } else {
                    let sum = target.at([0, 0, ending]);
                    let steps = s.i32_to_f32(s.sub_i32(total, s.load(sum)));
                    s.store(s.mul_f32(steps, s.splat_f32(1.0 / GRID as f32)), sum);
                    (ending, end) = (ending + 1, end.saturating_sub(step));
                }
            }
        }
    }
}

/// Adding this rounds to the [`GRID`], and leaves the number of its steps in the low bits.
const ROUNDER: f32 = ((1 << 23) / GRID) as f32;

#[inline(always)]
fn on_grid<S: Simd, const FUSED: bool>(s: S, x: S::Vector) -> S::Vector {
    let rounder = s.splat_f32(ROUNDER);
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
