//! Lane-wise exponentials, logarithms and roots.
//!
//! With `FUSED` off, only correctly rounded operations are used, in a fixed order, so the bits are
//! the same on every backend. `u8` layers rely on that.

use core::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use crate::simd::Simd;

/// Minimax fit of `(2^f - 1) / f` on -1/2..1/2; relative error of `2^f` 9.2e-8.
#[allow(clippy::approx_constant)]
const EXP2: [f32; 5] = [0.693147, 0.24022242, 0.055507336, 0.009671513, 0.0013264727];
/// Minimax fit of `log2(1 + f) / f` on sqrt(1/2)-1..sqrt(2)-1; relative error 1.7e-7.
#[allow(clippy::approx_constant)]
const LOG2: [f32; 8] = [
    1.4426949,
    -0.7213528,
    0.48092324,
    -0.36023962,
    0.2870987,
    -0.24887687,
    0.23404233,
    -0.14581162,
];
/// Adding this rounds to an integer and leaves that integer, plus the exponent bias, in the low bits.
const ROUNDER: f32 = 12_582_912.0 + 127.0;

#[inline(always)]
pub fn mul_add<S: Simd, const FUSED: bool>(
    s: S,
    a: S::Vector,
    b: S::Vector,
    c: S::Vector,
) -> S::Vector {
    if FUSED { s.mul_add_f32(a, b, c) } else { s.add_f32(s.mul_f32(a, b), c) }
}

#[inline(always)]
pub fn clamp<S: Simd>(s: S, x: S::Vector, low: f32, high: f32) -> S::Vector {
    s.min_f32(s.max_f32(x, s.splat_f32(low)), s.splat_f32(high))
}

#[inline(always)]
fn polynomial<S: Simd, const FUSED: bool, const N: usize>(
    s: S,
    x: S::Vector,
    factors: [f32; N],
) -> S::Vector {
    let mut sum = s.splat_f32(factors[N - 1]);
    for power in 1..N {
        sum = mul_add::<S, FUSED>(s, sum, x, s.splat_f32(factors[N - 1 - power]));
    }
    sum
}

#[inline(always)]
fn exp2_near_zero<S: Simd, const FUSED: bool>(s: S, x: S::Vector) -> S::Vector {
    mul_add::<S, FUSED>(s, polynomial::<S, FUSED, 5>(s, x, EXP2), x, s.splat_f32(1.0))
}

/// `2^x` for `x <= 127`: exactly 1 at 0, and exactly 0 below -126.5.
#[inline(always)]
pub fn exp2<S: Simd, const FUSED: bool>(s: S, x: S::Vector) -> S::Vector {
    let x = s.max_f32(x, s.splat_f32(-127.0));
    let rounded = s.add_f32(x, s.splat_f32(ROUNDER));
    let fraction = s.sub_f32(x, s.sub_f32(rounded, s.splat_f32(ROUNDER)));
    s.mul_f32(exp2_near_zero::<S, FUSED>(s, fraction), s.shl_i32(rounded, 23))
}

/// `log2(x)` as an integer and a part within -1/2..1/2. Zero and denormals give about -127.
#[inline(always)]
fn log2_parts<S: Simd, const FUSED: bool>(s: S, x: S::Vector) -> [S::Vector; 2] {
    let exponent = s.shr_i32(s.sub_i32(x, s.splat_f32(FRAC_1_SQRT_2)), 23);
    let offset = s.sub_f32(s.sub_i32(x, s.shl_i32(exponent, 23)), s.splat_f32(1.0));
    [s.i32_to_f32(exponent), s.mul_f32(polynomial::<S, FUSED, 8>(s, offset, LOG2), offset)]
}

/// `x^exponent` for `x >= 0` and a result below 2^127.
#[inline(always)]
pub fn power<S: Simd, const FUSED: bool>(s: S, x: S::Vector, exponent: f32) -> S::Vector {
    let [whole, part] = log2_parts::<S, FUSED>(s, x);
    exp2::<S, FUSED>(s, s.mul_f32(s.add_f32(whole, part), s.splat_f32(exponent)))
}

