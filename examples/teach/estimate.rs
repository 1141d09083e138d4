//! How good a new model is, by its own examples: each is classified as if it had not been learnt.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish};

use crate::input::Input;
use crate::labels::one_line;
use crate::model::Model;

/// The time grows with the square of the examples, so only this many are tried, spread evenly.
const MOST_TRIED: usize = 2000;
const MOST_NAMED: usize = 20;
/// Inputs beyond this are read again.
const KEPT_BYTES: usize = 256 << 20;
/// By how much another class must beat an example's own to cast doubt on its label.
const SUSPICIOUS_LEAD: f32 = 0.3;

/// The files of a model's examples, in the order of learning.
#[derive(Default)]
pub struct Learnt {
    files: Vec<(PathBuf, Option<Input>)>,
    bytes: usize,
}

impl Learnt {
    pub fn push(&mut self, path: &Path, input: Input) {
        self.bytes += input.bytes();
        self.files.push((path.to_owned(), (self.bytes <= KEPT_BYTES).then_some(input)));
    }

    pub fn estimate(&self, model: &dyn Model, out: &mut dyn Write) -> Result<()> {
        let (examples, mut originals) = (model.examples(), HashMap::new());
        for example in examples.iter().filter(|example| !example.is_repeat) {
            *originals.entry(example.label).or_insert(0) += 1;
        }
        // Repeats are left out with their original, and a class must keep an example.
        let testable = examples.iter().zip(&self.files).enumerate();
        let testable =
            Vec::from_iter(testable.filter(|(_, (example, _))| originals[&example.label] > 1));
        if testable.is_empty() || model.classes().len() < 2 {
            return Ok(writeln!(
                out,
                "No leave-one-out estimate: it takes two classes, and two different examples of one."
            )?);
        }
        let tried = testable.iter().step_by(testable.len().div_ceil(MOST_TRIED));
        let (count, mut right, mut suspects) = (tried.len(), 0, Vec::new());
        let bar = ProgressBar::new(count as u64).with_finish(ProgressFinish::AndClear);
        for &(index, (example, (path, kept))) in bar.wrap_iter(tried) {
            let ranking = match kept {
                Some(input) => model.classify_without(index, input)?,
                None => model.classify_without(index, &Input::read(path)?)?,
            };
            right += usize::from(ranking.best().map(|best| best.label) == example.label);
            let own = ranking.candidates().find(|own| Some(own.label) == example.label);
            if let Some(best) = ranking.known() {
                let lead =
                    best.confidence.fraction() - own.map_or(0.0, |own| own.confidence.fraction());
                suspects.extend((lead > SUSPICIOUS_LEAD).then_some((lead, path, best)));
            }
        }
        let percent = 100.0 * right as f64 / count as f64;
        writeln!(out, "Leave-one-out estimate: {right} of {count} right, {percent:.1}%")?;
        suspects.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, path, best) in suspects.iter().take(MOST_NAMED) {
            let (path, label) = (one_line(&path.to_string_lossy()), one_line(best.label));
            writeln!(out, "Possibly mislabelled: {path} looks like {label} ({})", best.confidence)?;
        }
        if suspects.len() > MOST_NAMED {
            writeln!(out, "These are the clearest {MOST_NAMED} of {}.", suspects.len())?;
        }
        Ok(())
    }
}
