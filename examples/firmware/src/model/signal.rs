//! Shoulder exercises, from a watch.

use core::ffi::CStr;

use crate::board::File;

pub type Preset<'a> = ventral::Signal<'a, 3>;

/// As many readings as two seconds at 100 Hz.
pub type Input = [[i16; 3]; 200];
pub const BLANK: Input = [[0; 3]; 200];
/// The readings count as RAM.
pub const FRAME_BYTES: usize = 0;
pub const SCRATCH_BYTES: usize = super::Model::SCRATCH_BYTES;

pub const LESSONS: &CStr = c"data/train.motions";
pub const TESTS: &CStr = c"data/test.motions";

pub fn read(file: &mut File, readings: &mut Input) -> bool {
    file.read(bytemuck::bytes_of_mut(readings))
}

pub fn with_view<R>(readings: &Input, work: impl FnOnce(&Input) -> R) -> R {
    work(readings)
}
