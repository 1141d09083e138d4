//! Preparation, learning, readouts and the model file.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/unsketched.rs"]
mod unsketched;

mod elastic;
mod exercise;
mod file;
mod flash;
mod frames;
mod learning;
mod many;
mod mock_flash;
mod photo;
mod prepare;
mod ridge;
mod saving;
mod screen;
mod trust;

use ventral::host::MapBuf;
use ventral::recognise::Preset;
use ventral::{Recogniser, Shape};

const SYMBOLS: [&str; 4] = ["box", "plus", "ell", "zed"];

/// A symbol of this radius around `[y, x]`, light on black. The fixtures depend on these pixels.
fn drawn(name: &str, side: usize, centre: [usize; 2], radius: usize) -> MapBuf<u8> {
    let pixel = |y: usize, x: usize, _| {
        let [y, x] = [(y, centre[0]), (x, centre[1])]
            .map(|(at, centre)| (at as i64 - centre as i64) * 100 / radius as i64);
        let inked = match name {
            "box" => y.abs().max(x.abs()) > 75,
            "plus" => y.abs().min(x.abs()) < 15,
            "ell" => x < -75 || y > 75,
            _ => y.abs() > 75 || (x + y).abs() < 20,
        };
        255 * u8::from(inked && y.abs().max(x.abs()) <= 100)
    };
    MapBuf::from_fn(Shape::new(side, side, 1), pixel).unwrap()
}

fn symbol(name: &str, radius: usize) -> MapBuf<u8> {
    drawn(name, 28, [14, 14], radius)
}

fn scratch<'a, P: Preset<'a>>(_: &Recogniser<'a, P>) -> Vec<u8> {
    vec![0xa5; Recogniser::<P>::SCRATCH_BYTES]
}

/// `recogniser` with an example of each name, at sizes that differ.
fn taught<'a, P: Preset<'a>>(
    mut recogniser: Recogniser<'a, P>,
    names: &[&str],
) -> Recogniser<'a, P> {
    let mut scratch = scratch(&recogniser);
    for name in names {
        let earlier = recogniser.example_labels().filter(|label| label == name).count();
        recogniser.learn(&symbol(name, 9 + earlier % 4), name, &mut scratch).unwrap();
    }
    recogniser
}

/// The labels and confidences, best first.
fn answer<'a, P: Preset<'a>>(
    recogniser: &Recogniser<'a, P>,
    frame: &MapBuf<u8>,
) -> Vec<(String, u16)> {
    let ranking = recogniser.classify(frame, &mut scratch(recogniser)).unwrap();
    ranking
        .candidates()
        .map(|found| (found.label.to_owned(), found.confidence.thousandths()))
        .collect()
}