/// The `p`-th root of `x >= 0`; denormals count as zero.
#[inline(always)]
pub fn root<S: Simd>(s: S, x: S::Vector, p: f32) -> S::Vector {
    s.if_less_i32(x, s.splat_f32(f32::MIN_POSITIVE), s.zero(), power::<S, false>(s, x, 1.0 / p))
}

/// `1 / (1 + e^(-gain * x))`, exactly 1/2 at 0. A true division keeps it monotone.
#[inline(always)]
pub fn sigmoid<S: Simd, const FUSED: bool>(s: S, x: S::Vector, gain: f32) -> S::Vector {
    let exponent = s.mul_f32(x, s.splat_f32((-gain * LOG2_E).max(f32::MIN)));
    // Above 2^127.5 the exponential is infinite, which makes the quotient exactly 0.
    let decay = exp2::<S, FUSED>(s, s.min_f32(exponent, s.splat_f32(128.0)));
    s.div_f32(s.splat_f32(1.0), s.add_f32(decay, s.splat_f32(1.0)))
}

/// `2^(whole + part)` over all of `f32`'s range, denormals and infinity included.
#[inline(always)]
fn exp2_parts<S: Simd>(s: S, whole: S::Vector, part: S::Vector) -> S::Vector {
    let whole = s.f32_to_i32(whole);
    let half = s.shr_i32(whole, 1);
    let mut result = exp2_near_zero::<S, false>(s, part);
    for exponent in [half, s.sub_i32(whole, half)] {
        result = s.mul_f32(result, s.shl_i32(s.add_i32(exponent, s.splat(127)), 23));
    }
    result
}

#[inline(always)]
fn round<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    s.sub_f32(s.add_f32(x, s.splat_f32(ROUNDER)), s.splat_f32(ROUNDER))
}

/// [`log2_parts`] that is also right for denormals.
#[inline(always)]
fn any_log2_parts<S: Simd>(s: S, x: S::Vector) -> [S::Vector; 2] {
    let smallest = s.splat_f32(f32::MIN_POSITIVE);
    // A denormal's bits, read as an integer, are its value times 2^149.
    let [whole, part] = log2_parts::<S, false>(s, s.if_less_i32(x, smallest, s.i32_to_f32(x), x));
    [s.sub_f32(whole, s.if_less_i32(x, smallest, s.splat_f32(149.0), s.zero())), part]
}

/// ln 2 in two pieces, the first so short that its product with an exponent is exact.
const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];

/// `e^x` for any finite `x`.
#[inline(always)]
pub fn any_exp<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    let mut rest = clamp(s, x, -105.0, 90.0);
    let whole = round(s, s.mul_f32(rest, s.splat_f32(LOG2_E)));
    for piece in LN_2 {
        rest = s.sub_f32(rest, s.mul_f32(whole, s.splat_f32(piece)));
    }
    exp2_parts(s, whole, s.mul_f32(rest, s.splat_f32(LOG2_E)))
}

/// `ln x` for any positive finite `x`.
#[inline(always)]
pub fn any_ln<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    let [whole, part] = any_log2_parts(s, x);
    s.mul_f32(s.add_f32(whole, part), s.splat_f32(core::f32::consts::LN_2))
}

/// The `p`-th root of any finite `x >= 0`.
#[inline(always)]
pub fn any_root<S: Simd>(s: S, x: S::Vector, p: f32) -> S::Vector {
    let [whole, part] = any_log2_parts(s, x);
    let divisor = s.splat_f32(p);
    let (whole, part) = (s.div_f32(whole, divisor), s.div_f32(part, divisor));
    let rounded = round(s, s.add_f32(whole, part));
    let result = exp2_parts(s, rounded, s.add_f32(s.sub_f32(whole, rounded), part));
    s.if_less_i32(s.zero(), x, s.min_f32(result, s.splat_f32(f32::MAX)), s.zero())
}

/// Replaces each word by `f` of it.
#[inline(always)]
pub fn map_in_place<S: Simd>(s: S, bytes: &mut [u8], f: impl Fn(S::Vector) -> S::Vector) {
    let mut vectors = bytes.chunks_exact_mut(S::BYTES);
    for vector in &mut vectors {
        s.store(f(s.load(vector)), vector);
    }
    let tail = vectors.into_remainder();
    if S::LANES > 1 && !tail.is_empty() {
        s.store_first(f(s.load_first(tail, tail.len())), tail);
    }
}
