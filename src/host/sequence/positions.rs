//! The evidence in which letter stands where: a readout of the first level before pooling.
//!
//! Aligned sequences, such as windows around a splice site, have it and running text has none. The
//! examples tell which is the case: it is there as far as two examples of one class agree at a
//! position more often than their letters' frequencies explain. One example a class cannot tell, so
//! DNA of one length is presumed to be aligned until there are pairs enough to judge by.

use std::vec::Vec;

use crate::error::Result;
use crate::host::zeroed;
use crate::sequence::readout::MOST_POSITIONS;
use crate::sequence::vocabulary::{Script, Vocabulary};

/// Even a position that never varied in the examples may vary in a query.
const MOST_AGREEMENT: f64 = 0.9;
/// The agreement that is presumed, times the root of the length. Chance matches then add the same
/// noise at any length.
const PRESUMED_AGREEMENT: f64 = 5.0;
/// The pairs of examples at which the presumption weighs half.
const CONVINCING_PAIRS: f64 = 3.0;
/// The [`disparity`] at which it weighs half: chance matches must not drown out bases that clearly differ.
const CLEAR_DISPARITY: f64 = 5.0;
/// How far a presumed base also stands for the one that it most often mutates to.
const TRANSITION: f64 = 0.15;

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

/// Log-likelihood ratios by position, letter and class, for the first `letters` of the vocabulary.
/// There are none if position tells nothing.
#[cfg_attr(on_demand, inline)]
pub(super) fn evidence(
    vocabulary: &Vocabulary,
    letters: usize,
    members: &[Vec<&str>],
) -> Result<Vec<f32>> {
    let (classes, per_position) = (members.len(), letters * members.len());
    let lengths = members.iter().flatten().map(|text| text.chars().count());
    let longest = lengths.clone().max().unwrap_or(0);
    let may_be_aligned = vocabulary.script == Script::Nucleotides && lengths.min() == Some(longest);

    let mut counts = zeroed::<f32>(longest.min(MOST_POSITIONS) * per_position)?;
    let mut totals = zeroed::<f32>(per_position)?;
    for (class, texts) in members.iter().enumerate() {
        for text in texts {
            let end = text.char_indices().nth(MOST_POSITIONS).map_or(text.len(), |(end, _)| end);
            let mut positions = counts.chunks_mut(per_position);
            vocabulary.count(&text[..end], &mut [], |letter| {
                let at = usize::from(letter) * classes + class;
                if let Some(count) = positions.next().and_then(|counts| counts.get_mut(at)) {
                    *count += 1.0;
                    totals[at] += 1.0;
                }
            });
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

    let (trust, examples) = (trust(&agreements), members.iter().map(|texts| texts.len() as f64));
    let doubt = CONVINCING_PAIRS / (CONVINCING_PAIRS + examples.map(pairs).sum::<f64>());
    let alike = 1.0 / (1.0 + (disparity(&totals, &sizes) / CLEAR_DISPARITY).powi(2));
    let presumption = if may_be_aligned { doubt * alike } else { 0.0 };
    let presumed = (PRESUMED_AGREEMENT / (longest as f64).sqrt()).min(MOST_AGREEMENT);
    let transitions = transitions(vocabulary, letters);
    for (counts, agreement) in counts.chunks_mut(per_position).zip(agreements) {
        for (class, size) in sizes.iter().enumerate() {
            let here: Vec<_> =
                counts[class..].iter().step_by(classes).map(|&n| f64::from(n)).collect();
            let seen: f64 = here.iter().sum();
            for (letter, at) in (class..per_position).step_by(classes).enumerate() {
                // The class's letters here are drawn towards its letters anywhere, by the Dirichlet
                // prior under which two draws agree by `kappa`.
                let anywhere = (f64::from(totals[at]) + 0.5) / (size + 0.5 * letters as f64);
                let ratio = |kappa: f64, count: f64| {
                    libm::log(
                        (kappa * count / anywhere + 1.0 - kappa) / (kappa * seen + 1.0 - kappa),
                    )
                };
                let akin = here[letter] + TRANSITION * (here[transitions[letter]] - here[letter]);
                counts[at] = (trust * ratio(agreement.kappa(), here[letter])
                    + presumption * ratio(presumed, akin)) as f32;
            }
        }
    }
    let last = counts.iter().rposition(|ratio| *ratio != 0.0);
    counts.truncate(last.map_or(0, |last| (last + 1).next_multiple_of(per_position)));
    Ok(counts)
}

/// For each letter, the base that a transition turns it into, or else itself.
fn transitions(vocabulary: &Vocabulary, letters: usize) -> Vec<usize> {
    let (mut bases, mut transitions) = (Vec::new(), Vec::from_iter(0..letters));
    vocabulary.count("agct", &mut [], |letter| bases.push(usize::from(letter)));
    for pair in bases.chunks(2).filter(|pair| pair.iter().all(|base| *base < letters)) {
        transitions.swap(pair[0], pair[1]);
    }
    transitions
}

/// Pearson's chi-squared per degree of freedom, of counts by letter and class. It is about 1 if the
/// classes use the letters alike.
fn disparity(totals: &[f32], sizes: &[f64]) -> f64 {
    let all: f64 = sizes.iter().sum();
    let squares = totals.chunks(sizes.len()).flat_map(|counts| {
        let share = f64::from(counts.iter().sum::<f32>()) / all;
        let square = move |(&count, size): (&f32, &f64)| {
            (f64::from(count) - share * size).powi(2) / (share * size).max(1.0)
        };
        counts.iter().zip(sizes).map(square)
    });
    let freedom = (sizes.len() - 1) * (totals.len() / sizes.len() - 1);
    squares.sum::<f64>() / freedom.max(1) as f64
}
