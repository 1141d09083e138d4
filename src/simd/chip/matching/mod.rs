//! The tiles of the elastic match, for cells of eight bytes up to 127.
//!
//! They take rows of `W` cells of two maps, at `SHIFTS` neighbouring shifts, for patches that are
//! `PATCH` cells wide. Helium has tiles of its own. The other instruction sets have these items:
//!
//! | Item | Is |
//! |---|---|
//! | `Held`, `hold`, `energy` | a cell in the form that is multiplied best; making one; the sum of its squares |
//! | `add_row` | makes the next *totals* from the last, in a ring of them: for each column and shift, the products of all rows so far |
//! | `keep_least` | from the totals above and below a row of patches, lowers both maps' least distances |

#[cfg_attr(arm_helium, path = "helium.rs")]
#[cfg_attr(all(arm_dsp_tiles, not(arm_helium)), path = "dsp.rs")]
#[cfg_attr(not(arm_dsp_tiles), path = "plain.rs")]
mod tiles;
pub(crate) use tiles::*;

/// The most cells along a side that are unrolled, and the most in a patch and shifts that fit the registers.
pub(crate) const WIDEST: usize = 16;
pub(crate) const WIDEST_PATCH: usize = 5;
pub(crate) const MOST_SHIFTS: usize = 5;

/// The patches that Helium takes at once.
pub(crate) const LANES: usize = 4;

/// Its room for a row of patches, where a vector may start at any of them.
pub(crate) const fn stride(width: usize, patch: usize) -> usize {
    width - patch + LANES
}

/// A patch's sum of squares, and its least distance so far.
#[cfg(not(arm_helium))]
pub(crate) type Patch = [u32; 2];

/// What a patch pays for moving down, and for each squared cell that it moves across.
#[cfg(not(arm_helium))]
pub(crate) type Costs = [u32; 2];

/// Where two totals start in the ring: the earlier, and the later.
#[cfg(not(arm_helium))]
pub(crate) type Slots = [usize; 2];
