//! From the peaks of a sketch's votes to the locations of a part, best first.
//!
//! Each pose at a peak is fitted roughly and queued by its distance. The first of the queue is
//! fitted again, a level finer, until it has its decisive distance; if it then comes first, it is
//! the next location, unless earlier ones explain its edges. So only poses that might win are
//! worked on for long.

use core::ops::Range;

use super::accepted::Accepted;
use super::fit::Effort;
use super::location::Location;
use super::poses::Pose;
use super::prepare::{Part, check_picture};
use super::pyramid::Pyramid;
use super::sketch::{PLANES_BYTES, Peak};
use crate::error::{Error, Result, ensure};
use crate::map::{AsMap, MapView, Shape};
use crate::memory::{Arena, room_for};
use crate::search::queue::{Entry, Queue, Words};

/// The peaks in a row at which nothing resembles the part, after which the rest are not tried: so
/// many, and one more for so many placements.
const PATIENCE: [usize; 2] = [24, 2500];
/// A rough distance that is this small keeps the search going.
const PROMISING: f32 = 0.35;
/// The poses at one peak that are queued.
const POSES_PER_PEAK: usize = 4;
/// How much better a finer level may find a pose than a coarse one did.
const HOPE: f32 = 0.1;
/// How much worse at most. A frame that is out of focus has only a part's coarse edges.
const BLUR: f32 = 0.35;
/// A pose at such a distance may be the part's, but slid. Its entry is marked once that has been tried.
const DOUBTFUL: Range<f32> = 0.05..0.6;
const SLID: u16 = 1;

type StoredPose = [f32; 5];

/// The most poses that are queued for a frame, and twice the most peaks.
const fn capacity(frame: Shape) -> usize {
    frame.len() / 128 + 512
}

