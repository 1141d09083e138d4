//! Learning, classifying and forgetting.

use proptest::prelude::*;
use ventral::host::{MapBuf, ModelBuf, fit_large, fit_tiny};
use ventral::recognise::{Large, Photo, Preset, Ranking};
use ventral::{Error, Recogniser, Shape, Standard, Tiny};

use crate::common::{cases, same_on_every_backend};
use crate::{SYMBOLS, answer, drawn, scratch, symbol, taught};

fn standard(names: &[&str]) -> Recogniser<'static> {
    taught(Recogniser::new().on_heap(), names)
}

#[test]
fn one_example_is_enough_at_any_size_and_place() {
    fn check<P: Preset<'static> + Default>() {
        let recogniser = taught(Recogniser::<P>::new().on_heap(), &SYMBOLS);
        for name in SYMBOLS {
            for frame in [drawn(name, 20, [10, 9], 7), drawn(name, 300, [60, 220], 45)] {
                let ranking = recogniser.classify(&frame, &mut scratch(&recogniser)).unwrap();
                assert_eq!(ranking.known().map(|found| found.label), Some(name), "{}", P::NAME);
            }
        }
    }
    check::<Standard>();
    check::<Standard<f32>>();
    check::<Tiny>();
}

#[test]
fn u8_models_and_answers_have_the_same_bits_on_every_backend() {
    fn check<P: Preset<'static> + Default>() {
        same_on_every_backend(|| {
            let recogniser = taught(Recogniser::<P>::new().on_heap(), &SYMBOLS.repeat(3));
            (ModelBuf::of(&recogniser), answer(&recogniser, &symbol("zed", 6)))
        });
    }
    check::<Photo>();
    check::<Standard>();
    check::<Tiny>();
}

#[test]
fn a_symbol_never_taught_is_unknown_but_still_ranked() {
    let recogniser = standard(&["box", "ell"].repeat(3));
    let ranking = recogniser.classify(&symbol("plus", 9), &mut scratch(&recogniser)).unwrap();
    assert_eq!((ranking.known(), ranking.candidates().count()), (None, 2));
}

#[test]
fn an_empty_store_and_a_blank_frame_match_nothing() {
    assert_eq!(answer(&standard(&[]), &symbol("box", 9)), []);
    let mut recogniser = standard(&SYMBOLS);
    for level in [0, 90, 255] {
        let blank = MapBuf::from_fn(Shape::new(30, 30, 1), |_, _, _| level).unwrap();
        assert_eq!(answer(&recogniser, &blank), []);
        assert_eq!(
            recogniser.learn(&blank, "nothing", &mut scratch(&recogniser)),
            Err(Error::Blank)
        );
    }
}

#[test]
fn equal_examples_rank_in_the_order_of_learning() {
    fn check<P: Preset<'static> + Default>() {
        let mut recogniser = Recogniser::<P>::new().on_heap();
        for label in 0..12 {
            recogniser
                .learn(&symbol("box", 9), &label.to_string(), &mut scratch(&recogniser))
                .unwrap();
        }
        let found = answer(&recogniser, &symbol("box", 10));
        assert_eq!((&*found[0].0, found.len()), ("0", Ranking::CAPACITY), "{found:?}");
    }
    check::<Photo>();
    check::<Standard>();
    check::<Tiny>();
}

#[test]
fn a_full_store_is_an_error_and_loses_nothing() {
    const EXAMPLES: usize = 7;
    let mut memory = vec![0xa5; Recogniser::<Standard>::memory_bytes(EXAMPLES, 4) + 3];
    for offset in 0..4 {
        let memory = &mut memory[offset..][..Recogniser::<Standard>::memory_bytes(EXAMPLES, 4)];
        let mut recogniser =
            taught(Recogniser::<Standard>::new().with_memory(memory).unwrap(), &["plus"; EXAMPLES]);
        let (before, mut scratch) = (ModelBuf::of(&recogniser), scratch(&recogniser));
        assert_eq!(
            recogniser.learn(&symbol("box", 9), "box", &mut scratch),
            Err(Error::Full { capacity: EXAMPLES })
        );
        assert_eq!(ModelBuf::of(&recogniser), before);
        assert_eq!(recogniser.forget("plus"), Ok(EXAMPLES));
        assert_eq!(ModelBuf::of(&taught(recogniser, &SYMBOLS)), ModelBuf::of(&standard(&SYMBOLS)));
    }
}

#[test]
fn ten_classes_of_five_fit_111_kib_and_tinys_scratch_fits_2() {
    // A host's scratch is larger than a chip's, which `examples/firmware/run` measures.
    const { assert!(Recogniser::<Standard>::memory_bytes(50, 16) < 111 << 10) };
    const { assert!(Recogniser::<Tiny>::SCRATCH_BYTES < 2 << 10) };
}

