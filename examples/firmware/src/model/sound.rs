//! Spoken digits, from a microphone.

use core::ffi::CStr;

use ventral::{Audio, Random, Sound, Stream};

use crate::board::File;

pub const RATE: u32 = 16_000;
/// The samples that a microphone's driver hands over at once: 10 ms.
pub const BLOCK: usize = 160;

pub type Preset<'a> = Sound<RATE>;

/// One second. Only learning needs it whole.
pub type Input = [i16; RATE as usize];
pub const BLANK: Input = [0; _];
pub const FRAME_BYTES: usize = size_of::<Input>() - size_of::<[i16; BLOCK]>();
/// The stream's memory serves as the scratch for learning.
pub const SCRATCH_BYTES: usize = Stream::<Preset>::memory_bytes(RATE, 1000);

pub const LESSONS: &CStr = c"data/train.words";
pub const TESTS: &CStr = c"data/test.words";

/// The files keep a word's length, and the signed roots of its samples at half the rate. The rest
/// of the second is a quiet room.
pub fn read(file: &mut File, second: &mut Input) -> bool {
    const START: usize = RATE as usize / 10;
    let (mut len, mut roots, mut last) = ([0; 2], [0; 50], 0);
    if !file.read(&mut len) {
        return false;
    }
    let (len, mut room) = (usize::from(u16::from_le_bytes(len)), Random::new(1));
    second.fill_with(|| room.below(9) as i16 - 4);
    second[START..][..2 * len].as_chunks_mut().0.chunks_mut(roots.len()).all(|pairs| {
        let whole = file.read(&mut roots[..pairs.len()]);
        for ([between, sample], root) in pairs.iter_mut().zip(roots) {
            let next = i16::from(root as i8) * i16::from(root as i8).abs();
            (*between, *sample, last) = (*between + (last + next) / 2, *sample + next, next);
        }
        whole
    })
}

pub fn with_view<R>(second: &Input, work: impl FnOnce(&Audio<i16>) -> R) -> R {
    work(&Audio::new(second, RATE))
}
