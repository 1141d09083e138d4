//! The two models behind one call.

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;
use ventral::classify::Examples;
use ventral::host::{Dictionary, Run, fit_text};
use ventral::recognise::Text;
use ventral::{L2, Recogniser};

use crate::records::Record;

/// Letters, pairs and triples in the paper's model.
const PAPER_WORDS: [usize; 3] = [256, 500, 500];

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Model {
    /// Word counts, and letters by position where the examples are aligned
    #[default]
    Preset,
    /// The paper's derived distance on letters, pairs and triples, with the nearest neighbour
    Paper,
}

/// A label with its confidence or distance.
pub type Answer = Option<(String, f32)>;

impl Model {
    pub fn label(self, examples: &[&Record], queries: &[&Record]) -> Result<Vec<Answer>> {
        let pairs: Vec<_> = examples.iter().map(|each| (&*each.label, &*each.text)).collect();
        match self {
            Self::Preset => recognise(&Recogniser::open(&fit_text(&pairs)?)?, queries),
            Self::Paper => {
                let (labels, texts): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
                let (dictionary, mut storage) =
                    (Dictionary::mine(&texts, &PAPER_WORDS)?, Vec::new());
                let model = dictionary.derived_distance(L2, &mut storage)?;
                let features =
                    |text: &str| Ok(model.run::<u16>(&dictionary.spell(text)?)?.into_vec());
                let stored = texts.into_iter().map(features).collect::<Result<Vec<_>>>()?.concat();
                let stored = Examples::new(&stored, stored.len() / labels.len(), &labels)?;
                answer_each(queries, 0, |text, _| {
                    if !dictionary.has_a_letter_of(text) {
                        return Ok(None);
                    }
                    let nearest = stored.nearest(&features(text)?, L2)?;
                    Ok(nearest.map(|nearest| (nearest.label.to_string(), nearest.distance())))
                })
            }
        }
    }
}

pub fn recognise(model: &Recogniser<Text>, queries: &[&Record]) -> Result<Vec<Answer>> {
    answer_each(queries, Recogniser::<Text>::SCRATCH_BYTES, |text, scratch| {
        let best = model.classify(text, scratch)?.best();
        Ok(best.map(|best| (best.label.to_owned(), best.confidence.fraction())))
    })
}

fn answer_each(
    queries: &[&Record],
    scratch_bytes: usize,
    answer: impl Fn(&str, &mut [u8]) -> Result<Answer> + Sync,
) -> Result<Vec<Answer>> {
    /// A step of the bar takes longer than a short query.
    const TOGETHER: usize = 64;
    let progress = ProgressBar::new(queries.len() as u64);
    let mut answers = vec![None; queries.len()];
    let shares = queries.par_chunks(TOGETHER).zip(answers.par_chunks_mut(TOGETHER));
    shares.try_for_each_init(
        || vec![0; scratch_bytes],
        |scratch, (queries, answers)| {
            for (query, place) in queries.iter().zip(answers) {
                *place = answer(&query.text, scratch)?;
            }
            progress.inc(queries.len() as u64);
            anyhow::Ok(())
        },
    )?;
    Ok(answers)
}
