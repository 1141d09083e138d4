//! C's pointers as slices, frames, recordings and labels.

use core::ffi::{CStr, c_char};
use core::slice;

use ventral::prepare::{Format, Frame};

use crate::status::{Result, VentralStatus};

/// How a camera lays out a pixel.
#[repr(i32)]
#[allow(dead_code, reason = "C names them")]
pub enum VentralFormat {
    Grey = 0,
    Rgb888,
    /// The low byte first.
    Rgb565Le,
    /// The high byte first, as most camera modules send it.
    Rgb565Be,
    Yuyv,
}

/// A picture, or a region of one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct VentralFrame {
    /// Its top left pixel. In YUYV that is in an even column, and the width is even.
    pub pixels: *const u8,
    pub height: usize,
    pub width: usize,
    /// The bytes from one row to the next; 0 if the rows touch.
    pub stride: usize,
    /// A `VentralFormat`; 0 is grey.
    pub format: i32,
}

/// Samples of sensors, whose channels take turns, or of mono sound. Set `samples` or `floats`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct VentralRecording {
    pub samples: *const i16,
    /// For sound, full scale is 1.
    pub floats: *const f32,
    /// The number of samples, of all channels together.
    pub len: usize,
    /// For sound that is learnt or classified, the samples a second.
    pub rate: u32,
}

/// Runs a body with a recording's slice, whichever its type.
macro_rules! with_samples {
    ($recording:expr, $samples:ident => $body:expr) => {
        match ($recording.samples.is_null(), $recording.floats.is_null()) {
            (false, true) => {
                let $samples = items($recording.samples, $recording.len)?;
                Ok($body?)
            }
            (true, false) => {
                let $samples = items($recording.floats, $recording.len)?;
                Ok($body?)
            }
            _ => Err(VentralStatus::BadArgument),
        }
    };
}
pub(crate) use with_samples;

fn is_valid<T>(start: *const T, len: usize) -> bool {
    !start.is_null() && start.is_aligned() && len <= isize::MAX as usize / size_of::<T>()
}

/// # Safety
/// `start` is null or has `len` items, which outlive the result.
pub unsafe fn items<T>(start: *const T, len: usize) -> Result<&'static [T]> {
    // SAFETY: the caller's promise.
    let lend = || unsafe { slice::from_raw_parts(start, len) };
    is_valid(start, len).then(lend).ok_or(VentralStatus::BadArgument)
}

/// # Safety
/// As `items`, and nothing else uses them meanwhile.
pub unsafe fn items_mut<T>(start: *mut T, len: usize) -> Result<&'static mut [T]> {
    // SAFETY: the caller's promise.
    let lend = || unsafe { slice::from_raw_parts_mut(start, len) };
    is_valid(start, len).then(lend).ok_or(VentralStatus::BadArgument)
}

/// `None` for a null pointer.
///
/// # Safety
/// Any other ends with a zero.
pub unsafe fn text(text: *const c_char) -> Result<Option<&'static str>> {
    // SAFETY: the caller's promise.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose().or(Err(VentralStatus::BadArgument))
}

impl VentralFrame {
    /// # Safety
    /// `pixels` is null or holds the frame.
    pub unsafe fn view(self) -> Result<Frame<'static>> {
        const FORMATS: [Format; VentralFormat::Yuyv as usize + 1] =
            [Format::Grey, Format::Rgb888, Format::Rgb565Le, Format::Rgb565Be, Format::Yuyv];
        let format = *FORMATS.get(self.format as usize).ok_or(VentralStatus::BadArgument)?;
        let row = self.width.saturating_mul(format.pixel_bytes());
        let stride = if self.stride == 0 { row } else { self.stride };
        let len = self.height.saturating_sub(1).saturating_mul(stride).saturating_add(row);
        // SAFETY: the caller's promise.
        let pixels = unsafe { items(self.pixels, if self.height == 0 { 0 } else { len }) }?;
        Ok(Frame::strided(pixels, self.width, self.height, format, stride)?)
    }
}
