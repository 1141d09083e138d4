//! The lane trait, its implementations and the choice between them: the crate's only unsafe code.
#![allow(unsafe_code)]

#[cfg(x86_backends)]
mod avx2;
#[cfg(x86_backends)]
mod avx512;
mod backend;
mod lanes;
#[cfg(portable_backend)]
mod portable;
#[cfg(scalar_backend)]
mod scalar;
#[cfg(x86_backends)]
mod x86;

pub use backend::Backend;
pub(crate) use backend::{Token, dispatch};
pub(crate) use lanes::{MAX_LANES, Simd};

#[cfg(target_endian = "big")]
compile_error!("ventral reads bytes as little-endian lanes and needs a little-endian target");
