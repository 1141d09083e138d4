//! Model files: those of each version, and damaged ones.

use proptest::prelude::*;
use ventral::host::ModelBuf;
use ventral::recognise::{Large, Literal, Photo, Preset, Turned};
use ventral::{Error, ModelError, Recogniser, Standard, Tiny, include_model};

use crate::common::{cases, on_every_backend};
use crate::exercise::{exercise, resealed};
use crate::{answer, symbol};

// Every later release must open these files and give these answers. Never write them again.
static STANDARD: &[u8] = include_model!("../fixtures/standard-v1.ventral");
static STANDARD_F32: &[u8] = include_model!("../fixtures/standard-f32-v1.ventral");
static TINY: &[u8] = include_model!("../fixtures/tiny-v1.ventral");
static LARGE: &[u8] = include_model!("../fixtures/large-v1.ventral");
static PAPER: &[u8] = include_model!("../fixtures/paper-v1.ventral");
static UNLINKED: &[u8] = include_model!("../fixtures/standard-v2.ventral");
// These two hold a repeat and a counter-example, and the second ignores rotation.
static PHOTO: &[u8] = include_model!("../fixtures/photo-v3.ventral");
static ANY_ANGLE: &[u8] = include_model!("../fixtures/standard-v3.ventral");
static TURNED: &[u8] = include_model!("../fixtures/turned-tiny-v4.ventral");
static FILES: [&[u8]; 6] = [STANDARD, STANDARD_F32, TINY, LARGE, PAPER, PHOTO];

#[test]
fn released_files_give_their_answers_and_are_saved_unchanged() {
    fn check<P: Preset<'static>>(file: &'static [u8], expected: &[(&str, u16)], tolerance: u16) {
        let recogniser = Recogniser::<P>::open(file).unwrap();
        for found in on_every_backend(|| answer(&recogniser, &symbol("plus", 11))) {
            assert_eq!(found.len(), expected.len(), "{found:?}");
            for ((label, confidence), expected) in found.iter().zip(expected) {
                assert!(
                    label == expected.0 && confidence.abs_diff(expected.1) <= tolerance,
                    "{}: {found:?}",
                    P::NAME
                );
            }
        }
        assert!(*ModelBuf::of(&recogniser) == *file);
    }
    check::<Standard>(STANDARD, &[("plus", 943), ("zed", 0), ("box", 0)], 0);
    check::<Standard<f32>>(STANDARD_F32, &[("plus", 864), ("box", 0)], 1);
    check::<Standard>(UNLINKED, &[("p", 807), ("z", 0)], 0);
    check::<Photo>(PHOTO, &[("plus", 730), ("box", 52), ("zed", 38)], 0);
    check::<Standard>(ANY_ANGLE, &[("plus", 807), ("zed", 0), ("box", 0)], 0);
    check::<Tiny>(TINY, &[("plus", 997), ("box", 3), ("zed", 0)], 0);
    check::<Turned<Tiny>>(TURNED, &[("plus", 1000), ("zed", 429), ("box", 0)], 0);
    check::<Large>(LARGE, &[("plus", 1000), ("zed", 221), ("box", 0)], 0);
    check::<Literal>(PAPER, &[("plus", 971), ("box", 919), ("zed", 270)], 0);
}

fn refusal<'a, P: Preset<'a>>(file: &'a [u8]) -> ModelError {
    match Recogniser::<P>::open(file) {
        Err(Error::Model(error)) => error,
        other => panic!("{other:?}"),
    }
}

/// The file with one word replaced, and sealed again.
fn forged(file: &[u8], index: usize, word: u32) -> ModelBuf {
    let mut file = file.to_vec();
    file[4 * index..][..4].copy_from_slice(&word.to_le_bytes());
    ModelBuf::read(bytemuck::cast_slice::<u32, u8>(&resealed(&file))).unwrap()
}

