//! The readout of `Tiny` and `Large`: fitted classes, and examples learnt since.

use bytemuck::cast_slice;

use crate::error::{Result, ensure};
use crate::format::{MALFORMED, Reader, Writer};
use crate::recognise::linear::{Linear, product};
use crate::recognise::ranking::{CERTAIN, Ranking};
use crate::recognise::records::Records;

/// The largest feature. Below 128, stored examples can serve as signed weights.
pub(super) const STRONGEST: i32 = 127;

/// A ridge readout and the names of its classes; it may have none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fitted<'a> {
    /// Rows of `i8`.
    pub weights: &'a [u32],
    pub biases: &'a [u32],
    pub unit: u32,
    pub names: &'a [u32],
}

impl<'a> Fitted<'a> {
    pub(super) fn read(sections: &mut Reader<'a>, feature_words: usize) -> Result<Self> {
        let mut section = sections.section(b"RIDG")?;
        section.expect("shape", &[4 * feature_words as u32])?;
        let (classes, unit) = (section.word()? as usize, section.word()?);
        let (biases, weights) =
            (section.words(classes)?, section.words(classes.saturating_mul(feature_words))?);
        ensure!(classes == 0 || unit > 0, MALFORMED);
        let Reader(names) = section;
        for _ in 0..classes {
            section.label()?;
        }
        section.finish().map(|()| Self { weights, biases, unit, names })
    }

    pub(super) fn write(&self, sections: &mut Writer, feature_words: usize) {
        let sizes = [4 * feature_words as u32, self.biases.len() as u32, self.unit];
        sections.section(b"RIDG", &[&sizes, self.biases, self.weights, self.names]);
    }

    /// An example scores by its likeness to the query, `2 a.b / (a.a + b.b)`, on a line that gives
    /// the likeness `unrelated` 0 and an equal image more than any fitted class.
    pub(super) fn rank<'r>(
        &'r self,
        features: &[u32],
        examples: Records<'r>,
        unrelated: i32,
    ) -> Result<Ranking<'r>> {
        let (query, mut ranking) = (cast_slice(features), Ranking::default());
        if !self.biases.is_empty() {
            let mut names = Reader(self.names);
            let linear =
                Linear::<u8>::new(cast_slice(self.weights), cast_slice(self.biases), self.unit)?;
            linear.for_each_score(query, |_, score| {
                ranking.offer(names.label().unwrap_or_default(), score)
            })?;
        }
        let mut query_energy = None;
        for example in examples {
            let stored = cast_slice(example.features);
            let energies = *query_energy.get_or_insert_with(|| product(query, query))
                + product(stored, stored);
            let likeness =
                2 * CERTAIN as u64 * product(query, stored).max(0) as u64 / energies.max(1) as u64;
            let above = likeness.min(CERTAIN as u64) as i32 - unrelated;
            ranking.offer(
                example.name(),
                above * 96 / ((CERTAIN - unrelated) / (CERTAIN / 64)).max(1),
            );
        }
        ranking.believe_from(CERTAIN * 2 / 5);
        Ok(ranking)
    }
}