impl Part<'_> {
    /// A distance that a part that is there seldom exceeds, and one that is not seldom reaches.
    pub const PRESENT: f32 = 0.4;

    /// The bytes of scratch, at any address, for a frame of this shape and any part.
    pub const fn scratch_bytes(frame: Shape) -> usize {
        if frame.len() > Shape::MAX_LEN {
            return 0;
        }
        let count = capacity(frame);
        room_for(&[
            Pyramid::bytes(frame),
            PLANES_BYTES,
            count * size_of::<Peak>(),
            count * size_of::<StoredPose>(),
            count * size_of::<Words>(),
            Accepted::bytes(count),
        ])
    }

    /// The most locations that a frame of this shape can give.
    #[cfg(feature = "alloc")]
    pub(crate) const fn most_locations(frame: Shape) -> usize {
        capacity(frame)
    }

    /// The best location, or `None` if there is none [within](Self::within) the distance.
    ///
    /// # Errors
    /// As [`find`](Self::find).
    pub fn best(
        &self,
        frame: &(impl AsMap<Element = u8> + ?Sized),
        scratch: &mut [u8],
    ) -> Result<Option<Location>> {
        Ok(self.find(frame, &mut [Location::default()], scratch)?.first().copied())
    }

    /// The best locations, as many as `room` holds; fewer if nothing else resembles the part.
    ///
    /// # Errors
    /// If the frame has several channels, the scratch is too small, or the distance is NaN.
    pub fn find<'m>(
        &self,
        frame: &(impl AsMap<Element = u8> + ?Sized),
        room: &'m mut [Location],
        scratch: &mut [u8],
    ) -> Result<&'m [Location]> {
        self.run(frame.view(), room, scratch)
    }

    /// The pose of this index, as fitted at `level`; a rough fit counts as one above the coarsest.
    fn entry(&self, index: usize, level: usize, distance: f32) -> Entry {
        let hope = if level > self.decisive { HOPE } else { 0.0 };
        let key = (distance - hope).max(0.0).to_bits().into();
        Entry { key, place: index as u32, pattern: 0, stage: level as u16 }
    }

    /// Fits the poses at the best peaks roughly, and returns how many of them it has entered.
    #[cfg_attr(on_demand, inline)]
    fn enter_poses(
        &self,
        frame: &Pyramid,
        arena: &mut Arena,
        poses: &mut [StoredPose],
        entries: &mut [Words],
    ) -> usize {
        let planes = arena.take(PLANES_BYTES);
        let (peaks, placements) = self.sketch.peaks(frame, planes, arena.take(poses.len()));
        let (mut count, mut failures) = (0, 0);
        for peak in peaks {
            let mut nearest = [None::<(Pose, f32)>; POSES_PER_PEAK];
            let is_promising = self.sketch.try_poses(frame, *peak, planes, &mut |pose| {
                let fitted = self.fit(frame, pose, self.coarsest, Effort::ROUGH);
                let mut moving = Some(fitted);
                for kept in &mut nearest {
                    if moving.is_some_and(|moving| kept.is_none_or(|kept| moving.1 < kept.1)) {
                        core::mem::swap(kept, &mut moving);
                    }
                }
                fitted.1 < PROMISING
            });
            // Where parts crowd the frame, the later ones get one pose each.
            let share = if 2 * count < poses.len() { POSES_PER_PEAK } else { 1 };
            for (pose, distance) in nearest.into_iter().flatten().take(share) {
                poses[count] = pose.to_array();
                entries[count] = self.entry(count, self.coarsest + 1, distance).words();
                count += 1;
            }
            failures = if is_promising { 0 } else { failures + 1 };
            if count == poses.len() || failures == PATIENCE[0] + placements / PATIENCE[1] {
                break;
            }
        }
        count
    }

    #[cfg_attr(on_demand, inline)]
    fn run<'m>(
        &self,
        frame: MapView<u8>,
        room: &'m mut [Location],
        scratch: &mut [u8],
    ) -> Result<&'m [Location]> {
        let (shape, most) = (frame.shape(), capacity(frame.shape()));
        check_picture(shape)?;
        ensure!(!self.max_distance.is_nan(), Error::NotFinite);
        let mut arena = Arena::scratch(scratch, Self::scratch_bytes(shape))?;
        let frame = &Pyramid::new(frame, arena.take(Pyramid::bytes(shape)));
        let (poses, entries) = (arena.take(most), arena.take(most));
        let count = self.enter_poses(frame, &mut arena, poses, entries);
        let mut queue = Queue::new(&mut entries[..count]);
        let mut accepted =
            Accepted::new(shape, self.reach(2.0 * self.poses.scales[1]), most, &mut arena);

        let mut found = 0;
        while let Some(entry) = queue.first().filter(|_| found < room.len()) {
            let (index, level) = (entry.place as usize, usize::from(entry.stage));
            let (pose, distance) =
                (Pose::from_array(poses[index]), f32::from_bits(entry.key as u32));
            if distance > self.max_distance {
                break;
            }
            let others = accepted.near(pose).map(|index| Pose::from_array(poses[index]));
            queue.replace_first(if self.is_explained(frame, pose, others) {
                None
            } else if level > self.decisive {
                let level = (level.min(self.coarsest).saturating_sub(1)).max(self.decisive);
                let effort =
                    if level == self.decisive { Effort::DECISIVE } else { Effort::PASSING };
                let (pose, fitted) = self.fit(frame, pose, level, effort);
                let distance = fitted.min(distance + BLUR);
                poses[index] = pose.to_array();
                Some(self.entry(index, level, distance))
            } else if entry.pattern != SLID && DOUBTFUL.contains(&distance) {
                let (pose, fitted) = self.slide(frame, pose);
                poses[index] = pose.to_array();
                Some(Entry { pattern: SLID, ..self.entry(index, level, fitted.min(distance)) })
            } else {
                accepted.push(index, pose);
                // A pose may turn out better than was hoped, and so than an earlier one.
                let rank = room[..found].partition_point(|earlier| earlier.distance <= distance);
                room[found] = self.location(self.polish(frame, pose, distance), distance);
                room[rank..=found].rotate_right(1);
                found += 1;
                None
            });
        }
        Ok(&room[..found])
    }

    fn location(&self, pose: Pose, distance: f32) -> Location {
        let middle = [self.shape.width, self.shape.height].map(|size| (size as f32 - 1.0) / 2.0);
        let [x, y] = pose.place([0, 1].map(|axis| middle[axis] - self.spread.anchor[axis]));
        Location { x, y, degrees: self.poses.to_degrees(pose.radians), scale: pose.scale, distance }
    }
}
