//! Several vectors as one.
//!
//! A long chain of dependent operations, such as an exponential, fills the CPU's scheduler with
//! instructions that wait. Run on this backend, the same code interleaves `N` independent chains.

use super::{Simd, for_each_below};

#[derive(Clone, Copy)]
pub(crate) struct Unrolled<S, const N: usize>(pub S);

/// The array whose item `$index` is `$item`. Unlike `array::from_fn`, it is always inlined.
macro_rules! each {
    ($index:ident => $item:expr) => {{
        let mut items: Self::Vector = bytemuck::Zeroable::zeroed();
        for_each_below!(0 1 2 3; N, $index => items[$index] = $item);
        items
    }};
}

macro_rules! forward {
    ($($name:ident($($vector:ident),* $(; $scalar:ident)?))*) => {$(
        #[inline(always)]
        fn $name(self, $($vector: Self::Vector,)* $($scalar: u32)?) -> Self::Vector {
            each!(index => self.0.$name($($vector[index],)* $($scalar)?))
        }
    )*};
}

macro_rules! absent {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {$(
        fn $name(self, $(_: $argument),*) -> $result {
            const { assert!(N == 0, "this needs a single vector") };
            unreachable!()
        }
    )*};
}

/// Only what works lane by lane is here; the rest refuses to compile.
impl<S: Simd, const N: usize> Simd for Unrolled<S, N> {
    type Vector = [S::Vector; N];
    const LANES: usize = {
        assert!(N <= 4);
        N * S::LANES
    };
    const REGISTERS: usize = S::REGISTERS / N;

    #[inline(always)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        self.0.enter(kernel)
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> Self::Vector {
        let bytes = &bytes[..Self::BYTES];
        each!(index => self.0.load(&bytes[index * S::BYTES..]))
    }

    #[inline(always)]
    fn store(self, vectors: Self::Vector, bytes: &mut [u8]) {
        let bytes = &mut bytes[..Self::BYTES];
        for_each_below!(N, index => self.0.store(vectors[index], &mut bytes[index * S::BYTES..]));
    }

    absent! {
        narrow_u16(Self::Vector, Self::Vector) -> Self::Vector;
        load_first(&[u8], usize) -> Self::Vector;
        store_first(Self::Vector, &mut [u8]) -> ();
        store_narrowed(Self::Vector, &mut [u8]) -> ();
        first_lane(Self::Vector) -> u32;
        upper_lanes(Self::Vector, usize) -> Self::Vector;
        interleave(Self::Vector, Self::Vector) -> [Self::Vector; 2];
    }

    forward! {
        splat(; word)
        add_f32(a, b) sub_f32(a, b) mul_f32(a, b) div_f32(a, b) mul_add_f32(a, b, c) min_f32(a, b) max_f32(a, b)
        sqrt_f32(a) rough_sqrt_f32(a) i32_to_f32(a) f32_to_i32(a)
        add_i32(a, b) sub_i32(a, b) mul_i32(a, b) min_i32(a, b) max_i32(a, b) shl_i32(a; bits) shr_i32(a; bits)
        and(a, b) xor(a, b) if_less_i32(a, b, then, otherwise)
        mul_high_u16(a, b) min_u8(a, b) max_u8(a, b) dot_u8(sum, a, b) dot_i8(sum, a, b) sum_u8(sum, a)
        rough_quotient(sums; divisor) rough_root(sums; divisor)
    }
}
