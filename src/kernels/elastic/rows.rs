//! The match on a chip without Helium: a row of cells at a time.

use bytemuck::cast_slice_mut;

use super::chip::take;
use super::{Match, NEVER, Total};
use crate::simd::chip::SMALL_CHIP;
use crate::simd::chip::matching::{self as tiles, Held, Patch};
use crate::simd::{BASELINE, Simd};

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
    const STRIDES: [usize; 2] = [Self::COLUMNS, Self::COLUMNS + REACH];

    #[inline(always)]
    pub(super) fn tiled<const SHIFTS: usize>(
        query: &[u8],
        examples: &[&[u8]],
        (move_cost, total): (u32, Total),
        totals: &mut [u32],
        mut scratch: &mut [u32],
    ) {
        let mut take = |part: usize| take(&mut scratch, Self::BY_ROWS[part]);
        let mut side = |which: usize| Side {
            bytes: query,
            cells: cast_slice_mut(take(2 * which)),
            patches: cast_slice_mut(take(2 * which + 1)),
            margin: which * REACH,
            stride: Self::STRIDES[which],
        };
        let (mut example, mut query, ring) = (side(0), side(1), take(4));
        query.cells[..REACH].fill([0; _]);
        query.cells[REACH + Self::HELD..].fill([0; _]);
        query.patches.fill([NEVER; 2]);
        Self::begin(&mut query, ring);

        for (bytes, result) in examples.iter().zip(totals) {
            example.bytes = bytes;
            Self::begin(&mut example, ring);
            query.patches.iter_mut().for_each(|[_, least]| *least = NEVER);
            for (rows, cost) in Self::shifts_down(move_cost) {
                if const { SMALL_CHIP } {
                    for across in 0..SHIFTS {
                        let costs = [cost + across.abs_diff(REACH).pow(2) as u32 * move_cost, 0];
                        Self::shift_down::<1>(
                            [&mut example, &mut query],
                            (rows, across),
                            costs,
                            ring,
                        );
                    }
                } else {
                    Self::shift_down::<SHIFTS>(
                        [&mut example, &mut query],
                        (rows, 0),
                        [cost, move_cost],
                        ring,
                    );
                }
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

    /// Compares the patches where the example's row `first` meets the query's `query_first`, at
    /// the shifts from `across` on.
    #[inline(always)]
    fn shift_down<const SHIFTS: usize>(
        [example, query]: [&mut Side; 2],
        ([first, query_first], across): ([usize; 2], usize),
        costs: [u32; 2],
        ring: &mut [u32],
    ) {
        let last = Self::PATCH_HEIGHT * W * SHIFTS;
        let (mut slot, next) = (0, |slot: usize| if slot == last { 0 } else { slot + W * SHIFTS });
        ring[..W * SHIFTS].fill(0);
        for y in 0..H - first - query_first {
            let (mut a, mut b) = (first + y, query_first + y);
            if SMALL_CHIP {
                Self::hold_again(example, core::mem::take(&mut a));
                Self::hold_again(query, core::mem::take(&mut b));
            }
            let (cells, others) = (&example.cells.as_chunks().0[a], &query.cells[b * W + across..]);
            tiles::add_row::<W, SHIFTS>(cells, others, ring, [slot, next(slot)]);
            slot = next(slot);
            let Some(row) = (y + 1).checked_sub(Self::PATCH_HEIGHT) else { continue };
            tiles::keep_least::<W, PATCH, SHIFTS>(
                ring,
                [next(slot), slot],
                costs,
                &mut example.patches[(first + row) * Self::STRIDES[0]..],
                &mut query.patches[(query_first + row) * Self::STRIDES[1] + across..],
            );
        }
    }

    #[inline(never)]
    fn hold_again(side: &mut Side, y: usize) {
        Self::hold_row(side, y, |_, _| {});
    }
}
