//! Cosines with filters of four orientations, from one quadrant of each.
//!
//! Of four filters 45 degrees apart that are even about their centre, the first and the third are even
//! along both axes. The other two mirror each other, so their sum is even along both, and their
//! difference odd. Pixels that mirror each other are therefore added or subtracted first, and take one
//! product where they would take four:
//!
//! ```text
//! for each distance t from the row:         evens[t] = below + above, odds[t] = below - above
//! for each vector of the row, t, and distance u from the column:
//!     a = evens[t][x + u] + evens[t][x - u]     times the first, the third, and the diagonals' sum
//!     b = odds[t][x + u] - odds[t][x - u]       times the diagonals' difference
//! ```
//!
//! Two sizes of filter share `a` and `b`. For `f32` pixels a lane is an `f32`. For `u8` it is two `i16`, of
//! two values of `t`, and the sums are exact.

use core::marker::PhantomData;

use bytemuck::{Zeroable, must_cast_slice_mut};

use super::terms::CHAIN;
use crate::element::{Kind, Pixel};
use crate::simd::{Backend, Copies, Lattice, MAX_LANES, Simd, dispatch};

pub const ORIENTATIONS: usize = 4;
/// A word for each orientation of the smaller size, and then of the larger.
pub type Tap = [u32; 2 * ORIENTATIONS];
/// Rows are worked on in multiples of this.
pub const STRIDE: usize = 2 * MAX_LANES;
/// The weights are this many times too large, which keeps those of `i8` filters whole.
const GAIN: f32 = 8.0;

/// Filters that reach `reach - 1` and `reach` pixels from their centre.
#[derive(Clone, Copy, Debug)]
pub struct Quadrants<'a, T> {
    reach: usize,
    inverse_lengths: &'a Tap,
    taps: &'a [Tap],
    pixel: PhantomData<T>,
}

impl<'a, T: Pixel> Quadrants<'a, T> {
    const FLOAT: bool = matches!(T::KIND, Kind::F32);
    const PER_LANE: usize = if Self::FLOAT { 1 } else { 2 };

    const fn lines(reach: usize) -> usize {
        (reach + 1).div_ceil(Self::PER_LANE)
    }

    /// The room that [`new`](Self::new) fills.
    pub const fn taps(reach: usize) -> usize {
        1 + Self::lines(reach) * (reach + 1)
    }

    /// The scratch for a row of `width` pixels, in words.
    pub const fn scratch_words(reach: usize, width: usize) -> usize {
        2 * (Self::lines(reach) + 1) * (width + 2 * reach).next_multiple_of(MAX_LANES)
    }

    /// From `weight(size, orientation, down, right)` in the lower right quadrant, which is 0 past a
    /// filter's edge, and a whole number for `u8` pixels.
    pub fn new(
        reach: usize,
        room: &'a mut [Tap],
        weight: &dyn Fn(usize, usize, usize, usize) -> f32,
    ) -> Self {
        let (inverse_lengths, taps) = room.split_at_mut(1);
        let mut squares = [0f64; 2 * ORIENTATIONS];
        taps.fill([0; _]);
        for (down, right) in
            (0..=reach).flat_map(|down| (0..=reach).map(move |right| (down, right)))
        {
            // The pixels on an axis are their own mirror images, and are added twice.
            let copies = f32::from((1 + u8::from(down > 0)) * (1 + u8::from(right > 0)));
            let tap = &mut taps[down / Self::PER_LANE * (reach + 1) + right];
            for size in 0..2 {
                let [first, rising, third, falling] =
                    core::array::from_fn(|turns| weight(size, turns, down, right));
                let folded = [2.0 * first, rising + falling, 2.0 * third, rising - falling];
                let diagonal = (rising * rising + falling * falling) / 2.0;
                for turns in 0..ORIENTATIONS {
                    let (index, weight) = (size * ORIENTATIONS + turns, copies * folded[turns]);
                    squares[index] += f64::from(
                        copies * [first * first, diagonal, third * third, diagonal][turns],
                    );
                    tap[index] |= if Self::FLOAT {
                        weight.to_bits()
                    } else {
                        u32::from(weight as i16 as u16) << (16 * (down % 2))
                    };
                }
            }
        }
        inverse_lengths[0] = squares.map(|sum| (1.0 / (GAIN * libm::sqrtf(sum as f32))).to_bits());
        Self { reach, inverse_lengths: &inverse_lengths[0], taps, pixel: PhantomData }
    }

