//! Fitting the sequence readout to labelled examples.

use std::collections::BTreeMap;
use std::vec::Vec;

use super::dictionary::Dictionary;
use super::{positions, vocabulary};
use crate::error::{Error, Result, within};
use crate::host::fit::push_label;
use crate::host::parallel::for_each_share;
use crate::host::{ModelBuf, zeroed};
use crate::kernels::rows::GROUP;
use crate::recognise::{Recogniser, Text};
use crate::sequence::readout::{EVIDENCE_UNIT, MOST_PLACED_LETTERS, PROFILE_UNIT};
use crate::sequence::vocabulary::{MOST_WORDS, Vocabulary};

pub(super) const MOST_LABELS: usize = 2048;
/// What a word weighs when all classes use it alike.
const COMMON_WORD: f32 = 0.5;

/// The model file of a [`Text`] recogniser that is fitted to pairs of a label and a sequence.
///
/// Fitting mines a dictionary from the examples, and a query adds two kinds of evidence for each
/// class.
///
/// 1. **Words.** Letters, pairs and triples are counted. The roots of the counts are compared with
///    each class's by their cosine. A word weighs more the shorter it is and the fewer classes use
///    it.
/// 2. **Positions.** Which letter stands where, counted from the start. This weighs as much as
///    examples of one class agree at a position beyond chance, so it decides for aligned DNA and
///    vanishes for running text. One example a class cannot show that, so DNA of one length is
///    presumed to be aligned until there are pairs to judge by, unless the classes clearly differ
///    in their bases. A is then taken to be a little like G, and C like T.
///
/// ```
/// use ventral::{Recogniser, host::fit_text, recognise::Text};
///
/// let file = fit_text(&[("donor", "CAGGTAAGT"), ("acceptor", "TTTCTCCAG")])?;
/// let (sites, mut scratch) = (Recogniser::<Text>::open(&file)?, vec![0; Recogniser::<Text>::SCRATCH_BYTES]);
/// assert_eq!(sites.classify("AAGGTGAGT", &mut scratch)?.best().unwrap().label, "donor");
/// # Ok::<(), ventral::Error>(())
/// ```
///
/// # Errors
/// If they hold no letters or over 2,048 labels, or a label has not 1 to 255 bytes.
pub fn fit_text(examples: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<ModelBuf> {
    let examples: Vec<_> =
        examples.iter().map(|(label, text)| (label.as_ref(), text.as_ref())).collect();
    let (labels, readout) = fit(&examples)?;
    let mut names = Vec::new();
    labels.iter().try_for_each(|label| push_label(label, &mut names))?;
    Ok(ModelBuf::of(&Recogniser::from_preset(<Text>::new(&readout, &names)?)))
}

/// The labels in the order of their first examples, and the words of their readout.
pub(super) fn fit<L: Ord>(examples: &[(L, impl AsRef<str>)]) -> Result<(Vec<&L>, Vec<u32>)> {
    let (mut labels, mut members, mut classes) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (label, text) in examples {
        let class = *classes.entry(label).or_insert(labels.len());
        if class == labels.len() {
            within("the number of labels", class + 1, MOST_LABELS)?;
            labels.push(label);
            members.push(Vec::new());
        }
        members[class].push(text.as_ref());
    }
    Ok((labels, readout(&members)?))
}

#[cfg_attr(on_demand, inline)]
fn readout(members: &[Vec<&str>]) -> Result<Vec<u32>> {
    let (mut packed, lengths) =
        vocabulary::pack(&Dictionary::mine(&members.concat(), &MOST_WORDS)?)?;
    let vocabulary = Vocabulary::take(&mut &packed[..]).ok_or(Error::NoLetters)?;
    let (classes, words) = (members.len(), lengths.len());

    let mut counts = zeroed::<u32>(classes * words)?;
    for_each_share(&mut counts, words, |first, share| {
        for (counts, texts) in share.chunks_mut(words).zip(&members[first..]) {
            texts.iter().for_each(|text| _ = vocabulary.count(text, counts, drop));
        }
        Ok(())
    })?;
    let weights: Vec<_> = (0..words)
        .map(|word| weight(counts[word..].iter().step_by(words), classes, lengths[word]))
        .collect();
    let letters = lengths.iter().filter(|length| **length == 1).count().min(MOST_PLACED_LETTERS);
    let placed = positions::evidence(&vocabulary, letters, members)?;

    let (width, placed_rows) = (classes.next_multiple_of(GROUP), placed.len() / classes);
    packed.extend([words, classes, placed_rows / letters, letters].map(|size| size as u32));
    packed.extend(weights.iter().map(|weight| weight.to_bits()));
    let mut table = zeroed::<u32>((words + placed_rows) * width / 2)?;
    let (profiles, positions) =
        bytemuck::cast_slice_mut::<_, i16>(&mut table).split_at_mut(words * width);
    for (class, counts) in counts.chunks(words).enumerate() {
        let features =
            || counts.iter().zip(&weights).map(|(&count, weight)| (count as f32).sqrt() * weight);
        let length = features().map(|feature| feature * feature).sum::<f32>().sqrt().max(1e-9);
        for (entry, feature) in profiles[class..].iter_mut().step_by(width).zip(features()) {
            *entry = (PROFILE_UNIT * feature / length).round() as i16;
        }
    }
    for (row, evidence) in positions.chunks_mut(width).zip(placed.chunks(classes)) {
        row.iter_mut()
            .zip(evidence)
            .for_each(|(entry, ratio)| *entry = (EVIDENCE_UNIT * ratio).round() as i16);
    }
    packed.extend(table);
    Ok(packed)
}

/// A word weighs more the fewer classes use it, and the shorter it is.
fn weight<'a>(counts: impl Iterator<Item = &'a u32> + Clone, classes: usize, length: usize) -> f32 {
    let uses = counts.filter(|count| **count > 0).map(|&count| count as f32);
    let total: f32 = uses.clone().sum();
    let entropy: f32 = uses.map(|count| count / total * libm::logf(total / count)).sum();
    // A letter lies in as many words as they are long, and should count once at each level.
    (libm::logf(classes as f32) - entropy + COMMON_WORD) / (length as f32).sqrt()
}
