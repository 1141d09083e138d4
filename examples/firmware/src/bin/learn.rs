//! Learns into flash, names the test inputs, and writes a model file that a host opens.
//!
//! `tiny` and `paper` know the digits already, and learn a triangle. The others learn ten classes
//! from five examples each.
#![cfg_attr(target_os = "none", no_std)]
#![no_main]

use firmware::board::{self, File, Sectors};
use firmware::model::{self, Input};
use firmware::{Result, say};

firmware::program!(learn);

type Model<'a> = ventral::Recogniser<'a, model::Preset<'a>, ventral::flash::Region<'a, Sectors>>;

fn learn() -> Result {
    let (mut input, mut scratch) = (model::BLANK, [0; model::SCRATCH_BYTES]);
    // SAFETY: this is the only call.
    let mut model = model::open()?.in_flash(unsafe { Sectors::take() }?)?;
    take_lessons(&mut model, &mut input, &mut scratch)?;
    model::name_tests(&model, &mut input, &mut scratch)?;

    let mut file = File::create(c"model.out")?;
    model.try_save(|piece| file.write(piece))
}

#[cfg(fitted)]
fn take_lessons(model: &mut Model, _: &mut Input, scratch: &mut [u8]) -> Result {
    for height in [16, 20, 24] {
        teach(model, &model::triangle(height), "triangle", scratch)?;
    }
    let best = model.classify(&model::triangle(19), scratch)?.best();
    let best =
        best.filter(|best| best.label == "triangle").ok_or(firmware::Fault::NotRecognised)?;
    say!("a new triangle is", best.label, u32::from(best.confidence.thousandths()));
    Ok(())
}

#[cfg(not(fitted))]
fn take_lessons(model: &mut Model, input: &mut Input, scratch: &mut [u8]) -> Result {
    let mut lessons = firmware::replay::Replay::open(model::LESSONS)?;
    while let Some(label) = lessons.capture(input) {
        teach(model, input, label, scratch)?;
    }
    Ok(())
}

fn teach(model: &mut Model, input: &Input, label: &str, scratch: &mut [u8]) -> Result {
    let (learnt, instructions) = board::with_instructions(|| {
        model::with_view(input, |view| model.learn(view, label, scratch))
    });
    say!("# learn", instructions);
    Ok(learnt?)
}
