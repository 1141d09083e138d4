//! Examples held in place, up to a fixed number.

use super::{Examples, Neighbour};
use crate::element::Element;
use crate::error::{Error, Result, ensure};
use crate::map::AsMap;
use crate::metric::Metric;
use crate::simd::Backend;

/// Up to `CAPACITY` labelled vectors of `DIMENSIONS` features. Put a large one in a `static`.
///
/// ```
/// use ventral::{L2, classify::Store};
///
/// let mut store = Store::<u8, 2, 8, char>::new();
/// store.insert(&[0, 0], 'a')?;
/// store.insert(&[200, 200], 'b')?;
/// store.insert(&[255, 255], 'b')?;
/// assert_eq!(store.nearest(&[90, 90], L2)?.unwrap().label, &'a');
/// assert_eq!(store.classify::<3>(&[90, 90], L2)?, Some(&'b'));
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store<T, const DIMENSIONS: usize, const CAPACITY: usize, L = u8> {
    features: heapless::Vec<[T; DIMENSIONS], CAPACITY>,
    labels: heapless::Vec<L, CAPACITY>,
}

impl<T: Element, const DIMENSIONS: usize, const CAPACITY: usize, L> Default
    for Store<T, DIMENSIONS, CAPACITY, L>
{
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Element, const DIMENSIONS: usize, const CAPACITY: usize, L>
    Store<T, DIMENSIONS, CAPACITY, L>
{
    /// An empty store.
    pub const fn new() -> Self {
        const { assert!(DIMENSIONS > 0, "an example needs at least one feature") };
        Self { features: heapless::Vec::new(), labels: heapless::Vec::new() }
    }

    /// Adds an example after the others.
    ///
    /// # Errors
    /// [`Error::Full`] or [`Error::NotFinite`]; the store is then unchanged.
    pub fn insert(&mut self, features: &[T; DIMENSIONS], label: L) -> Result<()> {
        features.view().magnitude(Backend::current())?;
        ensure!(self.labels.push(label).is_ok(), Error::Full { capacity: CAPACITY });
        // Both lists have one length and one capacity.
        let _ = self.features.extend_from_slice(core::slice::from_ref(features));
        Ok(())
    }

    /// Keeps only the examples whose label `keep` accepts, in their order.
    pub fn retain(&mut self, mut keep: impl FnMut(&L) -> bool) {
        let mut kept = 0;
        for index in 0..self.len() {
            if keep(&self.labels[index]) {
                self.labels.swap(kept, index);
                self.features.copy_within(index..=index, kept);
                kept += 1;
            }
        }
        self.labels.truncate(kept);
        self.features.truncate(kept);
    }

    /// How many examples it holds.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// The examples, borrowed.
    pub fn examples(&self) -> Examples<'_, T, L> {
        Examples::assemble(self.features.as_flattened(), DIMENSIONS, &self.labels)
    }

    /// As [`Examples::nearest`].
    ///
    /// # Errors
    /// If the query is not finite.
    pub fn nearest(
        &self,
        query: &[T; DIMENSIONS],
        metric: impl Metric<T>,
    ) -> Result<Option<Neighbour<'_, L>>> {
        self.examples().nearest(query, metric)
    }

    /// As [`Examples::k_nearest`].
    ///
    /// # Errors
    /// If the query is not finite.
    pub fn k_nearest<const K: usize>(
        &self,
        query: &[T; DIMENSIONS],
        metric: impl Metric<T>,
    ) -> Result<heapless::Vec<Neighbour<'_, L>, K>> {
        self.examples().k_nearest(query, metric)
    }

    /// As [`Examples::classify`].
    ///
    /// # Errors
    /// If the query is not finite.
    pub fn classify<const K: usize>(
        &self,
        query: &[T; DIMENSIONS],
        metric: impl Metric<T>,
    ) -> Result<Option<&L>>
    where
        L: PartialEq,
    {
        self.examples().classify::<K>(query, metric)
    }
}
