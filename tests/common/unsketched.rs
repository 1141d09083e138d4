//! The same examples in a file without sketches, where a query is compared with every one.

use ventral::host::ModelBuf;
use ventral::recognise::{Preset, Recogniser};

/// The version 3 file of a model with sketches of this length. `links(n)` follow example `n`'s features.
pub fn unsketched<'a, P: Preset<'a>>(
    file: &'a ModelBuf,
    sketch_bytes: usize,
    links: impl Fn(usize) -> Vec<u8>,
) -> ModelBuf {
    let (mut old, mut copied) = (Vec::new(), 0);
    for (index, example) in Recogniser::<P>::open(file).unwrap().examples().enumerate() {
        let start = example.features.as_ptr().addr() - file.as_ptr().addr();
        old.extend([&file[copied..start - sketch_bytes], example.features, &links(index)].concat());
        copied = start + example.features.len();
    }
    old.extend(&file[copied..file.len() - 4]);
    let records = 4 * old.as_chunks().0.iter().position(|tag| tag == b"EXAM").unwrap() + 8;
    for (at, word) in [(8, 3), (20, old.len() + 4), (records - 4, (old.len() - records) / 4)] {
        old[at..][..4].copy_from_slice(&(word as u32).to_le_bytes());
    }
    old.extend(crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(&old).to_le_bytes());
    ModelBuf::read(&old[..]).unwrap()
}