#[test]
fn bad_calls_are_refused() {
    let (mut recogniser, frame) = (standard(&["box"]), symbol("plus", 9));
    let (file, mut scratch) = (ModelBuf::of(&recogniser), scratch(&recogniser));
    let mut opened = Recogniser::<Standard>::open(&file).unwrap();
    let colour = MapBuf::<u8>::zeros(Shape::new(9, 9, 2)).unwrap();
    for (result, cause) in [
        (recogniser.learn(&frame, "", &mut scratch), "1 to 255 bytes"),
        (recogniser.learn(&frame, &"é".repeat(128), &mut scratch), "1 to 255 bytes"),
        (recogniser.learn(&frame, "plus", &mut scratch[1..]), "scratch"),
        (recogniser.learn(&colour, "plus", &mut scratch), "channels"),
        (opened.learn(&frame, "plus", &mut scratch), "with_memory"),
        (opened.forget("box").map(drop), "with_memory"),
        (opened.with_memory(&mut [0; 100]).map(drop), "memory"),
    ] {
        assert!(result.unwrap_err().to_string().contains(cause), "{cause}");
    }
    assert_eq!(ModelBuf::of(&recogniser), file);
}

#[test]
fn a_fitted_model_learns_a_new_class_and_is_saved_with_it() {
    let labels = SYMBOLS[..3].repeat(5);
    let images: Vec<_> =
        labels.iter().enumerate().map(|(index, name)| symbol(name, 7 + index / 3)).collect();
    let (file, mut memory) = (fit_tiny(&images, &labels).unwrap(), [0; 1000]);
    let recogniser = Recogniser::<Tiny>::open(&file).unwrap().with_memory(&mut memory).unwrap();
    let file = ModelBuf::of(&taught(recogniser, &["zed"]));
    let reopened = Recogniser::<Tiny>::open(&file).unwrap();
    assert!(reopened.fitted_labels().chain(reopened.example_labels()).eq(SYMBOLS));
    for name in SYMBOLS {
        assert_eq!(answer(&reopened, &symbol(name, 12))[0].0, name);
    }
}

#[test]
fn blank_labelled_images_are_passed_over_unless_a_class_has_no_other() {
    let (square, plus) = (symbol("box", 9), symbol("plus", 9));
    let blank = MapBuf::zeros(plus.shape()).unwrap();
    let (clean, mixed) = ([square.clone(), plus.clone()], [square, blank, plus]);
    assert!(
        fit_tiny(&mixed, &["box", "plus", "plus"]).unwrap()
            == fit_tiny(&clean, &["box", "plus"]).unwrap()
    );
    assert!(
        fit_large(&mixed, &["box", "box", "plus"], &clean, 1).unwrap()
            == fit_large(&clean, &["box", "plus"], &clean, 1).unwrap()
    );
    assert_eq!(fit_tiny(&mixed, &["box", "nothing", "plus"]), Err(Error::Blank));
}

#[test]
fn blank_unlabelled_images_are_passed_over() {
    let (images, labels) = ([symbol("box", 9), symbol("plus", 9)], ["box", "plus"]);
    let blank = MapBuf::zeros(images[0].shape()).unwrap();
    let mixed = [blank.clone(), images[0].clone(), images[1].clone()];
    let file = fit_large(&images, &labels, &mixed, 1).unwrap();
    let recogniser = Recogniser::<Large>::open(&file).unwrap();
    assert_eq!(answer(&recogniser, &symbol("plus", 11))[0].0, "plus");
    assert_eq!(fit_large(&images, &labels, &[blank], 1), Err(Error::Blank));
    assert_eq!(fit_large(&images, &labels, &[], 1), Err(Error::Empty));
}

#[test]
fn hundreds_of_examples_need_no_more_than_64_kib_of_stack() {
    let work = || answer(&standard(&SYMBOLS.repeat(40)), &symbol("ell", 7))[0].0.clone();
    assert_eq!(
        std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap().join().unwrap(),
        "ell"
    );
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn forgetting_gives_the_model_that_never_learnt(
        names in prop::collection::vec(prop::sample::select(&SYMBOLS[..]), 0..12),
        forgotten in prop::sample::select(&SYMBOLS[..]),
    ) {
        let kept: Vec<_> = names.iter().copied().filter(|name| *name != forgotten).collect();
        let mut recogniser = standard(&names);
        prop_assert_eq!(recogniser.forget(forgotten), Ok(names.len() - kept.len()));
        prop_assert_eq!(ModelBuf::of(&recogniser), ModelBuf::of(&standard(&kept)));
    }
}
