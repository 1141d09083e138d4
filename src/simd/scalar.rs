//! One lane in a general register, for CPUs without a vector unit.

use super::Simd;

#[derive(Clone, Copy)]
pub(crate) struct Scalar;

/// Implements methods of `Simd` with their vector arguments viewed as the given type.
macro_rules! wordwise {
    ($view:ty: $($name:ident($($word:ident),*) = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($word: u32),*) -> u32 {
            $(let $word: $view = bytemuck::cast($word);)*
            bytemuck::cast($body)
        }
    )*};
}

#[inline(always)]
fn bytewise<R>(a: [u8; 4], b: [u8; 4], f: impl Fn(u8, u8) -> R) -> [R; 4] {
    [f(a[0], b[0]), f(a[1], b[1]), f(a[2], b[2]), f(a[3], b[3])]
}

#[inline(always)]
fn add_all(sum: [u8; 4], [a, b, c, d]: [i32; 4]) -> i32 {
    i32::from_le_bytes(sum).wrapping_add(a + b + c + d)
}

impl Simd for Scalar {
    type Vector = u32;
    const LANES: usize = 1;
    const REGISTERS: usize = if cfg!(target_arch = "arm") { 12 } else { 28 };

    #[inline(never)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn splat(self, word: u32) -> u32 {
        word
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> u32 {
        bytemuck::pod_read_unaligned(&bytes[..4])
    }

    #[inline(always)]
    fn store(self, word: u32, bytes: &mut [u8]) {
        bytes[..4].copy_from_slice(&word.to_le_bytes());
    }

    #[inline(always)]
    fn load_words(self, words: &[u32]) -> u32 {
        words[0]
    }

    #[inline(always)]
    fn store_words(self, word: u32, words: &mut [u32]) {
        words[0] = word;
    }

    #[inline(always)]
    fn load_widened(self, bytes: &[u8]) -> u32 {
        bytes[0].into()
    }

    #[inline(always)]
    fn store_narrowed(self, word: u32, bytes: &mut [u8]) {
        bytes[0] = word as u8;
    }

    #[inline(always)]
    fn first_lane(self, word: u32) -> u32 {
        word
    }

    #[inline(always)]
    fn upper_lanes(self, word: u32, _half: usize) -> u32 {
        word
    }

    #[inline(always)]
    fn interleave(self, a: u32, b: u32) -> [u32; 2] {
        [a, b]
    }

    #[inline(always)]
    fn shl_i32(self, a: u32, bits: u32) -> u32 {
        a << bits
    }

    #[inline(always)]
    fn shr_i32(self, a: u32, bits: u32) -> u32 {
        (a as i32 >> bits) as u32
    }

    // These two stay in integers, since the CPU may have no floating-point unit.
    #[inline(always)]
    fn rough_quotient(self, sum: u32, divisor: u32) -> u32 {
        sum / divisor
    }

    #[inline(always)]
    fn rough_root(self, sum: u32, divisor: u32) -> u32 {
        ((sum / divisor) as u16).isqrt().into()
    }

    wordwise! { f32:
        add_f32(a, b) = a + b;
        sub_f32(a, b) = a - b;
        mul_f32(a, b) = a * b;
        div_f32(a, b) = a / b;
        mul_add_f32(a, b, c) = a * b + c;
        min_f32(a, b) = if a < b { a } else { b };
        max_f32(a, b) = if a > b { a } else { b };
        sqrt_f32(a) = libm::sqrtf(a);
        f32_to_i32(a) = a as i32;
    }

    wordwise! { i32:
        i32_to_f32(a) = a as f32;
        add_i32(a, b) = a.wrapping_add(b);
        sub_i32(a, b) = a.wrapping_sub(b);
        mul_i32(a, b) = a.wrapping_mul(b);
        min_i32(a, b) = a.min(b);
        max_i32(a, b) = a.max(b);
        and(a, b) = a & b;
        xor(a, b) = a ^ b;
        if_less_i32(a, b, then, otherwise) = if a < b { then } else { otherwise };
    }

    wordwise! { [u8; 4]:
        min_u8(a, b) = bytewise(a, b, u8::min);
        max_u8(a, b) = bytewise(a, b, u8::max);
        abs_diff_u8(a, b) = bytewise(a, b, u8::abs_diff);
        sum_abs_diff_u8(sum, a, b) = add_all(sum, bytewise(a, b, |a, b| a.abs_diff(b).into()));
        dot_u8(sum, a, b) = add_all(sum, bytewise(a, b, |a, b| i32::from(a) * i32::from(b)));
        dot_i8(sum, a, b) = add_all(sum, bytewise(a, b, |a, b| i32::from(a) * i32::from(b as i8)));
        sum_u8(sum, a) = add_all(sum, a.map(i32::from));
    }
}
