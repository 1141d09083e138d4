//! The derived distance between two maps, with each map's own patches as templates.
//!
//! ```text
//! for each shift within the reach:
//!     for each patch of the example:
//!         d = its squared distance to the query's patch at that shift + the cost of the move
//!         both patches keep their least d
//! total the least distances
//! ```
//!
//! Lanes run across examples, which are transposed first. Everything after that is the scalar
//! algorithm, so no shape needs a shuffle or a tail. Overlapping patches share their cells' terms
//! through running sums, and for bytes a term is one dot product: `d = a.a + b.b - 2 a.b`.

mod chip;
#[cfg_attr(arm_helium, path = "planes.rs")]
#[cfg_attr(not(arm_helium), path = "rows.rs")]
mod tiled;

use bytemuck::cast_slice_mut;

use crate::simd::{Backend, CHIP, Copies, MAX_LANES, Simd, dispatch};

/// The largest feature. Every CPU multiplies bytes fastest up to here.
pub const FULL_SCALE: u8 = 127;
/// The widest vector of this target, which sizes the scratch.
const LANES: usize = match (cfg!(x86_backends), !CHIP) {
    (true, _) => MAX_LANES,
    (false, true) => 4,
    (false, false) => 1,
};
/// The energy of a patch that does not exist. Real distances stay below half of it.
const NEVER: u32 = 1 << 30;

/// How the patches' least distances become one word. They are squared, so the worst count most.
#[derive(Clone, Copy)]
pub enum Total<'a> {
    /// The bits of an `f32`: the sum of their squares, each times the weights of its row and its column.
    Weighted(&'a [f32], &'a [f32]),
    /// The sum of their squares, less each one's low byte.
    Squares,
}

/// Maps of `H` x `W` x `C`, whose patches of `PATCH` cells a side move by up to `REACH`.
///
/// Features are bytes, or `f32` if `FLOAT`. A cell's words follow each other, or lie in one plane
/// each if `PLANAR`.
pub struct Match<
    const H: usize,
    const W: usize,
    const C: usize,
    const PATCH: usize,
    const REACH: usize,
    const FLOAT: bool,
    const PLANAR: bool,