#[test]
fn each_fault_has_its_own_error() {
    let changed = |index: usize, byte: u8| {
        let mut file = TINY.to_vec();
        file[index] = byte;
        file
    };
    let shifted: Vec<u32> = bytemuck::pod_collect_to_vec(&[&[0], TINY].concat());
    assert_eq!(refusal::<Tiny>(&bytemuck::cast_slice(&shifted)[1..]), ModelError::Misaligned);
    assert_eq!(refusal::<Tiny>(b""), ModelError::NotAModel);
    assert_eq!(refusal::<Tiny>(b"<!DOCTYPE html><title>Not found</title>"), ModelError::NotAModel);
    assert_eq!(refusal::<Tiny>(&[0xff; 64]), ModelError::NotAModel, "erased flash");
    assert_eq!(
        refusal::<Tiny>(&TINY[..TINY.len() - 1]),
        ModelError::Truncated { needed: TINY.len(), found: TINY.len() - 1 }
    );
    assert_eq!(refusal::<Tiny>(&changed(8, 5)), ModelError::Version(5));
    assert_eq!(refusal::<Tiny>(&changed(999, !TINY[999])), ModelError::Checksum);
    assert_eq!(refusal::<Tiny>(STANDARD), ModelError::Other("preset"));
    assert_eq!(refusal::<Tiny>(TURNED), ModelError::Other("preset"));
    assert_eq!(refusal::<Standard>(STANDARD_F32), ModelError::Other("precision"));
    assert_eq!(refusal::<Tiny>(&forged(TINY, 11, 17)), ModelError::Other("shape"));
    assert_eq!(refusal::<Literal>(&forged(PAPER, 8, 1f32.to_bits())), ModelError::Other("p"));
    assert_eq!(refusal::<Literal>(&forged(PAPER, 9, 499)), ModelError::Other("shape"));
    assert_eq!(refusal::<Tiny>(&forged(TINY, 7, u32::MAX)), ModelError::Malformed);
    assert_eq!(refusal::<Tiny>(&forged(TINY, 8, 16)), ModelError::Malformed, "a span of 0");
    assert_eq!(refusal::<Tiny>(&forged(TINY, 16, 0)), ModelError::Malformed, "a scale of 0");
    let mark = (ANY_ANGLE.as_chunks().0.iter().zip(ANY_ANGLE.as_chunks().0.iter().skip(1)))
        .position(|words| words == (&[0, 1, 0, 0], b"\x04plu"));
    let ahead = forged(ANY_ANGLE, mark.unwrap(), 4 << 8);
    assert_eq!(refusal::<Standard>(&ahead), ModelError::Malformed, "a repeat of a later example");
    let nan = forged(STANDARD_F32, 40, f32::NAN.to_bits());
    assert_eq!(refusal::<Standard<f32>>(&nan), ModelError::Malformed);
}

#[test]
fn the_rest_of_a_page_of_flash_is_ignored() {
    let page: Vec<u32> = bytemuck::pod_collect_to_vec(&[TINY, &[0xff; 100]].concat());
    assert_eq!(Recogniser::<Tiny>::open(bytemuck::cast_slice(&page)).unwrap().len(), 1);
}

#[test]
fn a_huge_claim_or_an_endless_stream_is_refused_at_once() {
    let mut header = TINY[..24].to_vec();
    header[20..].fill(0xff);
    assert!(ModelBuf::read(&header[..]).unwrap_err().to_string().contains("cut short"));
    assert!(
        ModelBuf::read(std::io::repeat(0)).unwrap_err().to_string().contains("not a ventral model")
    );
}

#[test]
fn no_truncated_file_opens() {
    for file in FILES {
        assert!(exercise(file));
        assert!((0..file.len()).step_by(97).chain(0..40).all(|len| !exercise(&file[..len])));
    }
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn no_altered_file_opens(which in 0..FILES.len(), place: prop::sample::Index, early: bool, bits in 1u8..) {
        let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(FILES[which]);
        let file: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
        file[place.index(if early { 80 } else { file.len() })] ^= bits;
        prop_assert!(!exercise(file));
    }

    /// `exercise` holds the assertions.
    #[test]
    fn a_forged_file_is_refused_or_works(
        which in 0..FILES.len(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<bool>(), prop_oneof![0u32..300, any::<u32>(), Just(u32::MAX)]), 1..6),
        cut in prop_oneof![4 => Just(0usize), 1 => 0usize..2000],
    ) {
        let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(&FILES[which][..FILES[which].len() - cut]);
        for (place, early, word) in edits {
            let place = place.index(if early { 24 } else { words.len() });
            words[place] = word;
        }
        exercise(bytemuck::cast_slice(&resealed(bytemuck::cast_slice(&words))));
    }
}
