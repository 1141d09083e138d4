//! Recognisers that learn from a few labelled images, and the presets and readouts behind them.
//!
//! | Preset | For | Readout |
//! |---|---|---|
//! | [`Standard`] | one to a hundred examples of each symbol | elastic matching and a local ridge vote |
//! | [`Tiny`] | small chips; integers alone | fitted ridge, and the nearest example |
//! | [`Large`] | thousands of examples of each symbol | fitted ridge, and the nearest example |
//! | [`Literal`] | the derived-distance paper's experiment | the nearest example |

mod linear;
mod memory;
mod needs_memory;
mod presets;
mod ranking;
mod recogniser;
mod records;
mod save;
mod vote;

pub use linear::Linear;
pub use needs_memory::NeedsMemory;
#[cfg(feature = "std")]
pub(crate) use presets::{Fitted, Machinery};
pub use presets::{Large, Literal, Preset, Standard, Tiny};
pub use ranking::{Candidate, Confidence, Ranking};
pub use recogniser::Recogniser;
#[cfg(feature = "std")]
pub(crate) use records::check_label;