>;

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
    /// A map of fewer rows than a patch, such as a recording, has flat patches.
    pub const PATCH_HEIGHT: usize = if PATCH < H { PATCH } else { H };
    /// The patches down and across a map.
    pub const ROWS: usize = H - Self::PATCH_HEIGHT + 1;
    pub const COLUMNS: usize = W - PATCH + 1;
    /// The most that a patch's distance and its move may each cost.
    pub const MOST_COST: usize = NEVER as usize / 4;

    const CELL_WORDS: usize = if FLOAT { C } else { C / 4 };
    const WORDS: usize = H * W * Self::CELL_WORDS;
    const CELL_STEP: usize = if PLANAR { 1 } else { Self::CELL_WORDS };
    const WORD_STEP: usize = if PLANAR { H * W } else { 1 };
    /// The query's rows of patches have places to spare on both sides, so that no shift needs a test.
    const WIDE: usize = Self::COLUMNS + 2 * REACH;
    const MARGIN: usize = REACH * Self::CELL_STEP;

    /// The vectors of the examples, the running sums, the examples' energies and both maps' least
    /// distances; then the words of the query and its energies.
    const VECTORS: [usize; 5] = [
        Self::WORDS.next_multiple_of(LANES),
        Self::PATCH_HEIGHT * W,
        Self::ROWS * Self::COLUMNS,
        Self::ROWS * Self::COLUMNS,
        Self::ROWS * Self::WIDE,
    ];
    const QUERY_WORDS: [usize; 2] = [Self::WORDS + 2 * Self::MARGIN, Self::ROWS * Self::WIDE];
    pub const SCRATCH_WORDS: usize = {
        let ([a, b, c, d, e], [query, energies]) = (Self::VECTORS, Self::QUERY_WORDS);
        if Self::TILED { Self::TILED_WORDS } else { LANES * (a + b + c + d + e) + query + energies }
    };

    /// Writes each example's total. Bytes above [`FULL_SCALE`] count as that.
    pub fn totals(
        query: &[u8],
        examples: &[&[u8]],
        (move_cost, total): (u32, Total),
        totals: &mut [u32],
        scratch: &mut [u32],
    ) {
        if const { Self::TILED } {
            Self::on_a_chip(query, examples, (move_cost, total), totals, scratch)
        } else {
            dispatch!(Backend::current(), Copies::Dots, s => Self::run(s, query, examples, (move_cost, total), totals, scratch))
        }
    }

    #[inline(always)]
    fn run<S: Simd>(
        s: S,
        query: &[u8],
        examples: &[&[u8]],
        (move_cost, total): (u32, Total),
        totals: &mut [u32],
        scratch: &mut [u32],
    ) {
        let (maps, rest) = scratch.split_at_mut(S::LANES * Self::VECTORS[0]);
        let (sums, rest) = rest.split_at_mut(S::LANES * Self::VECTORS[1]);
        let (energies, rest) = rest.split_at_mut(S::LANES * Self::VECTORS[2]);
        let (least, rest) = rest.split_at_mut(S::LANES * (Self::VECTORS[3] + Self::VECTORS[4]));
        let (padded, rest) = rest.split_at_mut(Self::QUERY_WORDS[0]);
        let query_energies = &mut rest[..Self::QUERY_WORDS[1]];
        Self::hold(s, query, padded, query_energies, sums);

        for (examples, totals) in examples.chunks(S::LANES).zip(totals.chunks_mut(S::LANES)) {
            Self::transpose(s, examples, maps);
            Self::energies(s, maps, sums, energies);
            for vector in least.chunks_exact_mut(S::LANES) {
                s.store_words(s.splat(NEVER), vector);
            }
            for (rows, cost) in Self::shifts_down(move_cost) {
                for across in 0..2 * REACH + 1 {
                    let shift =
                        (rows, across, cost + across.abs_diff(REACH).pow(2) as u32 * move_cost);
                    Self::shift(s, shift, (maps, energies), (padded, query_energies), sums, least);
                }
            }
            let (least, query_least) = least.split_at(S::LANES * Self::VECTORS[3]);
            let sum = Self::total(
                s,
                total,
                #[inline(always)]
                |y, x| {
                    [
                        s.load_words(&least[(y * Self::COLUMNS + x) * S::LANES..]),
                        s.load_words(&query_least[(y * Self::WIDE + REACH + x) * S::LANES..]),
                    ]
                },
            );
            s.store_first(sum, cast_slice_mut(totals));
        }
    }

    /// For each shift down, the rows of the example and of the query that meet first, and its cost.
    #[inline(always)]
    fn shifts_down(move_cost: u32) -> impl Iterator<Item = ([usize; 2], u32)> {
        let reach = REACH.min(Self::ROWS - 1);
        (0..2 * reach + 1).map(
            #[inline(always)]
            move |down| {
                let rows = [reach.saturating_sub(down), down.saturating_sub(reach)];
                (rows, down.abs_diff(reach).pow(2) as u32 * move_cost)
            },
        )
    }

    /// Copies the query between margins, and takes its patches' energies.
    #[inline(always)]
    fn hold<S: Simd>(
        s: S,
        query: &[u8],
        padded: &mut [u32],
        energies: &mut [u32],
        sums: &mut [u32],
    ) {
        padded.fill(0);
        let words = &mut padded[Self::MARGIN..][..Self::WORDS];
        for (to, &from) in cast_slice_mut::<u32, u8>(words).iter_mut().zip(query) {
            *to = if FLOAT { from } else { from.min(FULL_SCALE) };
        }
        energies.fill(NEVER);
        let mut running = Running::<S, W>::new(s, sums);
        for y in 0..H {
            for x in 0..W {
                for word in 0..if FLOAT { 0 } else { Self::CELL_WORDS } {
                    let bytes = s.splat(words[Self::place(y, x, word)]);
                    running.columns[x] = s.dot_u7(running.columns[x], bytes, bytes);
                }
            }
            let Some((row, patches)) = running.patches::<PATCH>(y, Self::PATCH_HEIGHT) else {
                continue;
            };
            for x in 0..Self::COLUMNS {
                energies[row * Self::WIDE + REACH + x] = s.first_lane(patches[x]);
            }
        }
    }

    #[inline(always)]
    const fn place(y: usize, x: usize, word: usize) -> usize {
        (y * W + x) * Self::CELL_STEP + word * Self::WORD_STEP
    }

    /// Makes vector `n` of `maps` the word `n` of each example. Spare lanes repeat the last one.
    #[inline(always)]
    fn transpose<S: Simd>(s: S, examples: &[&[u8]], maps: &mut [u32]) {
        let mut lanes: [&[u8]; MAX_LANES] = [&[]; MAX_LANES];
        for lane in 0..S::LANES {
            lanes[lane] = &examples[lane.min(examples.len() - 1)][..4 * Self::WORDS];
        }
        for block in 0..Self::WORDS.div_ceil(S::LANES) {
            let (start, mut vectors) = (block * S::BYTES, [s.zero(); MAX_LANES]);
            for lane in 0..S::LANES {
                let bytes = &lanes[lane][start..];
                let words = match Self::WORDS % S::LANES {
                    0 => s.load(bytes),
                    _ => s.load_first(bytes, bytes.len().min(S::BYTES)),
                };
                let most = s.splat(u32::from_le_bytes([FULL_SCALE; 4]));
                vectors[lane] = if FLOAT { words } else { s.min_u8(words, most) };
            }
            // Each perfect shuffle trades one bit of the lane's number for one of the vector's.
            for _ in 0..S::LANES.ilog2() {
                let before = vectors;
                for pair in 0..S::LANES / 2 {
                    [vectors[2 * pair], vectors[2 * pair + 1]] =
                        s.interleave(before[pair], before[pair + S::LANES / 2]);
                }
            }
            let block = &mut maps[block * S::LANES * S::LANES..][..S::LANES * S::LANES];
            for word in 0..S::LANES {
                s.store_words(vectors[word], &mut block[word * S::LANES..]);
            }
        }
    }

    /// The sum of the squares of each of the examples' patches; zero for floats, which subtract directly.
    #[inline(always)]
    fn energies<S: Simd>(s: S, maps: &[u32], sums: &mut [u32], energies: &mut [u32]) {
        let mut running = Running::<S, W>::new(s, sums);
        for y in 0..H {
            for x in 0..W {
                for word in 0..if FLOAT { 0 } else { Self::CELL_WORDS } {
                    let bytes = s.load_words(&maps[Self::place(y, x, word) * S::LANES..]);
                    running.columns[x] = s.dot_u7(running.columns[x], bytes, bytes);
                }
            }
            let Some((row, patches)) = running.patches::<PATCH>(y, Self::PATCH_HEIGHT) else {
                continue;
            };
            for x in 0..Self::COLUMNS {
                s.store_words(patches[x], &mut energies[(row * Self::COLUMNS + x) * S::LANES..]);
            }
        }
    }

    /// Compares the patches where the examples' row `first` meets the query's row `query_first`, and
    /// their first column the query's column `across - REACH`.
    #[inline(always)]
    fn shift<S: Simd>(
        s: S,
        ([first, query_first], across, cost): ([usize; 2], usize, u32),
        (maps, energies): (&[u32], &[u32]),
        (query, query_energies): (&[u32], &[u32]),
        sums: &mut [u32],
        least: &mut [u32],
    ) {
        let (least, query_least) = least.split_at_mut(S::LANES * Self::VECTORS[3]);
        let row_words = Self::place(0, W - 1, Self::CELL_WORDS - 1) + 1;
        let (mut running, cost) = (Running::<S, W>::new(s, sums), s.splat(cost));
        for y in 0..H - first - query_first {
            let cells = &maps[Self::place(first + y, 0, 0) * S::LANES..][..row_words * S::LANES];
            let query = &query[Self::place(query_first + y, across, 0)..][..row_words];
            for x in 0..W {
                let (sum, mut squares) = (&mut running.columns[x], s.zero());
                for word in 0..Self::CELL_WORDS {
                    let at = Self::place(0, x, word);
                    let (a, b) = (s.load_words(&cells[at * S::LANES..]), s.splat(query[at]));
                    if FLOAT {
                        let difference = s.sub_f32(a, b);
                        squares = s.mul_add_f32(difference, difference, squares);
                    } else {
                        *sum = s.dot_u7(*sum, a, b);
                    }
                }
                if FLOAT {
                    *sum = s.add_i32(*sum, s.f32_to_i32(squares));
                }
            }
            let Some((row, patches)) = running.patches::<PATCH>(y, Self::PATCH_HEIGHT) else {
                continue;
            };
            let (at, len) = ((first + row) * Self::COLUMNS * S::LANES, Self::COLUMNS * S::LANES);
            let query_at = (query_first + row) * Self::WIDE + across;
            let (energies, least) = (&energies[at..][..len], &mut least[at..][..len]);
            let query_energies = &query_energies[query_at..][..Self::COLUMNS];
            let query_least = &mut query_least[query_at * S::LANES..][..len];
            for x in 0..Self::COLUMNS {
                let (at, sum) = (x * S::LANES, patches[x]);
                let both = s.add_i32(s.load_words(&energies[at..]), s.splat(query_energies[x]));
                let rest =
                    if FLOAT { s.add_i32(cost, sum) } else { s.sub_i32(s.sub_i32(cost, sum), sum) };
                let distance = s.add_i32(both, rest);
                keep_smaller(s, distance, &mut least[at..]);
                keep_smaller(s, distance, &mut query_least[at..]);
            }
        }
    }

    /// `least` gives the least distances of both maps' patches in a row and a column.
    #[inline(always)]
    fn total<S: Simd>(
        s: S,
        total: Total,
        least: impl Fn(usize, usize) -> [S::Vector; 2],
    ) -> S::Vector {
        // Above any real patch's distance; it keeps features from a forged file from wrapping the squares.
        let farthest = s.splat((u32::MAX / (2 * Self::VECTORS[3]) as u32).isqrt());
        let mut sum = s.zero();
        for y in 0..Self::ROWS {
            let mut row = s.zero();
            for x in 0..Self::COLUMNS {
                let [a, b] = least(y, x);
                if let Total::Weighted(_, columns) = total {
                    let (a, b) = (s.i32_to_f32(a), s.i32_to_f32(b));
                    let both = s.add_f32(s.mul_f32(a, a), s.mul_f32(b, b));
                    row = s.add_f32(row, s.mul_f32(both, s.splat_f32(columns[x])));
                } else {
                    let a = s.min_i32(s.shr_i32(a, 8), farthest);
                    let b = s.min_i32(s.shr_i32(b, 8), farthest);
                    sum = s.add_i32(sum, s.add_i32(s.mul_i32(a, a), s.mul_i32(b, b)));
                }
            }
            if let Total::Weighted(rows, _) = total {
                sum = s.add_f32(sum, s.mul_f32(row, s.splat_f32(rows[y])));
            }
        }
        sum
    }
}

