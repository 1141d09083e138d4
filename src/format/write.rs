//! Writing a model file piece by piece, so that a device needs no buffer for it.

use bytemuck::cast_slice;

use super::{CHECKSUM, Header, MAGIC, Tag};
use crate::element::Coefficient;
use crate::prepare::Preparation;
use crate::templates::{Bank, BankShape};

/// Takes a file's sections in order.
pub struct Writer<'a>(&'a mut dyn FnMut(&[u32]));

/// Hands `sink` a whole file. `sections` runs twice, first to find the length.
pub fn write_file(
    version: u32,
    preset: Tag,
    pixel_bytes: usize,
    sections: &dyn Fn(&mut Writer),
    sink: &mut dyn FnMut(&[u8]),
) {
    let mut file_bytes = Header::BYTES + size_of::<u32>();
    sections(&mut Writer(&mut |words| file_bytes += size_of_val(words)));

    let mut checksum = CHECKSUM.digest();
    let mut put = |bytes: &[u8]| {
        checksum.update(bytes);
        sink(bytes);
    };
    put(&MAGIC);
    put(cast_slice(&[version, u32::from_le_bytes(preset), pixel_bytes as u32, file_bytes as u32]));
    sections(&mut Writer(&mut |words| put(cast_slice(words))));
    sink(&checksum.finalize().to_le_bytes());
}

impl Writer<'_> {
    pub fn section(&mut self, tag: &Tag, parts: &[&[u32]]) {
        let words: usize = parts.iter().map(|part| part.len()).sum();
        self.0(&[u32::from_le_bytes(*tag), words as u32]);
        parts.iter().filter(|part| !part.is_empty()).for_each(|part| self.0(part));
    }

    pub fn preparation(&mut self, Preparation { side, span, ink, lift_shadows }: Preparation) {
        self.section(
            b"PREP",
            &[&[u32::from_le_bytes([side, span, ink as u8, lift_shadows.into()])]],
        );
    }

    pub fn bank<C: Coefficient>(&mut self, bank: &Bank<C>) {
        self.section(
            b"BANK",
            &[&shape_words(bank.shape()), &[bank.scale().to_bits()], bank.words()],
        );
    }

    /// The words that a label of this many bytes takes.
    pub const fn label_words(bytes: usize) -> usize {
        bytes / 4 + 1
    }

    /// Writes a checked label to the start of zeroed words.
    pub fn put_label(label: &str, words: &mut [u32]) {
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
