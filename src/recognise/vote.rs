//! Kernel ridge regression on the examples nearest to one query.
//!
//! The query is explained as a non-negative mix of its neighbours, and a label scores the weights of
//! its examples. Neighbours that resemble each other share one weight between them, which a plain
//! vote would count many times. Nothing is fitted beforehand, so learning and forgetting are cheap.
//! Elastic similarities are not positive definite; with non-negative weights they need not be.

use super::ranking::{CERTAIN, Ranking};
use super::records::{Record, UNKNOWN};
use crate::classify::keep_nearest;

pub const NEIGHBOURS: usize = 48;
/// The similarity of an example to itself.
pub const ALIKE: u16 = 1 << 15;
/// The similarities among the neighbours.
pub type Gram = [[u16; NEIGHBOURS]; NEIGHBOURS];

/// `1 / (1 + penalty)` for a ridge penalty of 0.1, as a similarity.
const SHRINKAGE: i32 = ALIKE as i32 * 10 / 11;
const SWEEPS: usize = 10;

/// The nearest examples so far and their distances, nearest first and the earliest among equals.
#[derive(Default)]
pub struct Neighbours<'a>(heapless::Vec<(u32, Record<'a>), NEIGHBOURS>);

impl<'a> Neighbours<'a> {
    pub fn offer(&mut self, distance: u32, record: Record<'a>) {
        keep_nearest(&mut self.0, NEIGHBOURS, (distance, record), |(distance, _)| *distance);
    }

    /// `link` measures the similarity of an example's features to an earlier one's, where it is not stored.
    pub fn rank(
        &self,
        similarity: impl Fn(u32) -> u16,
        link: impl FnMut(&[u32], &[u32]) -> u16,
        gram: &mut Gram,
    ) -> Ranking<'a> {
        let weights = self.weights(similarity, link, gram);
        let members = |label: &'a [u8]| {
            self.0.iter().zip(weights).filter(move |((_, other), _)| other.label == label)
        };
        let mut ranking = Ranking::default();
        for (place, (_, record)) in self.0.iter().enumerate() {
            if self.0[..place].iter().all(|(_, nearer)| nearer.label != record.label) {
                let weight: i32 = members(record.label).map(|(_, weight)| weight).sum();
                ranking.offer(record.name(), weight * (CERTAIN / i32::from(ALIKE)));
            }
        }
        // More examples explain more of a known symbol: the bar rises from 0.1 for one towards 0.5.
        let examples =
            ranking.best().map_or(0, |best| members(best.label.as_bytes()).count() as i32);
        ranking.believe_from(CERTAIN * examples / (2 * examples + 8));
        ranking
    }

    /// Coordinate descent, nearest neighbour first.
    fn weights(
        &self,
        similarity: impl Fn(u32) -> u16,
        mut link: impl FnMut(&[u32], &[u32]) -> u16,
        gram: &mut Gram,
    ) -> [i32; NEIGHBOURS] {
        // What the other neighbours leave unexplained of the query's similarity to each.
        let (mut unexplained, mut weights) = ([0; NEIGHBOURS], [0; NEIGHBOURS]);
        for (place, (distance, _)) in self.0.iter().enumerate() {
            unexplained[place] = i32::from(similarity(*distance));
        }
        // Most neighbours never get a weight, and their rows are never needed.
        let mut filled = [false; NEIGHBOURS];
        for _ in 0..SWEEPS {
            for place in 0..self.0.len() {
                let weight =
                    (unexplained[place].clamp(0, ALIKE.into()) * SHRINKAGE) >> ALIKE.ilog2();
                let change = weight - core::mem::replace(&mut weights[place], weight);
                if change == 0 {
                    continue;
                } else if !filled[place] {
                    self.fill_row(place, &filled, &mut link, gram);
                    filled[place] = true;
                }
                for (unexplained, link) in unexplained.iter_mut().zip(gram[place]) {
                    *unexplained -= (change * i32::from(link)) >> ALIKE.ilog2();
                }
            }
        }
        weights
    }

    /// The similarity of one neighbour to each other one, and 0 elsewhere.
    fn fill_row(
        &self,
        place: usize,
        filled: &[bool; NEIGHBOURS],
        mut link: impl FnMut(&[u32], &[u32]) -> u16,
        gram: &mut Gram,
    ) {
        let record = &self.0[place].1;
        gram[place] = [0; NEIGHBOURS];
        for (column, (_, other)) in self.0.iter().enumerate().filter(|(column, _)| *column != place)
        {
            let [later, earlier] =
                if other.index < record.index { [record, other] } else { [other, record] };
            gram[place][column] = match later.link(earlier.index) {
                UNKNOWN if filled[column] => gram[column][place],
                UNKNOWN => link(later.features, earlier.features),
                stored => ALIKE.min(stored),
            };
        }
    }
}
