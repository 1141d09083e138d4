//! The preset for text and DNA.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::error::{Result, ensure, fits};
use crate::format::{MALFORMED, Reader, Tag, Writer};
use crate::recognise::ranking::{CERTAIN, Ranking};
use crate::recognise::records::{Record, Records};
use crate::recognise::screen::Pick;
use crate::recognise::{Describe, Distances, FARTHEST, Measure, Preset, Sketching, fold};
use crate::sequence::readout::{MOST_POSITIONS, Readout, WORD_EVIDENCE};
use crate::sequence::vocabulary::MOST_WORDS;

/// Evidence is ranked in steps of one over this.
const STEPS: f32 = 65536.0;

/// The preset for text and DNA, which takes a `str` of any length.
///
/// `host::fit_text` fits it to labelled sequences: to their letters, pairs and triples, and to which
/// letter stands where. Classes that a device learns afterwards are matched by those words alone.
/// A confidence is the label's share of the evidence.
///
/// The scratch has four bytes for each of `WORDS`, so a device names the most that its model has. DNA
/// has 84.
///
/// ```standalone_crate
/// use ventral::recognise::Text;
/// use ventral::{Recogniser, include_model};
///
/// type Languages<'a> = Recogniser<'a, Text<'a, 200>>;
/// let languages = Languages::open(include_model!("../../../tests/fixtures/text-v1.ventral"))?;
/// let mut scratch = [0; Languages::SCRATCH_BYTES];
/// assert_eq!(languages.classify("the rights of the child", &mut scratch)?.best().unwrap().label, "English");
/// assert!(languages.classify("你好", &mut scratch)?.best().is_none());
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Text<'a, const WORDS: usize = { MOST_WORDS[0] + MOST_WORDS[1] + MOST_WORDS[2] }> {
    /// The words that `readout` lies over.
    packed: &'a [u32],
    readout: Readout<'a>,
    names: &'a [u32],
}

impl<'a, const WORDS: usize> Text<'a, WORDS> {
    pub(crate) fn new(packed: &'a [u32], names: &'a [u32]) -> Result<Self> {
        let readout = Readout::over(packed).filter(Readout::is_sound).ok_or(MALFORMED)?;
        fits("the model's number of words", readout.words(), WORDS)?;
        let mut labels = Reader(names);
        for _ in 0..readout.classes {
            ensure!(!labels.label()?.is_empty(), MALFORMED);
        }
        labels.finish().map(|()| Self { packed, readout, names })
    }

    /// The number of its letters, pairs and triples: the least `WORDS` that opens this model.
    pub fn words(&self) -> usize {
        self.readout.words()
    }
}

impl<'a, const WORDS: usize> Preset<'a> for Text<'a, WORDS> {
    const NAME: &'static str = "text";
    const TAG: Tag = *b"text";
    const FEATURE_BYTES: usize = 4 * WORDS + MOST_POSITIONS;
    const MEASURES: &'static [Measure] = super::fitted::UNLIKENESS;
    const NEIGHBOURS: usize = 0;
    const SKETCHING: Sketching = Sketching::folded(32);
    const SCRATCH_BYTES: usize = 0;

    fn read(sections: &mut Reader<'a>) -> Result<Self> {
        Self::new(sections.section(b"WORD")?.0, sections.section(b"NAME")?.0)
    }

    fn write(&self, sections: &mut Writer) {
        sections.section(b"WORD", &[self.packed]);
        sections.section(b"NAME", &[self.names]);
    }

    fn sketch(&self, features: &[u8], _: usize, sketch: &mut [u8]) {
        // Unrelated texts then differ by about 30 in each byte.
        const LENGTH: f32 = 340.0;
        let (counts, length) = (cast_slice(features), self.readout.length(cast_slice(features)));
        let scale = 256.0 * LENGTH / length;
        let value = |word: usize| (self.readout.feature(counts, word) * scale) as i32;
        fold(self.words(), value, 1, sketch);
    }

    fn feature_bytes(&self) -> usize {
        4 * self.readout.feature_words()
    }

    fn compare(
        &self,
        query: &[u8],
        examples: &[&[u8]],
        distances: &mut [Distances],
        _: &mut [u8],
    ) -> Result<()> {
        for (example, distances) in examples.iter().zip(distances) {
            let cosine = self.readout.cosine(cast_slice(query), cast_slice(example));
            distances[0] = ((1.0 - cosine) * f32::from(FARTHEST)) as u16;
        }
        Ok(())
    }

    fn rank<'r>(
        &'r self,
        features: &[u8],
        examples: Records<'r>,
        shortlist: Option<&[Pick]>,
    ) -> Result<Ranking<'r>> {
        rank(
            &self.readout,
            Reader(self.names),
            cast_slice(features),
            examples.among(shortlist, Records::next),
        )
    }

    fn fitted_names(&self) -> Reader<'a> {
        Reader(self.names)
    }
}

impl<const WORDS: usize> Describe<str> for Text<'_, WORDS> {
    fn describe_pose(
        &self,
        text: &str,
        _: usize,
        features: &mut [u8],
        _: &mut [u8],
    ) -> Result<bool> {
        Ok(self.readout.describe(text, cast_slice_mut(features)))
    }
}

/// Ranks the labels by their evidence, and then gives each its share of all of it.
fn rank<'r>(
    readout: &Readout,
    mut names: Reader<'r>,
    features: &[u32],
    examples: impl Iterator<Item = Record<'r>>,
) -> Result<Ranking<'r>> {
    let mut ranking = Ranking::default();
    // The sum of the fitted classes' odds, relative to the best so far.
    let (mut best, mut total) = (f32::MIN, 0.0);
    readout.for_each_evidence(features, &mut |evidence| {
        ranking.offer(names.label().unwrap_or_default(), (evidence * STEPS) as i32);
        let odds = libm::expf(-(evidence - best).abs());
        (best, total) =
            if evidence > best { (evidence, total * odds + 1.0) } else { (best, total + odds) };
    });
    for example in examples {
        let evidence = WORD_EVIDENCE * readout.cosine(features, cast_slice(example.features));
        ranking.offer(example.name(), (evidence * STEPS) as i32);
    }
    let top = ranking.scores().map(|score| *score).max().unwrap_or_default();
    let odds = |score: i32| libm::expf(score.saturating_sub(top) as f32 / STEPS);
    let total = ranking
        .scores()
        .map(|score| odds(*score))
        .sum::<f32>()
        .max(total * odds((best * STEPS) as i32));
    ranking.scores().for_each(|score| *score = (CERTAIN as f32 * odds(*score) / total) as i32);
    ranking.believe_from(CERTAIN / 2);
    Ok(ranking)
}
