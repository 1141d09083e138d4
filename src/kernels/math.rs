//! Lane-wise exponentials, logarithms and roots.
//!
//! With `FUSED` off, only correctly rounded operations are used, in a fixed order, so the bits are
//! the same on every backend. `u8` layers rely on that.

use core::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use crate::simd::{BASELINE, CHIP, Simd, for_each_below};

/// Minimax fit of `(2^f - 1) / f` on -1/2..1/2; relative error of `2^f` 9.2e-8.
#[allow(clippy::approx_constant)]
const EXP2: [f32; 5] = [0.693147, 0.24022242, 0.055507336, 0.009671513, 0.0013264727];
/// The same with a relative error of 1.1e-4, which is plenty for what comes from `u8` pixels.
const COARSE_EXP2: [f32; 3] = [0.6932829, 0.24221095, 0.05500893];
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

#[cfg_attr(optimised, inline(always))]
pub fn mul_add<S: Simd, const FUSED: bool>(
    s: S,
    a: S::Vector,
    b: S::Vector,
    c: S::Vector,
) -> S::Vector {
    if const { FUSED } { s.mul_add_f32(a, b, c) } else { s.add_f32(s.mul_f32(a, b), c) }
}

#[cfg_attr(optimised, inline(always))]
pub fn clamp<S: Simd>(s: S, x: S::Vector, low: f32, high: f32) -> S::Vector {
    s.min_f32(s.max_f32(x, s.splat_f32(low)), s.splat_f32(high))
}

#[cfg_attr(optimised, inline(always))]
fn polynomial<S: Simd, const FUSED: bool, const N: usize>(
    s: S,
    x: S::Vector,
    factors: [f32; N],
) -> S::Vector {
    let mut sum = s.splat_f32(factors[N - 1]);
    for_each_below!(1 2 3 4 5 6 7; N, power => {
        sum = mul_add::<S, FUSED>(s, sum, x, s.splat_f32(factors[N - 1 - power]));
    });
    sum
}

#[cfg_attr(optimised, inline(always))]
fn exp2_near_zero<S: Simd, const FUSED: bool>(s: S, x: S::Vector) -> S::Vector {
    mul_add::<S, FUSED>(s, polynomial::<S, FUSED, 5>(s, x, EXP2), x, s.splat_f32(1.0))
}

/// `2^x` for `x <= 127`: exactly 1 at 0, and exactly 0 below -126.5.
#[cfg_attr(optimised, inline(always))]
pub fn exp2<S: Simd, const FUSED: bool>(s: S, x: S::Vector) -> S::Vector {
    let [scale, fraction] = split_exponent(s, x);
    s.mul_f32(exp2_near_zero::<S, FUSED>(s, fraction), scale)
}

/// [`exp2`] for cells and soft pooling: as accurate with `FUSED`, and coarse for `u8` without.
#[cfg_attr(optimised, inline(always))]
pub fn layer_exp2<S: Simd, const FUSED: bool>(s: S, x: S::Vector) -> S::Vector {
    if const { FUSED } {
        return exp2::<S, true>(s, x);
    }
    let [scale, fraction] = split_exponent(s, x);
    s.mul_f32(
        mul_add::<S, false>(
            s,
            polynomial::<S, false, 3>(s, fraction, COARSE_EXP2),
            fraction,
            s.splat_f32(1.0),
        ),
        scale,
    )
}

/// Two to the integer nearest `x`, and what is left of `x`.
#[cfg_attr(optimised, inline(always))]
fn split_exponent<S: Simd>(s: S, x: S::Vector) -> [S::Vector; 2] {
    let x = s.max_f32(x, s.splat_f32(-127.0));
    let rounded = s.add_f32(x, s.splat_f32(ROUNDER));
    [s.shl_i32(rounded, 23), s.sub_f32(x, s.sub_f32(rounded, s.splat_f32(ROUNDER)))]
}

/// `log2(x)` as an integer and a part within -1/2..1/2. Zero and denormals give about -127.
#[cfg_attr(optimised, inline(always))]
fn log2_parts<S: Simd, const FUSED: bool>(s: S, x: S::Vector) -> [S::Vector; 2] {
    let exponent = s.shr_i32(s.sub_i32(x, s.splat_f32(FRAC_1_SQRT_2)), 23);
    let offset = s.sub_f32(s.sub_i32(x, s.shl_i32(exponent, 23)), s.splat_f32(1.0));
    [s.i32_to_f32(exponent), s.mul_f32(polynomial::<S, FUSED, 8>(s, offset, LOG2), offset)]
}

