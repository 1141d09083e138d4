//! Opens a model in flash and names handwritten digits.
#![cfg_attr(target_os = "none", no_std)]
#![no_main]

use firmware::{Result, model};

firmware::program!(classify);

fn classify() -> Result {
    let (mut frame, mut scratch) = (model::BLANK, [0; model::SCRATCH_BYTES]);
    model::name_tests(&model::open()?, &mut frame, &mut scratch)
}
