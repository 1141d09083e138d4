//! Every term in every loop order, compiled once and handed out as function pointers, so that
//! firmware links only the entries that it names.

use super::job::{Blocks, Job, Parameters, Single};
use super::pieces::{self, Joiner};
use super::terms::*;
use super::{energy, orders};
use crate::simd::{Backend, Simd, dispatch};

/// The most bytes that [`Kernel::pair`] takes: as many as every term sums accurately in one piece.
pub const SHORT_PAIR: usize = 1 << 14;

/// A word, held as a float so that it stays in a vector register for the root.
#[derive(Clone, Copy)]
pub struct Response(f32);

impl Response {
    #[inline(always)]
    pub fn word(self) -> u32 {
        self.0.to_bits()
    }
}

type Pair = fn(&[u8], &[u8], &Parameters) -> Response;

/// One way to compare pixels with templates.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub blocks: fn(&Job, &Blocks, &mut [u32]),
    pub single: fn(&Job, &Single, &mut [u32]),
    pub pair: Pair,
    /// `blocks` and `single` sum one piece of a window, and this joins the pieces.
    pub joiner: Joiner,
}

const fn joiner<T: Term>() -> Joiner {
    match T::JOIN {
        _ if T::EXPANDED => pieces::WHOLE,
        Join::AddFloats => pieces::FLOATS,
        Join::AddIntegers => pieces::INTEGERS,
        Join::Larger => pieces::WHOLE,
        Join::Own => pieces::NORMS,
    }
}

/// Choosing a backend here leaves each `pair` a single jump, with no registers to save.
#[cold]
#[inline(never)]
fn first_pair(a: &[u8], b: &[u8], parameters: &Parameters, pair: Pair) -> Response {
    Backend::current();
    pair(a, b, parameters)
}

macro_rules! catalog {
    ($($(#[$doc:meta])* $name:ident = $term:ty $(, blocks by $blocks:ty)?;)*) => {$(
        $(#[$doc])*
        pub const $name: Kernel = {
            #[inline(never)]
            fn blocks(job: &Job, blocks: &Blocks, responses: &mut [u32]) {
                catalog!(@blocks job, blocks, responses, $($blocks,)? $term)
            }
            #[inline(never)]
            fn single(job: &Job, template: &Single, responses: &mut [u32]) {
                dispatch!(job.backend, bare s => orders::single::<_, $term>(s, job, template, responses))
            }
            #[inline(never)]
            fn pair(a: &[u8], b: &[u8], parameters: &Parameters) -> Response {
                let Some(backend) = Backend::chosen() else { return first_pair(a, b, parameters, pair) };
                dispatch!(backend, bare s => s.enter_with(a, b, parameters, #[inline(always)] move |a, b, parameters| {
                    Response(f32::from_bits(orders::pair::<_, $term>(s, a, b, parameters)))
                }))
            }
            Kernel { blocks, single, pair, joiner: catalog!(@joiner $($blocks,)? $term) }
        };
    )*};
    (@joiner $term:ty $(, $unused:ty)?) => { joiner::<$term>() };
    (@blocks $job:ident, $blocks:ident, $responses:ident, $term:ty $(, $unused:ty)?) => {
        dispatch!($job.backend, bare s => orders::blocks::<_, $term>(s, $job, $blocks, $responses))
    };
}

catalog! {
    F32_ABSOLUTE = Power<1, false>;
    F32_WEIGHTED_ABSOLUTE = Power<1, true>;
    F32_SQUARE = Power<2, false>;
    F32_WEIGHTED_SQUARE = Power<2, true>;
    F32_CUBE = Power<3, false>;
    F32_FOURTH = Power<4, false>;
    F32_LARGEST = Largest<false>;
    F32_WEIGHTED_LARGEST = Largest<true>;
    /// Its responses are already rooted.
    F32_ANY_POWER = AnyPower;
    F32_PRODUCT = Product;

    U8_ABSOLUTE = ByteAbsolute<false>;
    U8_DIRECT_SQUARE = ByteSquare<false>;
    U8_LARGEST = ByteLargest<false>;
    /// The weights of this and the next two only say which elements count.
    U8_MASKED_ABSOLUTE = ByteAbsolute<true>;
    U8_MASKED_SQUARE = ByteSquare<true>;
    U8_MASKED_LARGEST = ByteLargest<true>;
    U8_EXPANDED_BLOCKS = ByteSquare<false>, blocks by ExpandedSquare;
    U8_PRODUCT = ByteProduct;
    /// The responses of this and the next four are floats.
    U8_WEIGHTED_ABSOLUTE = Widened<Power<1, true>, 1>;
    U8_WEIGHTED_SQUARE = Widened<Power<2, true>, 1>;
    U8_CUBE = Widened<Power<3, false>, 1>;
    U8_FOURTH = Widened<Power<4, false>, 1>;
    U8_ANY_POWER = Widened<AnyPower, 1>;
}

/// For a window of any size, a piece at a time.
pub const U8_SQUARE: Kernel = Kernel { blocks: energy::expand_piece, ..U8_DIRECT_SQUARE };

/// It takes a whole window, and its blocks need [`expansion energies`](energy::for_expansion).
pub const U8_EXPANDED_SQUARE: Kernel =
    Kernel { single: energy::expand_single, ..U8_EXPANDED_BLOCKS };

macro_rules! singles {
    ($order:ident: $($name:ident = $term:ty;)*) => {$(
        pub fn $name(job: &Job, template: &Single, responses: &mut [u32]) {
            dispatch!(job.backend, bare s => orders::$order::<_, $term>(s, job, template, responses))
        }
    )*};
}

singles! { single:
    f32_energy = Energy;
    u8_energy = ByteSquare<false, true, false>;
    u8_expansion_energy = ByteSquare<false, true, true>;
    u8_masked_energy = ByteSquare<true, true, false>;
    u8_expansion_product = ExpandedSquare<false>;
    u16_any_power = Widened<AnyPower, 2>;
}

singles! { running:
    u8_running_energy = ByteSquare<false, true, false>;
    u8_running_expansion_energy = ByteSquare<false, true, true>;
    u8_running_product = ByteProduct;
}
