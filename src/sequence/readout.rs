//! Each class's evidence for a sequence, from tables that are used in place.
//!
//! A sequence's features are a count for each word, and a byte for each of its first positions: the
//! letter there plus one, or 0. Each word, and each letter at each position, has a row of the table
//! with an entry per class. So a query adds up a few rows, however many the examples were.

use bytemuck::{cast_slice, cast_slice_mut};

use super::vocabulary::Vocabulary;
use crate::kernels::rows::{GROUP, Pick, add_rows};
use crate::simd::sqrt;

/// The most positions from the start that are looked at.
pub(crate) const MOST_POSITIONS: usize = 1024;
/// The most letters whose positions are looked at; enough for amino acids.
pub(crate) const MOST_PLACED_LETTERS: usize = 32;
/// A word's entry is this times its share of the class's profile.
pub(crate) const PROFILE_UNIT: f32 = i16::MAX as f32;
/// A position's entry is this times a log-likelihood ratio.
pub(crate) const EVIDENCE_UNIT: f32 = 2048.0;
/// What a cosine of 1 is worth beside the positions' log-likelihoods.
pub(crate) const WORD_EVIDENCE: f32 = 30.0;

/// How many rows and how many groups of classes are summed at once, on the stack.
const PICKS: usize = 64;
const GROUPS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Readout<'a> {
    vocabulary: Vocabulary<'a>,
    pub classes: usize,
    positions: usize,
    placed_letters: usize,
    /// Per word: the fewer classes use it, the more.
    weights: &'a [f32],
    table: &'a [[i16; GROUP]],
}

/// Each bit of a word, from the lowest.
const BITS: &[u32; 32] = &{
    let (mut bits, mut at) = ([0; 32], 0);
    while at < bits.len() {
        (bits[at], at) = (1 << at, at + 1);
    }
    bits
};

impl<'a> Readout<'a> {
    /// The one that fills `words`, in the layout of `docs/model-format.md`. It can be used once it
    /// [is sound](Self::is_sound).
    #[inline]
    pub fn over(mut words: &'a [u32]) -> Option<Self> {
        let vocabulary = Vocabulary::take(&mut words)?;
        let [count, classes, positions, placed_letters] =
            words.split_off(..4)?.first_chunk()?.map(|size| size as usize);
        let weights = cast_slice(words.split_off(..count)?);
        let table = bytemuck::try_cast_slice(words).ok()?;
        Some(Self { vocabulary, classes, positions, placed_letters, weights, table })
    }

    pub fn is_sound(&self) -> bool {
        self.words() > 0
            && self.classes > 0
            && self.positions <= MOST_POSITIONS
            && self.placed_letters <= MOST_PLACED_LETTERS
            && self.weights.iter().all(|weight| (1e-3..1e3).contains(weight))
            && (self.words() + self.positions * self.placed_letters).checked_mul(self.groups())
                == Some(self.table.len())
    }

    pub fn words(&self) -> usize {
        self.weights.len()
    }

    fn groups(&self) -> usize {
        self.classes.div_ceil(GROUP)
    }

    pub fn feature_words(&self) -> usize {
        self.words() + self.positions.div_ceil(4)
    }

    /// Fills `features`, and returns whether the text has any letter to be judged by.
    pub fn describe(&self, text: &str, features: &mut [u32]) -> bool {
        features.fill(0);
        let (counts, letters) = features.split_at_mut(self.words());
        let mut letters = cast_slice_mut::<u32, u8>(letters).iter_mut().take(self.positions);
        self.vocabulary.count(text, counts, |letter| {
            if let Some(place) = letters.next() {
                *place =
                    if usize::from(letter) < self.placed_letters { letter as u8 + 1 } else { 0 };
            }
        })
    }

