//! What the two x86-64 backends share: the way that they wrap intrinsics.

/// Implements methods of `Simd` as one expression of register-only intrinsics each.
macro_rules! intrinsics {
    ($($name:ident($($vector:ident),* $(; $scalar:ident: $type:ty)?) = $body:expr;)*) => {$(
        #[cfg_attr(optimised, inline(always))]
        fn $name(self, $($vector: Self::Vector,)* $($scalar: $type)?) -> Self::Vector {
            // SAFETY: `self` proves the instruction set, and the intrinsics touch no memory.
            unsafe { bytemuck::cast($body) }
        }
    )*};
}
pub(super) use intrinsics;

/// Implements `Simd::enter` and `Simd::enter_with` for these target features.
macro_rules! trampolines {
    ($features:literal) => {
        #[cfg_attr(optimised, inline(always))]
        fn enter<R>(self, kernel: impl FnOnce() -> R) -> R {
            #[target_feature(enable = $features)]
            fn compiled<R>(kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
            // SAFETY: `self` proves these features.
            unsafe { compiled(kernel) }
        }

        #[cfg_attr(optimised, inline(always))]
        fn enter_with<A, R>(
            self,
            a: &[u8],
            b: &[u8],
            other: A,
            kernel: impl FnOnce(&[u8], &[u8], A) -> R,
        ) -> R {
            #[target_feature(enable = $features)]
            fn compiled<A, R>(
                a: &[u8],
                b: &[u8],
                other: A,
                kernel: impl FnOnce(&[u8], &[u8], A) -> R,
            ) -> R {
                kernel(a, b, other)
            }
            // SAFETY: `self` proves these features.
            unsafe { compiled(a, b, other, kernel) }
        }
    };
}
pub(super) use trampolines;
