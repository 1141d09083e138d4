//! Opens a model in flash and names handwritten digits.
#![cfg_attr(target_os = "none", no_std)]
#![no_main]

use firmware::camera::{Camera, Frame, TESTS};
use firmware::model::{self, Digits};
use firmware::{Result, board, say};

firmware::program!(classify);

fn classify() -> Result {
    let digits = model::open()?;
    let (mut frame, mut scratch) = (Frame::zeros(), [0; Digits::SCRATCH_BYTES]);
    let mut camera = Camera::open(TESTS)?;
    while let Some(truth) = camera.capture(&mut frame) {
        let (best, instructions) = board::with_instructions(|| {
            digits.classify(&frame, &mut scratch).map(|ranking| ranking.best())
        });
        if let Some(best) = best? {
            say!(truth, "is", best.label, u32::from(best.confidence.thousandths()));
        }
        say!("# classify", instructions);
    }
    Ok(())
}
