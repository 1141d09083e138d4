//! Evening out classes that have very different numbers of examples.
//!
//! The more examples a class has, the nearer one of them lies to any input, so a class of one would
//! hardly ever win against a class of a hundred. A small class's distances are therefore shrunk by
//! as much as its missing examples would have shrunk them.

use super::preset::Rules;
use super::records::{Records, fingerprint};
use crate::simd::sqrt;

/// Classes that find no slot are left as they are.
const SLOTS: usize = 128;
const PROBES: usize = 8;

/// A hash table of each class's fingerprint and number of originals.
pub type Table = [[u32; 2]; SLOTS];

pub struct Classes<'s> {
    table: &'s Table,
    largest: u32,
}

impl<'s> Classes<'s> {
    /// `None` if no class needs help.
    pub fn uneven(records: Records, table: &'s mut Table) -> Option<Self> {
        table.fill([0; 2]);
        for record in records.originals().filter(|record| !record.label.is_empty()) {
            let class = fingerprint(record.label);
            if let Some(slot) = find(table, class) {
                table[slot] = [class, table[slot][1] + 1];
            }
        }
        let sizes = || table.iter().map(|[_, size]| *size).filter(|size| *size > 0);
        let largest = sizes().max()?;
        sizes().any(|size| 2 * size < largest).then_some(Self { table, largest })
    }

    /// The similarity to an example, as if its class were nearly as large as the largest.
    #[inline]
    pub fn even_out(&self, rules: &Rules, label: &[u8], similarity: f32) -> f32 {
        let size = find(self.table, fingerprint(label)).map_or(0, |slot| self.table[slot][1]);
        if size == 0 || 2 * size >= self.largest || similarity <= 0.0 {
            return similarity;
        }
        let fourth_root = sqrt(sqrt((2 * size) as f32 / self.largest as f32));
        // The power 1/4 evens out the recall in a positive vote, and 7/32 in the other.
        let milder = if rules.positive { 1.0 } else { sqrt(sqrt(sqrt(fourth_root))) };
        libm::expf(libm::logf(similarity) * fourth_root / milder)
    }
}

/// The slot of a class, or the free one that it would take.
#[inline]
fn find(table: &Table, class: u32) -> Option<usize> {
    let mut slots = (0..PROBES).map(|probe| (class as usize).wrapping_add(probe) % SLOTS);
    slots.find(|&slot| table[slot][0] == class || table[slot][0] == 0)
}
