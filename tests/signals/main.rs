//! The presets for recordings, and the stream, on the bundled recordings and on made ones.

#[path = "../../examples/support/recording/mod.rs"]
#[allow(dead_code, unused_imports)]
mod recording;
mod screen;
mod sensors;
mod sounds;
mod streams;
#[path = "../common/unsketched.rs"]
mod unsketched;
mod warp;

use std::path::Path;

use ventral::{Audio, Random, Recogniser, Signal, Sound};

const RATE: u32 = 8_000;
const SCRATCH_BYTES: usize = 64 * 1024;

/// The labels and samples of a bundled folder, such as `spoken/train`.
fn bundled(part: &str) -> Vec<(String, Vec<f32>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/data").join(part);
    let files = walkdir::WalkDir::new(folder).min_depth(2).sort_by_file_name().into_iter();
    let read = |path: &Path| {
        let label = path.parent().unwrap().file_name().unwrap().to_str().unwrap();
        (label.to_owned(), recording::Recording::read(path).unwrap().samples)
    };
    files.map(|file| read(file.unwrap().path())).collect()
}

fn words() -> Recogniser<'static, Sound> {
    let mut words = Recogniser::<Sound>::new().on_heap();
    for (label, samples) in bundled("spoken/train") {
        words.learn(&Audio::new(&samples, RATE), &label, &mut [0; SCRATCH_BYTES]).unwrap();
    }
    words
}

fn exercises() -> Recogniser<'static, Signal<'static, 6>> {
    let mut exercises = Recogniser::<Signal<6>>::new().on_heap();
    for (label, samples) in bundled("exercises/train") {
        exercises.learn(&samples, &label, &mut [0; SCRATCH_BYTES]).unwrap();
    }
    exercises
}

const GESTURES: [&str; 3] = ["out", "back", "round"];

/// An accelerometer at rest: gravity along z, and noise.
fn rest(len: usize, random: &mut Random) -> Vec<[f32; 3]> {
    (0..len).map(|_| [0.0, 0.0, 9.8].map(|level| level + 0.03 * random.normal())).collect()
}

/// One of [`GESTURES`] at a random pace and strength. The z axis takes no part.
fn gesture(label: &str, random: &mut Random) -> Vec<[f32; 3]> {
    let (len, strength) = (80 + random.below(40), 2.0 + random.uniform());
    let mut readings = rest(len, random);
    for (at, [x, y, _]) in readings.iter_mut().enumerate() {
        let turn = std::f32::consts::TAU * at as f32 / len as f32;
        *x += strength * if label == "back" { -turn.sin() } else { turn.sin() };
        *y += strength * if label == "round" { 1.0 - turn.cos() } else { 0.3 * (2.0 * turn).sin() };
    }
    readings
}

fn gestures(random: &mut Random) -> Recogniser<'static, Signal<'static, 3>> {
    let mut gestures = Recogniser::<Signal<3>>::new().on_heap();
    for label in GESTURES {
        gestures.learn(&gesture(label, random), label, &mut [0; SCRATCH_BYTES]).unwrap();
    }
    gestures
}
