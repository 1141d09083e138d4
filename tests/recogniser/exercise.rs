//! Everything that a program may do with a model file, for the property tests and the fuzzer.

use ventral::format::Header;
use ventral::host::ModelBuf;
use ventral::recognise::{Describe, Large, Literal, Photo, Preset};
use ventral::{Map, Recogniser, Standard, Tiny};

/// `file` in whole words, with the length and checksum that its contents call for.
pub fn resealed(file: &[u8]) -> Vec<u32> {
    let mut words: Vec<u32> =
        file.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    let len = words.len();
    if len > 6 {
        words[5] = 4 * len as u32;
        let crc = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
        words[len - 1] = crc.checksum(bytemuck::cast_slice(&words[..len - 1]));
    }
    words
}

/// Whether any preset for pictures opens it.
pub fn exercise(file: &[u8]) -> bool {
    let _ = ModelBuf::read(file);
    let frame = &Map::<u8, 14, 14>::from_fn(|y, x, _| if y == x || y == 7 { 255 } else { 0 });
    with::<Standard, _>(file, frame)
        || with::<Standard<f32>, _>(file, frame)
        || with::<Photo, _>(file, frame)
        || with::<Tiny, _>(file, frame)
        || with::<Large, _>(file, frame)
        || with::<Literal, _>(file, frame)
        || with::<Literal<f32>, _>(file, frame)
}

/// Whether `P` opens it. Whatever opens must work, or fail with an error.
pub fn with<'a, P: Preset<'a> + Describe<I>, I: ?Sized>(file: &'a [u8], input: &I) -> bool {
    // Each other preset would spend its time on the checksum.
    if Header::read(file).is_ok_and(|header| header.preset != P::TAG) {
        return false;
    }
    let Ok(recogniser) = Recogniser::<P>::open(file) else { return false };
    let (mut recogniser, mut scratch) =
        (recogniser.on_heap(), vec![0; Recogniser::<P>::SCRATCH_BYTES]);
    if let Ok(ranking) = recogniser.classify(input, &mut scratch) {
        assert!(ranking.candidates().is_sorted_by(|a, b| a.confidence >= b.confidence));
    }
    let before = recogniser.len();
    let learnt = usize::from(recogniser.learn(input, "new", &mut scratch).is_ok());
    let first = recogniser.example_labels().next().unwrap_or_default().to_owned();
    let forgotten = recogniser.forget(&first).unwrap();
    assert_eq!(recogniser.example_labels().count(), before + learnt - forgotten);
    true
}
