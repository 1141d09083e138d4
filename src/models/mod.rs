//! Stacks of layers from the papers, ready to run.

mod architecture;
mod derived;
mod paper;
mod scaled;
mod scalings;
mod serre;
mod signature;

pub use architecture::{Architecture, Level};
pub use derived::DerivedDistance;
pub use paper::Paper;
pub use scaled::Scaled;
pub use scalings::Scalings;
pub use serre::Serre;
pub use signature::{Signature, signature_distance, templates_needed};

/// Pools across scales: each of `best` gives way to the same of `next` if that is `better`.
fn keep_best<T: Copy>(best: &mut [T], next: &[T], better: impl Fn(T, T) -> bool) {
    for (best, next) in best.iter_mut().zip(next) {
        *best = if better(*next, *best) { *next } else { *best };
    }
}
