//! A weighted sum of a few rows of a large table: a matrix times a sparse vector.
//!
//! ```text
//! for each group of four columns:
//!     for each pick: sums += weight * table[row][group]
//! ```
//!
//! The picks are the inner loop, so that the sums stay in a register. Tables are often only a few
//! columns wide, where wider vectors would hold padding; four lanes are in every CPU's baseline, and
//! give the same bits everywhere.

/// The columns in a group. A row is a whole number of groups.
pub const GROUP: usize = 4;

/// Where a row starts in the table, in groups, and its weight.
pub type Pick = (u32, f32);

/// Adds the picked rows' first groups to `sums`. A group beyond the table counts as zeros.
#[inline]
pub fn add_rows(table: &[[i16; GROUP]], picks: &[Pick], sums: &mut [[f32; GROUP]]) {
    for (group, sums) in sums.iter_mut().enumerate() {
        let (table, mut held) = (table.get(group..).unwrap_or_default(), *sums);
        for &(start, weight) in picks {
            if let Some(entries) = table.get(start as usize) {
                held = core::array::from_fn(|lane| held[lane] + weight * f32::from(entries[lane]));
            }
        }
        *sums = held;
    }
}
