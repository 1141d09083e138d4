//! The folded sketches of recordings.

use super::outline::{STEPS, step_words};
use crate::recognise::{Part, fold};
use crate::simd::sqrt;

/// The outline, the spectrum, the texture and the values.
pub const SENSOR: [Part; 4] =
    [Part::new(96, 130.0), Part::new(48, 170.0), Part::new(32, 135.0), Part::new(16, 60.0)];
/// The outline, the spectrum and the flutter.
pub const SOUND: [Part; 4] =
    [Part::new(128, 60.0), Part::new(32, 74.0), Part::new(32, 72.0), Part::NONE];

/// The bytes of each part.
pub fn split<'s>(parts: &[Part; 4], mut sketch: &'s mut [u8]) -> [&'s mut [u8]; 4] {
    parts.map(|part| sketch.split_off_mut(..part.bytes).unwrap_or_default())
}

/// The gain under which a sketch's distances do not grow with the number of channels.
pub fn gain(channels: usize) -> i32 {
    (256.0 / sqrt(channels as f32)) as i32
}

/// Blurs an outline to eight steps, which forgives a small warp, and folds those.
#[inline]
pub fn of_outline(outline: &[u32], channels: usize, sketch: &mut [u8]) {
    const TAPER: [i32; 8] = [1, 2, 3, 4, 4, 3, 2, 1];
    let (bytes, stride): (&[u8], _) = (bytemuck::cast_slice(outline), 4 * step_words(channels));
    let blurred = |at: usize| {
        let step = |tap: usize| (at % 8 * 4 + tap).saturating_sub(2).min(STEPS - 1);
        let taps = TAPER.iter().enumerate();
        taps.map(|(tap, weight)| weight * i32::from(bytes[step(tap) * stride + at / 8]))
            .sum::<i32>()
    };
    fold(16 * channels, |at| blurred(at) / 20, gain(channels), sketch);
}
