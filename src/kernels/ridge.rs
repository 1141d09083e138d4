//! Products of bytes with `f32`, unfused and in a fixed order, so that every backend fits the same weights.

use crate::simd::{Backend, dispatch};

/// Sums that are kept apart, to fill the lanes. Lengths are multiples of it.
const RUN: usize = 64;

#[cfg_attr(on_demand, inline)]
pub fn product(backend: Backend, bytes: &[u8], reals: &[f32]) -> f32 {
    dispatch!(backend, _s => {
        let mut sums = [0.0; RUN];
        for (bytes, reals) in bytes.as_chunks::<RUN>().0.iter().zip(reals.as_chunks::<RUN>().0) {
            for i in 0..RUN {
                sums[i] += f32::from(bytes[i]) * reals[i];
            }
        }
        sums.iter().sum()
    })
}

#[cfg_attr(on_demand, inline)]
pub fn add_multiple(backend: Backend, factor: f32, bytes: &[u8], sums: &mut [f32]) {
    dispatch!(backend, _s => for (sum, byte) in sums.iter_mut().zip(bytes) {
        *sum += factor * f32::from(*byte);
    });
}
