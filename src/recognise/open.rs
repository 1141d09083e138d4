//! Making or opening a recogniser, and moving its examples to where more can be learnt.

use super::census::Census;
use super::lesson::Lesson;
use super::memory::Memory;
use super::needs_memory::NeedsMemory;
use super::preset::Preset;
use super::recogniser::Recogniser;
use super::records::{Layout, Place};
use crate::error::Result;
use crate::flash::NoFlash;
use crate::format::{Header, Reader, Source, VERSION};
use crate::memory::{Arena, room_for};
use crate::prepare::Ink;

impl<'a, P: Preset<'a>> Recogniser<'a, P> {
    /// A recogniser with built-in templates that knows nothing yet. Go on with
    /// [`with_memory`](NeedsMemory::with_memory), or `on_heap` on a host.
    #[expect(clippy::new_ret_no_self, reason = "without memory it could not learn")]
    pub fn new() -> NeedsMemory<'a, P>
    where
        P: Default,
    {
        Self::from_preset(P::default())
    }

    /// As [`new`](Self::new), with these templates.
    pub const fn from_preset(preset: P) -> NeedsMemory<'a, P> {
        NeedsMemory(Self::holding(preset, &[], if Self::VOTES { VERSION } else { 1 }, None))
    }

    const fn holding(
        preset: P,
        words: &'a [u32],
        version: u32,
        source: Option<Source<'a>>,
    ) -> Self {
        let (memory, recent, lesson) = (Memory::ReadOnly(words), Place::START, Lesson::NONE);
        let census = [Census::EMPTY; _];
        Self { preset, memory, examples: 0, originals: 0, recent, lesson, census, version, source }
    }

    /// Checks a model file and uses it in place. [`include_model!`](crate::include_model) and
    /// `host::ModelBuf` align one.
    ///
    /// # Errors
    /// If the file is damaged, misaligned, or of another preset, precision, shape or version.
    pub fn open(file: &'a [u8]) -> Result<Self> {
        let (mut sections, source) = Reader::of_file(file, P::TAG, P::PIXEL_BYTES)?;
        let preset = P::read(&mut sections)?;
        let Reader(words) = sections.section(b"EXAM")?;
        sections.finish()?;
        let mut opened = Self::holding(preset, words, Header::read(file)?.version, Some(source));
        opened.recount().map(|()| opened)
    }

    /// Copies the examples to `memory`, where more can be learnt. The templates stay where they are.
    ///
    /// # Errors
    /// If `memory` cannot hold the examples; see [`memory_bytes`](Self::memory_bytes).
    pub fn with_memory(mut self, memory: &'a mut [u8]) -> Result<Self> {
        self.move_to(memory).map(|()| self)
    }

    /// As [`with_memory`](Self::with_memory), for a recogniser that has learnt something: after an
    /// error it is as it was.
    ///
    /// # Errors
    /// As `with_memory`.
    pub fn move_to(&mut self, memory: &'a mut [u8]) -> Result<()> {
        let mut held = 0;
        self.for_each_piece(|piece| held += piece.len());
        let capacity = memory.len().saturating_sub(room_for(&[])) / 4;
        let needed = room_for(&[]) + 4 * held;
        let words = Arena::memory(memory, needed)?.rest();
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut words[..4 * capacity]);
        let mut used = 0;
        self.for_each_piece(|piece| {
            words[used..][..piece.len()].copy_from_slice(piece);
            used += piece.len();
        });
        self.moved_to(Memory::Lent(words, used));
        Ok(())
    }

    /// Copies the examples to the heap, where they can grow to 1 GiB.
    #[cfg(feature = "alloc")]
    #[must_use]
    pub fn on_heap(mut self) -> Self {
        let mut words = alloc::vec::Vec::new();
        self.for_each_piece(|piece| words.extend_from_slice(piece));
        self.moved_to(Memory::Heap(words));
        self
    }

    /// Fixes the polarity of all frames, for symbols that touch much of the frame's border. It is
    /// saved with the model. Presets that look for no ink ignore it.
    #[must_use]
    pub fn with_ink(mut self, ink: Ink) -> Self {
        self.preset.set_ink(ink);
        self
    }

    /// Whether it is a version 1 file with links that the preset's own layout has no room for.
    fn has_spare_links(&self) -> bool {
        Self::VOTES && self.version == 1 && self.originals > self.linked()
    }

    pub(super) fn version_when_moved(&self) -> u32 {
        if self.has_spare_links() { 2 } else { self.version }
    }

    /// The words of the record at a place, less any spare links, and the next place.
    pub(super) fn piece_at(&self, place: Place) -> Option<(&[u32], Place)> {
        let (words, stored) = (self.memory.words(), self.layout());
        let (record, next) = stored.read(words, place)?;
        let len = record.words_in(Layout { linked: self.linked(), ..stored }, record.index);
        Some((&words[place.word..][..len], next))
    }

    /// Hands `take` the records' words, less any spare links.
    #[inline(always)]
    fn for_each_piece(&self, mut take: impl FnMut(&[u32])) {
        if !self.has_spare_links() {
            return take(self.memory.words());
        }
        core::iter::successors(self.piece_at(Place::START), |(_, next)| self.piece_at(*next))
            .for_each(|(piece, _)| take(piece));
    }

    fn moved_to(&mut self, memory: Memory<'a, NoFlash>) {
        (self.version, self.memory) = (self.version_when_moved(), memory);
    }
}
