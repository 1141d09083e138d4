//! The model that the crate's features choose, and its input. Each file has the same items.

#[cfg_attr(any(model = "tiny", model = "paper", model = "standard"), path = "digits.rs")]
#[cfg_attr(model = "photo", path = "photo.rs")]
#[cfg_attr(model = "signal", path = "signal.rs")]
#[cfg_attr(model = "sound", path = "sound.rs")]
mod chosen;

pub use chosen::*;

use ventral::{Recogniser, flash::Flash};

use crate::replay::Replay;
use crate::{Result, board, say};

/// Its constants size the buffers.
pub type Model<'a> = Recogniser<'a, Preset<'a>>;

/// Checks the model file and opens it where it lies, in flash.
#[cfg(fitted)]
pub fn open<'a>() -> ventral::Result<Model<'a>> {
    #[cfg(model = "tiny")]
    return Model::open(ventral::include_model!("../../data/tiny.ventral"));
    #[cfg(model = "paper")]
    return Model::open(ventral::include_model!("../../data/paper.ventral"));
}

/// The other presets need no file: they start out knowing nothing.
#[cfg(not(fitted))]
pub fn open<'a>() -> ventral::Result<ventral::recognise::NeedsMemory<'a, Preset<'a>>> {
    Ok(Model::new())
}

/// Prints the label of each test input, and what it cost.
#[cfg(not(model = "sound"))]
#[cfg_attr(not(fitted), inline(never))]
pub fn name_tests<'a>(
    model: &Recogniser<'a, Preset<'a>, impl Flash>,
    input: &mut Input,
    scratch: &mut [u8],
) -> Result {
    let mut tests = Replay::open(TESTS)?;
    while let Some(truth) = tests.capture(input) {
        let (best, instructions) = board::with_instructions(|| {
            with_view(input, |view| model.classify(view, scratch).map(|ranking| ranking.best()))
        });
        if let Some(best) = best? {
            say!(truth, "is", best.label, u32::from(best.confidence.thousandths()));
        }
        say!("# classify", instructions);
    }
    Ok(())
}

/// Listens to the test recordings as one stream, and prints each word and what each second cost.
#[cfg(model = "sound")]
#[cfg_attr(not(fitted), inline(never))]
pub fn name_tests<'a>(
    model: &Recogniser<'a, Preset<'a>, impl Flash>,
    input: &mut Input,
    scratch: &mut [u8],
) -> Result {
    let (mut tests, mut stream) =
        (Replay::open(TESTS)?, ventral::Stream::of_sound(model, RATE, scratch)?);
    while let Some(truth) = tests.capture(input) {
        let mut word = None;
        let (heard, instructions) = board::with_instructions(|| {
            input.chunks(BLOCK).try_for_each(|block| stream.push(block, |event| word = Some(event)))
        });
        heard?;
        if let Some(word) = word {
            say!(truth, "is", word.label, u32::from(word.confidence.thousandths()));
        }
        say!("# classify", instructions);
    }
    Ok(())
}