/// Sums over patches, from the sums down each column of all rows so far.
struct Running<'a, S: Simd, const W: usize> {
    s: S,
    columns: [S::Vector; W],
    /// What `columns` was after each of the last rows, in a ring.
    earlier: &'a mut [u32],
}

impl<'a, S: Simd, const W: usize> Running<'a, S, W> {
    #[inline(always)]
    fn new(s: S, earlier: &'a mut [u32]) -> Self {
        Self { s, columns: [s.zero(); W], earlier }
    }

    /// Ends row `y`. If patches end with it, returns their first row and their sums.
    #[inline(always)]
    fn patches<const PATCH: usize>(
        &mut self,
        y: usize,
        height: usize,
    ) -> Option<(usize, [S::Vector; W])> {
        let (s, mut sums) = (self.s, self.columns);
        let earlier = &mut self.earlier[y % height * W * S::LANES..][..W * S::LANES];
        if y >= height {
            for x in 0..W {
                sums[x] = s.sub_i32(sums[x], s.load_words(&earlier[x * S::LANES..]));
            }
        }
        for x in 0..W {
            s.store_words(self.columns[x], &mut earlier[x * S::LANES..]);
        }
        let row = (y + 1).checked_sub(height)?;
        // Two neighbouring patches share all but a column each, and the next two share pairs of those.
        // A sliding sum takes as many steps, but each waits for the last.
        let (columns, count) = (sums, W - PATCH + 1);
        for first in 0..count.div_ceil(2) {
            let (x, mut shared) = (2 * first, s.zero());
            for pair in 0..(PATCH - 1) / 2 {
                let at = x + 1 + 2 * pair;
                shared = s.add_i32(shared, s.add_i32(columns[at], columns[at + 1]));
            }
            if PATCH.is_multiple_of(2) {
                shared = s.add_i32(shared, columns[x + PATCH - 1]);
            }
            sums[x] = s.add_i32(shared, columns[x]);
            if x + 1 < count {
                sums[x + 1] = s.add_i32(shared, columns[x + PATCH]);
            }
        }
        Some((row, sums))
    }
}

#[inline(always)]
fn keep_smaller<S: Simd>(s: S, candidate: S::Vector, least: &mut [u32]) {
    s.store_words(s.min_i32(candidate, s.load_words(least)), least);
}