/// `x^exponent` for `x >= 0` and a result below 2^127.
#[cfg_attr(optimised, inline(always))]
pub fn power<S: Simd, const FUSED: bool>(s: S, x: S::Vector, exponent: f32) -> S::Vector {
    let [whole, part] = log2_parts::<S, FUSED>(s, x);
    exp2::<S, FUSED>(s, s.mul_f32(s.add_f32(whole, part), s.splat_f32(exponent)))
}

/// The `p`-th root of `x >= 0`; denormals count as zero.
#[cfg_attr(optimised, inline(always))]
pub fn root<S: Simd>(s: S, x: S::Vector, p: f32) -> S::Vector {
    s.if_less_i32(x, s.splat_f32(f32::MIN_POSITIVE), s.zero(), power::<S, false>(s, x, 1.0 / p))
}

/// The power of two that equals `e^(-gain * x)`, capped where it is infinite.
#[cfg_attr(optimised, inline(always))]
pub fn decay_exponent<S: Simd>(s: S, x: S::Vector, gain: f32) -> S::Vector {
    s.min_f32(s.mul_f32(x, s.splat_f32((-gain * LOG2_E).max(f32::MIN))), s.splat_f32(128.0))
}

/// The sigmoid `1 / (1 + decay)`. A true division keeps it monotone, and exactly 0 for infinity.
#[cfg_attr(optimised, inline(always))]
pub fn sigmoid_of_decay<S: Simd>(s: S, decay: S::Vector) -> S::Vector {
    s.div_f32(s.splat_f32(1.0), s.add_f32(decay, s.splat_f32(1.0)))
}

/// `2^(whole + part)` over all of `f32`'s range, denormals and infinity included.
#[cfg_attr(optimised, inline(always))]
fn exp2_parts<S: Simd>(s: S, whole: S::Vector, part: S::Vector) -> S::Vector {
    let whole = s.f32_to_i32(whole);
    let half = s.shr_i32(whole, 1);
    let mut result = exp2_near_zero::<S, false>(s, part);
    for exponent in [half, s.sub_i32(whole, half)] {
        result = s.mul_f32(result, s.shl_i32(s.add_i32(exponent, s.splat(127)), 23));
    }
    result
}

#[cfg_attr(optimised, inline(always))]
fn round<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    s.sub_f32(s.add_f32(x, s.splat_f32(ROUNDER)), s.splat_f32(ROUNDER))
}

/// [`log2_parts`] that is also right for denormals.
#[cfg_attr(optimised, inline(always))]
fn any_log2_parts<S: Simd>(s: S, x: S::Vector) -> [S::Vector; 2] {
    let smallest = s.splat_f32(f32::MIN_POSITIVE);
    // A denormal's bits, read as an integer, are its value times 2^149.
    let [whole, part] = log2_parts::<S, false>(s, s.if_less_i32(x, smallest, s.i32_to_f32(x), x));
    [s.sub_f32(whole, s.if_less_i32(x, smallest, s.splat_f32(149.0), s.zero())), part]
}

/// ln 2 in two pieces, the first so short that its product with an exponent is exact.
const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];

/// `e^x` for any finite `x`.
#[cfg_attr(optimised, inline(always))]
pub fn any_exp<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    let mut rest = clamp(s, x, -105.0, 90.0);
    let whole = round(s, s.mul_f32(rest, s.splat_f32(LOG2_E)));
    for piece in LN_2 {
        rest = s.sub_f32(rest, s.mul_f32(whole, s.splat_f32(piece)));
    }
    exp2_parts(s, whole, s.mul_f32(rest, s.splat_f32(LOG2_E)))
}

/// `ln x` for any positive finite `x`.
#[cfg_attr(optimised, inline(always))]
pub fn any_ln<S: Simd>(s: S, x: S::Vector) -> S::Vector {
    let [whole, part] = any_log2_parts(s, x);
    s.mul_f32(s.add_f32(whole, part), s.splat_f32(core::f32::consts::LN_2))
}

/// The `p`-th root of any finite `x >= 0`.
#[cfg_attr(optimised, inline(always))]
pub fn any_root<S: Simd>(s: S, x: S::Vector, p: f32) -> S::Vector {
    let [whole, part] = any_log2_parts(s, x);
    let divisor = s.splat_f32(p);
    let (whole, part) = (s.div_f32(whole, divisor), s.div_f32(part, divisor));
    let rounded = round(s, s.add_f32(whole, part));
    let result = exp2_parts(s, rounded, s.add_f32(s.sub_f32(whole, rounded), part));
    s.if_less_i32(s.zero(), x, s.min_f32(result, s.splat_f32(f32::MAX)), s.zero())
}

