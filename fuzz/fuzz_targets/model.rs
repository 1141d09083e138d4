//! Any bytes give an error or a recogniser that works. Seed it with `tests/fixtures`.
#![no_main]

#[path = "../../tests/recogniser/exercise.rs"]
mod exercise;

use std::sync::LazyLock;

use exercise::{exercise, resealed, with};
use ventral::recognise::Text;
use ventral::{Audio, Recogniser, Signal, Sound, Stream};

const RATE: u32 = 8000;

/// A chirp between two rests, in whole readings of up to six channels.
static SAMPLES: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let chirp = (0..1200).map(|at| 0.5 * (3e-4 * (at * at) as f32).sin());
    [0.0; 300].into_iter().chain(chirp).chain([0.0; 300]).collect()
});

/// A stream takes its sizes from the stored examples.
fn stream(file: &[u8]) -> ventral::Result<()> {
    if let Ok(sound) = Recogniser::<Sound>::open(file) {
        let memory = &mut vec![0; Stream::memory_for(&sound)];
        let mut stream = Stream::of_sound(&sound, RATE, memory)?;
        stream.push(&SAMPLES, |_| {})?;
        return stream.finish(|_| {});
    }
    let signal = Recogniser::<Signal>::open(file)?;
    let memory = &mut vec![0; Stream::memory_for(&signal)];
    let mut stream = Stream::of_signal(&signal, memory)?;
    stream.push(&SAMPLES, |_| {})?;
    stream.finish(|_| {})
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    // Mutations would otherwise all end at the checksum.
    for file in [file, bytemuck::cast_slice(&resealed(file))] {
        if exercise(file) || with::<Text, _>(file, "das Recht auf Leben") {
            continue;
        }
        if with::<Signal, _>(file, &SAMPLES[..])
            || with::<Sound, _>(file, &Audio::new(&SAMPLES, RATE))
        {
            let _ = stream(file);
        }
    }
});
