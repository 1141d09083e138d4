//! Four lanes through `wide`: SSE2, NEON or wasm's simd128, whichever the target always has.

use bytemuck::cast;
use wide::{f32x4, i16x8, i32x4, u8x16, u16x8};

use super::Simd;
#[cfg(neon_backend)]
use super::neon;

const WASM: bool = cfg!(target_arch = "wasm32");

/// With `DOTPROD`, it also has AArch64's dot-product extension, and with `I8MM` that for mixed signs too.
#[derive(Clone, Copy)]
pub(crate) struct Portable<const DOTPROD: bool = false, const I8MM: bool = false>(());

impl Portable {
    pub(super) const ALWAYS: Self = Self(());
}

#[cfg(neon_backend)]
impl<const I8MM: bool> Portable<true, I8MM> {
    /// # Safety
    /// [`neon::detected`] must be true for `I8MM`.
    pub(super) unsafe fn assume_detected() -> Self {
        Self(())
    }
}

/// Implements methods of `Simd` with their vector arguments viewed as the given type.
macro_rules! lanewise {
    ($view:ty: $($name:ident($($vector:ident),*) = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($vector: i32x4),*) -> i32x4 {
            $(let $vector: $view = cast($vector);)*
            cast($body)
        }
    )*};
}

/// The even and the odd bytes, each widened to 16 bits.
#[cfg(not(neon_backend))]
#[inline(always)]
fn unsigned_bytes(vector: i32x4) -> [i16x8; 2] {
    let halves: u16x8 = cast(vector);
    [cast(halves & u16x8::splat(0xff)), cast::<u16x8, _>(halves >> 8)]
}

#[cfg(not(neon_backend))]
#[inline(always)]
fn signed_bytes(vector: i32x4) -> [i16x8; 2] {
    let halves: i16x8 = cast(vector);
    [(halves << 8) >> 8, halves >> 8]
}

#[cfg(not(neon_backend))]
#[inline(always)]
fn dot(sum: i32x4, a: [i16x8; 2], b: [i16x8; 2]) -> i32x4 {
    sum + a[0].dot(b[0]) + a[1].dot(b[1])
}

impl<const DOTPROD: bool, const I8MM: bool> Simd for Portable<DOTPROD, I8MM> {
    type Vector = i32x4;
    const LANES: usize = 4;
    const REGISTERS: usize = if cfg!(target_arch = "aarch64") { 32 } else { 16 };

    #[cfg(not(neon_backend))]
    #[inline(never)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[cfg(neon_backend)]
    #[inline(always)]
    fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[inline(never)]
        fn plain<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        #[inline(never)]
        #[target_feature(enable = "dotprod")]
        fn extended<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        #[inline(never)]
        #[target_feature(enable = "dotprod,i8mm")]
        fn with_i8mm<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: `self` proves the extensions.
        unsafe {
            if const { I8MM } {
                with_i8mm(kernel)
            } else if const { DOTPROD } {
                extended(kernel)
            } else {
                plain(kernel)
            }
        }
    }

    #[inline(always)]
    fn splat(self, word: u32) -> i32x4 {
        i32x4::splat(word as i32)
    }

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> i32x4 {
        bytemuck::pod_read_unaligned(&bytes[..16])
    }

    #[inline(always)]
    fn store(self, vector: i32x4, bytes: &mut [u8]) {
        bytes[..16].copy_from_slice(bytemuck::bytes_of(&vector));
    }

    #[inline(always)]
    fn store_narrowed(self, vector: i32x4, bytes: &mut [u8]) {
        let halves = i16x8::from_i32x8_saturate(cast([vector, vector]));
        bytes[..4].copy_from_slice(&u8x16::narrow_i16x8(halves, halves).as_array()[..4]);
    }

    #[inline(always)]
    fn first_lane(self, vector: i32x4) -> u32 {
        vector.as_array()[0] as u32
    }

    #[inline(always)]
    fn upper_lanes(self, vector: i32x4, half: usize) -> i32x4 {
        let [_, b, c, d] = vector.to_array();
        i32x4::from_array(if half == 2 { [c, d, c, d] } else { [b; 4] })
    }

    #[inline(always)]
    fn interleave(self, a: i32x4, b: i32x4) -> [i32x4; 2] {
        [a.interleave_low(b), a.interleave_high(b)]
    }

    #[inline(always)]
    fn shl_i32(self, a: i32x4, bits: u32) -> i32x4 {
        a << bits
    }

    #[inline(always)]
    fn shr_i32(self, a: i32x4, bits: u32) -> i32x4 {
        a >> bits
    }

    lanewise! { f32x4:
        add_f32(a, b) = a + b;
        sub_f32(a, b) = a - b;
        mul_f32(a, b) = a * b;
        div_f32(a, b) = a / b;
        mul_add_f32(a, b, c) = a.mul_add(b, c);
        // NEON's own min and max order the two zeros, which x86's do not. Of equal or unordered
        // operands, x86 keeps the second, and wasm's `pmin` and `pmax` the first.
        min_f32(a, b) = if cfg!(target_arch = "aarch64") { a.simd_lt(b).select(a, b) } else if WASM { b.fast_min(a) } else { a.fast_min(b) };
        max_f32(a, b) = if cfg!(target_arch = "aarch64") { a.simd_gt(b).select(a, b) } else if WASM { b.fast_max(a) } else { a.fast_max(b) };
        sqrt_f32(a) = a.sqrt();
        f32_to_i32(a) = a.fast_trunc_int();
    }

    lanewise! { i32x4:
        i32_to_f32(a) = f32x4::from_i32x4(a);
        add_i32(a, b) = a + b;
        sub_i32(a, b) = a - b;
        mul_i32(a, b) = a * b;
        min_i32(a, b) = a.min(b);
        max_i32(a, b) = a.max(b);
        and(a, b) = a & b;
        xor(a, b) = a ^ b;
        if_less_i32(a, b, then, otherwise) = a.simd_lt(b).select(then, otherwise);
    }

    #[cfg(neon_backend)]
    lanewise! { i32x4:
        // SAFETY: `self` proves the extension.
        dot_u8(sum, a, b) = unsafe { neon::dot_u8::<DOTPROD>(sum, a, b) };
        // SAFETY: as above.
        dot_i8(sum, a, b) = unsafe { neon::dot_i8::<DOTPROD, I8MM>(sum, a, b) };
        // SAFETY: as above.
        sum_u8(sum, a) = unsafe { neon::sum_u8::<DOTPROD>(sum, a) };
        abs_diff_u8(a, b) = neon::abs_diff_u8(a, b);
    }

    #[cfg(not(neon_backend))]
    lanewise! { i32x4:
        dot_u8(sum, a, b) = dot(sum, unsigned_bytes(a), unsigned_bytes(b));
        dot_i8(sum, a, b) = dot(sum, unsigned_bytes(a), signed_bytes(b));
        sum_u8(sum, a) = {
            let [even, odd] = unsigned_bytes(a);
            sum + (even + odd).dot(i16x8::splat(1))
        };
    }

    lanewise! { u16x8:
        mul_high_u16(a, b) = a.mul_keep_high(b);
        narrow_u16(a, b) = u8x16::narrow_i16x8(cast(a), cast(b));
    }

    lanewise! { i16x8:
        add_i16(a, b) = a + b;
        sub_i16(a, b) = a - b;
        dot_i16(sum, a, b) = cast::<_, i32x4>(sum) + a.dot(b);
    }

    lanewise! { u8x16:
        min_u8(a, b) = a.min(b);
        max_u8(a, b) = a.max(b);
    }
}
