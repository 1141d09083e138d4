//! The presets for recordings: [`Signal`] for sensors, and [`Sound`].
//!
//! Each recording is described twice. Its *outline* keeps the order of things, and is matched under warps of
//! time; that tells gestures and words apart. Its *pooled* descriptions forget the order, and tell
//! steady signals apart. How much its parts differ says which to believe.
//!
//! Describing uses `f32` without fused operations and in a fixed order, so that features have the
//! same bits on every target.

pub(crate) mod decibels;
pub(crate) mod outline;
mod presets;
pub(crate) mod samples;
pub(crate) mod sensor;
mod sketch;
pub(crate) mod sound;
mod spectrum;
pub(crate) mod summary;

pub use presets::{Signal, Sound};
pub use samples::{Audio, MOST_READINGS, Reading, Sample};
