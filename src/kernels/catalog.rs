//! Each term on each backend, as function pointers. Only the entries that a program names are compiled.

use super::job::{Blocks, Job, Parameters, Single};
use super::orders;
use super::pieces::{self, Joiner};
use super::terms::*;
use crate::simd::{Backend, Simd, dispatch};

pub type BlocksKernel = fn(&Job, &Blocks, &mut [u32]);
pub type SingleKernel = fn(&Job, &Single, &mut [u32]);
/// Its word comes as a float, so that it stays in a vector register for the root.
type PairKernel = fn(&[u8], &[u8], &Parameters) -> f32;

/// One term, for each layout of templates.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub blocks: BlocksKernel,
    pub single: SingleKernel,
    pub pair: PairKernel,
    /// `blocks` and `single` sum one piece of a window, and this joins the pieces.
    pub joiner: Joiner,
}

/// Choosing a backend here leaves each `pair` a single jump, with no registers to save.
#[cold]
#[inline(never)]
fn first_pair(a: &[u8], b: &[u8], parameters: &Parameters, pair: PairKernel) -> f32 {
    Backend::current();
    pair(a, b, parameters)
}

/// Never inlined, so that a caller's loop holds one call, and not one for each backend.
#[inline(never)]
fn pair_of<T: Term>(a: &[u8], b: &[u8], parameters: &Parameters) -> f32 {
    let Some(backend) = Backend::chosen() else {
        return first_pair(a, b, parameters, pair_of::<T>);
    };
    dispatch!(backend, T::COPIES, bare s => s.enter_with(a, b, parameters, #[inline(always)] move |a, b, parameters| {
        f32::from_bits(orders::pair::<_, T>(s, a, b, parameters))
    }))
}

macro_rules! catalog {
    ($($name:ident = $term:ty $(, joined by $joiner:ident)?;)*) => {$(
        #[allow(dead_code, reason = "no term is needed in every layout")]
        pub mod $name {
            use super::*;

            #[cfg_attr(on_demand, inline)]
            pub fn blocks(job: &Job, blocks: &Blocks, responses: &mut [u32]) {
                orders::blocks::<$term>(job, blocks, responses)
            }

            #[cfg_attr(on_demand, inline)]
            pub fn single(job: &Job, template: &Single, responses: &mut [u32]) {
                orders::single::<$term>(job, template, responses)
            }

            #[cfg_attr(on_demand, inline)]
            pub fn screen(job: &Job, query: &Single, responses: &mut [u32]) {
                orders::screen::<$term>(job, query, responses)
            }

            #[cfg_attr(on_demand, inline)]
            pub fn pair(a: &[u8], b: &[u8], parameters: &Parameters) -> f32 {
                pair_of::<$term>(a, b, parameters)
            }

            $(pub const KERNEL: Kernel = Kernel { blocks, single, pair, joiner: pieces::$joiner };)?
        }
    )*};
}

catalog! {
    f32_absolute = Power<1, false>, joined by FLOATS;
    f32_square = Power<2, false>, joined by POWERS;
    f32_cube = Power<3, false>, joined by POWERS;
    f32_fourth = Power<4, false>, joined by POWERS;
    f32_largest = Largest<false>, joined by WHOLE;
    f32_weighted_absolute = Power<1, true>, joined by FLOATS;
    f32_weighted_square = Power<2, true>, joined by POWERS;
    f32_weighted_largest = Largest<true>, joined by WHOLE;
    f32_any_power = AnyPower, joined by NORMS;
    f32_product = Product, joined by FLOATS;

    u8_absolute = ByteAbsolute<false>, joined by INTEGERS;
    u8_square = ByteSquare<false>;
    u8_largest = ByteLargest<false>, joined by WHOLE;
    u8_product = ByteProduct, joined by INTEGERS;
    // The weights only say which elements count.
    u8_masked_absolute = ByteAbsolute<true>, joined by INTEGERS;
    u8_masked_square = ByteSquare<true>, joined by INTEGERS;
    u8_masked_largest = ByteLargest<true>, joined by WHOLE;
    // The responses are floats.
    u8_cube = Widened<Power<3, false>, 1>, joined by WIDENED;
    u8_fourth = Widened<Power<4, false>, 1>, joined by WIDENED;
    u8_weighted_absolute = Widened<Power<1, true>, 1>, joined by WIDENED;
    u8_weighted_square = Widened<Power<2, true>, 1>, joined by WIDENED;
    u8_any_power = Widened<AnyPower, 1>, joined by WIDENED_NORMS;
    u16_any_power = Widened<AnyPower, 2>;

    // The parts of cosines and of expansions.
    f32_energy = Multiply<true>;
    u8_energy = ByteSquare<false, true, false>;
    u8_masked_energy = ByteSquare<true, true, false>;
    u8_expansion_energy = ByteSquare<false, true, true>;
    u8_total = ByteTotal;
    u8_expansion_product = ExpandedSquare<false>;
    u8_expanded_square = ExpandedSquare;
}

/// No bank holds `u16`, and no such pair is short.
pub const U16_ANY_POWER: Kernel = Kernel {
    blocks: |_, _, _| unreachable!(),
    single: u16_any_power::single,
    pair: |_, _, _| unreachable!(),
    joiner: pieces::WIDENED_NORMS,
};
