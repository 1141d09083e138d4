//! Any bytes give an error or a recogniser that works. Seed it with `tests/fixtures`.
#![no_main]

#[path = "../../tests/recogniser/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    exercise::exercise(file);
    // Mutations would otherwise all end at the checksum.
    exercise::exercise(bytemuck::cast_slice(&exercise::resealed(file)));
});
