//! What the two x86-64 backends share: the way that they wrap intrinsics.

/// Implements methods of `Simd` as one expression of register-only intrinsics each.
macro_rules! intrinsics {
    ($($name:ident($($vector:ident),* $(; $scalar:ident: $type:ty)?) = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($vector: Self::Vector,)* $($scalar: $type)?) -> Self::Vector {
            // SAFETY: `self` proves the instruction set, and the intrinsics touch no memory.
            unsafe { bytemuck::cast($body) }
        }
    )*};
}
pub(super) use intrinsics;