/// Chains that [`map`] interleaves. A CPU that runs in order gains nothing from it.
pub const CHAINS: usize = if CHIP { 1 } else { 4 };

/// `map!(s, from => to, x => result)` writes `result` for each word `x` of the bytes `from`, and
/// `map!(s, bytes, x => result)` does so in place. Within `result`, `s` may be wider than outside.
macro_rules! map {
    ($s:ident, $from:ident => $to:ident, $x:ident => $result:expr) => {
        $crate::kernels::math::map!(@ $s, $from, $to, $x => $result)
    };
    ($s:ident, $bytes:ident, $x:ident => $result:expr) => {
        $crate::kernels::math::map!(@ $s, $bytes, $bytes, $x => $result)
    };
    (@ $s:ident, $from:ident, $to:ident, $x:ident => $result:expr) => {{
        use $crate::kernels::math::{CHAINS, bytes_of};
        let mut at = 0;
        {
            let $s = $crate::simd::Unrolled::<_, CHAINS>($s);
            while at + bytes_of($s) <= $from.len() {
                let $x = $s.load(&$from[at..]);
                $s.store($result, &mut $to[at..]);
                at += bytes_of($s);
            }
        }
        while const { CHAINS > 1 } && at < $from.len() {
            let len = ($from.len() - at).min(bytes_of($s));
            let $x = $s.load_first(&$from[at..], len);
            let (result, target) = ($result, &mut $to[at..][..len]);
            if len == bytes_of($s) { $s.store(result, target) } else { $s.store_first(result, target) }
            at += len;
        }
    }};
}
pub(crate) use map;

#[cfg_attr(optimised, inline(always))]
pub const fn bytes_of<S: Simd>(_: S) -> usize {
    S::BYTES
}

/// The square root of a number below 2^62, bit by bit: `u64::isqrt` links a table and a panic.
#[inline(never)]
pub const fn whole_root(square: u64) -> i32 {
    let (mut rest, mut root) = (square, 0);
    // Counting leading zeros takes 200 bytes where no instruction does it.
    let mut bit = match (cfg!(all(chip, not(arm_dsp))), square >> 32) {
        (true, 0) => 1 << 30,
        (true, _) => 1 << 60,
        (false, _) => 1 << ((square | 1).ilog2() & !1),
    };
    while bit != 0 {
        let trial = root + bit;
        root >>= 1;
        if rest >= trial {
            rest -= trial;
            root += bit;
        }
        bit >>= 2;
    }
    root as i32
}

/// `dividend / divisor`, or `dividend` for a divisor of 0. A 32-bit chip's own routine takes 900 bytes.
#[cfg_attr(chip, inline(never))]
#[cfg_attr(not(chip), inline(always))]
pub fn quotient(dividend: u64, divisor: u64) -> u64 {
    if cfg!(not(chip)) {
        return dividend / divisor.max(1);
    }
    if (dividend | divisor) >> 32 == 0 || divisor == 0 {
        return (dividend as u32).checked_div(divisor as u32).map_or(dividend, u64::from);
    }
    let (mut rest, mut step, mut bits, mut quotient) = (dividend, divisor, 1, 0);
    while step <= rest / 2 {
        (step, bits) = (2 * step, bits + 1);
    }
    for _ in 0..bits {
        quotient *= 2;
        if rest >= step {
            (rest, quotient) = (rest - step, quotient + 1);
        }
        step /= 2;
    }
    quotient
}

/// The power of two that brings a finite `magnitude` near 2^30, where sums of squares have room both
/// ways. Scaling by it is exact.
pub fn scale_for_squares(magnitude: f32) -> f32 {
    f32::from_bits((2 * 127 + 30 - (magnitude.to_bits() >> 23)).min(254) << 23)
}

/// Kahan's compensated sum: adds `rest` to `total`, and leaves in `rest` what that addition lost.
/// Terms are added to `rest`, one or a few between calls; the error then does not grow with their number.
#[cfg_attr(optimised, inline(always))]
pub fn compensate<S: Simd>(s: S, [rest, total]: [S::Vector; 2]) -> [S::Vector; 2] {
    let sum = s.add_f32(rest, total);
    [s.sub_f32(rest, s.sub_f32(sum, total)), sum]
}

/// A [compensated](compensate) sum of scalars.
pub fn careful_sum(terms: impl Iterator<Item = f32>) -> f32 {
    let s = BASELINE;
    let add =
        |[rest, total]: [_; 2], term| compensate(s, [s.add_f32(rest, s.splat_f32(term)), total]);
    f32::from_bits(s.first_lane(terms.fold([s.zero(); 2], add)[1]))
}
