//! The loops of a template search that are not a layer's.

pub mod blocks;
pub mod edges;
pub mod floors;
pub mod fourier;
pub mod gradients;
pub mod scores;
pub mod votes;
