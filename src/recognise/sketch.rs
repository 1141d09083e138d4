//! A sketch: a few bytes beside each example, whose distances roughly follow the preset's own.
//!
//! It has up to two parts. The *pooled* part is a map at 4x4 cells, which is blurred enough to
//! forgive what an elastic match forgives. The *folded* part keeps the Euclidean distances of any
//! other features. Sketches are saved, so what a preset writes into them can never change.

use super::preset::MOST_MEASURES;
use crate::kernels::sketches::{FOLDED_STEP, MOST_SHIFTS, POOLED};

/// The most examples that are compared in full.
pub const LONGEST_SHORTLIST: usize = 128;

/// The part of a sketch that stands for one measure.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub bytes: usize,
    /// The Euclidean distance between these bytes of two classes, roughly.
    pub typical: f32,
}

impl Part {
    /// For a measure that the part before it stands for too.
    pub const NONE: Self = Self::new(0, 1.0);

    pub const fn new(bytes: usize, typical: f32) -> Self {
        Self { bytes, typical }
    }
}

/// How a preset's examples are screened.
#[derive(Clone, Copy, Debug)]
pub struct Sketching {
    pub parts: [Part; MOST_MEASURES],
    /// At how many places a query's map is pooled. If any, the first part is the pooled one.
    pub shifts: usize,
    /// How many examples are compared in full: of 50, and of several hundred.
    pub shortlist: [usize; 2],
}

impl Sketching {
    /// Every example is compared in full.
    pub const NONE: Self = Self { parts: [Part::NONE; _], shifts: 0, shortlist: [0; 2] };

    /// One folded part, for a preset that answers by the nearest example.
    pub const fn folded(shortlisted: usize) -> Self {
        let parts = [Part::new(256, 1.0), Part::NONE, Part::NONE, Part::NONE];
        Self { parts, shifts: 0, shortlist: [shortlisted; 2] }
    }

    pub const fn bytes(&self) -> usize {
        let [a, b, c, d] = self.parts;
        a.bytes + b.bytes + c.bytes + d.bytes
    }

    pub const fn pooled_bytes(&self) -> usize {
        if self.shifts > 0 { POOLED } else { 0 }
    }

    pub const fn folded_bytes(&self) -> usize {
        self.bytes() - self.pooled_bytes()
    }

    pub const fn is_sound(&self) -> bool {
        self.bytes() <= 256
            && self.shifts <= MOST_SHIFTS
            && self.folded_bytes().is_multiple_of(FOLDED_STEP)
    }

    /// How many of this many originals are compared in full. The more they are, the more of them
    /// lie too close together for a sketch to tell.
    pub fn shortlisted(&self, originals: usize) -> usize {
        let [few, many] = self.shortlist;
        let growing = few + 2 * originals.saturating_sub(50) / 3;
        (growing.min(many) + originals / 2048 * super::BATCH).min(LONGEST_SHORTLIST)
    }
}

/// Folds `len` values into fewer bytes, times `gain / 256`.
///
/// Each byte sums some of the values, with signs that look random, so squared distances keep their
/// mean (a count sketch). A byte wraps around. That spoils only distances that are large anyway,
/// and no value needs centring.
#[inline]
pub fn fold(len: usize, value: impl Fn(usize) -> i32, gain: i32, folded: &mut [u8]) {
    let step = folded.len();
    for (first, byte) in folded.iter_mut().enumerate() {
        let (mut sum, mut at) = (0i32, first);
        while at < len {
            let mixed = (at as u32).wrapping_mul(0x9e37_79b1);
            let sign = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) as i32 >> 31 | 1;
            (sum, at) = (sum.wrapping_add(value(at).wrapping_mul(sign)), at + step);
        }
        *byte = (sum.wrapping_mul(gain) >> 8) as u8;
    }
}

/// As [`fold`], for bytes.
#[cfg_attr(chip, inline)]
pub fn fold_bytes(bytes: &[u8], gain: i32, folded: &mut [u8]) {
    fold(bytes.len(), |at| bytes[at].into(), gain, folded);
}
