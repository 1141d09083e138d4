//! Terms on `f32` elements.

use super::{CHAIN, Cost, Join, Sum, Term};
use crate::kernels::job::Parameters;
use crate::kernels::math::{mul_add, power, root};
use crate::simd::Simd;

/// A term that is a function of an element's difference, whatever type the elements have.
pub trait OfDifference: Term {
    /// Whether its products of bytes fit 24 bits, so that fusing them changes no bit.
    const EXACT_ON_BYTES: bool = false;

    fn add_difference<S: Simd, const FUSED: bool>(
        self,
        s: S,
        sum: Sum<S>,
        difference: S::Vector,
        weight: S::Vector,
    ) -> Sum<S>;
}

/// The items of `Term` that every [`OfDifference`] shares.
macro_rules! subtracts_directly {
    () => {
        const ELEMENT_BYTES: usize = 4;

        #[cfg_attr(optimised, inline(always))]
        fn add<S: Simd>(
            self,
            s: S,
            sum: Sum<S>,
            pixels: S::Vector,
            template: S::Vector,
            weight: S::Vector,
        ) -> Sum<S> {
            self.add_difference::<S, true>(s, sum, s.sub_f32(template, pixels), weight)
        }

        #[cfg_attr(optimised, inline(always))]
        fn weigh<S: Simd>(self, s: S, weights: S::Vector, parameters: &Parameters) -> S::Vector {
            s.mul_f32(weights, s.splat_f32(parameters.weight_scale))
        }
    };
}

/// `|difference|` where the weight is positive, else 0.
#[cfg_attr(optimised, inline(always))]
fn counted_magnitude<S: Simd>(s: S, difference: S::Vector, weight: S::Vector) -> S::Vector {
    s.and(difference, s.if_less_i32(s.zero(), weight, s.splat(0x7fff_ffff), s.zero()))
}

/// `weight * |difference|^P` for `P` from 1 to 4. The caller rules out overflow.
#[derive(Clone, Copy)]
pub struct Power<const P: u8, const WEIGHTED: bool>;

impl<const P: u8, const WEIGHTED: bool> Term for Power<P, WEIGHTED> {
    const JOIN: Join = Join::AddFloats;
    const COST: Cost = if WEIGHTED { Cost::Medium } else { Cost::Light };
    const WEIGHTED: bool = WEIGHTED;
    const CHAIN: usize = if P == 1 { CHAIN } else { 2 * CHAIN };
    const HOLDS_CONSTANTS: bool = P % 2 == 1;
    const STACKS_IN: Option<usize> = if P <= 2 && !WEIGHTED { Some(32) } else { None };
    subtracts_directly!();

    fn new(_: &Parameters) -> Self {
        Self
    }
}

impl<const P: u8, const WEIGHTED: bool> OfDifference for Power<P, WEIGHTED> {
    const EXACT_ON_BYTES: bool = P <= 3;

    #[cfg_attr(optimised, inline(always))]
    fn add_difference<S: Simd, const FUSED: bool>(
        self,
        s: S,
        sum: Sum<S>,
        difference: S::Vector,
        weight: S::Vector,
    ) -> Sum<S> {
        const { assert!(matches!((P, WEIGHTED), (1 | 2, _) | (3 | 4, false))) };
        let square = s.mul_f32(difference, difference);
        let (a, b) = match (P, WEIGHTED) {
            (1, false) if !S::FUSES => return [s.add_f32(sum[0], s.abs_f32(difference)), sum[1]],
            // A product by the unit weight moves the addition to the idle multiply pipes.
            (1, _) => (s.abs_f32(difference), weight),
            (2, false) => (difference, difference),
            (2, true) => (square, weight),
            (3, _) => (square, s.abs_f32(difference)),
            _ => (square, square),
        };
        [mul_add::<S, FUSED>(s, a, b, sum[0]), sum[1]]
    }
}

/// The largest `|difference|`. Compared as integers, a NaN beats every number.
#[derive(Clone, Copy)]
pub struct Largest<const WEIGHTED: bool>;

impl<const WEIGHTED: bool> Term for Largest<WEIGHTED> {
    const JOIN: Join = Join::Larger;
    const COST: Cost = if WEIGHTED { Cost::Medium } else { Cost::Light };
    const WEIGHTED: bool = WEIGHTED;
    subtracts_directly!();

