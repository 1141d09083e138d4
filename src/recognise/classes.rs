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
    #[inline]
    pub fn uneven(records: Records, table: &'s mut Table) -> Option<Self> {
        table.fill([0; 2]);
        for record in records.originals().filter(|record| !record.label.is_empty()) {
            count(table, record.label);
        }
        let sizes = || table.iter().map(|[_, size]| *size).filter(|size| *size > 0);
        let largest = sizes().max()?;
        sizes().any(|size| 2 * size < largest).then_some(Self { table, largest })
    }

    /// The similarity to an example, as if its class were nearly as large as the largest.
    #[inline]
    pub fn even_out(&self, rules: &Rules, label: &[u8], similarity: f32) -> f32 {
        let size = slot(self.table, label).map_or(0, |[_, size]| *size);
        if size == 0 || 2 * size >= self.largest || similarity <= 0.0 {
            return similarity;
        }
        let fourth_root = sqrt(sqrt((2 * size) as f32 / self.largest as f32));
        // The power 1/4 evens out the recall in a positive vote, and 7/32 in the other.
        let milder = if rules.positive { 1.0 } else { sqrt(sqrt(sqrt(fourth_root))) };
        libm::expf(libm::logf(similarity) * fourth_root / milder)
    }
}

/// Counts one more original of a class.
#[inline]
pub fn count(table: &mut Table, label: &[u8]) {
    if let (class, Some(slot)) = find(table, label) {
        table[slot % SLOTS] = [class, table[slot % SLOTS][1] + 1];
    }
}

/// The slot of a class, which is zeros if it was never counted.
#[inline]
pub fn slot<'t>(table: &'t Table, label: &[u8]) -> Option<&'t [u32; 2]> {
    table.get(find(table, label).1?)
}

/// A class's fingerprint, and its slot or the free one that it would take.
#[cfg_attr(chip, inline(never))]
#[cfg_attr(not(chip), inline)]
fn find(table: &Table, label: &[u8]) -> (u32, Option<usize>) {
    // Unrolling would double the code.
    let probes = if cfg!(chip) { core::hint::black_box(PROBES) } else { PROBES };
    let class = fingerprint(label);
    let mut slots = (0..probes).map(|probe| (class as usize).wrapping_add(probe) % SLOTS);
    (class, slots.find(|&slot| table[slot][0] == class || table[slot][0] == 0))
}
