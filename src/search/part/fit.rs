//! Moving a part until its edges lie on a frame's.

use super::poses::Pose;
use super::prepare::Part;
use super::pyramid::{Pyramid, level_of};
use crate::kernels::search::edges::{Edges, Equations, add_equations, probe};
use crate::simd::{Backend, sqrt};

/// Edges that overhang the frame count this much less than missing ones, up to this share of all.
/// Otherwise a pose would win by turning a part's gaps outwards.
const EXCUSED: f32 = 0.7;
const MOST_EXCUSED: f32 = 0.35;

/// How hard a pose is worked on.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    batches: usize,
    rounds: usize,
    /// The offset, in the level's pixels, at which a point counts half.
    tolerance: f32,
    /// Rounds end when no point moves by more than this.
    settled: f32,
}

impl Effort {
    pub const ROUGH: Self = Self { batches: 1, rounds: 3, tolerance: 0.6, settled: 0.2 };
    pub const PASSING: Self = Self { batches: 2, rounds: 4, tolerance: 0.7, settled: 0.1 };
    pub const DECISIVE: Self = Self { batches: 4, ..Self::PASSING };
    const FULL: Self = Self { batches: usize::MAX, rounds: 5, tolerance: 0.4, settled: 0.02 };
}

impl Part<'_> {
    /// The level of the template and that of the frame at which edges of `level` meet in this pose.
    fn levels(&self, level: usize, pose: Pose) -> [usize; 2] {
        let level = level.max(level_of(1.0 / pose.scale)).min(self.coarsest);
        [level, level_of(pose.scale * (1 << level) as f32)]
    }

    /// The distance of `pose` by this level's edges, the equations of a better one, and the size of
    /// their pixels in the frame.
    #[cfg_attr(on_demand, inline)]
    fn measure(
        &self,
        frame: &Pyramid,
        pose: Pose,
        level: usize,
        effort: Effort,
    ) -> (f32, Equations, f32) {
        let (backend, [level, frame_level]) = (Backend::current(), self.levels(level, pose));
        let (motion, mut equations, mut sums) =
            (pose.motion(frame_level), Equations::default(), [0.0; 3]);
        for edges in self.edges[level].iter().take(effort.batches).map(Edges::from) {
            let found = probe(backend, frame.level(frame_level), edges, motion);
            let more =
                add_equations(backend, edges, motion, &found, effort.tolerance, &mut equations);
            sums = [0, 1, 2].map(|index| sums[index] + more[index]);
        }
        let [weight, agreement, outside] = sums;
        let expected = weight - EXCUSED * outside.min(MOST_EXCUSED * weight);
        (
            (1.0 - agreement / expected.max(f32::MIN_POSITIVE)).max(0.0),
            equations,
            (1 << frame_level) as f32,
        )
    }

    /// The pose near `pose` that suits this level's edges best, and its distance.
    #[cfg_attr(on_demand, inline)]
    pub(super) fn fit(
        &self,
        frame: &Pyramid,
        mut pose: Pose,
        level: usize,
        effort: Effort,
    ) -> (Pose, f32) {
        let mut distance = 1.0;
        for _ in 0..effort.rounds {
            let (equations, pixel);
            (distance, equations, pixel) = self.measure(frame, pose, level, effort);
            let next = self.poses.advance(pose, equations, pixel);
            let swing =
                (next.radians - pose.radians).abs() * pose.scale + (next.scale - pose.scale).abs();
            let moved =
                (next.x - pose.x).abs() + (next.y - pose.y).abs() + swing * self.spread.radius;
            pose = next;
            if moved < effort.settled * pixel {
                break;
            }
        }
        (pose, distance)
    }

    /// The best pose along the motion that the edges resist least. A part with one long edge, or a
    /// ring, may have slid along that with most of its edges still in place.
    #[cfg_attr(on_demand, inline)]
    pub(super) fn slide(&self, frame: &Pyramid, pose: Pose) -> (Pose, f32) {
        let (distance, equations, pixel) =
            self.measure(frame, pose, self.decisive, Effort::DECISIVE);
        let motion = self.poses.loosest(equations, pose.scale * self.spread.usual_radius / pixel);
        let mut best = (pose, distance);
        for pixels in [2.0, -2.0, 4.0, -4.0, 6.5, -6.5, 9.0, -9.0] {
            let start = self.poses.moved(pose, motion.map(|part| pixels * part), pixel);
            let fitted = self.fit(frame, start, self.decisive, Effort::DECISIVE);
            if fitted.1 < best.1 {
                best = fitted;
            }
        }
        best
    }

    /// The pose by all points of the finest level at which the frame still resembles the part.
    #[cfg_attr(on_demand, inline)]
    pub(super) fn polish(&self, frame: &Pyramid, mut pose: Pose, decisive_distance: f32) -> Pose {
        for level in (0..=self.decisive).rev() {
            let (finer, distance) = self.fit(frame, pose, level, Effort::FULL);
            if distance > decisive_distance + 0.25 {
                break;
            }
            pose = finer;
        }
        pose
    }

    /// The farthest that an edge lies from the anchor at this scale, with room for those of finer levels.
    pub(super) fn reach(&self, scale: f32) -> f32 {
        1.2 * scale * self.spread.radius
    }

    /// Whether most of the frame's edges that `pose` lies on are those of the parts at `others`.
    #[cfg_attr(on_demand, inline)]
    pub(super) fn is_explained(
        &self,
        frame: &Pyramid,
        pose: Pose,
        others: impl Iterator<Item = Pose> + Clone,
    ) -> bool {
        let (backend, [level, frame_level]) =
            (Backend::current(), self.levels(self.decisive, pose));
        let apart = |other: &Pose| {
            let (across, down) = (other.x - pose.x, other.y - pose.y);
            sqrt(across * across + down * down) / self.reach(other.scale + pose.scale)
        };
        // The nearest are the likeliest to settle it.
        let near = others.clone().filter(|other| apart(other) < 0.25);
        let mut others =
            near.chain(others.filter(|other| (0.25..1.0).contains(&apart(other)))).peekable();
        if others.peek().is_none() {
            return false;
        }
        let Some(edges) = self.edges[level].first().map(Edges::from) else { return true };
        let mut own =
            probe(backend, frame.level(frame_level), edges, pose.motion(frame_level)).agreements;
        own.iter_mut().zip(edges.weights).for_each(|(agreement, weight)| *agreement *= weight);
        let matched: f32 = own.iter().sum();
        others.any(|other| {
            let motion = pose.relative_to(other, self.spread.anchor).motion(level);
            let there = probe(backend, self.pyramid.level(level), edges, motion);
            for (i, own) in own.iter_mut().enumerate() {
                if there.alignments[i] > 0.3 && there.slopes[i] > 0.1 * self.decisive_slope {
                    *own = 0.0;
                }
            }
            own.iter().sum::<f32>() <= 0.5 * matched
        })
    }
}