    fn new(_: &Parameters) -> Self {
        Self
    }
}

impl<const WEIGHTED: bool> OfDifference for Largest<WEIGHTED> {
    #[cfg_attr(optimised, inline(always))]
    fn add_difference<S: Simd, const FUSED: bool>(
        self,
        s: S,
        sum: Sum<S>,
        difference: S::Vector,
        weight: S::Vector,
    ) -> Sum<S> {
        let size =
            if WEIGHTED { counted_magnitude(s, difference, weight) } else { s.abs_f32(difference) };
        [s.max_i32(sum[0], size), sum[1]]
    }
}

/// The power mean for any `p`, at any magnitude. The accumulator is the largest difference so far
/// and the sum of the powers of the differences divided by it, so no power leaves 0..1.
#[derive(Clone, Copy)]
pub struct AnyPower {
    p: f32,
    total_weight: f32,
}

impl Term for AnyPower {
    const JOIN: Join = Join::Own;
    const COST: Cost = Cost::Heavy;
    const WEIGHTED: bool = true;
    subtracts_directly!();

    fn new(parameters: &Parameters) -> Self {
        Self { p: parameters.p, total_weight: parameters.total_weight }
    }

    #[cfg_attr(optimised, inline(always))]
    fn join<S: Simd>(self, s: S, a: Sum<S>, [largest, powers]: Sum<S>) -> Sum<S> {
        self.absorb::<S, false>(s, a, largest, powers)
    }

    #[cfg_attr(optimised, inline(always))]
    fn response<S: Simd>(self, s: S, [largest, powers]: Sum<S>) -> S::Vector {
        s.mul_f32(largest, root(s, s.div_f32(powers, s.splat_f32(self.total_weight)), self.p))
    }
}

impl AnyPower {
    #[cfg_attr(optimised, inline(always))]
    fn absorb<S: Simd, const FUSED: bool>(
        self,
        s: S,
        [largest, powers]: Sum<S>,
        size: S::Vector,
        weight: S::Vector,
    ) -> Sum<S> {
        let (smaller, larger) = (s.min_i32(size, largest), s.max_i32(size, largest));
        let ratio = s.div_f32(smaller, s.max_i32(larger, s.splat_f32(f32::MIN_POSITIVE)));
        let shrunk = s.if_less_i32(largest, size, powers, weight);
        let kept = s.if_less_i32(largest, size, weight, powers);
        [larger, mul_add::<S, FUSED>(s, shrunk, power::<S, FUSED>(s, ratio, self.p), kept)]
    }
}

impl OfDifference for AnyPower {
    #[cfg_attr(optimised, inline(always))]
    fn add_difference<S: Simd, const FUSED: bool>(
        self,
        s: S,
        sum: Sum<S>,
        difference: S::Vector,
        weight: S::Vector,
    ) -> Sum<S> {
        self.absorb::<S, FUSED>(s, sum, counted_magnitude(s, difference, weight), weight)
    }
}

/// `pixel * template`, or the square of the scaled pixel with `OF_PIXELS`.
#[derive(Clone, Copy)]
pub struct Multiply<const OF_PIXELS: bool>;
pub type Product = Multiply<false>;

impl<const OF_PIXELS: bool> Term for Multiply<OF_PIXELS> {
    const ELEMENT_BYTES: usize = 4;
    const JOIN: Join = Join::AddFloats;
    const COST: Cost = Cost::Light;
    const CHAIN: usize = if OF_PIXELS { 2 * CHAIN } else { CHAIN };
    const READS_TEMPLATE: bool = !OF_PIXELS;
    const STACKS_IN: Option<usize> = if OF_PIXELS { None } else { Some(16) };

    fn new(_: &Parameters) -> Self {
        Self
    }

    #[cfg_attr(optimised, inline(always))]
    fn add<S: Simd>(
        self,
        s: S,
        sum: Sum<S>,
        pixels: S::Vector,
        template: S::Vector,
        scale: S::Vector,
    ) -> Sum<S> {
        let scaled = s.mul_f32(pixels, scale);
        let (a, b) = if OF_PIXELS { (scaled, scaled) } else { (pixels, template) };
        [s.mul_add_f32(a, b, sum[0]), sum[1]]
    }
}
