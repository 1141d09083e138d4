//! The readout of `Tiny` and `Large`: fitted classes, and examples learnt since.

use bytemuck::cast_slice;

use crate::error::{Result, ensure};
use crate::format::{MALFORMED, Reader, Writer};
use crate::recognise::linear::{Linear, product};
use crate::recognise::ranking::{CERTAIN, Ranking};
use crate::recognise::records::Records;
use crate::recognise::{Distances, FARTHEST, Measure};

/// The largest feature. Below 128, stored examples can serve as signed weights.
pub(super) const STRONGEST: i32 = 127;

/// One less the likeness. It only names the nearest examples.
pub(super) const UNLIKENESS: &[Measure] = &[Measure::new(1.0, FARTHEST / 2)];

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
        query: &[u8],
        examples: Records<'r>,
        unrelated: i32,
    ) -> Result<Ranking<'r>> {
        let mut ranking = Ranking::default();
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
            let energy = *query_energy.get_or_insert_with(|| product(query, query));
            let above = likeness(query, energy, example.features) - unrelated;
            ranking.offer(
                example.name(),
                above * 96 / ((CERTAIN - unrelated) / (CERTAIN / 64)).max(1),
            );
        }
        ranking.believe_from(CERTAIN * 2 / 5);
        Ok(ranking)
    }
}

/// `2 a.b / (a.a + b.b)`, as a score.
fn likeness(query: &[u8], query_energy: i32, stored: &[u8]) -> i32 {
    let energies = query_energy + product(stored, stored);
    let likeness =
        2 * CERTAIN as u64 * product(query, stored).max(0) as u64 / energies.max(1) as u64;
    likeness.min(CERTAIN as u64) as i32
}

pub(super) fn compare(query: &[u8], examples: &[&[u8]], distances: &mut [Distances]) {
    let energy = product(query, query);
    for (example, distances) in examples.iter().zip(distances) {
        let unlike = CERTAIN - likeness(query, energy, example);
        distances[0] = (unlike / (CERTAIN / i32::from(FARTHEST))) as u16;
    }
}

/// Draws a square map as the sums of its cells, with the strongest in white.
pub(super) fn draw_sums(side: usize, sum: impl Fn(usize) -> u32, drawing: &mut [u8]) -> usize {
    let strongest = (0..side * side).map(&sum).max().unwrap_or(0).max(1);
    for (cell, pixel) in drawing[..side * side].iter_mut().enumerate() {
        *pixel = (255 * sum(cell) / strongest) as u8;
    }
    side
}
