//! Frames from a file on the debugger's side. A product reads its sensor here.

use core::ffi::CStr;

use ventral::Map;

use crate::Result;
use crate::board::File;

/// Light ink on black.
pub type Frame = Map<u8, 28, 28>;

/// Five of each digit from MNIST's training set.
pub const LESSONS: &CStr = c"data/train.digits";
/// The first 50 of MNIST's test set.
pub const TESTS: &CStr = c"data/test.digits";

/// Records of one ASCII digit and one frame.
pub struct Camera {
    file: File,
    label: [u8; 1],
}

impl Camera {
    /// Starts at the file's first frame.
    pub fn open(path: &CStr) -> Result<Self> {
        Ok(Self { file: File::open(path)?, label: [0] })
    }

    /// Fills `frame` and returns its true label, until the file ends.
    pub fn capture(&mut self, frame: &mut Frame) -> Option<&str> {
        let whole = self.file.read(&mut self.label) && self.file.read(frame.as_mut_slice());
        str::from_utf8(&self.label).ok().filter(|_| whole)
    }
}

/// A symbol that is no digit: a triangle of this height, standing on its base.
pub fn triangle(height: usize) -> Frame {
    let top = (28 - height) / 2;
    Frame::from_fn(|y, x, _| {
        let (down, aside) = (y.wrapping_sub(top), x.abs_diff(14));
        let inside = down < height && 2 * aside <= down + 1;
        if inside && (2 * aside + 4 > down || down + 2 >= height) { 255 } else { 0 }
    })
}
