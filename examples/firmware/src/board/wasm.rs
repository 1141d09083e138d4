//! WebAssembly, with the three calls that `wasm.mjs` lends it.

use std::ffi::CStr;

use crate::{Fault, Result};

#[link(wasm_import_module = "node")]
unsafe extern "C" {
    /// Each returns a negative number if it fails.
    fn open(path: *const u8, len: usize, create: bool) -> i32;
    fn read(descriptor: i32, bytes: *mut u8, len: usize) -> i32;
    fn write(descriptor: i32, bytes: *const u8, len: usize) -> i32;
}

pub fn print(bytes: &[u8]) {
    let _ = File(1).write(bytes);
}

pub struct File(i32);

impl File {
    fn new(path: &CStr, create: bool) -> Result<Self> {
        // SAFETY: the call reads only these bytes.
        let descriptor = unsafe { open(path.as_ptr().cast(), path.count_bytes(), create) };
        (descriptor >= 0).then_some(Self(descriptor)).ok_or(Fault::File)
    }

    pub fn open(path: &CStr) -> Result<Self> {
        Self::new(path, false)
    }

    pub fn create(path: &CStr) -> Result<Self> {
        Self::new(path, true)
    }

    pub fn read(&mut self, bytes: &mut [u8]) -> bool {
        // SAFETY: the call writes only these bytes.
        unsafe { read(self.0, bytes.as_mut_ptr(), bytes.len()) == bytes.len() as i32 }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result {
        // SAFETY: the call reads only these bytes.
        let written = unsafe { write(self.0, bytes.as_ptr(), bytes.len()) };
        (written == bytes.len() as i32).then_some(()).ok_or(Fault::File)
    }
}
