//! The first words of every recording's features: what the vote and a stream ask of an example.

use crate::simd::CHIP;
use crate::simd::chip::{ByteSum, Chip, Tiles};

/// A recording's extent in time. Its unit is a *moment*: a sensor's reading, or a slice of sound.
#[derive(Clone, Copy)]
pub struct Summary {
    /// Its moments, less the rest around it.
    pub length: u32,
    /// From 0 for a signal whose parts are all alike, to 255 for one with a course, such as a word.
    pub eventfulness: u8,
    /// The longest rest inside it, in 256ths of its length.
    pub pause: u8,
}

impl Summary {
    pub const WORDS: usize = 2;

    pub fn read(features: &[u32]) -> Self {
        let [eventfulness, pause, ..] = features[1].to_le_bytes();
        Self { length: features[0], eventfulness, pause }
    }

    pub fn write(self, features: &mut [u32]) {
        features[0] = self.length;
        features[1] = u32::from_le_bytes([self.eventfulness, self.pause, 0, 0]);
    }

    /// The measures' worth: `steady` for a steady signal, `eventful` for its opposite, or between.
    pub fn blend(self, steady: [f32; 4], eventful: [f32; 4]) -> [f32; 4] {
        let share = f32::from(self.eventfulness) / 255.0;
        core::array::from_fn(|at| steady[at] + share * (eventful[at] - steady[at]))
    }
}

/// 0 for a contrast between parts of up to `steady`, and 255 from `eventful` on.
pub fn eventfulness(contrasts: [f32; 2], [steady, eventful]: [f32; 2]) -> u8 {
    (255.0 * (contrasts[0].max(contrasts[1]) - steady) / (eventful - steady)) as u8
}

/// The longest run of `false` that has `true` on both sides, in 256ths of all.
pub fn longest_pause(moving: impl ExactSizeIterator<Item = bool>) -> u8 {
    let (len, mut last, mut longest) = (moving.len(), None, 0);
    for (at, _) in moving.enumerate().filter(|(_, moving)| *moving) {
        longest = longest.max(last.map_or(0, |last| at - last - 1));
        last = Some(at);
    }
    (256 * longest / len.max(1)) as u8
}

/// The L1 distance between the bytes of some words.
#[inline]
pub fn byte_distance(a: &[u32], b: &[u32]) -> u32 {
    let [a, b]: [&[u8]; 2] = [a, b].map(bytemuck::cast_slice);
    if CHIP {
        return Chip::sum_line(ByteSum::Absolute, a, b);
    }
    a.iter().zip(b).map(|(a, b)| u32::from(a.abs_diff(*b))).sum()
}
