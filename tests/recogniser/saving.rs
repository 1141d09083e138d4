//! Saving to sinks that fail, and to flash that enforces its rules.

use embedded_storage::nor_flash::NorFlashErrorKind;
use ventral::host::ModelBuf;
use ventral::{Recogniser, SaveError, Tiny, include_model};

use crate::mock_flash::{MockFlash, SECTOR};
use crate::taught;

static TINY: &[u8] = include_model!("../fixtures/tiny-v1.ventral");
const SLOT: u32 = 10 * SECTOR as u32;

fn learnt() -> Recogniser<'static, Tiny<'static>> {
    taught(Recogniser::open(TINY).unwrap().on_heap(), &["ell"])
}

#[test]
fn every_write_size_gets_whole_blocks_in_order() {
    let recogniser = learnt();
    let file = ModelBuf::of(&recogniser);
    for write_size in 1..=256 {
        let mut written = Vec::new();
        let saved = recogniser.save_blocks(write_size, |offset, block| {
            assert!(offset == written.len() && block.len().is_multiple_of(write_size));
            written.extend_from_slice(block);
            Ok::<_, ()>(())
        });
        let mut expected = file.to_vec();
        expected.resize(file.len().next_multiple_of(write_size), 0xff);
        assert!(saved == Ok(file.len()) && written == expected, "{write_size}");
    }
    for size in [0, 257] {
        assert_eq!(recogniser.save_blocks(size, |_, _| Err(())), Err(SaveError::WriteSize(size)));
    }
}

#[test]
fn a_slot_of_flash_gets_the_file_and_its_neighbour_is_untouched() {
    fn check<const WRITE: usize, const READ: usize>() {
        let (recogniser, mut flash) = (learnt(), MockFlash::<WRITE, READ>::new(20));
        let file = ModelBuf::of(&recogniser);
        for _ in 0..2 {
            assert_eq!(recogniser.save_to_flash(&mut flash, SLOT..2 * SLOT), Ok(file.len()));
            let (neighbour, slot) = flash.bytes.split_at(SLOT as usize);
            assert!(slot.starts_with(&file) && neighbour.iter().all(|&byte| byte == 0x5a));
        }
    }
    check::<1, 1>();
    check::<3, 3>();
    check::<8, 4>();
    check::<32, 1>();
    check::<256, 256>();
}

#[test]
fn each_failed_erase_or_write_reaches_the_caller() {
    let recogniser = learnt();
    let len = ModelBuf::of(&recogniser).len();
    let steps = len.div_ceil(SECTOR) + len.div_ceil(256);
    for life in 0..=steps {
        let saved =
            recogniser.save_to_flash(&mut MockFlash::<16> { life, ..MockFlash::new(20) }, 0..SLOT);
        let failure = (life < steps).then_some(SaveError::Device(NorFlashErrorKind::Other));
        assert_eq!(saved.err(), failure);
    }
    for worn in [0..1, len - 1..len] {
        let saved =
            recogniser.save_to_flash(&mut MockFlash::<16> { worn, ..MockFlash::new(20) }, 0..SLOT);
        assert_eq!(saved, Err(SaveError::NotStored));
    }
}

#[test]
fn the_slot_in_use_and_a_small_one_are_refused_untouched() {
    let (recogniser, mut flash) = (learnt(), MockFlash::<8>::new(20));
    flash.bytes[..TINY.len()].copy_from_slice(TINY);
    let before = flash.bytes.clone();
    assert_eq!(recogniser.save_to_flash(&mut flash, 0..SLOT), Err(SaveError::SlotInUse));
    let needed = ModelBuf::of(&recogniser).len().next_multiple_of(SECTOR);
    assert_eq!(
        recogniser.save_to_flash(&mut flash, 2 * SLOT - SECTOR as u32..3 * SLOT),
        Err(SaveError::SlotTooSmall { needed, found: SECTOR })
    );
    assert!(flash.bytes == before);
}

#[test]
fn try_save_gives_the_file_or_stops_at_the_first_error() {
    let recogniser = learnt();
    let mut pieces = Vec::new();
    let mut keep = |piece: &[u8]| pieces.push(piece.to_vec());
    assert_eq!(recogniser.try_save(|piece| Ok::<_, ()>(piece).map(&mut keep)), Ok(()));
    assert!(pieces.concat() == *ModelBuf::of(&recogniser));
    for failing in 1..=pieces.len() {
        let mut calls = 0;
        let saved = recogniser.try_save(|_| {
            calls += 1;
            if calls < failing { Ok(()) } else { Err(calls) }
        });
        assert_eq!((saved, calls), (Err(failing), failing));
    }
}

/// A mapped file changes behind its borrow, as flash does.
#[cfg(target_os = "linux")]
#[test]
fn overwriting_the_opened_file_never_gives_a_valid_checksum() {
    use std::os::unix::fs::FileExt;

    let slot = tempfile::tempfile().unwrap();
    slot.write_all_at(TINY, 0).unwrap();
    #[expect(unsafe_code)]
    // SAFETY: none; this is the misuse under test. The bytes change only between calls and callbacks.
    let mapped = unsafe { memmap2::Mmap::map(&slot) }.unwrap();
    let erase = || slot.write_all_at(&vec![0xff; TINY.len()], 0).unwrap();
    for erased_before in [true, false] {
        slot.write_all_at(TINY, 0).unwrap();
        let recogniser = taught(Recogniser::<Tiny>::open(&mapped).unwrap().on_heap(), &["ell"]);
        let mut written = Vec::new();
        erased_before.then(erase);
        recogniser.save(|piece| {
            erase();
            written.extend_from_slice(piece);
        });
        let file = ModelBuf::read(&written[..]).unwrap();
        let refusal = Recogniser::<Tiny>::open(&file).unwrap_err();
        assert_eq!(refusal, ventral::Error::Model(ventral::ModelError::Checksum));

        slot.write_all_at(TINY, 0).unwrap();
        erased_before.then(erase);
        let saved = recogniser.save_blocks(8, |_, _| Ok::<_, ()>(erase).map(|erase| erase()));
        assert_eq!(saved, Err(SaveError::SourceChanged));
    }
}
