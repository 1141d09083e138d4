//! The descriptions of recordings, as presets of the recogniser.

mod signal;
mod sound;

pub use signal::Signal;
pub use sound::Sound;

use crate::recognise::{Distances, FARTHEST, Measure};

/// Every distance is scaled to about the same size, and the examples' relevance weighs them.
const MEASURE: Measure = Measure::new(1.0, 4096);

/// Two takes of a gesture, or two windows of one machine, can be very close and still be two examples.
const REPEAT: f32 = 0.08;

fn bounded(distances: [u32; 4]) -> Distances {
    distances.map(|distance| distance.min(FARTHEST.into()) as u16)
}
