//! Ruling out most examples by a kernel that compares many at once. The few that pass are measured as
//! [`distance`](crate::distance()) measures them, so no answer depends on the screen.

use super::Examples;
use crate::distance::{Separation, separation};
use crate::element::{Element, Kind};
use crate::error::Result;
use crate::kernels::sieve::{Lanes, Margin, Sieve};
use crate::kernels::{BLOCK, Comparison, Placements, Readout, Response};
use crate::map::AsMap;
use crate::metric::Metric;
use crate::simd::{Backend, CHIP};

/// Examples whose responses are on the stack at once. An odd number of rows keeps the kernel's streams
/// out of each other's cache sets.
const RUN: usize = 33 * BLOCK;
/// Examples for each neighbour, below which too many pass for a screen to pay.
const LEAST_PER_NEIGHBOUR: usize = 16;

/// Whether one query is screened. A microcontroller has no lanes to fill, and without optimisation the
/// kernels would need a large stack.
pub(super) const fn screens_one<T: Element>() -> bool {
    !CHIP && cfg!(optimised) && !matches!(T::KIND, Kind::U16)
}

/// Examples of `f32` or `u8` as a row of placements.
#[derive(Clone, Copy)]
pub(crate) struct Screen<'a, T, M> {
    features: &'a [T],
    count: usize,
    dimensions: usize,
    metric: M,
    pub backend: Backend,
    pub comparison: Comparison<'a, T>,
}

impl<'a, T: Element, M: Metric<T>> Screen<'a, T, M> {
    /// `None` where the examples must be measured one by one, if only to name an error.
    #[cfg_attr(optimised, inline(always))]
    pub fn new<L>(examples: &Examples<'a, T, L>, metric: &'a M) -> Option<Self> {
        let (features, dimensions, backend) =
            (examples.features(), examples.dimensions(), Backend::current());
        metric.check(dimensions).ok()?;
        if metric.weighting().is_some() {
            // A weight of 0 could hide a NaN.
            features.view().magnitude(backend).ok()?;
        }
        let (count, comparison) = (examples.labels().len(), metric.unchecked_screen(dimensions));
        Some(Self { features, count, dimensions, metric: *metric, backend, comparison })
    }

    /// The same for one query, which is compared in one piece.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn for_one<L>(examples: &Examples<'a, T, L>, metric: &'a M) -> Option<Self> {
        if Comparison::<T>::is_short(examples.dimensions()) {
            Self::new(examples, metric)
        } else {
            None
        }
    }

    /// The rank of example `index` in its [`separation`] from a checked query. In the usual case no
    /// kernel is chosen again.
    #[cfg_attr(optimised, inline(always))]
    pub fn rank(&self, query: &[T], index: usize) -> Result<u64> {
        let (example, readout) = (self.example(index), &self.comparison.readout);
        if Comparison::<T>::is_short(query.len()) {
            let response = self.comparison.short_pair(query, example);
            if readout.integer {
                return Ok(response.sum() as u64);
            } else if Margin::of(readout).orders(response) {
                return Ok(Separation::of_distance(readout.value(response.real())).rank);
            }
        }
        self.unusual_rank(query, example)
    }

    #[cold]
    fn unusual_rank(&self, query: &[T], example: &[T]) -> Result<u64> {
        Ok(separation(query.view(), example.view(), self.metric)?.rank)
    }

    /// The separation that has this [rank](Self::rank).
    #[cfg_attr(optimised, inline(always))]
    pub fn separation(&self, rank: u64) -> Separation {
        let readout = &self.comparison.readout;
        Separation { rank, readout: *if readout.integer { readout } else { &Readout::PLAIN } }
    }

    #[cfg_attr(optimised, inline(always))]
    fn example(&self, index: usize) -> &[T] {
        &self.features[index * self.dimensions..][..self.dimensions]
    }

    /// Calls `offer` with the index and rank of each example that may be among the `k` nearest to a
    /// checked query, in any order. For `k > 1`, it returns the `k`th nearest so far once it has one.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn run(
        &self,
        query: &[T],
        k: usize,
        mut offer: impl FnMut(usize, u64) -> Option<usize>,
    ) -> Result<()> {
        if (1..=self.count / LEAST_PER_NEIGHBOUR).contains(&k) {
            return self.sift(query, k, &mut offer);
        }
        for index in 0..self.count {
            offer(index, self.rank(query, index)?);
        }
        Ok(())
    }

    fn sift(
        &self,
        query: &[T],
        k: usize,
        offer: &mut dyn FnMut(usize, u64) -> Option<usize>,
    ) -> Result<()> {
        let Self { count, backend, ref comparison, .. } = *self;
        let all = Placements::vectors(self.features, count, self.dimensions);
        let mut sieve = Sieve::new(Lanes::Examples { k }, Margin::of(&comparison.readout));
        let (mut responses, mut farthest) = ([Response::ZERO; RUN], None);
        for first in (0..count).step_by(RUN) {
            let len = RUN.min(count - first);
            comparison.screen(backend, &all.columns(first, len), query, &mut responses);
            responses[len..len.next_multiple_of(BLOCK)].fill(Sieve::PADDING);
            if !sieve.sift(backend, &responses, len.div_ceil(BLOCK), BLOCK) {
                continue;
            }
            for place in sieve.passed().map(|(lane, row)| row * BLOCK + lane) {
                if place >= len || !sieve.admits(responses[place]) {
                    continue;
                }
                let kth = offer(first + place, self.rank(query, first + place)?);
                if let Some(index) = kth.filter(|_| kth != farthest) {
                    sieve.limit(comparison.short_pair(query, self.example(index)));
                    farthest = kth;
                }
            }
        }
        Ok(())
    }
}
