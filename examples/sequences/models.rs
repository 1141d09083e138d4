//! The two models behind one call.

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;
use ventral::L2;
use ventral::classify::Examples;
use ventral::host::{Dictionary, Run, SequenceClassifier};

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
type Answer<'a> = Option<(&'a str, f32)>;

impl Model {
    pub fn label<'a>(
        self,
        examples: &[&'a Record],
        queries: &[&Record],
    ) -> Result<Vec<Answer<'a>>> {
        let pairs: Vec<_> = examples.iter().map(|each| (&*each.label, &*each.text)).collect();
        match self {
            Self::Preset => {
                let classifier = SequenceClassifier::learn(&pairs)?;
                answer_each(queries, |text| {
                    Ok(classifier.classify(text)?.map(|best| (*best.label, best.confidence)))
                })
            }
            Self::Paper => {
                let (labels, texts): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
                let (dictionary, mut storage) =
                    (Dictionary::mine(&texts, &PAPER_WORDS)?, Vec::new());
                let model = dictionary.derived_distance(L2, &mut storage)?;
                let features =
                    |text: &str| Ok(model.run::<u16>(&dictionary.spell(text)?)?.into_vec());
                let stored = texts.into_iter().map(features).collect::<Result<Vec<_>>>()?.concat();
                let stored = Examples::new(&stored, stored.len() / labels.len(), &labels)?;
                answer_each(queries, |text| {
                    if !dictionary.has_a_letter_of(text) {
                        return Ok(None);
                    }
                    let nearest = stored.nearest(&features(text)?, L2)?;
                    Ok(nearest.map(|nearest| (*nearest.label, nearest.distance())))
                })
            }
        }
    }
}

fn answer_each<'a>(
    queries: &[&Record],
    answer: impl Fn(&str) -> Result<Answer<'a>> + Sync,
) -> Result<Vec<Answer<'a>>> {
    let progress = ProgressBar::new(queries.len() as u64);
    queries.par_iter().map(|query| answer(&query.text)).inspect(|_| progress.inc(1)).collect()
}