    /// Hands `take` each class's evidence, in order.
    pub fn for_each_evidence(&self, features: &[u32], take: &mut dyn FnMut(f32)) {
        for first in (0..self.groups()).step_by(GROUPS) {
            let mut sums = [[0.0; GROUP]; GROUPS];
            let sums = &mut sums[..GROUPS.min(self.groups() - first)];
            self.add_evidence(features, &self.table[first..], sums);
            sums.as_flattened()
                .iter()
                .take(self.classes - first * GROUP)
                .for_each(|sum| take(*sum));
        }
    }

    /// The weighted root count of one word.
    #[inline]
    pub fn feature(&self, features: &[u32], word: usize) -> f32 {
        sqrt(features[word] as f32) * self.weights[word]
    }

    /// The length of the weighted root counts.
    pub fn length(&self, features: &[u32]) -> f32 {
        sqrt(self.products(features, features)[1])
    }

    /// Between the weighted root counts of two sequences, as between one and a profile.
    pub fn cosine(&self, features: &[u32], example: &[u32]) -> f32 {
        let [product, ours, theirs] = self.products(features, example);
        product / sqrt(ours) / sqrt(theirs)
    }

    /// `a.b`, `a.a` and `b.b` of the weighted root counts.
    fn products(&self, a: &[u32], b: &[u32]) -> [f32; 3] {
        let mut sums = [0.0, 1e-9, 1e-9];
        for ((a, b), weights) in a.chunks(32).zip(b.chunks(32)).zip(self.weights.chunks(32)) {
            // Most words are in neither, and which they are cannot be predicted.
            let pairs = a.iter().zip(b).zip(BITS).take(weights.len());
            let mut present =
                pairs.fold(0, |all, ((a, b), bit)| all | if a | b != 0 { *bit } else { 0 });
            while present != 0 {
                let word = present.trailing_zeros() as usize;
                let [a, b] = [a[word], b[word]].map(|count| sqrt(count as f32) * weights[word]);
                sums = [sums[0] + a * b, sums[1] + a * a, sums[2] + b * b];
                present &= present - 1;
            }
        }
        sums
    }

    fn add_evidence(&self, features: &[u32], table: &[[i16; GROUP]], sums: &mut [[f32; GROUP]]) {
        let (counts, letters) = features.split_at(self.words());
        let start = |row: usize| (row * self.groups()) as u32;
        let (mut picks, mut squares): ([Pick; PICKS], f32) = ([(0, 0.0); _], 0.0);

        for (first, counts) in (0..).step_by(PICKS).zip(counts.chunks(PICKS)) {
            let picked = pick_nonzero(&mut picks, counts);
            for pick in picked.iter_mut() {
                let word = first + pick.0 as usize;
                let feature = libm::sqrtf(pick.1) * self.weights[word];
                (*pick, squares) = ((start(word), feature), squares + feature * feature);
            }
            add_rows(table, picked, sums);
        }
        let scale = WORD_EVIDENCE / PROFILE_UNIT / libm::sqrtf(squares).max(1e-9);
        sums.as_flattened_mut().iter_mut().for_each(|sum| *sum *= scale);

        let letters = &cast_slice::<u32, u8>(letters)[..self.positions];
        for (first, letters) in (0..).step_by(PICKS).zip(letters.chunks(PICKS)) {
            for ((pick, &letter), position) in picks.iter_mut().zip(letters).zip(first..) {
                let row = self.words() + position * self.placed_letters + usize::from(letter);
                *pick = (start(row - 1), f32::from(letter.min(1)) / EVIDENCE_UNIT);
            }
            add_rows(table, &picks[..letters.len()], sums);
        }
    }
}

/// The places and values of the counts that are not 0. Which they are cannot be predicted, so each
/// is written whether or not it is kept.
#[inline]
fn pick_nonzero<'p>(picks: &'p mut [Pick; PICKS], counts: &[u32]) -> &'p mut [Pick] {
    let mut kept = 0;
    if counts.iter().fold(0, |any, count| any | count) != 0 {
        for (place, &count) in (0..).zip(counts) {
            picks[kept % PICKS] = (place, count as f32);
            kept += usize::from(count != 0);
        }
    }
    &mut picks[..kept]
}
