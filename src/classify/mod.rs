//! Labelling features by their nearest stored examples.

mod examples;
mod screen;
mod shortlist;
mod store;

pub use examples::{Examples, Neighbour, vote};
#[cfg(feature = "std")]
pub(crate) use screen::Screen;
pub(crate) use shortlist::keep_nearest;
pub use store::Store;
