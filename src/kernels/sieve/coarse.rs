//! Squared distances between vectors that are rounded to a coarse grid, a byte for each element.
//!
//! Rounding moves a vector by its *residue*, so by the triangle inequality a true distance is at least
//! the coarse one less both residues. That rules most examples out at a quarter of the cost.
//!
//! The grid has 256 levels, or 64 where only products that small can be summed in 16 bits. It spans a
//! box around the queries. Vectors are first moved into that box, which takes no two farther apart.

use bytemuck::{Zeroable, must_cast_slice, must_cast_slice_mut};

use crate::kernels::job::BLOCK;
use crate::simd::{Backend, Copies, Lattice, MAX_LANES, Simd, dispatch};

/// The examples and the queries that are compared in one call.
pub const RUN: usize = 48;
pub const GROUP: usize = 2 * BLOCK;
/// Steps whose products of six bits fit an `i16`.
const STEPS: usize = 8;
/// Rounded vectors are padded to a multiple of this.
pub const CHUNK: usize = 4 * STEPS;

/// Whether the grid has 64 levels, whose products are quicker than exact ones of `u8`.
#[inline]
pub fn has_few_levels(backend: Backend) -> bool {
    fn of<S: Simd>(_: S) -> bool {
        S::PREFERS_PAIRS
    }
    dispatch!(backend, Copies::All, bare s => of(s))
}

/// Element `i` lies at the level `(x - corner[i]) * gain`, from 0 to `top`.
pub struct Grid<'a> {
    pub backend: Backend,
    pub corner: &'a [f32],
    pub gain: f32,
    pub top: u8,
}

/// What rounding a vector leaves, beside its bytes.
#[derive(Clone, Copy)]
pub struct Rounded {
    /// The sum of the squared distances from the middle level.
    pub energy: i32,
    /// How far it moved within the box, in levels; NaN if it is not finite.
    pub residue: f32,
}

impl Grid<'_> {
    /// Writes the nearest levels to the start of `levels`.
    #[cfg_attr(on_demand, inline)]
    pub fn round(&self, vector: &[f32], levels: &mut [u8]) -> Rounded {
        dispatch!(self.backend, s => self.round_on(s, vector, levels))
    }

    #[inline(always)]
    fn round_on<S: Simd>(&self, s: S, vector: &[f32], levels: &mut [u8]) -> Rounded {
        let (gain, top) = (s.splat_f32(self.gain), s.splat_f32(self.top.into()));
        // Adding this rounds to an integer, and leaves it in the low bits.
        let (rounder, middle) = (s.splat_f32(8_388_608.0), s.splat(self.middle().into()));
        let (mut energy, mut squares, mut flaw) = (s.zero(), s.zero(), s.zero());
        macro_rules! round {
            ($x:expr, $corner:expr) => {{
                let x = $x;
                flaw = s.max_i32(flaw, s.abs_f32(x));
                let exact =
                    s.min_f32(s.max_f32(s.mul_f32(s.sub_f32(x, $corner), gain), s.zero()), top);
                let raised = s.add_f32(exact, rounder);
                let moved = s.sub_f32(exact, s.sub_f32(raised, rounder));
                squares = s.add_f32(squares, s.mul_f32(moved, moved));
                let level = s.sub_i32(raised, rounder);
                let offset = s.sub_i16(level, middle);
                energy = s.dot_i16(energy, offset, offset);
                level
            }};
        }
        let (len, whole) = (vector.len(), vector.len() / S::LANES * S::LANES);
        let (xs, corner): (&[u8], &[u8]) = (must_cast_slice(vector), must_cast_slice(self.corner));
        let vectors = xs.chunks_exact(S::BYTES).zip(corner.chunks_exact(S::BYTES));
        for ((x, corner), levels) in vectors.zip(levels.chunks_exact_mut(S::LANES)) {
            s.store_narrowed(round!(s.load(x), s.load(corner)), levels);
        }
        let mut total = 0;
        if whole < len {
            let rest = 4 * (len - whole);
            let level = round!(
                s.load_first(&xs[4 * whole..], rest),
                s.load_first(&corner[4 * whole..], rest)
            );
            s.store_first_narrowed(level, &mut levels[whole..len]);
            // The lanes past the end were at level 0.
            total -= (whole + S::LANES - len) as i32 * i32::from(self.middle()).pow(2);
        }
        for round in 0..S::LANES.ilog2() {
            let half = S::LANES >> (round + 1);
            energy = s.add_i32(energy, s.upper_lanes(energy, half));
            squares = s.add_f32(squares, s.upper_lanes(squares, half));
            flaw = s.max_i32(flaw, s.upper_lanes(flaw, half));
        }
        let [residue, flaw] =
            [s.first_lane(s.sqrt_f32(squares)), s.first_lane(flaw)].map(f32::from_bits);
        let residue = if flaw.is_finite() { residue } else { f32::NAN };
        Rounded { energy: total + s.first_lane(energy) as i32, residue }
    }

    #[inline]
    pub fn middle(&self) -> u8 {
        self.top / 2 + 1
    }

    /// Makes a query's `levels` the given lane of `group`, and returns its header for [`compare`].
    /// Its bytes are signed, from the middle level; the examples' are not, for which the header makes up.
    #[inline]
    pub fn place(&self, levels: &mut [u8], energy: i32, lane: usize, group: &mut [Step]) -> i32 {
        levels.iter_mut().for_each(|level| *level = level.wrapping_sub(self.middle()));
        let (words, rest) = levels.as_chunks();
        words
            .iter()
            .zip(&mut *group)
            .for_each(|(word, step)| step[lane] = u32::from_le_bytes(*word));
        for (at, byte) in rest.iter().enumerate() {
            group[words.len()][lane] |= u32::from(*byte) << (8 * at);
        }
        let sum: i32 = levels.iter().map(|level| i32::from(*level as i8)).sum();
        energy + 2 * i32::from(self.middle()) * sum
    }
}

