//! Taking a model file apart, in place.

use super::{CHECKSUM, Header, Source, Tag};
use crate::element::Coefficient;
use crate::error::{Error, ModelError, Result, ensure};
use crate::prepare::{Ink, Preparation};
use crate::templates::{Bank, BankShape};

pub const MALFORMED: Error = Error::Model(ModelError::Malformed);

/// The words of a model file or of a section that are still to be read, in place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reader<'a>(pub(crate) &'a [u32]);

impl<'a> Reader<'a> {
    /// The sections of an undamaged file of this preset and precision. Whatever follows the file,
    /// such as the rest of a page of flash, is ignored.
    pub(crate) fn of_file(
        bytes: &'a [u8],
        preset: Tag,
        pixel_bytes: usize,
    ) -> Result<(Self, Source<'a>)> {
        let header = Header::read(bytes)?;
        let short = ModelError::Truncated { needed: header.file_bytes, found: bytes.len() };
        let file = bytes.get(..header.file_bytes).ok_or(Error::Model(short))?;
        let (checked, checksum) =
            file.split_last_chunk().ok_or(Error::Model(ModelError::Checksum))?;
        let checksum = u32::from_le_bytes(*checksum);
        ensure!(CHECKSUM.checksum(checked) == checksum, Error::Model(ModelError::Checksum));
        ensure!(header.preset == preset, Error::Model(ModelError::Other("preset")));
        ensure!(header.pixel_bytes == pixel_bytes, Error::Model(ModelError::Other("precision")));
        ensure!(bytes.as_ptr().addr().is_multiple_of(4), Error::Model(ModelError::Misaligned));
        let sections = checked.get(Header::BYTES..).ok_or(MALFORMED)?;
        let sections = bytemuck::try_cast_slice(sections).map_err(|_| MALFORMED)?;
        Ok((Self(sections), Source { checked, checksum }))
    }

    /// The next `count` words.
    ///
    /// # Errors
    /// If there are fewer.
    #[cfg_attr(not(chip), inline)]
    pub fn words(&mut self, count: usize) -> Result<&'a [u32]> {
        self.0.split_off(..count).ok_or(MALFORMED)
    }

    /// The next word.
    ///
    /// # Errors
    /// If there is none.
    #[cfg_attr(not(chip), inline)]
    pub fn word(&mut self) -> Result<u32> {
        self.0.split_off_first().copied().ok_or(MALFORMED)
    }

    /// Reads words that must be these; `what` names them.
    pub(crate) fn expect(&mut self, what: &'static str, expected: &[u32]) -> Result<()> {
        ensure!(
            self.words(expected.len())?.iter().eq(expected),
            Error::Model(ModelError::Other(what))
        );
        Ok(())
    }

    /// Refuses words that are left over.
    ///
    /// # Errors
    /// If there are any.
    pub fn finish(self) -> Result<()> {
        ensure!(self.0.is_empty(), MALFORMED);
        Ok(())
    }

    /// The next section, which must have this tag.
    ///
    /// # Errors
    /// If it has another, or is cut short.
    pub fn section(&mut self, tag: &Tag) -> Result<Self> {
        ensure!(self.word()? == u32::from_le_bytes(*tag), MALFORMED);
        let count = self.word()?;
        self.words(count as usize).map(Self)
    }

    /// Whether an empty section with this tag is next. If so, it is read.
    pub fn flag(&mut self, tag: &Tag) -> bool {
        let rest = self.0.strip_prefix(&[u32::from_le_bytes(*tag), 0]);
        rest.map(|rest| self.0 = rest).is_some()
    }

    /// The bytes of a label, unchecked.
    #[inline]
    pub(crate) fn label_bytes(&mut self) -> Result<&'a [u8]> {
        let len = usize::from(*self.0.first().ok_or(MALFORMED)? as u8);
        bytemuck::cast_slice(self.words(len / 4 + 1)?).get(1..1 + len).ok_or(MALFORMED)
    }

    pub(crate) fn label(&mut self) -> Result<&'a str> {
        core::str::from_utf8(self.label_bytes()?).map_err(|_| MALFORMED)
    }

    /// A preparation section, which must have this side.
    pub(crate) fn preparation(&mut self, side: u8) -> Result<Preparation> {
        let mut section = self.section(b"PREP")?;
        let [found, span, ink, lift_shadows] = section.word()?.to_le_bytes();
        section.finish()?;
        ensure!(found == side, Error::Model(ModelError::Other("shape")));
        let ink = *[Ink::Either, Ink::Dark, Ink::Light].get(usize::from(ink)).ok_or(MALFORMED)?;
        let preparation = Preparation { side, span, ink, lift_shadows: lift_shadows != 0 };
        preparation.check().map(|()| preparation).map_err(|_| MALFORMED)
    }

    /// A bank section, which must have this shape.
    ///
    /// # Errors
    /// If the next section is not that.
    #[inline(always)]
    pub fn bank<C: Coefficient>(&mut self, shape: BankShape) -> Result<Bank<'a, C>> {
        let mut section = self.section(b"BANK")?;
        section.expect("shape", &super::write::shape_words(shape))?;
        let scale = f32::from_bits(section.word()?);
        Bank::from_words(section.0, shape, scale).map_err(|_| MALFORMED)
    }
}
