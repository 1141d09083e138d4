//! Giving a recogniser a region of flash to learn in.

use bytemuck::cast_slice;

use super::memory::Memory;
use super::preset::Preset;
use super::recogniser::Recogniser;
use super::records::Place;
use crate::error::{Error, ModelError, Result, ensure};
use crate::flash::{Flash, Log};
use crate::format::{Header, Reader};

impl<'a, P: Preset<'a>> Recogniser<'a, P> {
    /// Keeps the examples in `flash`, which is usually a [`Region`](crate::flash::Region). Each one
    /// that is learnt or forgotten is stored there before the call returns.
    ///
    /// If the flash holds examples from before, the recogniser goes on with those alone. Otherwise
    /// its own are copied there, and whatever else the flash holds is erased when the room is needed.
    ///
    /// # Errors
    /// [`Error::Model`] if what the flash holds is damaged or was learnt with another preset or other
    /// settings; it is then untouched. [`Error::Full`] or [`Error::Flash`].
    pub fn in_flash<F: Flash>(mut self, mut flash: F) -> Result<Recogniser<'a, P, F>> {
        let mut log = Log::open(&flash)?;
        if let Some(model) = log.model(&flash) {
            self.resume(model)?;
        } else if !self.memory.words().is_empty() {
            let version = self.version_when_moved();
            let fits = Self::with_bare_model(&self.preset, version, |model| {
                log.rewrite(&mut flash, model, Place::START, &|_, place, sink| {
                    let (record, next) = self.piece_at(place)?;
                    sink(cast_slice(record));
                    Some(next)
                })
            })?;
            ensure!(fits, Error::Full { capacity: 0 });
            self.version = version;
        }
        let mut stored = self.keeping(Memory::Flash(flash, log));
        stored.recount().map(|()| stored)
    }

    /// The bytes of a region of flash that holds this many examples, whose labels have up to
    /// `label_bytes`. Half of it is kept free, so that forgetting is safe.
    ///
    /// # Panics
    /// If the write size or the erase size is 0.
    pub fn flash_bytes(
        &self,
        examples: usize,
        label_bytes: usize,
        write_size: usize,
        erase_size: usize,
    ) -> usize {
        let model = Self::with_bare_model(&self.preset, self.version, |model| model.seal());
        let words = self.layout().words_for(examples, label_bytes);
        Log::region_bytes([model.file_bytes, examples, words], write_size, erase_size)
    }

    /// The same recogniser, with the type of one that is in flash, for a program that chooses at run time.
    pub fn without_flash<F: Flash>(mut self) -> Recogniser<'a, P, F> {
        let memory = match core::mem::replace(&mut self.memory, Memory::ReadOnly(&[])) {
            Memory::ReadOnly(words) => Memory::ReadOnly(words),
            Memory::Lent(words, used) => Memory::Lent(words, used),
            #[cfg(feature = "alloc")]
            Memory::Heap(words) => Memory::Heap(words),
        };
        self.keeping(memory)
    }

    /// Takes over what the first example fixed, and checks that all else is as it was.
    fn resume(&mut self, model: &[u8]) -> Result<()> {
        let (mut sections, source) = Reader::of_file(model, P::TAG, P::PIXEL_BYTES)?;
        self.preset.resume(&mut sections)?;
        self.version = Header::read(model)?.version;
        let own = Self::with_bare_model(&self.preset, self.version, |model| model.seal());
        ensure!(own == source.seal(), Error::Model(ModelError::Other("setting")));
        Ok(())
    }
}

impl<P, F> Recogniser<'_, P, F> {
    /// The flash that it learns in.
    pub const fn flash(&self) -> Option<&F> {
        if let Memory::Flash(flash, _) = &self.memory { Some(flash) } else { None }
    }

    /// Gives that flash back.
    pub fn into_flash(self) -> Option<F> {
        if let Memory::Flash(flash, _) = self.memory { Some(flash) } else { None }
    }
}
