//! The recogniser, which learns from a few labelled inputs, and its presets. Implement [`Preset`]
//! for one of your own.
//!
//! | Preset | For | Readout |
//! |---|---|---|
//! | [`Photo`] | crops of photographs: digits on dials, faces, hands, things, textures | elastic matching, texture and colour, and a local ridge vote |
//! | [`Standard`] | one to a hundred examples of each symbol | elastic matching and a local ridge vote |
//! | [`Tiny`] | small chips; integers alone | fitted ridge, and the nearest example |
//! | [`Large`] | thousands of examples of each symbol | fitted ridge, and the nearest example |
//! | [`Text`] | text and DNA | fitted words and positions, and the nearest example |
//! | [`Signal`](crate::Signal), [`Sound`](crate::Sound) | sensors' recordings, and sound | matching under warps of time, spectra, and a local ridge vote |
//! | [`Literal`] | the derived-distance paper's experiment | the nearest example |

mod census;
mod classes;
mod classify;
mod elastic;
mod forget;
mod in_flash;
mod learn;
mod lesson;
mod linear;
mod links;
mod memory;
mod needs_memory;
mod open;
mod preset;
mod presets;
mod ranking;
mod recogniser;
mod records;
mod save;
mod screen;
mod sketch;
mod spacing;
mod upgrade;
mod vote;

pub use elastic::Elastic;
pub use linear::Linear;
pub use needs_memory::NeedsMemory;
pub use preset::{AnyAngle, BATCH, Describe, Distances, Drawing, FARTHEST, Measure, Preset};
#[cfg(feature = "std")]
pub(crate) use presets::Fitted;
pub(crate) use presets::photo_cells;
pub use presets::{Large, Literal, Photo, Standard, Text, Tiny, Turned};
pub use ranking::{Candidate, Confidence, Ranking};
pub use recogniser::{Example, Recogniser};
#[cfg(feature = "std")]
pub(crate) use records::check_label;
pub(crate) use sketch::{Part, Sketching, fold, fold_bytes};
