//! A recogniser's answer.

use core::fmt;

/// How well an image matches a label, from 0 to 1. It is a score, not a probability: the labels'
/// confidences need not add up to 1, and all are low for a symbol that was never taught.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Confidence(u16);

impl Confidence {
    fn of(score: i32) -> Self {
        Self(((score.clamp(0, CERTAIN) * 1000 + CERTAIN / 2) / CERTAIN) as u16)
    }

    /// From 0 to 1000, for a chip without floating point.
    pub const fn thousandths(self) -> u16 {
        self.0
    }

    /// From 0 to 1.
    pub const fn fraction(self) -> f32 {
        self.0 as f32 / 1000.0
    }
}

impl fmt::Display for Confidence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

/// A label that an image may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Candidate<'a> {
    /// As it was taught.
    pub label: &'a str,
    /// How well the image matches it.
    pub confidence: Confidence,
}

/// The score of a perfect match.
pub(super) const CERTAIN: i32 = 1 << 20;

/// The best labels for an image, best first; among equals, the one taught first. It is empty for a
/// blank image, and before anything is taught.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ranking<'a> {
    places: [Option<(&'a str, i32)>; Ranking::CAPACITY],
    /// The score below which the best label is not believed.
    threshold: i32,
    /// The counter-examples' score, if there are any.
    other: Option<i32>,
}

impl<'a> Ranking<'a> {
    /// The most labels that a ranking holds.
    pub const CAPACITY: usize = 8;

    /// The best label, however poor the match.
    pub fn best(&self) -> Option<Candidate<'a>> {
        self.places[0].map(|(label, score)| Candidate { label, confidence: Confidence::of(score) })
    }

    /// The best label, or `None` for "unknown": the image is unlike everything taught, or more
    /// like the counter-examples. For another balance between the two kinds of mistake, compare
    /// [`best`](Self::best)'s confidence yourself.
    pub fn known(&self) -> Option<Candidate<'a>> {
        let is_believed = self.places[0].is_some_and(|(_, score)| score >= self.threshold);
        self.best().filter(|_| is_believed && !self.other_wins())
    }

    /// The least confidence that [`known`](Self::known) believes here. It depends on the best label.
    pub fn bar(&self) -> Confidence {
        Confidence::of(self.threshold)
    }

    /// Whether the image is more like the counter-examples than like any class.
    pub fn other_wins(&self) -> bool {
        self.other > self.places[0].map(|(_, score)| score)
    }

    /// The labels, best first.
    pub fn candidates(&self) -> impl Iterator<Item = Candidate<'a>> + use<'a> {
        self.places
            .into_iter()
            .flatten()
            .map(|(label, score)| Candidate { label, confidence: Confidence::of(score) })
    }

    /// Every score, to be changed in a way that keeps their order.
    pub(super) fn scores(&mut self) -> impl Iterator<Item = &mut i32> {
        self.places.iter_mut().flatten().map(|(_, score)| score).chain(&mut self.other)
    }

    pub(super) fn believe_from(&mut self, threshold: i32) {
        self.threshold = threshold;
    }

    /// Gives each label the better of its two scores.
    pub(super) fn merge(&mut self, new: Self) {
        new.places.into_iter().flatten().for_each(|(label, score)| self.offer(label, score));
        (self.threshold, self.other) = (new.threshold, self.other.max(new.other));
    }

    /// Ranks a label by the best score that it has been offered with. The counter-examples' is empty.
    #[inline(never)]
    pub(super) fn offer(&mut self, label: &'a str, score: i32) {
        if label.is_empty() {
            self.other = self.other.max(Some(score));
            return;
        }
        let (mut moving, mut placed) = (Some((label, score)), false);
        for place in &mut self.places {
            let ends = place.is_none_or(|(kept, _)| {
                kept.len() == label.len() && kept.bytes().eq(label.bytes())
            });
            if placed || place.is_none_or(|(_, kept)| score > kept) {
                (moving, placed) = (core::mem::replace(place, moving), true);
            }
            if ends {
                return;
            }
        }
    }
}
