//! Learns spoken words from three recordings each, then listens for them in a stream.

#[path = "support/recording/mod.rs"]
#[allow(dead_code, unused_imports)]
mod recording;

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use recording::Recording;
use ventral::{Audio, Recogniser, Sound, Stream};

const WORDS: [&str; 4] = ["zero", "one", "two", "three"];
const RATE: u32 = 8_000;

/// Learns four spoken words from three recordings each, then listens for them in a stream.
#[derive(Parser)]
struct Arguments;

fn samples(part: &str, word: &str, take: usize) -> Result<Vec<f32>> {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("examples/data/spoken");
    Ok(Recording::read(&folder.join(format!("{part}/{word}/{take:02}.wav")))?.samples)
}

fn main() -> Result<()> {
    Arguments::parse();
    let mut words = Recogniser::<Sound>::new().on_heap();
    let mut scratch = [0; Recogniser::<Sound>::SCRATCH_BYTES];
    for (word, take) in WORDS.into_iter().flat_map(|word| [0, 1, 2].map(|take| (word, take))) {
        words.learn(&Audio::new(&samples("train", word, take)?, RATE), word, &mut scratch)?;
    }

    // Other recordings of the words, half a second apart, stand in for a microphone.
    let mut microphone = Vec::new();
    for (take, word) in [4, 5].into_iter().flat_map(|take| WORDS.map(|word| (take, word))) {
        microphone.extend(samples("test", word, take)?.into_iter().chain([0.0; RATE as usize / 2]));
    }
    writeln!(stdout(), "said: {}, twice", WORDS.join(", "))?;

    let mut memory = [0; Stream::<Sound>::memory_bytes(RATE, 1000)];
    let (mut stream, mut events) = (Stream::of_sound(&words, RATE, &mut memory)?, Vec::new());
    for block in microphone.chunks(64) {
        stream.push(block, |event| events.push(event))?;
        for event in events.drain(..) {
            let [start, end] = [event.start, event.end].map(|at| at as f64 / f64::from(RATE));
            writeln!(stdout(), "{start:.2} to {end:.2} s: {} ({})", event.label, event.confidence)?;
        }
    }
    Ok(())
}
