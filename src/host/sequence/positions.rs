//! The evidence in which letter stands where: a readout of the first level before pooling.
//!
//! Aligned sequences, such as windows around a splice site, have it and running text has none. The
//! examples tell which is the case: it is there as far as two examples of one class agree at a
//! position more often than their letters' frequencies explain.

use std::vec::Vec;

use super::dictionary::Code;
use crate::error::Result;
use crate::host::zeroed;

/// Positions from the start that are looked at.
pub(super) const POSITIONS: usize = 1024;
/// The most frequent letters that are looked at; enough for amino acids.
const LETTERS: usize = 32;
/// Even a position that never varied in the examples may vary in a query.
const MOST_AGREEMENT: f64 = 0.9;

#[derive(Clone, Debug)]
pub(super) struct Positions {
    letters: Vec<Code>,
    classes: usize,
    /// Log-likelihood ratios, by position, letter and class.
    evidence: Vec<f32>,
}

/// How pairs of examples from one class agree at one position.
#[derive(Clone, Copy, Default)]
struct Agreement {
    pairs: f64,
    agreeing: f64,
    by_chance: f64,
}

impl Agreement {
    /// The standard deviation of `agreeing` if position means nothing.
    fn noise(self) -> f64 {
        (self.by_chance * (1.0 - self.by_chance / self.pairs)).sqrt()
    }

    /// Cohen's kappa, less one standard deviation.
    fn kappa(self) -> f64 {
        let excess = self.agreeing - self.by_chance - self.noise();
        if excess > 0.0 {
            (excess / (self.pairs - self.by_chance)).min(MOST_AGREEMENT)
        } else {
            0.0
        }
    }
}

/// The share of the positions' deviations from chance that noise does not explain.
fn trust(agreements: &[Agreement]) -> f64 {
    let noisy = || agreements.iter().filter(|position| position.noise() > 0.0);
    let squares = noisy().map(|at| ((at.agreeing - at.by_chance) / at.noise()).powi(2));
    (1.0 - noisy().count() as f64 / squares.sum::<f64>()).max(0.0)
}

fn pairs(count: f64) -> f64 {
    count * (count - 1.0) / 2.0
}

impl Positions {
    /// `letters` come the most frequent first. `examples` are classes and their starts' codes.
    pub fn learn(
        letters: impl Iterator<Item = Code>,
        classes: usize,
        examples: &[(usize, Vec<Code>)],
    ) -> Result<Self> {
        let letters: Vec<_> = letters.take(LETTERS).collect();
        let length = examples.iter().map(|(_, codes)| codes.len()).max().unwrap_or(0);
        let (per_position, kinds) = (letters.len() * classes, letters.len());
        let mut table = Self { letters, classes, evidence: Vec::new() };

        let (mut counts, mut totals) =
            (zeroed::<f32>(length * per_position)?, zeroed::<f32>(per_position)?);
        for (class, codes) in examples {
            for at in table.rows(codes) {
                counts[at + class] += 1.0;
                totals[at % per_position + class] += 1.0;
            }
        }
        // The sum of `f` over one class's counts of each letter.
        let over_letters = |counts: &[f32], class: usize, f: fn(f64) -> f64| -> f64 {
            counts[class..].iter().step_by(classes).map(|count| f(f64::from(*count))).sum()
        };
        let sizes: Vec<_> = (0..classes).map(|class| over_letters(&totals, class, |n| n)).collect();
        let chances: Vec<_> = (0..classes)
            .map(|class| over_letters(&totals, class, pairs) / pairs(sizes[class]).max(1.0))
            .collect();
        let agreement = |counts: &[f32]| {
            (0..classes).fold(Agreement::default(), |sum, class| {
                let all = pairs(over_letters(counts, class, |n| n));
                Agreement {
                    pairs: sum.pairs + all,
                    agreeing: sum.agreeing + over_letters(counts, class, pairs),
                    by_chance: sum.by_chance + all * chances[class],
                }
            })
        };
        let agreements: Vec<_> = counts.chunks(per_position).map(agreement).collect();

        // Each class's letters at a position are drawn towards its letters anywhere, by the
        // Dirichlet prior under which two draws agree as often as was seen.
        let trust = trust(&agreements);
        for (counts, kappa) in
            counts.chunks_mut(per_position).zip(agreements.iter().map(|at| at.kappa()))
        {
            for (class, size) in sizes.iter().enumerate() {
                let seen = over_letters(counts, class, |n| n);
                for at in (class..per_position).step_by(classes) {
                    let anywhere = (f64::from(totals[at]) + 0.5) / (size + 0.5 * kinds as f64);
                    let ratio = (kappa * f64::from(counts[at]) / anywhere + 1.0 - kappa)
                        / (kappa * seen + 1.0 - kappa);
                    counts[at] = (trust * libm::log(ratio)) as f32;
                }
            }
        }
        table.evidence = counts;
        Ok(table)
    }

    /// Adds each class's evidence to its score.
    pub fn add_evidence(&self, codes: &[Code], scores: &mut [f32]) {
        for row in self.rows(codes).map_while(|at| self.evidence.get(at..at + self.classes)) {
            scores.iter_mut().zip(row).for_each(|(score, evidence)| *score += evidence);
        }
    }

    /// Where the classes' entries for each known letter of `codes` start.
    fn rows(&self, codes: &[Code]) -> impl Iterator<Item = usize> {
        codes.iter().enumerate().filter_map(|(position, code)| {
            let letter = self.letters.iter().position(|letter| letter == code)?;
            Some((position * self.letters.len() + letter) * self.classes)
        })
    }
}
