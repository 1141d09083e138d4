//! Any bytes give an error or an array as large as its sizes say, and gzip makes no difference.
#![no_main]

#[path = "../../examples/mnist/data/idx.rs"]
mod idx;

use std::io::BufReader;

use flate2::{Compression, bufread::GzEncoder};

fn check<const RANK: usize>(file: &[u8]) {
    let array = idx::read::<RANK>(file).ok();
    if let Some(array) = &array {
        assert!(!array.bytes.is_empty());
        assert_eq!(array.bytes.len(), array.sizes.iter().product());
    }
    // A file that starts like this is not gzipped already.
    if file.starts_with(&[0]) {
        let gzipped = BufReader::new(GzEncoder::new(file, Compression::fast()));
        assert_eq!(idx::read(gzipped).ok(), array);
    }
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    check::<1>(file);
    check::<3>(file);
});
