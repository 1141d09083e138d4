//! Handwritten digits, for `tiny`, `paper` and `standard`.

use core::ffi::CStr;

use ventral::Map;

use crate::board::File;

#[cfg(model = "tiny")]
pub type Preset<'a> = ventral::Tiny<'a>;
#[cfg(model = "paper")]
pub type Preset<'a> = ventral::recognise::Literal<'a>;
#[cfg(model = "standard")]
pub type Preset<'a> = ventral::Standard<'a>;

/// Light ink on black.
pub type Input = Map<u8, 28, 28>;
pub const BLANK: Input = Map::zeros();
/// The part of the input's buffer that is left out of the RAM.
pub const FRAME_BYTES: usize = size_of::<Input>();
pub const SCRATCH_BYTES: usize = super::Model::SCRATCH_BYTES;

pub const LESSONS: &CStr = c"data/train.digits";
pub const TESTS: &CStr = c"data/test.digits";

pub fn read(file: &mut File, frame: &mut Input) -> bool {
    file.read(frame.as_mut_slice())
}

/// Lends `work` the input as the recogniser takes it.
pub fn with_view<R>(frame: &Input, work: impl FnOnce(&Input) -> R) -> R {
    work(frame)
}

/// A symbol that is no digit: a triangle of this height, standing on its base.
pub fn triangle(height: usize) -> Input {
    let top = (28 - height) / 2;
    Input::from_fn(|y, x, _| {
        let (down, aside) = (y.wrapping_sub(top), x.abs_diff(14));
        let inside = down < height && 2 * aside <= down + 1;
        if inside && (2 * aside + 4 > down || down + 2 >= height) { 255 } else { 0 }
    })
}
