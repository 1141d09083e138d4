//! Every placement of every turn of a sketch: a few points, each with its gradient's direction.
//!
//! ```text
//! for each direction, for each pixel:  response = how well its gradient has that direction, 0 to 15
//! for each turn, for each placement:   votes = the sum of each point's response, where it then lies
//! ```
//!
//! With a plane of responses for each direction, a point is one offset, and costs one load and one
//! addition for a vector of placements. Sixteen responses fit a byte, so no carry leaves one, and
//! whole words are added: that is four placements at once even without a vector unit.

use super::gradients::{Grey, STRIP, Strip, Vectors, directions, each, nearest};
use crate::kernels::math::bytes_of;
use crate::simd::{Backend, CHIP, Simd, dispatch};

pub const DIRECTIONS: usize = 16;
/// The points of a sketch.
pub const POINTS: usize = 64;
/// A plane's size. It bounds the memory of a search, and changes no result.
pub const PLANE_WIDTH: usize = if CHIP { 96 } else { 224 };
pub const PLANE_HEIGHT: usize = if CHIP { 72 } else { 160 };
/// The rows of placements in a tile.
pub const TILE_ROWS: usize = 4;
/// The bytes of a plane, with room for the last tile to run over.
pub const PLANE_BYTES: usize = PLANE_WIDTH * (PLANE_HEIGHT + TILE_ROWS) + 64;

/// For each point, the offset of its response from a placement's first in the first plane.
pub type Offsets = [u32; POINTS];

/// Evenly spaced points of a picture.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The picture's point that has the indices 0, 0, on both axes.
    pub origin: f32,
    pub pitch: f32,
    /// The indices of the first row and column, and the numbers of both.
    pub first: [i32; 2],
    pub size: [usize; 2],
}

/// Writes each direction's responses on `grid` to its plane. `grey` is at least four pixels wide.
#[cfg_attr(on_demand, inline)]
pub fn respond(backend: Backend, grey: Grey, grid: Grid, planes: &mut [u8]) {
    /// Of a quarter of the directions, where 256 is 1.
    const COSINES: [i16; 5] = [256, 237, 181, 98, 0];
    /// A response rises from 0 at a cosine of 0.25 to 15 at 0.95. These give it in 1024ths, plus a half.
    const GAIN: f32 = 4.0 * 15.0 / (0.95 - 0.25);
    const FLOOR: i16 = (0.25 * 256.0 * GAIN) as i16 - 512;
    let at = move |axis: usize, index: usize| {
        (grid.first[axis] + index as i32) as f32 * grid.pitch + grid.origin
    };
    dispatch!(backend, s => for left in (0..grid.size[1]).step_by(STRIP) {
        let mut strip = Strip::new(grey, &each!(i < STRIP => at(1, left + i)));
        for row in 0..grid.size[0] {
            let Vectors { x, y } = directions(s, &strip.gradients(at(0, row)));
            let x: [i16; STRIP] = each!(i < STRIP => nearest(GAIN * x[i]) as i16);
            let y: [i16; STRIP] = each!(i < STRIP => nearest(GAIN * y[i]) as i16);
            let planes = &mut planes[row * PLANE_WIDTH + left..][..(DIRECTIONS - 1) * PLANE_BYTES + STRIP];
            for direction in 0..DIRECTIONS / 2 {
                let (cosine, sine) = match direction {
                    0..=4 => (COSINES[direction], COSINES[4 - direction]),
                    _ => (-COSINES[8 - direction], COSINES[direction - 4]),
                };
                let along: [i16; STRIP] = each!(i < STRIP => cosine * x[i] + sine * y[i]);
                for (plane, sign) in [(direction, 1), (direction + DIRECTIONS / 2, -1)] {
                    let responses: [u8; STRIP] =
                        each!(i < STRIP => ((sign * along[i] - FLOOR) >> 10).clamp(0, 15) as u8);
                    planes[plane * PLANE_BYTES..][..STRIP].copy_from_slice(&responses);
                }
            }
        }
    });
}

/// The votes, from 0 to 240, of a tile of placements: one vector wide, from the start of `planes`.
#[inline(always)]
fn tile<S: Simd, const ROWS: usize>(s: S, planes: &[u8], offsets: &Offsets) -> [S::Vector; ROWS] {
    let mut votes = [s.zero(); ROWS];
    for group in offsets.as_chunks::<16>().0 {
        let mut sums = [s.zero(); ROWS];
        for offset in group {
            let rows =
                &planes[*offset as usize..*offset as usize + (ROWS - 1) * PLANE_WIDTH + S::BYTES];
            for row in 0..ROWS {
                sums[row] = s.add_i32(sums[row], s.load(&rows[row * PLANE_WIDTH..]));
            }
        }
        for row in 0..ROWS {
            let quarters = s.and(s.shr_i32(sums[row], 2), s.splat(0x3f3f_3f3f));
            votes[row] = s.add_i32(votes[row], quarters);
        }
    }
    votes
}

/// Writes the most votes that any turn has at each of `rows` x `columns` placements to the plane `most`.
#[cfg_attr(on_demand, inline)]
pub fn most_votes(
    backend: Backend,
    planes: &[u8],
    turns: &[Offsets],
    [rows, columns]: [usize; 2],
    most: &mut [u8],
) {
    dispatch!(backend, s => for x in (0..columns).step_by(bytes_of(s)) {
        for y in (0..rows).step_by(TILE_ROWS) {
            let (at, mut best) = (y * PLANE_WIDTH + x, [s.zero(); TILE_ROWS]);
            for offsets in turns {
                let votes = tile::<_, TILE_ROWS>(s, &planes[at..], offsets);
                for row in 0..TILE_ROWS {
                    best[row] = s.max_u8(best[row], votes[row]);
                }
            }
            for row in 0..TILE_ROWS {
                s.store(best[row], &mut most[at + row * PLANE_WIDTH..]);
            }
        }
    });
}

/// Writes for each turn its most votes among the first 3 x 3 placements, and the index of that one.
#[cfg_attr(on_demand, inline)]
pub fn votes_nearby(backend: Backend, planes: &[u8], turns: &[Offsets], best: &mut [[u8; 2]]) {
    dispatch!(backend, s => for (offsets, best) in turns.iter().zip(best) {
        let (votes, mut most) = (tile::<_, 3>(s, planes, offsets), 0);
        for row in 0..3 {
            let votes = s.first_lane(votes[row]).to_le_bytes();
            for column in 0..3 {
                most = most.max(u16::from_be_bytes([votes[column], (3 * row + column) as u8]));
            }
        }
        *best = most.to_be_bytes();
    });
}

/// A bit for each of 64 placements, from the second in the second row of `most`, that has more than
/// `fewest` votes and the most of its neighbours, the first among equals.
#[cfg_attr(on_demand, inline)]
pub fn peaks(backend: Backend, most: &[u8], fewest: u8) -> u64 {
    dispatch!(backend, _s => {
        let most = &most[..2 * PLANE_WIDTH + 66];
        let flags: [u8; 64] = each!(x < 64 => {
            let at = |row: usize, column: usize| most[row * PLANE_WIDTH + x + column];
            let earlier = at(0, 0).max(at(0, 1)).max(at(0, 2)).max(at(1, 0)).max(fewest);
            let later = at(1, 2).max(at(2, 0)).max(at(2, 1)).max(at(2, 2));
            u8::from((at(1, 1) > earlier) & (at(1, 1) >= later))
        });
        // The product gathers the low bits of eight bytes in the highest.
        let bits = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        flags.as_chunks().0.iter().rfold(0, |later, flags| later << 8 | bits(flags))
    })
}
