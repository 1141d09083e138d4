//! The readout of `Tiny` and `Large`: fitted classes, and examples learnt since.

use bytemuck::cast_slice;

use crate::error::{Result, ensure};
use crate::format::{MALFORMED, Reader, Writer};
use crate::kernels::math::quotient;
use crate::recognise::linear::{Linear, product};
use crate::recognise::ranking::{CERTAIN, Ranking};
use crate::recognise::records::Records;
use crate::recognise::screen::Pick;
use crate::recognise::spacing::{Gains, Spacing, unlinked};
use crate::recognise::{Distances, FARTHEST, Measure};

/// The largest feature. Below 128, stored examples can serve as signed weights.
pub(super) const STRONGEST: i32 = 127;

/// One less the likeness.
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
    /// The least score that is believed. Fitted and learnt classes are scaled to share it.
    pub const BAR: f32 = 0.4;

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

    /// An example scores by its unlikeness to the query, on a line that gives `UNRELATED` 0 and an
    /// equal image more than any fitted class.
    #[inline]
    pub(super) fn rank<'r, const UNRELATED: i32, const SKETCHED: bool>(
        &'r self,
        query: &[u8],
        (examples, shortlist): (Records<'r>, Option<&[Pick]>),
        spacing: Spacing,
    ) -> Ranking<'r> {
        let mut ranking = Ranking::default();
        let mut names = Reader(self.names);
        let linear =
            Linear::<u8>::assemble(cast_slice(self.weights), cast_slice(self.biases), self.unit);
        linear
            .for_each_score(query, |score| ranking.offer(names.label().unwrap_or_default(), score));
        if unlinked(&mut examples.clone()).is_some() {
            offer_examples::<UNRELATED, SKETCHED>(
                query,
                (examples, shortlist),
                spacing,
                &mut ranking,
            );
        }
        ranking.believe_from(const { (Self::BAR * CERTAIN as f32) as i32 });
        ranking
    }
}

/// Apart, so that its table is off the stack while a frame is described.
#[inline(never)]
fn offer_examples<'r, const UNRELATED: i32, const SKETCHED: bool>(
    query: &[u8],
    (examples, shortlist): (Records<'r>, Option<&[Pick]>),
    spacing: Spacing,
    ranking: &mut Ranking<'r>,
) {
    let (table, energy) = (&mut [[0; 2]; _], product(query, query));
    let gains = Gains::of(spacing, &examples, table);
    for example in examples.among(shortlist.filter(|_| SKETCHED), unlinked) {
        let distance = gains.scale(example.label, unlikeness(query, energy, example.features));
        ranking.offer(example.name(), (UNRELATED - distance) * 96 / (UNRELATED / (CERTAIN / 64)));
    }
}

/// `1 - 2 a.b / (a.a + b.b)`, in a score's fixed point.
#[inline]
fn unlikeness(query: &[u8], query_energy: i32, stored: &[u8]) -> i32 {
    let energies = query_energy + product(stored, stored);
    let products = 2 * CERTAIN as u64 * product(query, stored).max(0) as u64;
    CERTAIN - quotient(products, energies.max(1) as u64).min(CERTAIN as u64) as i32
}

pub(super) fn compare(query: &[u8], examples: &[&[u8]], distances: &mut [Distances]) {
    let energy = product(query, query);
    for (example, distances) in examples.iter().zip(distances) {
        distances[0] =
            (unlikeness(query, energy, example) / (CERTAIN / i32::from(FARTHEST))) as u16;
    }
}

/// The methods that `Tiny` and `Large` have alike. Both have a field `fitted`, and the constants
/// `SKETCHING`, `SPACING` and `UNRELATED`.
macro_rules! fitted_readout {
    ($a:lifetime) => {
        const MEASURES: &'static [$crate::recognise::Measure] = fitted::UNLIKENESS;
        const NEIGHBOURS: usize = 0;
        const SPACING: Option<Spacing> = Some(SPACING);
        const SKETCHING: Sketching = SKETCHING;

        fn compare(
            &self,
            query: &[u8],
            examples: &[&[u8]],
            distances: &mut [$crate::recognise::Distances],
            _: &mut [u8],
        ) -> Result<()> {
            fitted::compare(query, examples, distances);
            Ok(())
        }

        #[inline]
        fn rank<'r>(
            &'r self,
            features: &[u8],
            examples: $crate::recognise::records::Records<'r>,
            shortlist: Option<&[$crate::recognise::screen::Pick]>,
        ) -> Result<$crate::recognise::Ranking<'r>> {
            Ok(self.fitted.rank::<UNRELATED, { SKETCHING.bytes() > 0 }>(
                features,
                (examples, shortlist),
                SPACING,
            ))
        }

        fn fitted_names(&self) -> Reader<$a> {
            Reader(self.fitted.names)
        }
    };
}
pub(super) use fitted_readout;

/// Draws a square map as the sums of its cells, with the strongest in white.
pub(super) fn draw_sums(side: usize, sum: impl Fn(usize) -> u32, drawing: &mut [u8]) -> usize {
    let strongest = (0..side * side).map(&sum).max().unwrap_or(0).max(1);
    for (cell, pixel) in drawing[..side * side].iter_mut().enumerate() {
        *pixel = (255 * sum(cell) / strongest) as u8;
    }
    side
}
