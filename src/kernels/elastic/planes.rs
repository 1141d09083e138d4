//! The match on Helium: for each shift down, the products of all shifts across, and then a pass down
//! each four columns of patches.

use super::chip::take;
use super::{Match, NEVER, Total};
use crate::simd::BASELINE;
use crate::simd::chip::matching::{self as tiles, LANES};

/// A map's parts of the scratch.
struct Side<'a, const W: usize> {
    cells: &'a mut [[[u32; 2]; W]],
    patches: &'a mut [u32],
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
    const STRIDE: usize = tiles::stride(W, PATCH);

    #[inline(always)]
    pub(super) fn tiled<const SHIFTS: usize>(
        query_map: &[u8],
        examples: &[&[u8]],
        (move_cost, total): (u32, Total),
        totals: &mut [u32],
        mut scratch: &mut [u32],
    ) {
        let [cells, patches, planes] = Self::BY_PLANES;
        let mut side = || Side {
            cells: take(&mut scratch, cells).as_chunks_mut().0.as_chunks_mut().0,
            patches: take(&mut scratch, patches),
        };
        let (mut example, mut query, planes) = (side(), side(), take(&mut scratch, planes));
        planes.fill(0);
        Self::begin(query_map, &mut query, planes);
        for (map, result) in examples.iter().zip(totals) {
            Self::begin(map, &mut example, planes);
            for side in [&mut example, &mut query] {
                for row in side.patches.chunks_exact_mut(2 * Self::STRIDE) {
                    row[Self::STRIDE..][..Self::COLUMNS].fill(NEVER);
                }
            }
            for (rows, cost) in Self::shifts_down(move_cost) {
                Self::shift_down::<SHIFTS>(
                    [&mut example, &mut query],
                    rows,
                    [cost, move_cost],
                    planes,
                );
            }
            *result = match total {
                Total::Squares => Self::add_squares(Self::add_squares(0, &example), &query),
                Total::Weighted(..) => Self::total(BASELINE, total, |y, x| {
                    let at = (2 * y + 1) * Self::STRIDE + x;
                    [example.patches[at], query.patches[at]]
                }),
            };
        }
    }

    #[inline(always)]
    fn add_squares(sum: u32, side: &Side<W>) -> u32 {
        let farthest = (u32::MAX / (2 * Self::VECTORS[3]) as u32).isqrt();
        side.patches.chunks_exact(2 * Self::STRIDE).fold(sum, |sum, row| {
            tiles::add_squares(sum, &row[Self::STRIDE..][..Self::COLUMNS], farthest)
        })
    }

    /// Copies a map and takes its patches' energies.
    #[inline(never)]
    fn begin(map: &[u8], side: &mut Side<W>, planes: &mut [u32]) {
        tiles::hold::<PLANAR>(map, side.cells.as_flattened_mut());
        tiles::multiply::<W, 1>(side.cells, side.cells, planes);
        for x in (0..Self::COLUMNS).step_by(LANES) {
            tiles::descend::<H, W, PATCH, 1>((&planes[x..], H), &mut side.patches[x..], None);
        }
        for row in side.patches.chunks_exact_mut(2 * Self::STRIDE) {
            row[Self::COLUMNS..Self::STRIDE].fill(NEVER);
        }
    }

    /// Compares the patches where the example's row `first` meets the query's `query_first`.
    #[inline(never)]
    fn shift_down<const SHIFTS: usize>(
        [example, query]: [&mut Side<W>; 2],
        [first, query_first]: [usize; 2],
        [down, across]: [u32; 2],
        planes: &mut [u32],
    ) {
        tiles::multiply::<W, SHIFTS>(&example.cells[first..], &query.cells[query_first..], planes);
        let example = &mut example.patches[2 * first * Self::STRIDE..];
        let query = &mut query.patches[2 * query_first * Self::STRIDE..];
        for shift in 0..SHIFTS {
            let (left, query_left) = (REACH.saturating_sub(shift), shift.saturating_sub(REACH));
            let cost = down + (left + query_left).pow(2) as u32 * across;
            let mut x = 0;
            while x + left + query_left < Self::COLUMNS {
                tiles::descend::<H, W, PATCH, SHIFTS>(
                    (&planes[shift * (W + 1) + x..], H - first - query_first),
                    &mut example[left + x..],
                    Some((&mut query[query_left + x..], cost)),
                );
                x += LANES;
            }
        }
    }
}
