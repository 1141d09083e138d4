//! Labels as people type them and file systems spell them, and text that stays in its column.

use std::path::Path;

use anyhow::{Result, ensure};
use unicode_normalization::UnicodeNormalization;

/// The answer for an input that is unlike everything taught.
pub const UNKNOWN: &str = "unknown";

/// One spelling for text that looks the same. macOS stores `é` as `e` and an accent.
pub fn normal(label: &str) -> String {
    label.nfc().collect()
}

pub fn check_teachable(label: &str) -> Result<()> {
    ensure!(
        label != UNKNOWN,
        "a class cannot be named `{UNKNOWN}`, which is the answer for what was never taught; rename it"
    );
    Ok(())
}

/// Escapes tabs and line breaks, which would split a row of output.
pub fn one_line(text: &str) -> String {
    let mut line = String::new();
    for letter in text.chars() {
        match letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}') {
            true => line.extend(letter.escape_default()),
            false => line.push(letter),
        }
    }
    line
}

/// The path as it was given, even if it is not Unicode, but on [`one_line`].
pub fn path_on_one_line(path: &Path) -> Vec<u8> {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks
        .flat_map(|chunk| [one_line(chunk.valid()).as_bytes(), chunk.invalid()].concat())
        .collect()
}
