//! A model file on the heap.

use alloc::vec::Vec;
#[cfg(feature = "std")]
use std::io::{self, Read};

use crate::error::{Error, ModelError, Result};
use crate::flash::{Flash, Half, entries};
use crate::format::{Contents, Header, MALFORMED, Reader, Writer};
use crate::recognise::{Preset, Recogniser};

/// The bytes of a model file, aligned so that [`Recogniser::open`] can use them in place.
///
/// ```
/// use ventral::{Recogniser, Tiny, host::ModelBuf};
///
/// let saved = ModelBuf::of(&Recogniser::<Tiny>::new()).to_vec();
/// let file = ModelBuf::read(&saved[..])?;
/// assert!(Recogniser::<Tiny>::open(&file)?.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ModelBuf(Vec<u32>);

impl ModelBuf {
    /// The file that `recogniser` saves.
    pub fn of<'a, P: Preset<'a>>(recogniser: &Recogniser<'a, P, impl Flash>) -> Self {
        let mut file = Self(Vec::new());
        recogniser.save(|bytes| file.append(bytes));
        file
    }

    /// The file of what a device has learnt [in flash](crate::flash), from a dump that holds the region.
    ///
    /// # Errors
    /// [`ModelError::NotAModel`] if nothing was learnt there, or if the dump is damaged or cut short.
    pub fn of_dump(dump: &[u8]) -> Result<Self> {
        let mut copy = Self(Vec::new());
        copy.append(dump);
        let half = Half::live(&copy.0)?.ok_or(Error::Model(ModelError::NotAModel))?;
        let bare = half.model(&copy.0);
        let Header { version, preset, pixel_bytes, .. } = Header::read(bare)?;
        let (Reader(sections), _) = Reader::of_file(bare, preset, pixel_bytes)?;
        let own = sections.strip_suffix(&[u32::from_le_bytes(*b"EXAM"), 0]).ok_or(MALFORMED)?;
        let sections = &|writer: &mut Writer| {
            writer.sections(own);
            writer.section_of(b"EXAM", entries(&copy.0[half.records.clone()], half.unit_words));
        };
        let (contents, mut file) =
            (Contents { version, preset, pixel_bytes, sections }, Self(Vec::new()));
        contents.write(contents.seal(), &mut |bytes| file.append(bytes));
        Ok(file)
    }

    /// Reads one model file, such as a [`File`](std::fs::File) or a slice. Anything else is refused
    /// at its header, and memory grows only with the bytes that are really there.
    ///
    /// # Errors
    /// If reading fails, or with an [`Error`](crate::Error) inside if the header is wrong or the
    /// file is cut short.
    #[cfg(feature = "std")]
    pub fn read(mut source: impl Read) -> io::Result<Self> {
        let invalid = |error: Error| io::Error::new(io::ErrorKind::InvalidData, error);
        let (mut file, mut piece) = (Self(Vec::new()), Vec::new());
        source.by_ref().take(Header::BYTES as u64).read_to_end(&mut piece)?;
        let file_bytes = Header::read(&piece).map_err(invalid)?.file_bytes;
        file.append(&piece);
        while file.len() < file_bytes {
            let wanted = (file_bytes - file.len()).min(1 << 16);
            piece.clear();
            if source.by_ref().take(wanted as u64).read_to_end(&mut piece)? < wanted {
                let (needed, found) = (file_bytes, file.len() + piece.len());
                return Err(invalid(Error::Model(ModelError::Truncated { needed, found })));
            }
            file.0.try_reserve(wanted.div_ceil(4))?;
            file.append(&piece);
        }
        Ok(file)
    }

    fn append(&mut self, bytes: &[u8]) {
        let start = self.0.len();
        self.0.resize(start + bytes.len().div_ceil(4), 0);
        bytemuck::cast_slice_mut(&mut self.0[start..])[..bytes.len()].copy_from_slice(bytes);
    }
}

impl core::ops::Deref for ModelBuf {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl AsRef<[u8]> for ModelBuf {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl core::fmt::Debug for ModelBuf {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter.debug_struct("ModelBuf").field("bytes", &self.len()).finish()
    }
}
