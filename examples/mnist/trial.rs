//! Teaching a recogniser training images, and trying it on the test images.

use anyhow::{Context, Result};
use ventral::Recogniser;
use ventral::recognise::{Confidence, NeedsMemory, Preset};

use crate::data::Split;
use crate::parallel;
use crate::report::progress;
use crate::statistics::mean;

/// What a recogniser says of one image.
#[derive(Clone, Copy)]
pub struct Answer {
    /// `None` for a blank image.
    pub class: Option<u8>,
    pub confidence: Confidence,
    pub is_known: bool,
}

pub fn taught<'a, P: Preset<'a>>(
    recogniser: NeedsMemory<'a, P>,
    train: &Split,
    examples: &[usize],
) -> Result<Recogniser<'a, P>> {
    let (mut recogniser, mut scratch) =
        (recogniser.on_heap(), vec![0; Recogniser::<P>::SCRATCH_BYTES]);
    for &index in progress("Learning", examples.len()).wrap_iter(examples.iter()) {
        let learnt =
            recogniser.learn(&train.image(index), &train.labels[index].to_string(), &mut scratch);
        learnt.with_context(|| format!("cannot learn training image {index}"))?;
    }
    Ok(recogniser)
}

pub fn answers<'a, P: Preset<'a>>(
    recogniser: &Recogniser<'a, P>,
    test: &Split,
) -> Result<Vec<Answer>> {
    let bar = progress("Classifying", test.len());
    let answer = |index| {
        let scratch = &mut vec![0; Recogniser::<P>::SCRATCH_BYTES];
        let ranking = recogniser.classify(&test.image(index), scratch)?;
        bar.inc(1);
        Ok(Answer {
            class: ranking.best().map(|best| best.label.parse()).transpose()?,
            confidence: ranking.best().map(|best| best.confidence).unwrap_or_default(),
            is_known: ranking.known().is_some(),
        })
    };
    parallel::map(test.len(), answer)
}

pub fn accuracy(answers: &[Answer], test: &Split) -> f64 {
    mean(
        answers
            .iter()
            .zip(&test.labels)
            .map(|(answer, &truth)| f64::from(answer.class == Some(truth))),
    )
}
