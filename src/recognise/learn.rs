//! Learning and forgetting.

use bytemuck::cast_slice_mut;

use super::preset::{Describe, Distances, Preset, compare_each};
use super::recogniser::{Recogniser, Scratch};
use super::records::{Layout, MARKABLE, check_label};
use crate::error::{Error, Result, ensure};
use crate::format::VERSION;

/// Beyond the linked examples, a new one is compared with only this many to see if it is a repeat.
const RECENT: usize = 64;

impl<'a, P: Preset<'a>> Recogniser<'a, P> {
    /// Stores one example of `label`. After an error the examples are as they were.
    ///
    /// # Errors
    /// [`Error::Full`] if the memory has no room, [`Error::Blank`] if the input shows nothing,
    /// [`Error::ReadOnly`] if it was opened and given no memory, [`Error::LabelLength`], or as
    /// [`classify`](Self::classify).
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

    /// Removes the examples of `label`, frees their memory, and returns how many they were. A fitted
    /// readout keeps its classes.
    ///
    /// # Errors
    /// [`Error::ReadOnly`] if it was opened and given no memory.
    pub fn forget(&mut self, label: &str) -> Result<usize> {
        if label.is_empty() { Ok(0) } else { self.remove(label) }
    }

    /// As [`forget`](Self::forget), for the counter-examples.
    ///
    /// # Errors
    /// As `forget`.
    pub fn forget_others(&mut self) -> Result<usize> {
        self.remove("")
    }

    fn remove(&mut self, label: &str) -> Result<usize> {
        let count = self.records().filter(|record| record.label == label.as_bytes()).count();
        let layout = self.layout();
        let words = self.memory.resize(self.memory.words().len())?.unwrap_or_default();
        let used = layout.forget(words, label);
        self.memory.resize(used)?;
        self.recount().map(|()| count)
    }

    fn store<I: ?Sized>(&mut self, input: &I, label: &str, scratch: &mut [u8]) -> Result<()>
    where
        P: Describe<I>,
    {
        let used = self.memory.words().len();
        if used == 0 {
            self.preset.adapt(input)?;
        }
        let Scratch { features, work, preset: scratch } = self.split(scratch)?;
        let linked = if Self::VOTES && self.originals < P::LINKED { self.originals } else { 0 };
        let links: &mut [Distances] = cast_slice_mut(&mut work[..2 * linked]);
        links.fill([u16::MAX; _]);
        let mut repeated = None;
        // Pose 0 comes last, as it is the one that is stored.
        for pose in (0..self.preset.poses().max(1)).rev() {
            let shows = self.preset.describe_pose(input, pose, features, scratch)?;
            ensure!(shows || pose > 0, Error::Blank);
            if shows && Self::VOTES {
                self.link((label, features), links, &mut repeated, scratch)?;
            }
        }
        let repeats = repeated.map(|(original, _)| original);
        let layout = Layout { linked: self.layout().linked.min(P::LINKED), ..self.layout() };
        let len = layout.record_words(label.len(), repeats.is_none().then_some(self.originals));
        let words =
            self.memory.resize(used + len)?.ok_or(Error::Full { capacity: self.examples })?;
        layout.fill(&mut words[used..], (label, features), repeats, links);

        self.examples += usize::from(!label.is_empty());
        self.originals += usize::from(repeats.is_none());
        if Self::VOTES || label.is_empty() {
            self.version = VERSION;
        }
        if repeats.is_none() && self.originals <= P::LINKED.max(1) {
            self.study();
        }
        Ok(())
    }

    /// Lowers `links` to the distances of one pose, and notes the nearest original that it repeats.
    fn link(
        &mut self,
        (label, features): (&str, &[u8]),
        links: &mut [Distances],
        repeated: &mut Option<(usize, f32)>,
        scratch: &mut [u8],
    ) -> Result<()> {
        let mut earlier = self.records();
        if links.is_empty() {
            earlier.next = self.recent;
            while earlier.next.originals + RECENT < self.originals && earlier.next().is_some() {}
        }
        let (recent, rules, all) = (earlier.next, &Self::RULES, !links.is_empty());
        let wanted = earlier.originals().filter(|record| all || record.label == label.as_bytes());
        compare_each(
            &mut |query, examples, out| self.preset.compare(query, examples, out, scratch),
            features,
            wanted.map(|record| (record, record.features)),
            |record, distances| {
                let distance = rules.usual_distance(distances);
                if let Some(link) = links.get_mut(record.index)
                    && distance < rules.usual_distance(*link)
                {
                    *link = distances;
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
