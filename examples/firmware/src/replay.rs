//! Inputs from a file on the debugger's side. A product reads its sensor instead.

use core::ffi::CStr;

use crate::Result;
use crate::board::File;
use crate::model::{self, Input};

/// Records of one ASCII digit, which is the label, and one input.
pub struct Replay {
    file: File,
    label: [u8; 1],
}

impl Replay {
    /// Starts at the file's first record.
    pub fn open(path: &CStr) -> Result<Self> {
        Ok(Self { file: File::open(path)?, label: [0] })
    }

    /// Fills `input` and returns its true label, until the file ends.
    pub fn capture(&mut self, input: &mut Input) -> Option<&str> {
        let whole = self.file.read(&mut self.label) && model::read(&mut self.file, input);
        str::from_utf8(&self.label).ok().filter(|_| whole)
    }
}