/// Four elements of each query of a group.
pub type Step = [u32; GROUP];

/// Each example's squared distances from a group's queries, in levels, and then the least of them.
pub type Squares = [[i32; GROUP]; RUN + 1];

/// Compares a [`RUN`] of examples, which have four bytes for each step of `group`, with its queries.
#[cfg_attr(on_demand, inline)]
pub fn compare(
    backend: Backend,
    examples: (&[u8], &[i32; RUN]),
    group: (&[Step], &[i32; GROUP]),
    squares: &mut Squares,
) {
    dispatch!(backend, Copies::All, s => compare_on(s, examples, group, squares))
}

#[inline(always)]
fn compare_on<S: Simd>(
    s: S,
    examples: (&[u8], &[i32; RUN]),
    group: (&[Step], &[i32; GROUP]),
    squares: &mut Squares,
) {
    squares[RUN] = [i32::MAX; GROUP];
    if const { S::LANES == MAX_LANES } {
        tiles::<S, 8>(s, examples, group, squares)
    } else if const { S::PREFERS_SIGNED_DOT } {
        tiles::<S, 6>(s, examples, group, squares)
    } else {
        tiles::<S, 4>(s, examples, group, squares)
    }
}

/// In tiles of `ROWS` examples by two vectors of queries.
#[inline(always)]
fn tiles<S: Simd, const ROWS: usize>(
    s: S,
    (examples, energies): (&[u8], &[i32; RUN]),
    (group, headers): (&[Step], &[i32; GROUP]),
    squares: &mut Squares,
) {
    let (len, chunks) = (4 * group.len(), group.len() / STEPS);
    for lane in (0..GROUP).step_by(2 * S::LANES) {
        for first in (0..RUN).step_by(ROWS) {
            let mut rows = Lattice::new(
                &examples[first * len..],
                [(chunks, CHUNK), (STEPS, 4), (ROWS, len)],
                4,
            );
            let axes = [(chunks, STEPS * GROUP), (STEPS, GROUP)];
            let mut queries = Lattice::new(&group.as_flattened()[lane..], axes, 2 * S::LANES);
            let mut totals: [[S::Vector; 2]; ROWS] = Zeroable::zeroed();
            while rows.left(0) > 0 {
                let (mut rows, mut queries) = (rows.take(0), queries.take(0));
                let mut sums = if S::PREFERS_PAIRS { Zeroable::zeroed() } else { totals };
                while rows.left(1) > 0 {
                    let (rows, queries) = (rows.take(1), queries.take(1).first());
                    let queries = [s.load_words(queries), s.load_words(&queries[S::LANES..])];
                    for row in 0..ROWS {
                        let word = s.splat(bytemuck::pod_read_unaligned(rows.at([0, 0, row])));
                        for (sum, query) in sums[row].iter_mut().zip(queries) {
                            *sum = if const { S::PREFERS_PAIRS } {
                                s.add_i16(*sum, s.pair_products(word, query))
                            } else {
                                s.dot_i8(*sum, word, query)
                            };
                        }
                    }
                }
                if const { !S::PREFERS_PAIRS } {
                    totals = sums;
                    continue;
                }
                for row in 0..ROWS {
                    for (total, sum) in totals[row].iter_mut().zip(sums[row]) {
                        *total = s.dot_i16(*total, sum, s.splat(0x0001_0001));
                    }
                }
                // Left to itself, the compiler would take registers from the tile for these.
                core::hint::black_box(&mut totals);
            }
            for vector in 0..2 {
                let lane = lane + vector * S::LANES;
                let header = s.load(must_cast_slice(&headers[lane..]));
                let mut least = s.load(must_cast_slice(&squares[RUN][lane..]));
                for row in 0..ROWS {
                    let (energy, product) =
                        (s.splat(energies[first + row] as u32), totals[row][vector]);
                    let square = s.sub_i32(s.add_i32(header, energy), s.add_i32(product, product));
                    s.store(square, must_cast_slice_mut(&mut squares[first + row][lane..]));
                    least = s.min_i32(least, square);
                }
                s.store(least, must_cast_slice_mut(&mut squares[RUN][lane..]));
            }
        }
    }
}
