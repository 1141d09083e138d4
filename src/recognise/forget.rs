//! Forgetting. Marks and links name originals by their place, so those that stay are renumbered.

use bytemuck::{cast_slice, cast_slice_mut};

use super::preset::Preset;
use super::recogniser::Recogniser;
use super::records::{Layout, Place, Record, Records, UNKNOWN, mark};
use crate::error::{Error, Result, ensure};
use crate::flash::{Flash, Sink};

impl<'a, P: Preset<'a>, F: Flash> Recogniser<'a, P, F> {
    /// Removes the examples of `label`, frees their room, and returns how many they were. A fitted
    /// readout keeps its classes.
    ///
    /// # Errors
    /// [`Error::ReadOnly`] if it was opened and given no memory, or [`Error::Flash`].
    pub fn forget(&mut self, label: &str) -> Result<usize> {
        if label.is_empty() { Ok(0) } else { self.remove_label(label) }
    }

    /// As [`forget`](Self::forget), for the counter-examples.
    ///
    /// # Errors
    /// As `forget`.
    pub fn forget_others(&mut self) -> Result<usize> {
        self.remove_label("")
    }

    /// Removes one of the [`examples`](Self::examples). If later ones [repeat](Preset::REPEAT) it,
    /// the first of them moves to its place, and the place that it had is returned.
    ///
    /// # Errors
    /// As [`forget`](Self::forget), or if there is no such example.
    pub fn forget_example(&mut self, example: usize) -> Result<Option<usize>> {
        let (words, mut later) = (self.memory.words(), self.records().enumerate().skip(example));
        let (_, record) = later.next().ok_or(Error::Parameter("there is no such example"))?;
        let heir = later.find(|(_, other)| !record.is_repeat && other.index == record.index);
        let (place, [own, heirs]) = (
            heir.map(|(place, _)| place),
            [Some(record), heir.map(|(_, heir)| heir)]
                .map(|it| it.map(|it| self.layout().spot(words, &it))),
        );
        let removal = Removal::One { spot: heirs.or(own).unwrap_or(0), moves_to: heirs.and(own) };
        self.remove(removal).map(|()| place)
    }

    fn remove_label(&mut self, label: &str) -> Result<usize> {
        let count = self.records().filter(|record| record.label == label.as_bytes()).count();
        // Rewriting flash for nothing would only wear it.
        if count > 0 || self.memory.unit_words() == 0 {
            self.remove(Removal::Label(label.as_bytes()))?;
        }
        Ok(count)
    }

    fn remove(&mut self, removal: Removal) -> Result<()> {
        let (layout, memory) = (self.layout(), &mut self.memory);
        let fits = Self::with_bare_model(&self.preset, self.version, |model| {
            memory.remove(model, layout, removal)
        })?;
        ensure!(fits, Error::Full { capacity: self.examples });
        self.recount()
    }
}

/// The records that go.
#[derive(Clone, Copy)]
pub enum Removal<'l> {
    Label(&'l [u8]),
    /// The one whose description is at a [spot](Layout::spot). That may first replace the one at another.
    One {
        spot: usize,
        moves_to: Option<usize>,
    },
}

impl Removal<'_> {
    fn takes(self, layout: Layout, words: &[u32], record: &Record) -> bool {
        match self {
            Self::Label(label) => record.label == label,
            Self::One { spot: taken, .. } => layout.spot(words, record) == taken,
        }
    }

    /// The originals that stay, of the first `count`.
    fn kept(self, layout: Layout, words: &[u32], count: usize) -> impl Iterator<Item = Record<'_>> {
        let originals = Records::new(words, layout).originals().take(count);
        originals.filter(move |record| !self.takes(layout, words, record))
    }

    /// Hands `sink` what becomes of the record at a place, and returns the next place.
    pub fn copy(self, layout: Layout, words: &[u32], at: Place, sink: &mut Sink) -> Option<Place> {
        let (record, after) = layout.read(words, at)?;
        if self.takes(layout, words, &record) {
            return Some(after);
        }
        let spot = match (self, layout.spot(words, &record)) {
            (Self::One { spot: from, moves_to }, own) if moves_to == Some(own) => from,
            (_, own) => own,
        };
        let description = cast_slice(&words[spot..][..layout.description_words()]);
        let kept = || self.kept(layout, words, if layout.measures > 0 { record.index } else { 0 });
        let index = kept().count();
        let linked = if index < layout.linked { index } else { 0 };
        let mut links = kept().take(linked).map(|other| record.link(&other, layout.measures));
        let mark = if record.is_repeat { mark(index) } else { record.note };
        layout.write((record.label, description), (mark > 0).then_some(mark), &mut links, sink);
        Some(after)
    }

    /// Closes the gaps, and returns the words left.
    pub fn in_place(self, layout: Layout, words: &mut [u32]) -> usize {
        if let Self::One { spot, moves_to: Some(to) } = self {
            words.copy_within(spot..spot + layout.description_words(), to);
        }
        // First what names other records, while each is in its place.
        let (mut next, measures) = (Place::START, layout.measures);
        while let Some((record, after)) = layout.read(words, next) {
            let (index, is_repeat, start) = (record.index, record.is_repeat, next.word);
            let links = if is_repeat { 0 } else { layout.link_words(index) };
            next = after;
            if measures == 0 || (links == 0 && !is_repeat) {
                continue;
            }
            let (earlier, record) = words[..after.word].split_at_mut(start);
            let kept = self.kept(layout, earlier, index);
            if is_repeat {
                record[0] = mark(kept.count()) << 8;
                continue;
            }
            let start = record.len() - links;
            let (links, mut end) = (cast_slice_mut::<u32, u16>(&mut record[start..]), 0);
            for other in kept {
                links.copy_within(other.index * measures..(other.index + 1) * measures, end);
                end += measures;
            }
            links[end..].fill(0);
        }
        let (mut next, mut end, mut kept) = (Place::START, 0, 0);
        while let Some((record, after)) = layout.read(words, next) {
            let start = core::mem::replace(&mut next, after).word;
            if self.takes(layout, words, &record) {
                continue;
            }
            let (before, len) = (after.word - start, record.words_in(layout, kept));
            let is_original = !record.is_repeat;
            words.copy_within(start..start + before.min(len), end);
            if len > before {
                // It has moved up among the linked records, into no more room than they freed.
                let links: &mut [u16] = cast_slice_mut(&mut words[end..][before..len]);
                links.fill(0);
                links[..kept * measures].fill(UNKNOWN);
            }
            (end, kept) = (end + len, kept + usize::from(is_original));
        }
        end
    }
}
