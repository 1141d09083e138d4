//! What NEON does better than `wide` can say, with and without the dot-product extensions.

use core::arch::aarch64::*;

use bytemuck::cast;
use wide::i32x4;

/// Whether the CPU has the dot-product extension, and `i8mm` if that is asked for.
pub(super) fn detected(i8mm: bool) -> bool {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    let has = {
        const HWCAP_ASIMDDP: libc::c_ulong = 1 << 20;
        const HWCAP2_I8MM: libc::c_ulong = 1 << 13;
        // SAFETY: it only reads what the kernel told the process at its start.
        let [first, second] =
            [libc::AT_HWCAP, libc::AT_HWCAP2].map(|kind| unsafe { libc::getauxval(kind) });
        [first & HWCAP_ASIMDDP != 0, second & HWCAP2_I8MM != 0]
    };
    #[cfg(all(not(any(target_os = "linux", target_os = "android")), feature = "std"))]
    let has = [
        std::arch::is_aarch64_feature_detected!("dotprod"),
        std::arch::is_aarch64_feature_detected!("i8mm"),
    ];
    #[cfg(not(any(target_os = "linux", target_os = "android", feature = "std")))]
    let has = [cfg!(target_feature = "dotprod"), cfg!(target_feature = "i8mm")];
    has[0] && (!i8mm || has[1])
}

/// Their intrinsics are not stable.
macro_rules! dot_products {
    ($($name:ident in $feature:literal;)*) => {$(
        #[inline]
        #[target_feature(enable = $feature)]
        fn $name(mut sum: uint32x4_t, a: uint8x16_t, b: uint8x16_t) -> uint32x4_t {
            // SAFETY: this function has the instruction, which touches no memory.
            unsafe {
                core::arch::asm!(
                    concat!(stringify!($name), " {:v}.4s, {:v}.16b, {:v}.16b"),
                    inout(vreg) sum, in(vreg) a, in(vreg) b,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            sum
        }
    )*};
}

dot_products! {
    udot in "dotprod";
    usdot in "i8mm";
}

/// The even and the odd bytes, each widened to 16 bits.
#[inline]
#[target_feature(enable = "neon")]
fn halves(bytes: i32x4) -> [uint16x8_t; 2] {
    [vandq_u16(cast(bytes), vdupq_n_u16(0xff)), vshrq_n_u16::<8>(cast(bytes))]
}

/// # Safety
/// With `DOTPROD`, the CPU must have that extension.
#[inline(always)]
pub(super) unsafe fn dot_u8<const DOTPROD: bool>(sum: i32x4, a: i32x4, b: i32x4) -> i32x4 {
    // SAFETY: this module is built only with NEON, and the caller promises the rest.
    unsafe {
        if DOTPROD {
            return cast(udot(cast(sum), cast(a), cast(b)));
        }
        // A product of two bytes fits 16 bits.
        let (a, b) = (halves(a), halves(b));
        cast(vpadalq_u16(vpadalq_u16(cast(sum), vmulq_u16(a[0], b[0])), vmulq_u16(a[1], b[1])))
    }
}

/// # Safety
/// As [`dot_u8`], and the same for `I8MM`.
#[inline(always)]
pub(super) unsafe fn dot_i8<const DOTPROD: bool, const I8MM: bool>(
    sum: i32x4,
    a: i32x4,
    b: i32x4,
) -> i32x4 {
    // SAFETY: as in `dot_u8`.
    unsafe {
        if I8MM {
            return cast(usdot(cast(sum), cast(a), cast(b)));
        } else if DOTPROD {
            // Both are unsigned here, so `b` is raised by 128. A tile shares the excess.
            let raise = vdupq_n_u8(0x80);
            let excess = udot(vdupq_n_u32(0), cast(a), raise);
            return cast(vsubq_u32(udot(cast(sum), cast(a), veorq_u8(cast(b), raise)), excess));
        }
        let [even, odd] = halves(a);
        let even = vmulq_s16(cast(even), vshrq_n_s16::<8>(vshlq_n_s16::<8>(cast(b))));
        let odd = vmulq_s16(cast(odd), vshrq_n_s16::<8>(cast(b)));
        cast(vpadalq_s16(vpadalq_s16(cast(sum), even), odd))
    }
}

/// # Safety
/// As [`dot_u8`].
#[inline(always)]
pub(super) unsafe fn sum_u8<const DOTPROD: bool>(sum: i32x4, a: i32x4) -> i32x4 {
    // SAFETY: as in `dot_u8`.
    cast(unsafe {
        if DOTPROD {
            udot(cast(sum), cast(a), vdupq_n_u8(1))
        } else {
            vpadalq_u16(cast(sum), vpaddlq_u8(cast(a)))
        }
    })
}

#[inline(always)]
pub(super) fn abs_diff_u8(a: i32x4, b: i32x4) -> i32x4 {
    // SAFETY: this module is built only with NEON.
    cast(unsafe { vabdq_u8(cast(a), cast(b)) })
}
