//! The examples' readers take paths.

use std::io::Write;

use tempfile::{Builder, NamedTempFile};

pub fn saved(bytes: &[u8], suffix: &str) -> NamedTempFile {
    let mut file = Builder::new().suffix(suffix).tempfile().unwrap();
    file.write_all(bytes).unwrap();
    file
}
