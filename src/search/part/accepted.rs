//! The poses that are locations, listed by where they lie, so that finding neighbours takes no longer
//! when there are many.

use core::iter::successors;

use super::poses::Pose;
use crate::map::Shape;
use crate::memory::Arena;

/// The squares across and down.
const SQUARES: usize = 32;
const NONE: u32 = u32::MAX;

pub(super) struct Accepted<'s> {
    /// The index of the last pose in each square, and for each pose, of the one before it.
    latest: &'s mut [u32],
    earlier: &'s mut [u32],
    side: f32,
}

impl<'s> Accepted<'s> {
    pub const fn bytes(poses: usize) -> usize {
        4 * (SQUARES * SQUARES + poses)
    }

    /// Neighbours lie at most `reach` apart.
    pub fn new(frame: Shape, reach: f32, poses: usize, arena: &mut Arena<'s>) -> Self {
        let (latest, earlier) = arena.take(Self::bytes(poses) / 4).split_at_mut(SQUARES * SQUARES);
        latest.fill(NONE);
        Self {
            latest,
            earlier,
            side: reach.max(frame.height.max(frame.width) as f32 / SQUARES as f32),
        }
    }

    fn square(&self, pose: Pose) -> [usize; 2] {
        [pose.y, pose.x].map(|at| ((at / self.side) as usize).min(SQUARES - 1))
    }

    pub fn push(&mut self, index: usize, pose: Pose) {
        let [y, x] = self.square(pose);
        self.earlier[index] = core::mem::replace(&mut self.latest[y * SQUARES + x], index as u32);
    }

    /// The indices of the neighbours of `pose`, and of some others.
    pub fn near(&self, pose: Pose) -> impl Iterator<Item = usize> + Clone {
        let [rows, columns] =
            self.square(pose).map(|at| at.saturating_sub(1)..(at + 2).min(SQUARES));
        let follow = |link: u32| (link != NONE).then_some(link as usize);
        rows.flat_map(move |y| &self.latest[y * SQUARES..][columns.clone()]).flat_map(move |last| {
            successors(follow(*last), move |index| follow(self.earlier[*index]))
        })
    }
}
