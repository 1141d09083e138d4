//! The match on a microcontroller, for cells of eight bytes: one example at a time, with all shifts
//! across at once, so that each cell is loaded once for them.

use bytemuck::cast_slice_mut;

use super::{Match, NEVER, Total};
use crate::simd::chip::matching::{self as tiles, Held, MOST_SHIFTS, Patch, WIDEST, WIDEST_PATCH};
use crate::simd::{BASELINE, CHIP, Simd, chip::SMALL_CHIP};

/// Otherwise it holds one row of a map at a time, and converts it again for each shift down.
const HOLDS_MAPS: bool = !SMALL_CHIP;

/// A map, and its parts of the scratch.
struct Side<'a> {
    bytes: &'a [u8],
    cells: &'a mut [Held],
    patches: &'a mut [Patch],
    /// The cells and patches before the first, and the patches from one row to the next.
    margin: usize,
    stride: usize,
}

impl<
    const H: usize,
    const W: usize,
    const C: usize,
    const PATCH: usize,
    const REACH: usize,
    const FLOAT: bool,
    const PLANAR: bool,
> Match<H, W, C, PATCH, REACH, FLOAT, PLANAR>
{
    pub(super) const TILED: bool =
        CHIP && !FLOAT && C == 8 && W <= WIDEST && PATCH <= WIDEST_PATCH && 2 * REACH < MOST_SHIFTS;

    const SHIFTS: usize = 2 * REACH + 1;
    const HELD: usize = if HOLDS_MAPS { H * W } else { W };
    const TOTALS: usize = tiles::totals_words(W, PATCH, Self::SHIFTS);
    const SLOTS: usize = Self::PATCH_HEIGHT + 1;
    /// The query's rows of patches share the gaps between them.
    const STRIDES: [usize; 2] =
        [Self::COLUMNS.next_multiple_of(tiles::LANES), Self::COLUMNS + REACH];
    /// The words of the example's cells and patches, of the query's, of the ring and of the tiles' spare.
    const PARTS: [usize; 6] = [
        Self::HELD * size_of::<Held>() / 4,
        2 * Self::ROWS * Self::STRIDES[0],
        (Self::HELD + 2 * REACH) * size_of::<Held>() / 4,
        2 * ((Self::ROWS - 1) * Self::STRIDES[1] + Self::STRIDES[0] + 2 * REACH),
        crate::memory::larger(Self::SLOTS * Self::TOTALS, Self::PATCH_HEIGHT * W),
        tiles::spare_words(W, PATCH, Self::SHIFTS),
    ];
    pub(super) const TILED_WORDS: usize = {
        let [a, b, c, d, e, f] = Self::PARTS;
        a + b + c + d + e + f
    };

    #[inline(always)]
    pub(super) fn tiled(
        query: &[u8],
        examples: &[&[u8]],
        (move_cost, total): (u32, Total),
        totals: &mut [u32],
        mut scratch: &mut [u32],
    ) {
        let mut take = |part: usize| {
            let taken;
            (taken, scratch) = core::mem::take(&mut scratch).split_at_mut(Self::PARTS[part]);
            taken
        };
        let mut side = |which: usize| Side {
            bytes: query,
            cells: cast_slice_mut(take(2 * which)),
            patches: cast_slice_mut(take(2 * which + 1)),
            margin: which * REACH,
            stride: Self::STRIDES[which],
        };
        let (mut example, mut query, ring, spare) = (side(0), side(1), take(4), take(5));
        spare.fill(0);
        query.cells[..REACH].fill([0; _]);
        query.cells[REACH + Self::HELD..].fill([0; _]);
        query.patches.fill([NEVER; 2]);
        example.patches.fill([NEVER; 2]);
        Self::begin(&mut query, ring);

        for (bytes, result) in examples.iter().zip(totals) {
            example.bytes = bytes;
            Self::begin(&mut example, ring);
            query.patches.iter_mut().for_each(|[_, least]| *least = NEVER);
            let sides = [&mut example, &mut query];
            // Stable Rust cannot compute a constant parameter.
            match () {
                _ if const { REACH == 0 } => Self::sweep::<1>(sides, move_cost, ring, spare),
                _ if const { REACH == 1 } => Self::sweep::<3>(sides, move_cost, ring, spare),
                _ => Self::sweep::<5>(sides, move_cost, ring, spare),
            }
            let least = |y: usize, x: usize| {
                let a = example.patches[y * Self::STRIDES[0] + x];
                let b = query.patches[REACH + y * Self::STRIDES[1] + x];
                [BASELINE.splat(a[1]), BASELINE.splat(b[1])]
            };
            *result = BASELINE.first_lane(Self::total(BASELINE, total, least));
        }
    }

    /// Converts row `y`, and shows `take` each cell.
    #[inline(always)]
    fn hold_row(side: &mut Side, y: usize, mut take: impl FnMut(usize, Held)) {
        let words = side.bytes.as_chunks::<4>().0;
        let words = &words[Self::place(y, 0, 0)..][..=Self::place(0, W - 1, 1)];
        let cells = &mut side.cells[side.margin + y * W % Self::HELD..][..W];
        for x in 0..W {
            let word = |word: usize| u32::from_le_bytes(words[Self::place(0, x, word)]);
            cells[x] = tiles::hold([word(0), word(1)]);
            take(x, cells[x]);
        }
    }

    /// Converts a map and takes its patches' energies.
    #[inline(never)]
    fn begin(side: &mut Side, ring: &mut [u32]) {
        let ring = &mut ring[..Self::PATCH_HEIGHT * W];
        ring.fill(0);
        let mut columns = [0u32; W];
        for y in 0..H {
            let earlier = &mut ring[y % Self::PATCH_HEIGHT * W..][..W];
            Self::hold_row(side, y, |x, cell| {
                let energy = tiles::energy(cell);
                columns[x] = columns[x] + energy - core::mem::replace(&mut earlier[x], energy);
            });
            let Some(row) = (y + 1).checked_sub(Self::PATCH_HEIGHT) else { continue };
            let patches = &mut side.patches[side.margin + row * side.stride..][..Self::COLUMNS];
            let mut sum: u32 = columns[..PATCH - 1].iter().sum();
            for x in 0..Self::COLUMNS {
                sum += columns[x + PATCH - 1];
                patches[x] = [sum, NEVER];
                sum -= columns[x];
            }
        }
    }

    /// Tries every shift.
    #[inline(always)]
    fn sweep<const SHIFTS: usize>(
        [example, query]: [&mut Side; 2],
        move_cost: u32,
        ring: &mut [u32],
        spare: &mut [u32],
    ) {
        let reach = REACH.min(Self::ROWS - 1);
        let next = |slot: usize| {
            if slot == (Self::SLOTS - 1) * Self::TOTALS { 0 } else { slot + Self::TOTALS }
        };
        for down in 0..2 * reach + 1 {
            let (first, query_first) = (reach.saturating_sub(down), down.saturating_sub(reach));
            let costs = [(first + query_first).pow(2) as u32 * move_cost, move_cost];
            ring[..Self::TOTALS].fill(0);
            let mut slot = 0;
            for y in 0..H - first - query_first {
                let (a, b) = (first + y, query_first + y);
                if !HOLDS_MAPS {
                    Self::hold_again(example, a);
                    Self::hold_again(query, b);
                }
                let cells = &example.cells.as_chunks().0[if HOLDS_MAPS { a } else { 0 }];
                let others = &query.cells[if HOLDS_MAPS { b * W } else { 0 }..];
                tiles::add_row::<W, PATCH, SHIFTS>(cells, others, ring, [slot, next(slot)], spare);
                slot = next(slot);
                let Some(row) = (y + 1).checked_sub(Self::PATCH_HEIGHT) else { continue };
                tiles::keep_least::<W, PATCH, SHIFTS>(
                    ring,
                    [next(slot), slot],
                    costs,
                    &mut example.patches[(first + row) * Self::STRIDES[0]..],
                    &mut query.patches[(query_first + row) * Self::STRIDES[1]..],
                );
            }
        }
    }

    #[inline(never)]
    fn hold_again(side: &mut Side, y: usize) {
        Self::hold_row(side, y, |_, _| {});
    }
}
