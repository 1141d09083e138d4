//! Terms on integer elements, several to a lane.
//!
//! A line's last step may reach past the window. The weight is zero for those bytes, and so is the
//! template.

use super::floats::OfDifference;
use super::{Cost, Join, Sum, Term};
use crate::kernels::job::Parameters;
use crate::simd::chip::ByteSum;
use crate::simd::{Copies, Simd};

const SIGN_BITS: u32 = 0x8080_8080;

/// The items of `Term` for a term whose weight is a mask of the bytes that count.
macro_rules! masks_bytes {
    () => {
        const ELEMENT_BYTES: usize = 1;
        const WEIGHTED: bool = MASKED;

        fn new(_: &Parameters) -> Self {
            Self
        }

        #[cfg_attr(optimised, inline(always))]
        fn weigh<S: Simd>(self, s: S, weights: S::Vector, _: &Parameters) -> S::Vector {
            let ones = s.min_u8(weights, s.splat(0x0101_0101));
            s.sub_i32(s.shl_i32(ones, 8), ones)
        }
    };
}

/// `|difference|`.
#[derive(Clone, Copy)]
pub struct ByteAbsolute<const MASKED: bool>;

impl<const MASKED: bool> Term for ByteAbsolute<MASKED> {
    const COPIES: Copies = Copies::Dots;
    const JOIN: Join = Join::AddIntegers;
    const COST: Cost = if MASKED { Cost::Medium } else { Cost::Light };
    const BYTE_SUM: Option<ByteSum> = if MASKED { None } else { Some(ByteSum::Absolute) };
    masks_bytes!();

    #[cfg_attr(optimised, inline(always))]
    fn add<S: Simd>(
        self,
        s: S,
        sum: Sum<S>,
        pixels: S::Vector,
        template: S::Vector,
        mask: S::Vector,
    ) -> Sum<S> {
        [
            s.sum_abs_diff_u8(
                sum[0],
                s.and(pixels, mask),
                if MASKED { s.and(template, mask) } else { template },
            ),
            sum[1],
        ]
    }
}

/// The largest `|difference|`, kept per byte until the end.
#[derive(Clone, Copy)]
pub struct ByteLargest<const MASKED: bool>;

impl<const MASKED: bool> Term for ByteLargest<MASKED> {
    const JOIN: Join = Join::Larger;
    const COST: Cost = if MASKED { Cost::Medium } else { Cost::Light };
    masks_bytes!();

    #[cfg_attr(optimised, inline(always))]
    fn add<S: Simd>(
        self,
        s: S,
        sum: Sum<S>,
        pixels: S::Vector,
        template: S::Vector,
        mask: S::Vector,
    ) -> Sum<S> {
        [s.max_u8(sum[0], s.and(s.abs_diff_u8(pixels, template), mask)), sum[1]]
    }

    #[cfg_attr(optimised, inline(always))]
    fn settle<S: Simd>(self, s: S, [bytes, _]: Sum<S>) -> Sum<S> {
        let pairs = s.max_u8(bytes, s.shr_i32(bytes, 16));
        [s.and(s.max_u8(pairs, s.shr_i32(pairs, 8)), s.splat(0xff)), s.zero()]
    }
}

/// `difference^2`, or `pixel^2` with `OF_PIXELS`. `FOR_EXPANSION` makes that the energy which
/// [`ExpandedSquare`] needs on this backend.
#[derive(Clone, Copy)]
pub struct ByteSquare<
    const MASKED: bool,
    const OF_PIXELS: bool = false,
    const FOR_EXPANSION: bool = false,
>;

