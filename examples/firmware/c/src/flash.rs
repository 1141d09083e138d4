//! Flash whose driver is written in C.

use core::ffi::c_void;
use core::ops::Range;

use ventral::FlashError;
use ventral::flash::Flash;

/// Whole sectors of flash that are set aside for examples. Offsets count from `bytes`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct VentralFlash {
    /// Where the CPU reads them.
    pub bytes: *const u8,
    pub len: usize,
    /// The unit of writing, from 1 to 256 bytes.
    pub write_size: usize,
    /// The bytes of a sector.
    pub erase_size: usize,
    /// Programs up to 256 bytes in whole units, and returns whether it did. `bytes` is aligned to 8.
    pub write: Option<
        extern "C" fn(context: *mut c_void, offset: usize, bytes: *const u8, len: usize) -> bool,
    >,
    /// Erases one sector, and returns whether it did.
    pub erase: Option<extern "C" fn(context: *mut c_void, offset: usize) -> bool>,
    /// Passed to both.
    pub context: *mut c_void,
}

/// A [`VentralFlash`] whose bytes may be read.
pub struct Sectors(VentralFlash);

impl Sectors {
    /// # Safety
    /// `flash.bytes` is null or has `flash.len` bytes, which only its two functions change.
    pub unsafe fn new(flash: VentralFlash) -> Option<Self> {
        (!flash.bytes.is_null()).then_some(Self(flash))
    }
}

impl Flash for Sectors {
    fn bytes(&self) -> &[u8] {
        // SAFETY: the promise made to `new`. Changing them needs `&mut self`.
        unsafe { core::slice::from_raw_parts(self.0.bytes, self.0.len) }
    }

    fn write_size(&self) -> usize {
        self.0.write_size
    }

    fn erase_size(&self) -> usize {
        self.0.erase_size
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<(), FlashError> {
        let write = self.0.write.ok_or(FlashError::Driver)?;
        let is_done = write(self.0.context, offset, bytes.as_ptr(), bytes.len());
        is_done.then_some(()).ok_or(FlashError::Driver)
    }

    fn erase(&mut self, range: Range<usize>) -> Result<(), FlashError> {
        let erase = self.0.erase.ok_or(FlashError::Driver)?;
        let is_done = range.step_by(self.0.erase_size).all(|offset| erase(self.0.context, offset));
        is_done.then_some(()).ok_or(FlashError::Driver)
    }
}
