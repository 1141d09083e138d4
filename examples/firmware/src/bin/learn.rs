//! Learns into flash, names the test inputs, and writes a model file that a host opens.
//!
//! `tiny` and `paper` know the digits already, and learn a triangle. The others learn ten classes
//! from five examples each.
#![cfg_attr(target_os = "none", no_std)]
#![no_main]

use firmware::board::{self, File, Sectors};
use firmware::model::{self, Input};
use firmware::replay::Replay;
use firmware::{Result, say};

firmware::program!(learn);

type Model<'a> = ventral::Recogniser<'a, model::Preset<'a>, ventral::flash::Region<'a, Sectors>>;

fn learn() -> Result {
    work_with(&mut open()?)
}

/// Apart, so that the copies which opening makes have left the stack before the scratch joins it.
#[inline(never)]
fn open<'a>() -> ventral::Result<Model<'a>> {
    // SAFETY: this is the only call.
    model::open()?.in_flash(unsafe { Sectors::take() }?)
}

#[inline(never)]
fn work_with(model: &mut Model) -> Result {
    let (mut input, mut scratch) = (model::BLANK, [0; model::SCRATCH_BYTES]);
    take_lessons(model, &mut input, &mut scratch)?;
    model::name_tests(model, &mut input, &mut scratch)?;

    let mut file = File::create(c"model.out")?;
    model.try_save(|piece| file.write(piece))
}

#[cfg(fitted)]
fn take_lessons(model: &mut Model, input: &mut Input, scratch: &mut [u8]) -> Result {
    for height in [16, 20, 24] {
        teach(model, &model::triangle(height), "triangle", scratch)?;
    }
    let best = model.classify(&model::triangle(19), scratch)?.best();
    let best =
        best.filter(|best| best.label == "triangle").ok_or(firmware::Fault::NotRecognised)?;
    say!("a new triangle is", best.label, u32::from(best.confidence.thousandths()));

    // The digits' features go to a file, to be compared with those of the host and of peers.
    let (mut tests, mut features) = (Replay::open(model::TESTS)?, File::create(c"features.out")?);
    while tests.capture(input).is_some() {
        features.write(model.features(input, scratch)?)?;
    }
    Ok(())
}

#[cfg(not(fitted))]
fn take_lessons(model: &mut Model, input: &mut Input, scratch: &mut [u8]) -> Result {
    let mut lessons = Replay::open(model::LESSONS)?;
    while let Some(label) = lessons.capture(input) {
        teach(model, input, label, scratch)?;
    }
    Ok(())
}

#[inline(never)]
fn teach(model: &mut Model, input: &Input, label: &str, scratch: &mut [u8]) -> Result {
    let (learnt, instructions) = board::with_instructions(|| {
        model::with_view(input, |view| model.learn(view, label, scratch))
    });
    say!("# learn", instructions);
    Ok(learnt?)
}
