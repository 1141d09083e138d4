//! What the x86-64 backends share: the way that they wrap intrinsics, and their products of integers.

/// Implements methods of `Simd` as one expression of register-only intrinsics each. After
/// `s:`, they may call its other methods.
macro_rules! intrinsics {
    ($s:ident: $($name:ident($($vector:ident),* $(; $scalar:ident: $type:ty)?) = $body:expr;)*) => {$(
        #[cfg_attr(optimised, inline(always))]
        fn $name(self, $($vector: Self::Vector,)* $($scalar: $type)?) -> Self::Vector {
            #[allow(unused_variables)]
            let $s = self;
            // SAFETY: `self` proves the instruction set, and the intrinsics touch no memory.
            #[allow(unused_unsafe)]
            unsafe { bytemuck::cast($body) }
        }
    )*};
    ($($methods:tt)*) => {
        intrinsics! { _s: $($methods)* }
    };
}
pub(super) use intrinsics;

/// Implements `Simd::enter` and `Simd::enter_with` for the first target features, or for the second
/// where the type's `VNNI` is set.
macro_rules! trampolines {
    ($plain:literal, $vnni:literal) => {
        trampolines!(@ $plain, $vnni, enter<R>(kernel: impl FnOnce() -> R) = kernel());
        trampolines!(@ $plain, $vnni, enter_with<A, R>(
            a: &[u8], b: &[u8], other: A, kernel: impl FnOnce(&[u8], &[u8], A) -> R
        ) = kernel(a, b, other));
    };
    (@ $plain:literal, $vnni:literal, $name:ident<$($generic:ident),*>($($argument:ident: $type:ty),*) = $call:expr) => {
        #[cfg_attr(optimised, inline(always))]
        fn $name<$($generic),*>(self, $($argument: $type),*) -> R {
            #[target_feature(enable = $plain)]
            fn compiled<$($generic),*>($($argument: $type),*) -> R {
                $call
            }
            #[target_feature(enable = $vnni)]
            fn with_vnni<$($generic),*>($($argument: $type),*) -> R {
                $call
            }
            // SAFETY: `self` proves these features.
            unsafe {
                if const { VNNI } { with_vnni($($argument),*) } else { compiled($($argument),*) }
            }
        }
    };
}
pub(super) use trampolines;

/// The products of `Simd`: one instruction each with `VNNI`, and otherwise made of 16-bit ones.
macro_rules! products {
    ($dpbusd:ident, $dpwssd:ident, $madd:ident, $maddubs:ident, $srli:ident, $slli:ident, $srai:ident) => {
        intrinsics! { s:
            dot_i16(sum, a, b) = if const { VNNI } { $dpwssd(sum, a, b) } else { s.add_i32(sum, $madd(a, b)) };
            dot_i8(sum, a, b) = if const { VNNI } {
                $dpbusd(sum, a, b)
            } else {
                // `vpmaddubsw` would be shorter, but saturates.
                let even = s.dot_i16(sum, s.and(a, s.splat(0x00ff_00ff)), $srai::<8>($slli::<8>(b)));
                s.dot_i16(even, $srli::<8>(a), $srai::<8>(b))
            };
            dot_u8(sum, a, b) = if const { VNNI } {
                // a * b = a * (b - 128) - a * -128
                let flip = s.splat(0x8080_8080);
                s.sub_i32($dpbusd(sum, a, s.xor(b, flip)), $dpbusd(s.zero(), a, flip))
            } else {
                let low = s.splat(0x00ff_00ff);
                let even = s.dot_i16(sum, s.and(a, low), s.and(b, low));
                s.dot_i16(even, $srli::<8>(a), $srli::<8>(b))
            };
            dot_u7(sum, a, b) = if const { VNNI } {
                $dpbusd(sum, a, b)
            } else {
                // Two such products cannot saturate 16 bits.
                s.dot_i16(sum, $maddubs(a, b), s.splat(0x0001_0001))
            };
            pair_products(a, b) = $maddubs(a, b);
            sum_u8(sum, a) = s.dot_u7(sum, a, s.splat(0x0101_0101));
        }
    };
}
pub(super) use products;
