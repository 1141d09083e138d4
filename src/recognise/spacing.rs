//! How near is near, for the presets that answer by the nearest example. It uses integers alone.
//!
//! The nearest of `n` examples of a class lies about `gap / n^exponent` from one more of its kind.
//! Each example notes, as it is learnt, what `gap` that implies. A query's distance to a class is
//! then counted in units of what the mean gap predicts for a class of that size. That one division
//! both sets the bar of [`known`](super::Ranking::known) and evens out the classes.

use core::borrow::BorrowMut;

use super::census::{Table, slot};
use super::ranking::CERTAIN;
use super::records::{Record, Records};
use crate::kernels::math::{quotient, whole_root};

/// What a record notes if no earlier example of its class was at hand, and if it repeats one.
/// Gaps are larger.
const FIRST: u32 = 1;
pub const REPEAT: u32 = 2;
/// The fixed point of gains.
const BITS: u32 = 12;
/// The gaps that count as much as the preset's own.
const PRIOR_GAPS: u32 = 2;
/// Counter-examples beside fitted classes alone are met as a class of this size.
const FITTED_SIZE: u32 = 16;
/// Among classes of up to this size, a smaller one is more often tight than taught less.
const FEW: u32 = 5;

/// How a preset's examples usually lie. Distances are those of [`compare`](super::Preset::compare).
#[derive(Clone, Copy)]
pub struct Spacing {
    /// The distance between two examples of a class, until the examples show it.
    pub(super) gap: u16,
    /// What the distance that is expected of a class becomes, which fixes its confidence.
    pub(super) scaled_gap: u16,
    /// In 32nds, up to 7.
    pub(super) exponent: u32,
    /// An example that is nearer than this to an earlier one of its class says nothing of the
    /// class's size or spread.
    pub(crate) repeat: u16,
}

impl Spacing {
    /// What a new example notes, given its distance to the nearest of `originals` of its class.
    pub(super) fn note(self, nearest: u16, originals: u32) -> u32 {
        match originals {
            0 => FIRST,
            _ if nearest < self.repeat => REPEAT,
            _ => (u32::from(nearest) * self.growth(originals)) >> BITS,
        }
    }

    /// `size^exponent`.
    #[inline(never)]
    fn growth(self, size: u32) -> u32 {
        let root = |number: u64, _| whole_root(number << BITS) as u64;
        let step = (0..5).fold(u64::from(size) << BITS, root) as u32;
        (0..self.exponent).fold(1 << BITS, |power, _| (power * step) >> BITS)
    }
}

impl Record<'_> {
    /// Whether it adds to what its class has seen.
    #[inline]
    pub(super) fn is_new(&self) -> bool {
        self.note != REPEAT
    }
}

/// The gaps that some records note.
#[derive(Clone, Copy)]
pub struct Gaps {
    pub sum: u64,
    pub count: u32,
    /// Whether any has a note at all.
    pub is_noted: bool,
}

impl Gaps {
    pub const NONE: Self = Self { sum: 0, count: 0, is_noted: false };
}

/// What each class's distances are multiplied by.
pub struct Gains<'t> {
    /// `None` if all classes share one.
    table: Option<&'t Table>,
    /// That of the largest class. It serves the counter-examples, and classes that found no slot.
    largest: u32,
}

impl<'t> Gains<'t> {
    /// Examples from before format version 4 note nothing, and while there
    /// are no others, every gain is 1.
    #[inline(always)]
    pub fn of(spacing: Spacing, records: &Records, table: &'t mut Table) -> Self {
        let Gaps { sum, count, is_noted } = records.count_classes(unlinked, table);
        let (sum, gaps) =
            (sum + u64::from(PRIOR_GAPS * u32::from(spacing.gap)), count + PRIOR_GAPS);
        let mut largest = 0;
        let gain = |size: u32| {
            let scale = u64::from(spacing.growth(size)) * u64::from(spacing.scaled_gap);
            if is_noted { quotient(scale * u64::from(gaps), sum) as u32 } else { 1 << BITS }
        };
        for [_, size] in table.iter_mut().filter(|[_, size]| *size > 0) {
            largest = largest.max(*size);
            *size = gain(*size);
        }
        let table = (largest > FEW).then_some(&*table);
        Self { table, largest: gain(if largest == 0 { FITTED_SIZE } else { largest }) }
    }

    /// A distance to an example with this label, in a ranking's fixed point, as it counts.
    #[inline(always)]
    pub fn scale(&self, label: &[u8], distance: i32) -> i32 {
        let own = self
            .table
            .and_then(|table| slot(table, label))
            .map(|[_, gain]| *gain)
            .filter(|gain| *gain > 0);
        let scaled = (i64::from(distance) * i64::from(own.unwrap_or(self.largest))) >> BITS;
        scaled.min(i64::from(16 * CERTAIN)) as i32
    }
}

/// The next record, by one copy of the code that reads them where flash is scarce. It is generic so
/// that the firmware compiles it, for size.
#[cfg_attr(chip, inline(never))]
#[cfg_attr(not(chip), inline(always))]
pub fn unlinked<'r, R: BorrowMut<Records<'r>>>(records: &mut R) -> Option<Record<'r>> {
    records.borrow_mut().next_unlinked()
}
