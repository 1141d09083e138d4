//! Only a file that holds an end marker is whole, and it stays so whatever follows.
#![no_main]

#[path = "../../examples/support/jpeg.rs"]
mod jpeg;

use std::io::Cursor;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if jpeg::is_whole(Cursor::new(file)).unwrap() {
        assert!(file.windows(2).any(|pair| pair == [0xff, 0xd9]));
        assert!(jpeg::is_whole(Cursor::new([file, file].concat())).unwrap());
    }
});
