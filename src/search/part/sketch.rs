//! The first look at a frame: a part as a few points on a coarse grid, tried everywhere at every turn.
//!
//! The grid's pitch follows the part's size and the scale that is tried. So a sketch always spans
//! about the same number of pitches, and one set of turns serves every scale.

use core::f32::consts::TAU;

use super::poses::{Pose, Poses, Steps};
use super::pyramid::{Pyramid, level_of, to_level};
use super::spread::Spread;
use crate::kernels::search::edges::Edges;
use crate::kernels::search::votes::{
    self, DIRECTIONS, Grid, Offsets, PLANE_BYTES, PLANE_HEIGHT, PLANE_WIDTH, POINTS,
};
use crate::simd::Backend;

/// A sketch's side, and the farthest that a point lies from the anchor, in pitches.
const SIDE: f32 = 16.0;
const REACH: usize = 30;
/// The most turns, of both polarities.
pub(super) const MOST_TURNS: usize = 2 * 160;
/// The bytes of the responses and of the votes.
pub(super) const PLANES_BYTES: usize = (DIRECTIONS + 1) * PLANE_BYTES;
/// Fewer votes are what noise gets.
const FEWEST_VOTES: u8 = 90;
/// The shares of a peak's votes that make a turn likely, and possible.
const LIKELY: f32 = 0.85;
const POSSIBLE: f32 = 0.75;

/// The pitch that suits points of this spread, in the template's pixels, if they can do with any.
pub(super) fn pitch(spread: Spread, longest: f32) -> f32 {
    (spread.side / SIDE).min(longest).max(spread.radius / (REACH - 2) as f32).max(1.0)
}

/// The level of a pyramid that a grid is read from. Pixels a little finer than it keep thin lines.
pub(super) fn level_under(pitch: f32) -> usize {
    level_of(0.8 * pitch)
}

/// A placement with more votes than its neighbours, as an array that sorts the best first: the
/// complement of its votes, the index of its scale, and its row and column on that scale's grid.
pub(super) type Peak = [u32; 4];

#[derive(Clone, Copy)]
pub(super) struct Sketch<'a> {
    /// Each turn, and then each again with the other polarity if that is sought.
    offsets: &'a [Offsets],
    turns: Steps,
    is_full_turn: bool,
    growths: Steps,
    pitch: f32,
    /// The farthest that a point lies from the anchor, in whole pitches.
    reach: usize,
}

impl<'a> Sketch<'a> {
    /// `edges` are of this level of the template, and lie relative to the anchor of their `spread`.
    #[cfg_attr(on_demand, inline)]
    pub fn new(
        edges: Edges,
        level: usize,
        spread: Spread,
        poses: Poses,
        polarities: usize,
        room: &'a mut [Offsets],
    ) -> Self {
        let pitch = pitch(spread, 1.5 * (1 << level) as f32);
        let reach = (spread.radius / pitch) as usize + 1;
        let count = edges.weights.iter().take(POINTS).filter(|weight| **weight > 0.0).count();
        // This step of scale or angle moves the usual point by a pitch.
        let step = (pitch / spread.usual_radius).min(0.25);
        let (turns, growths) = (poses.turns(1.2 * step), poses.growths(step));
        let offsets = &mut room[..polarities * turns.count];
        for (index, offsets) in offsets.iter_mut().enumerate() {
            let (radians, flips) = (turns.at(index % turns.count), index / turns.count);
            let pose = Pose { x: 0.0, y: 0.0, radians, scale: 1.0 / pitch, polarity: 1.0 };
            for (offset, i) in offsets.iter_mut().zip((0..count).cycle()) {
                let [x, y] = pose
                    .place([edges.x[i], edges.y[i]])
                    .map(|at| (at + reach as f32 + 0.5) as usize);
                let direction =
                    (libm::atan2f(edges.normal_y[i], edges.normal_x[i]) + radians) / TAU;
                let plane =
                    libm::roundf((direction + 0.5 * flips as f32) * DIRECTIONS as f32) as i32;
                let plane = plane.rem_euclid(DIRECTIONS as i32) as usize;
                *offset = (plane * PLANE_BYTES + y * PLANE_WIDTH + x) as u32;
            }
        }
        Self { offsets, turns, is_full_turn: poses.is_full_turn(), growths, pitch, reach }
    }

    fn scale(&self, growth: usize) -> f32 {
        libm::expf(self.growths.at(growth))
    }

    /// Fills `planes` for `size` placements from the one above and left of row and column `first`.
    #[cfg_attr(on_demand, inline)]
    fn respond(
        &self,
        frame: &Pyramid,
        growth: usize,
        first: [usize; 2],
        size: [usize; 2],
        planes: &mut [u8],
    ) {
        let pitch = self.pitch * self.scale(growth);
        let level = level_under(pitch);
        let grid = Grid {
            origin: to_level(0.0, level),
            pitch: pitch / (1 << level) as f32,
            first: first.map(|first| first as i32 - self.reach as i32 - 1),
            size: size.map(|size| size + 2 * self.reach),
        };
        votes::respond(Backend::current(), frame.level(level), grid, planes);
    }

