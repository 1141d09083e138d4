//! Labelling features by their nearest stored examples.

mod examples;
mod shortlist;
mod store;

pub use examples::{Examples, Neighbour, vote};
pub(crate) use shortlist::keep_nearest;
pub use store::Store;
