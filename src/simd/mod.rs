//! The lane trait, its implementations and the choice between them: the crate's only unsafe code.
#![allow(unsafe_code)]

#[cfg(x86_backends)]
mod avx2;
#[cfg(x86_backends)]
mod avx512;
mod backend;
pub(crate) mod chip;
mod lanes;
mod lattice;
#[cfg(neon_backend)]
mod neon;
#[cfg(portable_backend)]
mod portable;
#[cfg(scalar_backend)]
mod scalar;
mod unrolled;
#[cfg(x86_backends)]
mod x86;

pub use backend::Backend;
pub(crate) use backend::{Token, dispatch};
pub(crate) use lanes::{MAX_LANES, Simd, copy_short};
pub(crate) use lattice::{Axis, Lattice, LatticeMut};
pub(crate) use unrolled::Unrolled;

#[cfg(target_endian = "big")]
compile_error!("ventral reads bytes as little-endian lanes and needs a little-endian target");

/// The correctly rounded square root, as one inlined instruction where the CPU has one.
#[inline(always)]
pub(crate) fn sqrt(value: f32) -> f32 {
    #[cfg(portable_backend)]
    let s = portable::Portable::ALWAYS;
    #[cfg(not(portable_backend))]
    let s = scalar::Scalar;
    f32::from_bits(s.first_lane(s.sqrt_f32(s.splat_f32(value))))
}
