//! Learns a new symbol on the device, recognises it, and writes a model file that a host opens.
#![cfg_attr(target_os = "none", no_std)]
#![no_main]

use firmware::board::{self, File};
use firmware::camera::{Camera, Frame, LESSONS, TESTS, triangle};
use firmware::model::{self, Digits};
use firmware::{Fault, Result, say};

firmware::program!(learn);

const NEW_LABEL: &str = "triangle";
const NEW_HEIGHTS: [usize; 3] = [16, 20, 24];
/// `tiny` keeps its digits in a fitted readout, and the other models as five examples of each.
const DIGIT_EXAMPLES: usize =
    if cfg!(any(feature = "paper", feature = "standard")) { 50 } else { 0 };
const MEMORY_BYTES: usize =
    Digits::memory_bytes(DIGIT_EXAMPLES + NEW_HEIGHTS.len(), NEW_LABEL.len());

fn learn() -> Result {
    let (mut memory, mut scratch) = ([0; MEMORY_BYTES], [0; Digits::SCRATCH_BYTES]);
    let (mut digits, mut frame) = (model::open()?.with_memory(&mut memory)?, Frame::zeros());

    let mut lessons = Camera::open(LESSONS)?;
    while let Some(label) =
        lessons.capture(&mut frame).filter(|_| (0..DIGIT_EXAMPLES).contains(&digits.len()))
    {
        teach(&mut digits, &frame, label, &mut scratch)?;
    }
    for height in NEW_HEIGHTS {
        teach(&mut digits, &triangle(height), NEW_LABEL, &mut scratch)?;
    }
    let answer = digits.classify(&triangle(19), &mut scratch)?.best();
    let answer = answer.filter(|best| best.label == NEW_LABEL).ok_or(Fault::NotRecognised)?;
    say!("a new triangle is", answer.label, u32::from(answer.confidence.thousandths()));

    // The digits are still known. Their features go to a file, to be compared with the host's.
    let (mut tests, mut features) = (Camera::open(TESTS)?, File::create(c"features.out")?);
    while let Some(truth) = tests.capture(&mut frame) {
        let (ranking, instructions) =
            board::with_instructions(|| digits.classify(&frame, &mut scratch));
        if let Some(best) = ranking?.best() {
            say!(truth, "is", best.label, u32::from(best.confidence.thousandths()));
        }
        say!("# classify", instructions);
        features.write(digits.features(&frame, &mut scratch)?)?;
    }

    // A product would call `save_to_flash`.
    let mut file = File::create(c"model.out")?;
    digits.try_save(|piece| file.write(piece))
}

fn teach(digits: &mut Digits, frame: &Frame, label: &str, scratch: &mut [u8]) -> Result {
    let (learnt, instructions) = board::with_instructions(|| digits.learn(frame, label, scratch));
    say!("# learn", instructions);
    Ok(learnt?)
}