    /// Raises `best`, a row for each orientation, to the magnitudes of the cosines along one row of
    /// `image`. That has a word for each pixel, starts `reach` rows above and as many columns to the
    /// left, and may be read for [`MAX_LANES`] words past the right margin.
    #[inline]
    pub fn raise(
        &self,
        backend: Backend,
        image: (&[u32], usize),
        scratch: &mut [u32],
        best: &mut [f32],
    ) {
        dispatch!(backend, if Self::FLOAT { Copies::Plain } else { Copies::All }, s => {
            let width = best.len() / ORIENTATIONS;
            let len = (width + 2 * self.reach).next_multiple_of(MAX_LANES);
            self.fold(s, image, len, scratch);
            self.compare(s, len, scratch, must_cast_slice_mut(best))
        })
    }

    /// Writes lines of `len` words: the columns' sums of squares for each size, and then the evens and
    /// the odds of each line of taps.
    #[inline(always)]
    fn fold<S: Simd>(
        &self,
        s: S,
        (image, stride): (&[u32], usize),
        len: usize,
        folded: &mut [u32],
    ) {
        let reach = self.reach;
        for x in (0..len).step_by(S::LANES) {
            let rows = Lattice::new(&image[x..], [(2 * reach + 1, stride)], S::LANES);
            let (mut squares, mut pair) = (s.zero(), [s.zero(); 2]);
            for t in 0..=reach {
                let (mut below, mut above) =
                    (s.load_words(rows.at([reach + t])), s.load_words(rows.at([reach - t])));
                if t == reach {
                    s.store_words(squares, &mut folded[x..]);
                }
                squares = Self::add_products(s, squares, below, below);
                if t > 0 {
                    squares = Self::add_products(s, squares, above, above);
                }
                if !Self::FLOAT && t % 2 == 1 {
                    (below, above) = (
                        s.xor(pair[0], s.shl_i32(below, 16)),
                        s.xor(pair[1], s.shl_i32(above, 16)),
                    );
                }
                pair = [below, above];
                let line = 2 * (1 + t / Self::PER_LANE) * len + x;
                s.store_words(Self::add(s, below, above), &mut folded[line..]);
                s.store_words(Self::sub(s, below, above), &mut folded[line + len..]);
            }
            s.store_words(squares, &mut folded[len + x..]);
        }
    }

    #[inline(always)]
    fn compare<S: Simd>(&self, s: S, len: usize, folded: &[u32], best: &mut [u32]) {
        if const { S::REGISTERS >= 32 } {
            self.tiles::<S, 2>(s, len, folded, best)
        } else {
            self.tiles::<S, 1>(s, len, folded, best)
        }
    }

