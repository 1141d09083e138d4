//! How many examples each class has. A host keeps the count as it learns; a chip, which has few
//! examples and little memory, counts them for each query.

use super::records::{Record, Records, fingerprint};
use super::spacing::{Gaps, REPEAT};
use crate::simd::CHIP;

/// Classes that find no slot are left as they are.
const SLOTS: usize = 128;
const PROBES: usize = 8;

/// A hash table of each class's fingerprint and number of originals.
pub type Table = [[u32; 2]; SLOTS];

/// What only a host keeps.
pub type Kept<T> = [T; !CHIP as usize];

#[derive(Clone, Copy)]
pub struct Census {
    table: Table,
    gaps: Gaps,
}

impl Census {
    pub const EMPTY: Self = Self { table: [[0; 2]; SLOTS], gaps: Gaps::NONE };

    pub fn of(records: Records) -> Self {
        let mut table = Self::EMPTY.table;
        let gaps = records.count_classes(Records::next, &mut table);
        Self { table, gaps }
    }

    /// Counts one more record.
    #[inline]
    pub fn add(&mut self, label: &[u8], is_repeat: bool, note: u32) {
        add((&mut self.table, &mut self.gaps), label, is_repeat, note);
    }
}

impl<'a> Records<'a> {
    /// Fills `table`, and returns what the records note. `next` reads one.
    #[inline(always)]
    pub(super) fn count_classes(
        &self,
        next: impl Fn(&mut Self) -> Option<Record<'a>>,
        table: &mut Table,
    ) -> Gaps {
        if let (Some(Some(census)), None) = (self.census.first(), self.left_out) {
            *table = census.table;
            return census.gaps;
        }
        table.fill([0; 2]);
        let (mut gaps, mut records) = (Gaps::NONE, self.clone());
        while let Some(record) = next(&mut records) {
            add((table, &mut gaps), record.label, record.is_repeat, record.note);
        }
        gaps
    }
}

#[inline(always)]
fn add((table, gaps): (&mut Table, &mut Gaps), label: &[u8], is_repeat: bool, note: u32) {
    gaps.is_noted |= note > 0;
    if is_repeat || note == REPEAT || label.is_empty() {
        return;
    }
    if let (class, Some(slot)) = find(table, label) {
        table[slot % SLOTS] = [class, table[slot % SLOTS][1] + 1];
    }
    if note > REPEAT {
        (gaps.sum, gaps.count) = (gaps.sum + u64::from(note), gaps.count + 1);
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
    let probes = if CHIP { core::hint::black_box(PROBES) } else { PROBES };
    let class = fingerprint(label);
    let mut slots = (0..probes).map(|probe| (class as usize).wrapping_add(probe) % SLOTS);
    (class, slots.find(|&slot| table[slot][0] == class || table[slot][0] == 0))
}
