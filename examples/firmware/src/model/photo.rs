//! Photographs of meters' digits, in colour.

use core::ffi::CStr;

use ventral::prepare::{Format, Frame};

use crate::board::File;

const SIDE: usize = 48;

pub type Preset<'a> = ventral::recognise::Photo;

/// RGB565, low byte first.
pub type Input = [[[u8; 2]; SIDE]; SIDE];
pub const BLANK: Input = [[[0; 2]; SIDE]; SIDE];
pub const FRAME_BYTES: usize = size_of::<Input>();
pub const SCRATCH_BYTES: usize = super::Model::SCRATCH_BYTES;

pub const LESSONS: &CStr = c"data/train.photos";
pub const TESTS: &CStr = c"data/test.photos";

/// The files keep the photographs at their own size, which is smaller.
pub fn read(file: &mut File, frame: &mut Input) -> bool {
    const WIDTH: usize = 20;
    const HEIGHT: usize = 32;
    let (mut line, mut lines) = ([[0; 2]; WIDTH], 0);
    frame.iter_mut().enumerate().all(|(y, row)| {
        let is_new = core::mem::replace(&mut lines, y * HEIGHT / SIDE + 1) != lines;
        let whole = !is_new || file.read(line.as_flattened_mut());
        *row = core::array::from_fn(|x| line[x * WIDTH / SIDE]);
        whole
    })
}

pub fn with_view<R>(
    frame: &Input,
    work: impl FnOnce(&Frame) -> ventral::Result<R>,
) -> ventral::Result<R> {
    work(&Frame::new(frame.as_flattened().as_flattened(), SIDE, SIDE, Format::Rgb565Le)?)
}
