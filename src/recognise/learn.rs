//! Learning.

use bytemuck::cast_slice_mut;

use super::preset::{Describe, Distances, FARTHEST, Preset, compare_each};
use super::recogniser::{Recogniser, Scratch};
use super::records::{Layout, MARKABLE, Records, check_label, mark};
use super::upgrade::SKETCHED;
use crate::error::{Error, Result, ensure};
use crate::flash::{Flash, Sink};
use crate::format::VERSION;

/// Beyond the linked examples, a new one is compared with only this many to see if it is a repeat.
const RECENT: usize = 64;
/// The same for a preset that answers by the nearest example, whose comparisons are cheap.
const RECENT_NEAREST: usize = 1024;

impl<'a, P: Preset<'a>, F: Flash> Recogniser<'a, P, F> {
    /// Stores one example of `label`. After an error the examples are as they were.
    ///
    /// # Errors
    /// [`Error::Full`] if the memory has no room, [`Error::Blank`] if the input shows nothing,
    /// [`Error::ReadOnly`] if it was opened and given no memory, [`Error::LabelLength`],
    /// [`Error::Flash`], or as [`classify`](Self::classify).
    pub fn learn<I: ?Sized>(&mut self, input: &I, label: &str, scratch: &mut [u8]) -> Result<()>
    where
        P: Describe<I>,
    {
        check_label(label)?;
        self.store(input, label, scratch)
    }

    /// Stores a counter-example: something that is none of the classes. What is more like the
    /// counter-examples than like any class is [unknown](super::Ranking::known).
    ///
    /// # Errors
    /// As [`learn`](Self::learn).
    pub fn learn_other<I: ?Sized>(&mut self, input: &I, scratch: &mut [u8]) -> Result<()>
    where
        P: Describe<I>,
    {
        self.store(input, "", scratch)
    }

    fn store<I: ?Sized>(&mut self, input: &I, label: &str, scratch: &mut [u8]) -> Result<()>
    where
        P: Describe<I>,
    {
        let is_first = self.memory.words().is_empty();
        if is_first {
            self.preset.adapt(input)?;
        }
        let Scratch { description, work, preset: scratch } = self.split(scratch)?;
        let (sketch, features) = description.split_at_mut(Self::SKETCH_BYTES);
        let linked = if Self::VOTES && self.originals < self.linked() { self.originals } else { 0 };
        let links: &mut [u16] = &mut cast_slice_mut(work)[..linked * P::MEASURES.len()];
        links.fill(u16::MAX);
        let (mut repeated, mut nearest) = (None, (u16::MAX, 0));
        // Pose 0 comes last, as it is the one that is stored.
        for pose in (0..self.preset.poses().max(1)).rev() {
            let shows = self.preset.describe_pose(input, pose, features, scratch)?;
            ensure!(shows || pose > 0, Error::Blank);
            if shows && Self::VOTES {
                self.link((label, features), links, &mut repeated, scratch)?;
            } else if shows && P::SPACING.is_some() {
                nearest = nearest.min(self.nearest_of_class((label, features), scratch)?);
            }
        }
        let repeats = repeated.map(|(original, _)| original);
        self.preset.sketch(features, 0, sketch);
        // Earlier records without sketches get theirs afterwards, if there is room.
        let lags = Self::SKETCH_BYTES > 0 && !self.is_sketched() && !is_first;
        let sketch_words = if lags { 0 } else { Self::SKETCH_BYTES / 4 };
        let layout = Layout { sketch_words, linked: self.linked(), ..self.layout() };
        let (room, description) = description.split_at_mut(Self::SKETCH_BYTES - 4 * sketch_words);
        let note = P::SPACING.filter(|_| !lags).map(|spacing| spacing.note(nearest.0, nearest.1));
        let mark = repeats.map(mark).or(note);
        let len = layout.record_words(label.len(), mark.is_none().then_some(self.originals));
        let record = |sink: &mut Sink| {
            let links = &mut links.chunks(P::MEASURES.len()).map(|link| Some(widened(link)));
            layout.write((label.as_bytes(), description), mark, links, sink);
        };
        let latest = if lags { SKETCHED - 1 } else { VERSION };
        let is_plain = !Self::VOTES && note.is_none() && !label.is_empty() && sketch_words == 0;
        let version = if is_plain { self.version } else { latest };
        let (memory, is_changed) = (&mut self.memory, is_first || version != self.version);
        let fits = Self::with_bare_model(&self.preset, version, |model| {
            memory.append((model, is_changed), len, &record)
        })?;
        ensure!(fits, Error::Full { capacity: self.examples });

        self.version = version;
        if let Some(census) = self.census.first_mut() {
            census.add(label.as_bytes(), repeats.is_some(), note.unwrap_or(0));
        }
        self.examples += usize::from(!label.is_empty());
        self.originals += usize::from(repeats.is_none());
        if repeats.is_none() && self.originals <= self.linked().max(1) {
            self.study();
        }
        if const { Self::SKETCH_BYTES > 0 } && lags { self.add_sketches(room) } else { Ok(()) }
    }

    /// The records from this many originals before the end on.
    fn last(&self, originals: usize) -> Records<'_> {
        let mut records = self.records();
        records.next = self.recent;
        while records.next.originals + originals < self.originals && records.next().is_some() {}
        records
    }

    /// The distance to the nearest recent example of a class, repeats aside, and how many those are.
    fn nearest_of_class(
        &mut self,
        (label, features): (&str, &[u8]),
        scratch: &mut [u8],
    ) -> Result<(u16, u32)> {
        let (earlier, mut nearest) = (self.last(RECENT_NEAREST), (FARTHEST, 0));
        let recent = earlier.next;
        let own = earlier.filter(|record| record.is_new() && record.label == label.as_bytes());
        compare_each(
            &mut |query, examples, out| self.preset.compare(query, examples, out, scratch),
            features,
            own.map(|record| ((), record.features)),
            |(), distances| nearest = (nearest.0.min(distances[0]), nearest.1 + 1),
        )?;
        self.recent = recent;
        Ok(nearest)
    }

    /// Lowers `links` to the distances of one pose, and notes the nearest original that it repeats.
    fn link(
        &mut self,
        (label, features): (&str, &[u8]),
        links: &mut [u16],
        repeated: &mut Option<(usize, f32)>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let earlier = if links.is_empty() { self.last(RECENT) } else { self.records() };
        let (recent, rules, all) = (earlier.next, self.rules(), !links.is_empty());
        let wanted = earlier.originals().filter(|record| all || record.label == label.as_bytes());
        compare_each(
            &mut |query, examples, out| self.preset.compare(query, examples, out, scratch),
            features,
            wanted.map(|record| (record, record.features)),
            |record, distances| {
                let distance = rules.usual_distance(distances);
                if let Some(link) = links.chunks_exact_mut(P::MEASURES.len()).nth(record.index)
                    && distance < rules.usual_distance(widened(link))
                {
                    link.copy_from_slice(&distances[..P::MEASURES.len()]);
                }
                let nearest = repeated.map_or(rules.repeat, |(_, nearest)| nearest);
                if distance < nearest && record.label == label.as_bytes() && record.index < MARKABLE
                {
                    *repeated = Some((record.index, distance));
                }
            },
        )?;
        self.recent = recent;
        Ok(())
    }
}

#[inline]
fn widened(link: &[u16]) -> Distances {
    core::array::from_fn(|measure| link.get(measure).copied().unwrap_or(0))
}
