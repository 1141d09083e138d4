//! One lane in a general register, for CPUs without a vector unit.

use super::Simd;
use super::chip::bytes;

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

/// The correctly rounded root. `libm` does not use a Cortex-M's instruction for it.
#[inline(always)]
fn sqrt(square: f32) -> f32 {
    #[cfg(arm_fpu)]
    {
        let root;
        // SAFETY: the hard-float ABI implies these instructions, which touch no memory. Rust allows
        // an FPU register as an operand only where there is double precision, hence the moves.
        unsafe {
            core::arch::asm!(
                "vmov s0, {0}", "vsqrt.f32 s0, s0", "vmov {0}, s0",
                inout(reg) square => root, out("s0") _,
                options(pure, nomem, nostack),
            );
        }
        root
    }
    #[cfg(not(arm_fpu))]
    libm::sqrtf(square)
}

/// The root of a number below 65,536, rounded down, bit by bit: `isqrt` links a table and a division.
#[cfg(not(arm_fpu))]
#[inline(always)]
fn byte_root(square: u32) -> u32 {
    let try_bit =
        |root: u32, bit| if (root + bit) * (root + bit) <= square { root + bit } else { root };
    let high = try_bit(try_bit(try_bit(try_bit(0, 128), 64), 32), 16);
    try_bit(try_bit(try_bit(try_bit(high, 8), 4), 2), 1)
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
    fn load_first(self, bytes: &[u8], len: usize) -> u32 {
        match bytes[..len].first_chunk() {
            Some(word) => u32::from_le_bytes(*word),
            None => bytes[..len].iter().rfold(0, |word, byte| word << 8 | u32::from(*byte)),
        }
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

    // A CPU without a floating-point unit must link no software for one here.
    #[inline(always)]
    fn rough_quotient(self, sum: u32, divisor: u32) -> u32 {
        sum / divisor
    }

    #[cfg(arm_fpu)]
    #[inline(always)]
    fn rough_root(self, sum: u32, divisor: u32) -> u32 {
        let root;
        // SAFETY: as in `sqrt`.
        unsafe {
            core::arch::asm!(
                "vmov s0, s1, {sum}, {scale}",
                "vcvt.f32.s32 s0, s0", "vmul.f32 s0, s0, s1", "vsqrt.f32 s0, s0", "vcvt.s32.f32 s0, s0",
                "vmov {root}, s0",
                sum = in(reg) sum, scale = in(reg) 1.0 / divisor as f32, root = lateout(reg) root,
                out("s0") _, out("s1") _,
                options(pure, nomem, nostack),
            );
        }
        root
    }

    #[cfg(not(arm_fpu))]
    #[inline(always)]
    fn rough_root(self, sum: u32, divisor: u32) -> u32 {
        byte_root(sum / divisor)
    }

    wordwise! { f32:
        add_f32(a, b) = a + b;
        sub_f32(a, b) = a - b;
        mul_f32(a, b) = a * b;
        div_f32(a, b) = a / b;
        mul_add_f32(a, b, c) = a * b + c;
        min_f32(a, b) = if a < b { a } else { b };
        max_f32(a, b) = if a > b { a } else { b };
        sqrt_f32(a) = sqrt(a);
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

    wordwise! { [u16; 2]:
        mul_high_u16(a, b) = [0, 1].map(|half| ((u32::from(a[half]) * u32::from(b[half])) >> 16) as u16);
        narrow_u16(a, b) = [a[0] as u8, a[1] as u8, b[0] as u8, b[1] as u8];
    }

    wordwise! { u32:
        min_u8(a, b) = bytes::min_u8(a, b);
        max_u8(a, b) = bytes::max_u8(a, b);
        abs_diff_u8(a, b) = bytes::abs_diff_u8(a, b);
        sum_abs_diff_u8(sum, a, b) = bytes::sum_abs_diff_u8(sum, a, b);
        dot_u8(sum, a, b) = bytes::dot_u8(sum, a, b);
        dot_i8(sum, a, b) = bytes::dot_i8(sum, a, b);
        sum_u8(sum, a) = bytes::sum_abs_diff_u8(sum, a, 0);
    }
}
