//! The preset for labelling sequences.

use std::vec::Vec;

use super::fit::{MOST_LABELS, fit};
use crate::error::{Error, Result};
use crate::host::zeroed;
use crate::sequence::readout::Readout;

/// Labels text or DNA from a few examples, with no settings.
///
/// It adds two kinds of evidence. One is which letters, pairs and triples occur, pooled over the
/// whole sequence. The other is which letter stands where, as far as the examples show that
/// position matters. Its labels may be of any type; [`fit_text`](super::fit_text) makes the same
/// model as a file, for a [`Recogniser`](crate::Recogniser) on any target.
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
    readout: Vec<u32>,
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
    pub const MAX_LABELS: usize = MOST_LABELS;

    /// Learns from pairs of a label and a sequence. Its dictionary is mined from these sequences.
    ///
    /// # Errors
    /// If they hold no letters, or have too many labels.
    pub fn learn(examples: &[(L, impl AsRef<str>)]) -> Result<Self>
    where
        L: Ord + Clone,
    {
        let (labels, readout) = fit(examples)?;
        Ok(Self { labels: labels.into_iter().cloned().collect(), readout })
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
        let readout = Readout::over(&self.readout).ok_or(Error::NoLetters)?;
        let mut buffer = zeroed::<u32>(readout.feature_words() + self.labels.len())?;
        let (features, evidence) = buffer.split_at_mut(readout.feature_words());
        if !readout.describe(sequence, features) {
            return Ok(None);
        }
        let evidence: &mut [f32] = bytemuck::cast_slice_mut(evidence);
        let mut places = evidence.iter_mut();
        readout.for_each_evidence(features, &mut |found| {
            places.next().into_iter().for_each(|place| *place = found)
        });

        let best = evidence.iter().copied().fold(f32::MIN, f32::max);
        let confidence = 1.0 / evidence.iter().map(|found| libm::expf(found - best)).sum::<f32>();
        let winner = self.labels.iter().zip(&*evidence).find(|(_, found)| **found == best);
        Ok(winner.map(|(label, _)| Verdict { label, confidence }))
    }
}
