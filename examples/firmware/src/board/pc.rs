//! The host.

use std::ffi::CStr;
use std::io::{Read, Write};

use crate::{Fault, Result};

pub fn print(bytes: &[u8]) {
    // A closed pipe only means that nobody is reading.
    let _ = std::io::stdout().write_all(bytes);
}

pub struct File(std::fs::File);

impl File {
    pub fn open(path: &CStr) -> Result<Self> {
        std::fs::File::open(&*path.to_string_lossy()).map(Self).or(Err(Fault::File))
    }

    pub fn create(path: &CStr) -> Result<Self> {
        std::fs::File::create(&*path.to_string_lossy()).map(Self).or(Err(Fault::File))
    }

    pub fn read(&mut self, bytes: &mut [u8]) -> bool {
        self.0.read_exact(bytes).is_ok()
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result {
        self.0.write_all(bytes).or(Err(Fault::File))
    }
}
