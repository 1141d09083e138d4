//! Any change to a device's flash gives an error or a recogniser that works, on the device and in a dump.
#![no_main]

#[path = "../../tests/recogniser/exercise.rs"]
mod exercise;

use std::ops::Range;
use std::sync::LazyLock;

use bytemuck::{cast_slice, cast_slice_mut};
use ventral::flash::Flash;
use ventral::host::ModelBuf;
use ventral::{FlashError, Map, Recogniser, Tiny};

const WORDS: usize = 2048;

#[derive(Clone)]
struct Memory(Vec<u32>);

impl Flash for Memory {
    fn bytes(&self) -> &[u8] {
        cast_slice(&self.0)
    }

    fn write_size(&self) -> usize {
        8
    }

    fn erase_size(&self) -> usize {
        256
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<(), FlashError> {
        let stored = &mut cast_slice_mut::<_, u8>(&mut self.0)[offset..][..bytes.len()];
        stored.iter_mut().zip(bytes).for_each(|(stored, byte)| *stored &= byte);
        Ok(())
    }

    fn erase(&mut self, range: Range<usize>) -> Result<(), FlashError> {
        cast_slice_mut::<_, u8>(&mut self.0)[range].fill(0xff);
        Ok(())
    }
}

fn teach(flash: &mut Memory, row: usize, label: &str, forgotten: &str) -> ventral::Result<()> {
    let mut recogniser = Recogniser::<Tiny>::new().in_flash(flash)?;
    let scratch = &mut [0; Recogniser::<Tiny>::SCRATCH_BYTES];
    let frame = Map::<u8, 14, 14>::from_fn(|y, x, _| if y == x || y == row { 255 } else { 0 });
    recogniser.learn(&frame, label, scratch)?;
    recogniser.classify(&frame, scratch)?;
    recogniser.forget(forgotten).map(drop)
}

/// Forgetting has used both halves.
static TAUGHT: LazyLock<Memory> = LazyLock::new(|| {
    let mut flash = Memory(vec![u32::MAX; WORDS]);
    for (row, label, forgotten) in [(2, "a", "z"), (5, "b", "z"), (8, "c", "a"), (11, "long", "z")]
    {
        teach(&mut flash, row, label, forgotten).unwrap();
    }
    flash
});

/// Gives each entry, and a model file in one, the checksum that its contents call for.
fn reseal(words: &mut [u32]) {
    for at in 2..words.len() {
        let len = words[at - 2];
        if len == !words[at - 1] && (len as usize) < words.len() - at {
            let (entry, rest) = words[at..].split_at_mut(len as usize);
            if ventral::format::Header::read(cast_slice(entry)).is_ok() {
                entry.copy_from_slice(&exercise::resealed(cast_slice(entry)));
            }
            rest[0] = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(cast_slice(entry));
        }
    }
}

libfuzzer_sys::fuzz_target!(|changes: &[u8]| {
    let _ = ModelBuf::of_dump(changes);
    let (changes, rest) = changes.as_chunks::<6>();
    let mut flash = TAUGHT.clone();
    for &[low, high, ref word @ ..] in changes {
        let (at, word) =
            (usize::from(u16::from_le_bytes([low, high])) % WORDS, u32::from_le_bytes(*word));
        // A length counts only beside its inverse.
        let pair = [flash.0[at] ^ word, !(flash.0[at] ^ word)];
        flash.0[at..]
            .iter_mut()
            .zip(&pair[..1 + usize::from(high >> 7)])
            .for_each(|(to, from)| *to = *from);
    }
    if rest.len() != 1 {
        reseal(&mut flash.0);
    }
    let cut = if let [_, _, cut] = rest { 31 * usize::from(*cut) } else { 0 };
    if let Ok(file) = ModelBuf::of_dump(&flash.bytes()[..4 * WORDS - cut]) {
        exercise::exercise(&file);
    }
    let _ = teach(&mut flash, 7, "new", "b");
});
