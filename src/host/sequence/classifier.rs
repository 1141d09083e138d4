//! The preset for labelling sequences.

use std::collections::BTreeMap;
use std::vec::Vec;

use super::dictionary::Dictionary;
use super::positions::{POSITIONS, Positions};
use super::spectrum::Spectrum;
use crate::error::{Result, within};
use crate::host::parallel::for_each_share;
use crate::host::zeroed;

/// The most letters, pairs and triples.
const WORDS: [usize; 3] = [4096, 8192, 16384];
/// What a word weighs when all classes use it alike.
const COMMON_WORD: f32 = 0.5;
/// What a cosine of 1 is worth beside the positions' log-likelihoods.
const WORD_EVIDENCE: f32 = 30.0;

/// Labels text or DNA from a few examples, with no settings.
///
/// It adds two kinds of evidence. One is which letters, pairs and triples occur, pooled over the
/// whole sequence. The other is which letter stands where, as far as the examples show that
/// position matters.
///
/// ```
/// use ventral::host::SequenceClassifier;
///
/// let languages = SequenceClassifier::learn(&[
///     ("English", "everyone has the right to life, liberty and security"),
///     ("German", "jeder hat das Recht auf Leben, Freiheit und Sicherheit"),
/// ])?;
/// assert_eq!(languages.classify("the rights of the child")?.unwrap().label, &"English");
/// assert!(languages.classify("你好")?.is_none());
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SequenceClassifier<L> {
    labels: Vec<L>,
    dictionary: Dictionary,
    spectrum: Spectrum,
    /// Per word: the fewer classes use it, the more.
    weights: Vec<f32>,
    /// By word and class: each class's weighted root counts, scaled to length 1.
    profiles: Vec<f32>,
    positions: Positions,
}

/// The label that fits a sequence best.
#[derive(Debug, PartialEq)]
pub struct Verdict<'a, L> {
    /// The earliest learnt among equals.
    pub label: &'a L,
    /// Its share of the evidence, up to 1. This is not a calibrated probability.
    pub confidence: f32,
}

// Derived, these would ask the same of the label.
impl<L> Copy for Verdict<'_, L> {}
impl<L> Clone for Verdict<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L> SequenceClassifier<L> {
    /// The most labels.
    pub const MAX_LABELS: usize = 2048;

    /// Learns from pairs of a label and a sequence. Its dictionary is mined from these sequences.
    ///
    /// # Errors
    /// If they hold no letters, or have too many labels.
    pub fn learn(examples: &[(L, impl AsRef<str>)]) -> Result<Self>
    where
        L: Ord + Clone,
    {
        let texts: Vec<_> = examples.iter().map(|(_, text)| text.as_ref()).collect();
        let (mut labels, mut members) = (Vec::new(), Vec::<Vec<&str>>::new());
        let mut classes = BTreeMap::new();
        for ((label, _), text) in examples.iter().zip(&texts) {
            let class = *classes.entry(label).or_insert(labels.len());
            if class == labels.len() {
                within("the number of labels", class + 1, Self::MAX_LABELS)?;
                labels.push(label.clone());
                members.push(Vec::new());
            }
            members[class].push(text);
        }
        let dictionary = Dictionary::mine(&texts, &WORDS)?;
        let spectrum = Spectrum::new(&dictionary)?;

        let mut counts = zeroed::<f32>(labels.len() * spectrum.len())?;
        for_each_share(&mut counts, spectrum.len(), |first, share| {
            let codes = |text: &str| dictionary.codes(text.chars()).collect::<Vec<_>>();
            share.chunks_mut(spectrum.len()).zip(&members[first..]).try_for_each(
                |(counts, texts)| {
                    texts.iter().try_for_each(|text| spectrum.count(&codes(text), counts))
                },
            )
        })?;
        let (weights, profiles) = profiles(&counts, &spectrum)?;

        let starts = members.iter().enumerate().flat_map(|(class, texts)| {
            let start = |text: &str| dictionary.codes(text.chars().take(POSITIONS)).collect();
            texts.iter().map(move |text| (class, start(text)))
        });
        let letters = dictionary.coded_words(1)?.flatten().copied();
        let positions = Positions::learn(letters, labels.len(), &starts.collect::<Vec<_>>())?;
        Ok(Self { labels, dictionary, spectrum, weights, profiles, positions })
    }

    /// The labels, in the order of their first examples.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The best label for `sequence`, or `None` if it has no letter of the examples.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn classify(&self, sequence: &str) -> Result<Option<Verdict<'_, L>>> {
        if !self.dictionary.has_a_letter_of(sequence) {
            return Ok(None);
        }
        let codes: Vec<_> = self.dictionary.codes(sequence.chars()).collect();
        let mut counts = zeroed::<f32>(self.spectrum.len())?;
        self.spectrum.count(&codes, &mut counts)?;

        let (mut scores, mut squares) = (zeroed::<f32>(self.labels.len())?, 0.0);
        for (word, count) in counts.iter().enumerate().filter(|(_, count)| **count > 0.0) {
            let feature = count.sqrt() * self.weights[word];
            let profiles = &self.profiles[word * scores.len()..];
            scores
                .iter_mut()
                .zip(profiles)
                .for_each(|(score, profile)| *score += feature * profile);
            squares += feature * feature;
        }
        if squares == 0.0 {
            return Ok(None);
        }
        scores.iter_mut().for_each(|score| *score *= WORD_EVIDENCE / squares.sqrt());
        self.positions.add_evidence(&codes, &mut scores);

        let best = scores.iter().copied().fold(f32::MIN, f32::max);
        let confidence = 1.0 / scores.iter().map(|score| libm::expf(score - best)).sum::<f32>();
        let winner = self.labels.iter().zip(&scores).find(|(_, score)| **score == best);
        Ok(winner.map(|(label, _)| Verdict { label, confidence }))
    }
}

/// The words' weights and the classes' profiles, from counts by class and word.
fn profiles(counts: &[f32], spectrum: &Spectrum) -> Result<(Vec<f32>, Vec<f32>)> {
    let words = spectrum.len();
    let classes = counts.len() / words;
    let weight = |(word, length): (usize, usize)| {
        let uses = || counts[word..].iter().step_by(words).filter(|count| **count > 0.0);
        let total: f32 = uses().sum();
        let entropy: f32 = uses().map(|count| count / total * libm::logf(total / count)).sum();
        // A letter lies in as many words as they are long, and should count once at each level.
        (libm::logf(classes as f32) - entropy + COMMON_WORD) / (length as f32).sqrt()
    };
    let weights: Vec<_> = spectrum.lengths().enumerate().map(weight).collect();
    let mut profiles = zeroed::<f32>(counts.len())?;
    for (class, counts) in counts.chunks(words).enumerate() {
        let features = || counts.iter().zip(&weights).map(|(count, weight)| count.sqrt() * weight);
        let length = features().map(|feature| feature * feature).sum::<f32>().sqrt();
        for (profile, feature) in profiles[class..].iter_mut().step_by(classes).zip(features()) {
            *profile = feature / length.max(f32::MIN_POSITIVE);
        }
    }
    Ok((weights, profiles))
}
