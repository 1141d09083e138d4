//! The built-in arrangements of preparation, layers and readout.

mod filters;
mod fitted;
mod large;
mod literal;
mod photo;
mod sketches;
mod standard;
mod text;
mod tiny;
mod turned;

#[cfg(feature = "std")]
pub(crate) use fitted::Fitted;
pub use large::Large;
pub use literal::Literal;
pub use photo::Photo;
pub(crate) use photo::cells as photo_cells;
pub use standard::Standard;
pub use text::Text;
pub use tiny::Tiny;
pub use turned::Turned;
