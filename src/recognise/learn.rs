//! Learning.

use bytemuck::cast_slice_mut;

use super::preset::{Describe, Distances, Preset, compare_each};
use super::recogniser::{Recogniser, Scratch};
use super::records::{Layout, MARKABLE, check_label};
use crate::error::{Error, Result, ensure};
use crate::flash::{Flash, Sink};
use crate::format::VERSION;

/// Beyond the linked examples, a new one is compared with only this many to see if it is a repeat.
const RECENT: usize = 64;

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
        let record = |sink: &mut Sink| {
            let links = &mut links.iter().copied().map(Some);
            layout.write((label.as_bytes(), features), repeats, links, sink);
        };
        let version = if Self::VOTES || label.is_empty() { VERSION } else { self.version };
        let (memory, is_changed) = (&mut self.memory, is_first || version != self.version);
        let fits = Self::with_bare_model(&self.preset, version, |model| {
            memory.append((model, is_changed), len, &record)
        })?;
        ensure!(fits, Error::Full { capacity: self.examples });

        self.version = version;
        self.examples += usize::from(!label.is_empty());
        self.originals += usize::from(repeats.is_none());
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
