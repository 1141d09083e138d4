//! Nearest neighbours among borrowed examples.

use super::keep_nearest;
use super::screen::{Screen, screens_one};
use crate::distance::{Separation, separation};
use crate::element::Element;
use crate::error::{Buffer, Error, Result, ensure, long_enough, same};
use crate::map::AsMap;
use crate::metric::Metric;
use crate::simd::Backend;

/// Labelled feature vectors, borrowed from a [`Store`](super::Store), from flash or from the heap.
///
/// ```
/// use ventral::{L1, classify::Examples};
///
/// let examples = Examples::new(&[0u8, 0, 200, 200], 2, &["dark", "light"])?;
/// assert_eq!(examples.nearest(&[150, 180], L1)?.unwrap().label, &"light");
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Debug)]
pub struct Examples<'a, T, L> {
    features: &'a [T],
    dimensions: usize,
    labels: &'a [L],
}

/// A stored example and how far it is from a query.
#[derive(Debug, PartialEq)]
pub struct Neighbour<'a, L> {
    /// Its place in the order of storing.
    pub index: usize,
    /// Its label.
    pub label: &'a L,
    separation: Separation,
}

impl<L> Neighbour<'_, L> {
    /// Its distance from the query. Ranking integer features needs no floating point until this is asked.
    #[inline]
    pub fn distance(&self) -> f32 {
        self.separation.distance()
    }

    #[inline(always)]
    fn offer_to(self, nearest: &mut heapless::VecView<Self>, k: usize) {
        keep_nearest(nearest, k, self, |neighbour| (neighbour.separation.rank, neighbour.index));
    }
}

// Derived, these would ask the same of the label.
impl<L> Copy for Neighbour<'_, L> {}
impl<L> Clone for Neighbour<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T, L> Copy for Examples<'_, T, L> {}
impl<T, L> Clone for Examples<'_, T, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T: Element, L> Examples<'a, T, L> {
    /// One vector of `dimensions` features per label, back to back.
    ///
    /// # Errors
    /// If `dimensions` is 0, or the lengths disagree.
    pub fn new(features: &'a [T], dimensions: usize, labels: &'a [L]) -> Result<Self> {
        ensure!(dimensions > 0, Error::Empty);
        same(
            "the number of stored features",
            labels.len().saturating_mul(dimensions),
            features.len(),
        )?;
        Ok(Self { features, dimensions, labels })
    }

    pub(super) const fn assemble(features: &'a [T], dimensions: usize, labels: &'a [L]) -> Self {
        Self { features, dimensions, labels }
    }

    /// All vectors, back to back.
    pub const fn features(&self) -> &'a [T] {
        self.features
    }

    /// The length of each vector.
    pub const fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// The labels, in the order of storing.
    pub const fn labels(&self) -> &'a [L] {
        self.labels
    }

    /// The nearest example, the earliest among equals, or `None` if there are none.
    ///
    /// # Errors
    /// If the query has another length, or it or an example is not finite.
    #[inline]
    pub fn nearest(&self, query: &[T], metric: impl Metric<T>) -> Result<Option<Neighbour<'a, L>>> {
        self.check(query)?;
        let (mut nearest, mut least) = (None, u64::MAX);
        if const { screens_one::<T>() }
            && let Some(screen) = &Screen::for_one(self, &metric)
        {
            let mut best = (least, 0);
            screen.run(
                query,
                1,
                #[inline(always)]
                |index, rank| {
                    best = best.min((rank, index));
                    None
                },
            )?;
            return Ok((best.0 < least).then(|| self.neighbour(best.1, screen.separation(best.0))));
        }
        for index in 0..self.labels.len() {
            let separation = separation(query.view(), self.example(index).view(), metric)?;
            if separation.rank < least {
                (nearest, least) = (Some(self.neighbour(index, separation)), separation.rank);
            }
        }
        Ok(nearest)
    }

    /// The `K` nearest examples, nearest first and the earliest among equals; fewer if there are fewer.
    ///
    /// # Errors
    /// As [`nearest`](Self::nearest).
    #[inline]
    pub fn k_nearest<const K: usize>(
        &self,
        query: &[T],
        metric: impl Metric<T>,
    ) -> Result<heapless::Vec<Neighbour<'a, L>, K>> {
        let mut nearest = heapless::Vec::new();
        self.k_nearest_into(query, metric, K, &mut nearest)?;
        Ok(nearest)
    }

    /// As [`k_nearest`](Self::k_nearest) for a `k` chosen at run time; it replaces what `nearest` holds.
    ///
    /// # Errors
    /// As [`nearest`](Self::nearest), or if `nearest` has no room for `k`.
    pub fn k_nearest_into(
        &self,
        query: &[T],
        metric: impl Metric<T>,
        k: usize,
        nearest: &mut heapless::VecView<Neighbour<'a, L>>,
    ) -> Result<()> {
        long_enough(Buffer::Neighbours, k, nearest.capacity())?;
        nearest.clear();
        self.check(query)?;
        if const { screens_one::<T>() }
            && let Some(screen) = &Screen::for_one(self, &metric)
        {
            let mut farthest = None;
            return screen.run(
                query,
                k,
                #[inline(always)]
                |index, rank| {
                    if farthest.is_none_or(|bound| (rank, index) < bound) {
                        self.neighbour(index, screen.separation(rank)).offer_to(nearest, k);
                        let last = nearest.last().filter(|_| nearest.len() == k);
                        farthest = last.map(|last| (last.separation.rank, last.index));
                    }
                    farthest.map(|(_, index)| index)
                },
            );
        }
        for index in 0..self.labels.len() {
            let separation = separation(query.view(), self.example(index).view(), metric)?;
            self.neighbour(index, separation).offer_to(nearest, k);
        }
        Ok(())
    }

    /// The label that the `K` nearest examples [`vote`] for, or `None` if there are no examples.
    ///
    /// # Errors
    /// As [`nearest`](Self::nearest).
    pub fn classify<const K: usize>(
        &self,
        query: &[T],
        metric: impl Metric<T>,
    ) -> Result<Option<&'a L>>
    where
        L: PartialEq,
    {
        Ok(vote(&self.k_nearest::<K>(query, metric)?))
    }

    fn check(&self, query: &[T]) -> Result<()> {
        same("the query's length", self.dimensions, query.len())?;
        query.view().shape().check()?;
        query.view().magnitude(Backend::current()).map(drop)
    }

    #[inline(always)]
    fn example(&self, index: usize) -> &'a [T] {
        &self.features[index * self.dimensions..][..self.dimensions]
    }

    #[inline(always)]
    pub(crate) fn neighbour(&self, index: usize, separation: Separation) -> Neighbour<'a, L> {
        Neighbour { index, label: &self.labels[index], separation }
    }
}

/// The most frequent label among neighbours that are sorted nearest first; among equally frequent
/// ones, that of the nearest neighbour.
pub fn vote<'a, L: PartialEq>(neighbours: &[Neighbour<'a, L>]) -> Option<&'a L> {
    let votes = |label: &&L| neighbours.iter().filter(|other| other.label == *label).count();
    // `max_by_key` keeps the last of equals.
    neighbours.iter().rev().map(|neighbour| neighbour.label).max_by_key(votes)
}
