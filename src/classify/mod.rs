//! Labelling features by their nearest stored examples.

mod examples;
mod store;

pub use examples::{Examples, Neighbour, vote};
pub use store::Store;
