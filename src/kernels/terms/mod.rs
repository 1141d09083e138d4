//! What one step of a window adds to a response. The loop orders are generic over this.

mod bytes;
mod floats;

pub use bytes::{
    ByteAbsolute, ByteLargest, ByteProduct, ByteSquare, ByteTotal, ExpandedAbsolute,
    ExpandedSquare, Widened,
};
pub use floats::{AnyPower, Largest, Multiply, Power, Product};

use super::job::Parameters;
use crate::simd::chip::ByteSum;
use crate::simd::{Copies, Simd};

/// An accumulator. Most terms use only the first vector, and the second compiles away.
pub type Sum<S> = [<S as Simd>::Vector; 2];

/// How partial results join.
#[derive(PartialEq)]
pub enum Join {
    AddFloats,
    AddIntegers,
    /// The larger of two non-negative values, integer or float.
    Larger,
    /// The term overrides [`Term::join`].
    Own,
}

/// The work in one step, which decides the shape of the register tile.
#[derive(Clone, Copy, PartialEq)]
pub enum Cost {
    /// A few instructions, so that loads and loops matter.
    Light,
    /// Weighted, or with two accumulators.
    Medium,
    /// Many instructions and temporaries.
    Heavy,
}

/// The most floats that one accumulator may add, for a sum within 1e-5. Each addition may lose 6e-8
/// of the sum so far, and all may err the same way. This leaves a margin for joining accumulators.
pub const CHAIN: usize = 144;

pub trait Term: Copy {
    const ELEMENT_BYTES: usize;
    const JOIN: Join;
    const COST: Cost;
    /// The backends that have a copy of it; and the same for blocks of templates.
    const COPIES: Copies = Copies::Plain;
    const BLOCK_COPIES: Copies = Self::COPIES;
    /// Whether the job may have weights.
    const WEIGHTED: bool = false;
    /// The weight of a step of integers under the uniform measure.
    const UNIT_WEIGHT: u32 = u32::MAX;
    const READS_TEMPLATE: bool = true;
    /// Whether [`Term::expand`] must be applied to each response.
    const EXPANDED: bool = false;
    /// Whether that takes the sum of the template's bytes, in place of its header.
    const SUMS_TEMPLATE: bool = false;
    /// The registers it takes to share loads between rows, for a step so cheap that this pays.
    const STACKS_IN: Option<usize> = None;
    /// For a plain sum of `f32`, its [`CHAIN`], or twice that if a root follows; else 0.
    const CHAIN: usize = 0;
    /// Whether a window's sum is that of its lines in integers, so that a line can be taken out again.
    const RUNS: bool = false;
    /// Whether a step of floats keeps registers for constants, which leaves fewer for a tile.
    const HOLDS_CONSTANTS: bool = false;
    /// Whether every backend must add in the same order, to give the same bits.
    const ORDERED: bool = false;
    /// The same sum as a microcontroller's tiles know it.
    const BYTE_SUM: Option<ByteSum> = None;

    fn new(parameters: &Parameters) -> Self;

    fn add<S: Simd>(
        self,
        s: S,
        sum: Sum<S>,
        pixels: S::Vector,
        template: S::Vector,
        weight: S::Vector,
    ) -> Sum<S>;

    /// [`Term::add`] for a step of which only the first `bytes` lie in the window.
    #[cfg_attr(optimised, inline(always))]
    fn add_first<S: Simd>(
        self,
        s: S,
        sum: Sum<S>,
        pixels: S::Vector,
        template: S::Vector,
        weight: S::Vector,
        _bytes: usize,
    ) -> Sum<S> {
        self.add(s, sum, pixels, template, weight)
    }

    /// Turns the user's weights into what [`Term::add`] takes.
    #[cfg_attr(optimised, inline(always))]
    fn weigh<S: Simd>(self, _s: S, weights: S::Vector, _parameters: &Parameters) -> S::Vector {
        weights
    }

    /// Brings an accumulator into the form that [`Term::join`] and [`Term::response`] take.
    #[cfg_attr(optimised, inline(always))]
    fn settle<S: Simd>(self, _s: S, sum: Sum<S>) -> Sum<S> {
        sum
    }

    #[cfg_attr(optimised, inline(always))]
    fn join<S: Simd>(self, s: S, a: Sum<S>, b: Sum<S>) -> Sum<S> {
        let joined = match Self::JOIN {
            Join::AddFloats => s.add_f32(a[0], b[0]),
            Join::AddIntegers => s.add_i32(a[0], b[0]),
            Join::Larger | Join::Own => s.max_i32(a[0], b[0]),
        };
        [joined, s.zero()]
    }

    #[cfg_attr(optimised, inline(always))]
    fn response<S: Simd>(self, _s: S, total: Sum<S>) -> S::Vector {
        total[0]
    }

    /// Completes a response with the template's header and the placement's energy.
    #[cfg_attr(optimised, inline(always))]
    fn expand<S: Simd>(
        self,
        s: S,
        response: S::Vector,
        header: S::Vector,
        energy: S::Vector,
    ) -> S::Vector {
        if const { !Self::EXPANDED } {
            return response;
        }
        s.sub_i32(s.add_i32(header, energy), s.add_i32(response, response))
    }
}

/// Joins the first `count` vectors, a power of two, into one whose lane `i` has a part of vector
/// `i % count`. Each round halves the vectors and the lanes that each of them has.
#[cfg_attr(optimised, inline(always))]
pub fn join_each<S: Simd, T: Term, const N: usize>(
    s: S,
    term: T,
    mut totals: [S::Vector; N],
    count: usize,
) -> S::Vector {
    macro_rules! halve {
        ($($half:literal)*) => {$(
            for first in 0..if $half < count { $half } else { 0 } {
                let [low, high] = s.interleave(totals[first], totals[first + $half]);
                totals[first] = term.join(s, [low, s.zero()], [high, s.zero()])[0];
            }
        )*};
    }
    halve!(8 4 2 1);
    totals[0]
}
