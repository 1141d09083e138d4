//! Stacks of layers from the papers, ready to run.

mod architecture;
mod derived;
mod paper;

pub use architecture::{Architecture, Level};
pub use derived::DerivedDistance;
pub use paper::Paper;
