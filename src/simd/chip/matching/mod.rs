//! The tiles of the elastic match, for cells of eight bytes up to 127.
//!
//! They take one row of `W` cells of each map, at `SHIFTS` neighbouring shifts, for patches that are
//! `PATCH` cells wide. Each instruction set has these items:
//!
//! | Item | Is |
//! |---|---|
//! | `Held`, `hold`, `energy` | a cell in the form that is multiplied best; making one; the sum of its squares |
//! | `LANES` | the patches that are taken at once; an example's rows are padded to a multiple |
//! | `totals_words`, `spare_words` | the room for *totals*, the products of all rows so far in a form of its own, and for working on them |
//! | `add_row` | makes the next totals from the last, in a ring of them |
//! | `keep_least` | from the totals above and below a row of patches, lowers both maps' least distances |

#[cfg_attr(arm_helium, path = "helium.rs")]
#[cfg_attr(all(arm_dsp_tiles, not(arm_helium)), path = "dsp.rs")]
#[cfg_attr(not(arm_dsp_tiles), path = "plain.rs")]
mod tiles;
pub(crate) use tiles::*;

#[cfg(not(arm_helium))]
pub(crate) use columns::*;

/// Without vectors, the totals are sums down each column of cells, one word for each shift.
#[cfg(not(arm_helium))]
mod columns {
    pub const LANES: usize = 1;

    pub const fn totals_words(width: usize, _patch: usize, shifts: usize) -> usize {
        width * shifts
    }

    pub const fn spare_words(_width: usize, _patch: usize, _shifts: usize) -> usize {
        0
    }
}

/// The most cells in a row that are unrolled, and the most in a patch and shifts that fit the registers.
pub(crate) const WIDEST: usize = 16;
pub(crate) const WIDEST_PATCH: usize = 5;
pub(crate) const MOST_SHIFTS: usize = 5;

/// A patch's sum of squares, and its least distance so far.
pub(crate) type Patch = [u32; 2];

/// What a patch pays for moving down, and for each squared cell that it moves across.
pub(crate) type Costs = [u32; 2];

/// Where two totals start in the ring: the earlier, and the later.
pub(crate) type Slots = [usize; 2];

#[cfg(arm_dsp_tiles)]
#[inline(always)]
fn clamped(word: u32) -> u32 {
    super::bytes::min_u8(word, 0x7f7f_7f7f)
}
