//! Evening out classes that have very different numbers of examples.
//!
//! The more examples a class has, the nearer one of them lies to any input, so a class of one would
//! hardly ever win against a class of a hundred. A small class's distances are therefore shrunk by
//! as much as its missing examples would have shrunk them.

use super::census::{Table, slot};
use super::preset::Rules;
use super::records::Records;
use crate::simd::sqrt;

pub struct Classes<'s> {
    table: &'s Table,
    largest: u32,
}

impl<'s> Classes<'s> {
    /// `None` if no class needs help.
    #[inline]
    pub fn uneven(records: Records, table: &'s mut Table) -> Option<Self> {
        records.count_classes(Records::next, table);
        let sizes = || table.iter().map(|[_, size]| *size).filter(|size| *size > 0);
        let largest = sizes().max()?;
        sizes().any(|size| 2 * size < largest).then_some(Self { table, largest })
    }

    /// What the squared distances to a small class's examples are multiplied by.
    #[inline]
    pub fn shrinkage(&self, label: &[u8]) -> Option<f32> {
        let size = slot(self.table, label).map_or(0, |[_, size]| *size);
        (size > 0 && 2 * size < self.largest)
            .then(|| sqrt(sqrt((2 * size) as f32 / self.largest as f32)))
    }

    /// The similarity to an example, as if its class were nearly as large as the largest.
    #[inline]
    pub fn even_out(&self, rules: &Rules, label: &[u8], similarity: f32) -> f32 {
        let Some(fourth_root) = self.shrinkage(label).filter(|_| similarity > 0.0) else {
            return similarity;
        };
        // The power 1/4 evens out the recall in a positive vote, and 7/32 in the other.
        let milder = if rules.positive { 1.0 } else { sqrt(sqrt(sqrt(fourth_root))) };
        libm::expf(libm::logf(similarity) * fourth_root / milder)
    }
}