    #[inline(always)]
    fn tiles<S: Simd, const N: usize>(&self, s: S, len: usize, folded: &[u32], best: &mut [u32]) {
        let (reach, width) = (self.reach, best.len() / ORIENTATIONS);
        // Floats start again from zero before an accumulator has taken too many.
        let together = if Self::FLOAT { CHAIN / (reach + 1) } else { usize::MAX };
        for x in (0..width).step_by(N * S::LANES) {
            let mut totals: [[S::Vector; 2 * ORIENTATIONS]; N] = Zeroable::zeroed();
            let axes = [(Self::lines(reach), 2 * len), (2, len), (2 * reach + 1, 1)];
            let mut lines = Lattice::new(&folded[2 * len + x..], axes, N * S::LANES);
            let mut taps = self.taps.chunks_exact(reach + 1);
            while lines.left(0) > 0 {
                let mut sums: [[S::Vector; 2 * ORIENTATIONS]; N] = Zeroable::zeroed();
                for taps in taps.by_ref().take(together) {
                    let line = lines.take(0);
                    for (u, tap) in (0..reach + 1).zip(taps) {
                        for vector in 0..N {
                            macro_rules! at {
                                ($parity:literal, $column:expr) => {
                                    s.load_words(
                                        &line.at([0, $parity, $column])[vector * S::LANES..],
                                    )
                                };
                            }
                            let even = Self::add(s, at!(0, reach + u), at!(0, reach - u));
                            let odd = Self::sub(s, at!(1, reach + u), at!(1, reach - u));
                            for index in 0..2 * ORIENTATIONS {
                                let pixels = if index % ORIENTATIONS == 3 { odd } else { even };
                                sums[vector][index] = Self::add_products(
                                    s,
                                    sums[vector][index],
                                    pixels,
                                    s.splat(tap[index]),
                                );
                            }
                        }
                    }
                }
                for vector in 0..N {
                    for index in 0..2 * ORIENTATIONS {
                        totals[vector][index] =
                            Self::add(s, totals[vector][index], sums[vector][index]);
                    }
                }
                if Self::FLOAT {
                    // Left to itself, the compiler would take registers from the tile for these.
                    core::hint::black_box(&mut totals);
                }
            }
            for vector in 0..N {
                let x = x + vector * S::LANES;
                for size in 0..2 {
                    let columns = &folded[size * len + x + 1 - size..];
                    let inverse = Self::inverse_length(s, columns, 2 * (reach + size) - 1);
                    let total = |turns: usize| totals[vector][size * ORIENTATIONS + turns];
                    let (sum, difference) = (total(1), total(3));
                    let falling = if Self::FLOAT {
                        s.sub_f32(sum, difference)
                    } else {
                        s.sub_i32(sum, difference)
                    };
                    let products = [total(0), Self::add(s, sum, difference), total(2), falling];
                    for turns in 0..ORIENTATIONS {
                        let product = if Self::FLOAT {
                            products[turns]
                        } else {
                            s.i32_to_f32(products[turns])
                        };
                        let filter = s.splat(self.inverse_lengths[size * ORIENTATIONS + turns]);
                        let cosine = s.abs_f32(s.mul_f32(s.mul_f32(product, inverse), filter));
                        let best = &mut best[turns * width + x..];
                        s.store_words(
                            s.max_i32(s.load_words(best), s.min_i32(cosine, s.splat_f32(1.0))),
                            best,
                        );
                    }
                }
            }
        }
    }

    /// One over the length of the patches of `side` columns, or 0 where they have none.
    #[inline(always)]
    fn inverse_length<S: Simd>(s: S, columns: &[u32], side: usize) -> S::Vector {
        let mut columns = Lattice::new(columns, [(side, 1)], S::LANES);
        let mut square = s.zero();
        while columns.left(0) > 0 {
            square = Self::add(s, square, s.load_words(columns.take(0).first()));
        }
        let square = if Self::FLOAT { square } else { s.i32_to_f32(square) };
        let inverse = s.div_f32(s.splat_f32(1.0), s.sqrt_f32(square));
        s.if_less_i32(square, s.splat_f32(f32::MIN_POSITIVE), s.zero(), inverse)
    }

    #[inline(always)]
    fn sub<S: Simd>(s: S, a: S::Vector, b: S::Vector) -> S::Vector {
        if Self::FLOAT { s.sub_f32(a, b) } else { s.sub_i16(a, b) }
    }

    #[inline(always)]
    fn add_products<S: Simd>(s: S, sum: S::Vector, a: S::Vector, b: S::Vector) -> S::Vector {
        if Self::FLOAT { s.mul_add_f32(a, b, sum) } else { s.dot_i16(sum, a, b) }
    }

    /// Also for two `i16` that are not negative, where no half carries into the other.
    #[inline(always)]
    fn add<S: Simd>(s: S, a: S::Vector, b: S::Vector) -> S::Vector {
        if Self::FLOAT { s.add_f32(a, b) } else { s.add_i32(a, b) }
    }
}