impl<const MASKED: bool, const OF_PIXELS: bool, const FOR_EXPANSION: bool> Term
    for ByteSquare<MASKED, OF_PIXELS, FOR_EXPANSION>
{
    const COPIES: Copies = Copies::Dots;
    const JOIN: Join = Join::AddIntegers;
    const COST: Cost = Cost::Medium;
    const READS_TEMPLATE: bool = !OF_PIXELS;
    const RUNS: bool = OF_PIXELS && !MASKED;
    const BYTE_SUM: Option<ByteSum> = match (MASKED, OF_PIXELS) {
        (true, _) => None,
        (_, true) => Some(ByteSum::Energy),
        _ => Some(ByteSum::Square),
    };
    masks_bytes!();

    #[cfg_attr(optimised, inline(always))]
    fn add<S: Simd>(
        self,
        s: S,
        sum: Sum<S>,
        pixels: S::Vector,
        template: S::Vector,
        mask: S::Vector,
    ) -> Sum<S> {
        let x = s.and(if OF_PIXELS { pixels } else { s.abs_diff_u8(pixels, template) }, mask);
        if const { S::PREFERS_SIGNED_DOT } {
            // x^2 = x * (x - 128) + 128 * x
            [s.dot_i8(sum[0], x, s.xor(x, s.splat(SIGN_BITS))), s.sum_u8(sum[1], x)]
        } else {
            [s.dot_u8(sum[0], x, x), sum[1]]
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn settle<S: Simd>(self, s: S, [products, plain]: Sum<S>) -> Sum<S> {
        let bias = s.shl_i32(plain, 7);
        [
            if FOR_EXPANSION { s.sub_i32(products, bias) } else { s.add_i32(products, bias) },
            s.zero(),
        ]
    }
}

/// `difference^2` as `pixel^2 - 2 * pixel * template + template^2`, exact in integers, so that a
/// step is one dot product. Where the signed one is faster, the template is lowered by 128 and the
/// placement's energy makes up for it. Unless `COMPLETED`, the response is that product alone.
#[derive(Clone, Copy)]
pub struct ExpandedSquare<const COMPLETED: bool = true>;

impl<const COMPLETED: bool> Term for ExpandedSquare<COMPLETED> {
    const COPIES: Copies = Copies::Dots;
    const BLOCK_COPIES: Copies = Copies::All;
    const STACKS_IN: Option<usize> = if COMPLETED { None } else { Some(16) };
    const ELEMENT_BYTES: usize = 1;
    const JOIN: Join = Join::AddIntegers;
    const COST: Cost = Cost::Light;
    const EXPANDED: bool = COMPLETED;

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
        mask: S::Vector,
    ) -> Sum<S> {
        if const { S::PREFERS_SIGNED_DOT } {
            [s.dot_i8(sum[0], pixels, s.xor(template, s.and(mask, s.splat(SIGN_BITS)))), sum[1]]
        } else {
            [s.dot_u8(sum[0], pixels, template), sum[1]]
        }
    }
}

/// `|difference|` as `pixel + template - 2 * min(pixel, template)`, which halves the work of a step.
#[derive(Clone, Copy)]
pub struct ExpandedAbsolute;

impl Term for ExpandedAbsolute {
    const COPIES: Copies = Copies::Dots;
    const ELEMENT_BYTES: usize = 1;
    const JOIN: Join = Join::AddIntegers;
    const COST: Cost = Cost::Light;
    const EXPANDED: bool = true;
    const SUMS_TEMPLATE: bool = true;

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
        _: S::Vector,
    ) -> Sum<S> {
        [s.sum_u8(sum[0], s.min_u8(pixels, template)), sum[1]]
    }
}

/// `pixel`: the energy that [`ExpandedAbsolute`] needs.
#[derive(Clone, Copy)]
pub struct ByteTotal;

impl Term for ByteTotal {
    const COPIES: Copies = Copies::Dots;
    const ELEMENT_BYTES: usize = 1;
    const JOIN: Join = Join::AddIntegers;
    const COST: Cost = Cost::Light;
    const READS_TEMPLATE: bool = false;

    fn new(_: &Parameters) -> Self {
        Self
    }

    #[cfg_attr(optimised, inline(always))]
    fn add<S: Simd>(
        self,
        s: S,
        sum: Sum<S>,
        pixels: S::Vector,
        _: S::Vector,
        mask: S::Vector,
    ) -> Sum<S> {
        [s.sum_u8(sum[0], s.and(pixels, mask)), sum[1]]
    }
}

