//! The lane trait, its implementations and the choice between them: the crate's only unsafe code.
#![allow(unsafe_code)]

#[cfg(x86_backends)]
mod avx2;
#[cfg(x86_backends)]
mod avx512;
mod backend;
#[cfg(arm_helium)]
pub(crate) mod butterflies;
pub(crate) mod chip;
mod lanes;
mod lattice;
#[cfg(neon_backend)]
mod neon;
#[cfg(portable_backend)]
mod portable;
#[cfg(chip)]
mod scalar;
mod unrolled;
#[cfg(arm_helium)]
pub(crate) mod warping;
mod windows;
#[cfg(x86_backends)]
mod x86;

pub use backend::Backend;
pub(crate) use backend::{Copies, Token, dispatch};
pub(crate) use lanes::{MAX_LANES, Response, Simd, copy_short};
pub(crate) use lattice::{Axis, Lattice, LatticeMut};
pub(crate) use unrolled::Unrolled;
pub(crate) use windows::{WindowTile, Windows};

#[cfg(target_endian = "big")]
compile_error!("ventral reads bytes as little-endian lanes and needs a little-endian target");

/// Whether the target is a microcontroller: one lane, little memory and no cache.
pub(crate) const CHIP: bool = cfg!(chip);

/// The backend that needs no detection, for the odd scalar operation.
#[cfg(chip)]
pub(crate) const BASELINE: scalar::Scalar = scalar::Scalar;
#[cfg(not(chip))]
pub(crate) const BASELINE: portable::Portable = portable::Portable::ALWAYS;

/// The correctly rounded square root, as one inlined instruction where the CPU has one.
#[inline(always)]
pub(crate) fn sqrt(value: f32) -> f32 {
    f32::from_bits(BASELINE.first_lane(BASELINE.sqrt_f32(BASELINE.splat_f32(value))))
}

/// Runs `$body` for each `$index` below the constant `$count`, among 0 to 4 or the values given.
/// A loop inside every lane operation and every address would be a third of the kernels' compile time.
macro_rules! for_each_below {
    ($count:ident, $index:ident => $body:expr) => {
        const { assert!($count <= 5) };
        $crate::simd::for_each_below!(0 1 2 3 4; $count, $index => $body)
    };
    ($($value:literal)*; $count:ident, $index:ident => $body:expr) => {$(
        if const { $value < $count } {
            let $index: usize = $value;
            $body;
        }
    )*};
}
pub(crate) use for_each_below;
