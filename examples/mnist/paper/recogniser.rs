//! The library's default recogniser, on the images that the paper's distances get.

use anyhow::Result;
use ventral::{Error, Pixel, Recogniser, Standard};

use super::model::Retina;
use super::protocol::{Draw, LABELLED, LABELS, Sample};
use crate::statistics::mean;

/// It names one in this many of a draw's test images; all would triple the command's time.
const THINNING: usize = 5;

/// Accuracy by number of labels. A draw's sets of labelled images share the test images out.
pub fn accuracies<T: Pixel>(draw: &Draw<T>, shift: usize) -> Result<[f64; LABELS.len()]> {
    let in_bytes = |sample: &Sample<T>| {
        let image = sample.shifted(shift);
        let level = |y: usize, x: usize| (255.0 * image.0[y][x][0].to_real()).round() as u8;
        (Retina::from_fn(|y, x, _| level(y, x)), sample.class.to_string())
    };
    let labelled = Vec::from_iter(draw.labelled.iter().map(in_bytes));
    let classes = draw.test.chunks(draw.test.len() / 2);
    let test =
        Vec::from_iter(classes.flat_map(|class| class.iter().step_by(THINNING)).map(in_bytes));
    let (mut accuracies, scratch) = ([0.0; _], &mut vec![0; <Recogniser>::SCRATCH_BYTES]);
    for (labels, accuracy) in LABELS.into_iter().zip(&mut accuracies) {
        let (sets, mut hits) = (LABELLED / labels, Vec::new());
        for set in 0..sets {
            let mut recogniser = Recogniser::<Standard>::new().on_heap();
            for (image, label) in draw.members(labels, set).map(|index| &labelled[index]) {
                // A shift can take all of a small symbol out of the image.
                match recogniser.learn(image, label, scratch) {
                    Ok(()) | Err(Error::Blank) => {}
                    Err(error) => return Err(error.into()),
                }
            }
            for (image, label) in test.iter().skip(set).step_by(sets) {
                let best = recogniser.classify(image, scratch)?.best();
                hits.push(f64::from(best.is_some_and(|best| best.label == label)));
            }
        }
        *accuracy = mean(hits);
    }
    Ok(accuracies)
}