    /// The best peaks, best first, as many as half of `room` holds; and the placements tried.
    #[cfg_attr(on_demand, inline)]
    pub fn peaks<'r>(
        &self,
        frame: &Pyramid,
        planes: &mut [u8],
        room: &'r mut [Peak],
    ) -> (&'r [Peak], usize) {
        let (backend, (planes, most)) =
            (Backend::current(), planes.split_at_mut(DIRECTIONS * PLANE_BYTES));
        let (mut best, mut placements) =
            (BestPeaks { room, count: 0, fewest_votes: FEWEST_VOTES }, 0);
        // The planes hold a zone of placements, and a rim of others that are only compared with.
        let zone = [PLANE_HEIGHT, PLANE_WIDTH].map(|size| size - 2 * self.reach - 2);
        for growth in 0..self.growths.count {
            let (whole, pitch) = (frame.level(0), self.pitch * self.scale(growth));
            if frame.level(level_under(pitch)).width < 4 {
                break;
            }
            let grid = [whole.height, whole.width].map(|size| (size as f32 / pitch) as usize + 1);
            placements += grid[0] * grid[1];
            let starts = |axis: usize| (0..grid[axis]).step_by(zone[axis]);
            for first in starts(0).flat_map(|y| starts(1).map(move |x| [y, x])) {
                let [rows, columns] = [0, 1].map(|axis| zone[axis].min(grid[axis] - first[axis]));
                self.respond(frame, growth, first, [rows + 2, columns + 2], planes);
                votes::most_votes(backend, planes, self.offsets, [rows + 2, columns + 2], most);
                for (y, left) in
                    (0..rows).flat_map(|y| (0..columns).step_by(64).map(move |x| (y, x)))
                {
                    let mut bits =
                        votes::peaks(backend, &most[y * PLANE_WIDTH + left..], best.fewest_votes);
                    bits &= u64::MAX >> (left + 64).saturating_sub(columns);
                    while bits != 0 {
                        let x = left + bits.trailing_zeros() as usize;
                        let votes = most[(y + 1) * PLANE_WIDTH + x + 1];
                        best.push(
                            [usize::from(!votes), growth, first[0] + y, first[1] + x]
                                .map(|field| field as u32),
                        );
                        bits &= bits - 1;
                    }
                }
            }
        }
        (best.sorted(), placements)
    }

    /// Hands `resembles` the likely poses near a peak, and says whether it took one for the part. If
    /// so, it gets the possible ones too: a gear or a ring has nearly its votes at the wrong turns.
    #[cfg_attr(on_demand, inline)]
    pub fn try_poses(
        &self,
        frame: &Pyramid,
        [rank, growth, row, column]: Peak,
        planes: &mut [u8],
        resembles: &mut dyn FnMut(Pose) -> bool,
    ) -> bool {
        self.respond(frame, growth as usize, [row as usize, column as usize], [3, 3], planes);
        let best = &mut [[0; 2]; MOST_TURNS][..self.offsets.len()];
        votes::votes_nearby(Backend::current(), planes, self.offsets, best);

        let (count, scale) = (self.turns.count, self.scale(growth as usize));
        let share = |index: usize| f32::from(best[index][0]) / f32::from(!(rank as u8));
        let is_likely = |index: usize| {
            let turn = index % count;
            let beats = |other: usize| {
                let is_sought = self.is_full_turn || (count..2 * count).contains(&other);
                !is_sought || best[index][0] >= best[index - turn + other % count][0]
            };
            share(index) >= LIKELY && beats(count + turn - 1) && beats(count + turn + 1)
        };
        let mut resembles = |index: usize| {
            let ([_, at], polarity) = (best[index], if index < count { 1.0 } else { -1.0 });
            let place =
                |peak: u32, step: u8| (peak as f32 + f32::from(step) - 1.0) * self.pitch * scale;
            let (x, y) = (place(column, at % 3), place(row, at / 3));
            resembles(Pose { x, y, radians: self.turns.at(index % count), scale, polarity })
        };
        let mut any = false;
        for index in (0..best.len()).filter(|index| is_likely(*index)) {
            any |= resembles(index);
        }
        for index in
            (0..best.len()).filter(|index| any && share(*index) >= POSSIBLE && !is_likely(*index))
        {
            resembles(index);
        }
        any
    }
}

/// Peaks in a room whose worse half is cleared whenever it is full.
struct BestPeaks<'r> {
    room: &'r mut [Peak],
    count: usize,
    /// A peak with no more votes is not among the better half.
    fewest_votes: u8,
}

impl<'r> BestPeaks<'r> {
    #[cfg_attr(on_demand, inline)]
    fn push(&mut self, peak: Peak) {
        self.room[self.count] = peak;
        self.count += 1;
        if self.count == self.room.len() {
            self.room.sort_unstable();
            self.count /= 2;
            // One vote of slack keeps the result from depending on the order of the zones.
            self.fewest_votes = !(self.room[self.count][0] as u8) - 1;
        }
    }

    #[cfg_attr(on_demand, inline)]
    fn sorted(self) -> &'r [Peak] {
        self.room[..self.count].sort_unstable();
        &self.room[..self.count.min(self.room.len() / 2)]
    }
}
