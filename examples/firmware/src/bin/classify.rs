//! Opens a model in flash and names the test inputs. The presets without a model file know what
//! `learn` left in the flash, which an emulator forgets.
#![cfg_attr(target_os = "none", no_std)]
#![no_main]

use firmware::{Result, model};

firmware::program!(classify);

fn classify() -> Result {
    let (mut frame, mut scratch) = (model::BLANK, [0; model::SCRATCH_BYTES]);
    let model = model::open()?;
    #[cfg(not(fitted))]
    // SAFETY: this is the only call.
    let model = model.in_flash(unsafe { firmware::board::Sectors::take() }?)?;
    model::name_tests(&model, &mut frame, &mut scratch)
}
