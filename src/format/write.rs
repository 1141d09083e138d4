//! Writing a model file piece by piece, so that a device needs no buffer for it.

use bytemuck::cast_slice;

use super::{CHECKSUM, Header, MAGIC, Seal, Tag};
use crate::element::Coefficient;
use crate::prepare::Preparation;
use crate::templates::{Bank, BankShape};

/// Takes a file's sections in order.
pub struct Writer<'a>(&'a mut dyn FnMut(&[u32]));

/// All that a file is made from. `sections` runs once for each pass over the file.
pub struct Contents<'a> {
    pub version: u32,
    pub preset: Tag,
    pub pixel_bytes: usize,
    pub sections: &'a dyn Fn(&mut Writer),
}

impl Contents<'_> {
    /// It is taken before any byte is written, as writing may destroy what the sections borrow.
    pub fn seal(&self) -> Seal {
        let mut file_bytes = Header::BYTES + size_of::<u32>();
        (self.sections)(&mut Writer(&mut |words| file_bytes += size_of_val(words)));
        let mut checksum = CHECKSUM.digest();
        self.write_checked(file_bytes, &mut |bytes| checksum.update(bytes));
        Seal { file_bytes, checksum: checksum.finalize() }
    }

    /// Hands `sink` the whole file.
    pub fn write(&self, seal: Seal, sink: &mut dyn FnMut(&[u8])) {
        self.write_checked(seal.file_bytes, sink);
        sink(&seal.checksum.to_le_bytes());
    }

    fn write_checked(&self, file_bytes: usize, sink: &mut dyn FnMut(&[u8])) {
        let preset = u32::from_le_bytes(self.preset);
        sink(&MAGIC);
        sink(cast_slice(&[self.version, preset, self.pixel_bytes as u32, file_bytes as u32]));
        (self.sections)(&mut Writer(&mut |words| sink(cast_slice(words))));
    }
}

impl Writer<'_> {
    /// Writes one section of these words, one part after the other.
    pub fn section(&mut self, tag: &Tag, parts: &[&[u32]]) {
        self.section_of(tag, parts.iter().copied());
    }

    pub(crate) fn section_of<'p>(
        &mut self,
        tag: &Tag,
        parts: impl Iterator<Item = &'p [u32]> + Clone,
    ) {
        let words: usize = parts.clone().map(<[u32]>::len).sum();
        self.0(&[u32::from_le_bytes(*tag), words as u32]);
        parts.filter(|part| !part.is_empty()).for_each(|part| self.0(part));
    }

    /// Writes sections that are already laid out.
    #[cfg(feature = "alloc")]
    pub(crate) fn sections(&mut self, words: &[u32]) {
        self.0(words);
    }

    /// Writes an empty section if `is_set`.
    pub fn flag(&mut self, tag: &Tag, is_set: bool) {
        if is_set {
            self.section(tag, &[]);
        }
    }

    pub(crate) fn preparation(
        &mut self,
        Preparation { side, span, ink, lift_shadows }: Preparation,
    ) {
        self.section(
            b"PREP",
            &[&[u32::from_le_bytes([side, span, ink as u8, lift_shadows.into()])]],
        );
    }

    /// Writes a section of templates.
    pub fn bank<C: Coefficient>(&mut self, bank: &Bank<C>) {
        self.section(
            b"BANK",
            &[&shape_words(bank.shape()), &[bank.scale().to_bits()], bank.words()],
        );
    }

    /// The words that a label of this many bytes takes.
    pub(crate) const fn label_words(bytes: usize) -> usize {
        bytes / 4 + 1
    }

    /// Writes a checked label to the start of zeroed words.
    #[cfg(feature = "std")]
    pub(crate) fn put_label(label: &str, words: &mut [u32]) {
        let encoded = core::iter::once(label.len() as u8).chain(label.bytes());
        bytemuck::cast_slice_mut::<u32, u8>(words)
            .iter_mut()
            .zip(encoded)
            .for_each(|(to, from)| *to = from);
    }
}

pub(super) const fn shape_words(BankShape { count, frames, window }: BankShape) -> [u32; 5] {
    [count as u32, frames as u32, window.height as u32, window.width as u32, window.channels as u32]
}