/// `pixel * weight`, with signed weights.
#[derive(Clone, Copy)]
pub struct ByteProduct;

impl Term for ByteProduct {
    const COPIES: Copies = Copies::Dots;
    const BLOCK_COPIES: Copies = Copies::All;
    const RUNS: bool = true;
    const STACKS_IN: Option<usize> = Some(16);
    const ELEMENT_BYTES: usize = 1;
    const JOIN: Join = Join::AddIntegers;
    const COST: Cost = Cost::Light;
    const BYTE_SUM: Option<ByteSum> = Some(ByteSum::Product);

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
        _: S::Vector,
    ) -> Sum<S> {
        [s.dot_i8(sum[0], pixels, template), sum[1]]
    }
}

/// A float term on unsigned elements of `BYTES` bytes, in arithmetic that gives the same bits everywhere.
#[derive(Clone, Copy)]
pub struct Widened<T, const BYTES: usize>(T);

impl<T: OfDifference, const BYTES: usize> Widened<T, BYTES> {
    #[cfg_attr(optimised, inline(always))]
    fn element<S: Simd>(s: S, lanes: S::Vector, index: usize) -> S::Vector {
        let shifted = s.shr_i32(lanes, (8 * BYTES * index) as u32);
        s.i32_to_f32(s.and(shifted, s.splat((1 << (8 * BYTES)) - 1)))
    }
}

impl<T: OfDifference, const BYTES: usize> Term for Widened<T, BYTES> {
    const ELEMENT_BYTES: usize = BYTES;
    const JOIN: Join = T::JOIN;
    const COST: Cost = if matches!(T::COST, Cost::Heavy) { Cost::Heavy } else { Cost::Medium };
    const WEIGHTED: bool = T::WEIGHTED;
    const UNIT_WEIGHT: u32 = match (T::WEIGHTED, BYTES) {
        (false, _) => u32::MAX,
        (true, 1) => 0x0101_0101,
        (true, _) => 0x0001_0001,
    };
    const ORDERED: bool = true;

    fn new(parameters: &Parameters) -> Self {
        Self(T::new(parameters))
    }

    #[cfg_attr(optimised, inline(always))]
    fn add<S: Simd>(
        self,
        s: S,
        sum: Sum<S>,
        pixels: S::Vector,
        template: S::Vector,
        weight: S::Vector,
    ) -> Sum<S> {
        self.add_first(s, sum, pixels, template, weight, 4)
    }

    /// Each element costs as much as a step of floats, and those past the window would add 0.
    #[cfg_attr(optimised, inline(always))]
    fn add_first<S: Simd>(
        self,
        s: S,
        mut sum: Sum<S>,
        pixels: S::Vector,
        template: S::Vector,
        weight: S::Vector,
        bytes: usize,
    ) -> Sum<S> {
        let pixels = if T::WEIGHTED { pixels } else { s.and(pixels, weight) };
        for index in 0..4 / BYTES {
            if index > 0 && index * BYTES >= bytes {
                break;
            }
            let difference = if const { BYTES == 1 } {
                Self::element(s, s.abs_diff_u8(pixels, template), index)
            } else {
                s.sub_f32(Self::element(s, pixels, index), Self::element(s, template, index))
            };
            let weight = Self::element(s, weight, index);
            sum = if const { T::EXACT_ON_BYTES && BYTES == 1 } {
                self.0.add_difference::<S, true>(s, sum, difference, weight)
            } else {
                self.0.add_difference::<S, false>(s, sum, difference, weight)
            };
        }
        sum
    }

    #[cfg_attr(optimised, inline(always))]
    fn join<S: Simd>(self, s: S, a: Sum<S>, b: Sum<S>) -> Sum<S> {
        self.0.join(s, a, b)
    }

    #[cfg_attr(optimised, inline(always))]
    fn response<S: Simd>(self, s: S, total: Sum<S>) -> S::Vector {
        self.0.response(s, total)
    }
}
