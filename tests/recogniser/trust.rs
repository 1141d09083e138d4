//! Knowing when not to answer, however unevenly it was taught.

use std::fs::File;
use std::io::Read;

use flate2::read::GzDecoder;
use proptest::prelude::*;
use ventral::host::{MapBuf, ModelBuf, fit_tiny};
use ventral::recognise::{Photo, Preset};
use ventral::{Random, Recogniser, Shape, Standard, Tiny};

use crate::common::cases;
use crate::{SYMBOLS, answer, drawn, scratch, symbol, taught};

fn known<'a, P: Preset<'a>>(recogniser: &Recogniser<'a, P>, frame: &MapBuf<u8>) -> Option<String> {
    let ranking = recogniser.classify(frame, &mut scratch(recogniser)).unwrap();
    ranking.known().map(|found| found.label.to_owned())
}

/// A symbol bent by a random wave of this many pixels.
fn bent(name: &str, pixels: f32, random: &mut Random) -> MapBuf<u8> {
    let (straight, waves) = (drawn(name, 48, [24, 24], 15), [(); 4].map(|()| random.uniform()));
    let moved = |at: usize, along: usize, wave: &[f32]| {
        ((at as f32 + pixels * ((0.1 + 0.2 * wave[0]) * along as f32 + 6.3 * wave[1]).sin())
            as usize)
            .min(47)
    };
    let pixel =
        |y, x, _| straight.as_slice()[48 * moved(y, x, &waves[..2]) + moved(x, y, &waves[2..])];
    MapBuf::from_fn(Shape::new(48, 48, 1), pixel).unwrap()
}

fn of_bent<P: Preset<'static> + Default>(
    classes: &[(&str, usize)],
    random: &mut Random,
) -> Recogniser<'static, P> {
    let mut recogniser = Recogniser::<P>::new().on_heap();
    let mut scratch = scratch(&recogniser);
    for &(name, count) in classes {
        (0..count)
            .for_each(|_| recogniser.learn(&bent(name, 3.0, random), name, &mut scratch).unwrap());
    }
    recogniser
}

#[test]
fn a_frame_with_nothing_in_it_is_unknown() {
    fn check<P: Preset<'static> + Default>() {
        type Light = fn(f32, f32) -> f32;
        let lights: [(&str, Light, f32); 7] = [
            ("grain", |_, _| 120.0, 6.0),
            ("static", |_, _| 128.0, 70.0),
            ("darkness", |_, _| 1.0, 3.0),
            ("vignetting", |u, v| 200.0 - 70.0 * (u * u + v * v), 3.0),
            ("shadow", |u, _| 150.0 + 40.0 * (12.0 * u).tanh(), 3.0),
            ("slanted shadow", |u, v| 150.0 + 40.0 * (30.0 * (u + v - 0.5)).tanh(), 2.0),
            ("falling light", |u, v| 130.0 + 50.0 * u + 20.0 * v, 2.0),
        ];
        let random = &mut Random::new(1);
        for count in [1, 5] {
            let recogniser = of_bent::<P>(&SYMBOLS.map(|name| (name, count)), random);
            for (side, (kind, light, noise)) in
                [40, 200].into_iter().flat_map(|side| lights.map(|light| (side, light)))
            {
                let unit = |at: usize| 2.0 * at as f32 / side as f32 - 1.0;
                let pixel = |y, x, _| (light(unit(x), unit(y)) + noise * random.normal()) as u8;
                let frame = MapBuf::from_fn(Shape::new(side, side, 1), pixel).unwrap();
                assert_eq!(known(&recogniser, &frame), None, "{}: {kind}, {side} pixels", P::NAME);
            }
        }
    }
    check::<Photo>();
    check::<Standard>();
    check::<Tiny>();
}

#[test]
fn one_class_keeps_its_own_and_rejects_the_others() {
    fn check<P: Preset<'static> + Default>() {
        let random = &mut Random::new(2);
        let recogniser = of_bent::<P>(&[("zed", 5)], random);
        let kept = SYMBOLS.map(|name| {
            (0..10).filter(|_| known(&recogniser, &bent(name, 2.0, random)).is_some()).count()
        });
        assert!(kept[3] >= 8 && kept[..3].iter().sum::<usize>() <= 2, "{}: {kept:?}", P::NAME);
    }
    check::<Photo>();
    check::<Standard>();
    check::<Tiny>();
}

#[test]
fn repeats_change_no_answer() {
    fn check<P: Preset<'static> + Default>() {
        let random = &mut Random::new(3);
        let examples = Vec::from_iter(
            SYMBOLS.repeat(2).into_iter().map(|name| (name, bent(name, 3.0, random))),
        );
        let [once, often] = [1, 40].map(|times| {
            let mut recogniser = Recogniser::<P>::new().on_heap();
            let mut scratch = scratch(&recogniser);
            for (name, frame) in &examples {
                let times = if *name == "box" { 1 } else { times };
                (0..times).for_each(|_| recogniser.learn(frame, name, &mut scratch).unwrap());
            }
            recogniser
        });
        assert_eq!((once.len(), often.len()), (8, 242));
        for name in SYMBOLS {
            let query = bent(name, 3.0, random);
            assert_eq!(
                once.classify(&query, &mut scratch(&once)),
                often.classify(&query, &mut scratch(&once))
            );
        }
    }
    check::<Photo>();
    check::<Standard>();
    check::<Tiny>();
}

/// The bundled sample's images of each digit.
fn digits() -> [Vec<MapBuf<u8>>; 10] {
    let unpacked = |name: &str, header: usize| {
        let path =
            format!("{}/examples/data/mnist/train-{name}-ubyte.gz", env!("CARGO_MANIFEST_DIR"));
        let mut bytes = Vec::new();
        GzDecoder::new(File::open(path).unwrap()).read_to_end(&mut bytes).unwrap();
        bytes.split_off(header)
    };
    let (images, labels) = (unpacked("images-idx3", 16), unpacked("labels-idx1", 8));
    let mut digits = [const { Vec::new() }; 10];
    for (pixels, label) in images.chunks(784).zip(labels) {
        digits[usize::from(label)]
            .push(MapBuf::from_vec(pixels.to_vec(), Shape::new(28, 28, 1)).unwrap());
    }
    digits
}

/// Tiny, fitted to the first images of some digits.
fn fitted(digits: &[Vec<MapBuf<u8>>], counts: &[(usize, usize)]) -> ModelBuf {
    let lessons = counts.iter().flat_map(|&(digit, count)| {
        digits[digit][..count].iter().map(move |image| (image.clone(), digit.to_string()))
    });
    let (images, labels): (Vec<_>, Vec<_>) = lessons.unzip();
    fit_tiny(&images, &labels).unwrap()
}

#[test]
fn a_class_of_one_is_recalled_beside_large_ones_as_beside_small_ones() {
    fn recalled<P: Preset<'static>>(
        mut recogniser: Recogniser<'static, P>,
        fives: &[MapBuf<u8>],
    ) -> usize {
        let (mut scratch, mut recalled) = (scratch(&recogniser), 0);
        for example in &fives[..5] {
            recogniser.learn(example, "5", &mut scratch).unwrap();
            recalled +=
                fives[5..25].iter().filter(|image| answer(&recogniser, image)[0].0 == "5").count();
            recogniser.forget("5").unwrap();
        }
        recalled
    }
    fn check<P: Preset<'static> + Default>(digits: &[Vec<MapBuf<u8>>]) {
        let [balanced, uneven] = [1, 50].map(|others| {
            let mut recogniser = Recogniser::<P>::new().on_heap();
            let mut scratch = scratch(&recogniser);
            for digit in [3, 8, 9] {
                for image in &digits[digit][..others] {
                    recogniser.learn(image, &digit.to_string(), &mut scratch).unwrap();
                }
            }
            recalled(recogniser, &digits[5])
        });
        assert!(uneven + 10 >= balanced, "{}: {uneven} against {balanced} of 100", P::NAME);
    }
    let digits = digits();
    check::<Standard>(&digits);
    check::<Tiny>(&digits);
}

#[test]
fn a_fit_stores_what_a_readout_could_not_name_and_sets_its_bar() {
    let digits = digits();
    let kept = |file: &ModelBuf, digit: usize| {
        let recogniser = Recogniser::<Tiny>::open(file).unwrap();
        digits[digit][50..90].iter().filter(|image| known(&recogniser, image).is_some()).count()
    };
    // The scores of two classes add up to 1, so a bar of 0.4 on them would reject nothing.
    for counts in [&[(0, 20)][..], &[(0, 20), (7, 20)]] {
        let file = fitted(&digits, counts);
        let (own, strange) = (kept(&file, 0), [1, 2, 3, 8].map(|digit| kept(&file, digit)));
        assert!(own >= 30 && strange.iter().sum::<usize>() <= 80, "{counts:?}: {own}, {strange:?}");
    }
    let file = fitted(&digits, &[(3, 40), (5, 1), (8, 40)]);
    let uneven = Recogniser::<Tiny>::open(&file).unwrap();
    assert!(uneven.fitted_labels().eq(["3", "8"]) && uneven.example_labels().eq(["5"]));

    let twice = digits.each_ref().map(|images| [&images[..5], &images[..5]].concat());
    assert!(fitted(&twice, &[(2, 10), (6, 10)]) == fitted(&digits, &[(2, 5), (6, 5)]));
}

#[test]
fn a_fit_to_five_images_a_class_rejects_most_strangers() {
    let digits = digits();
    let [mut own, mut strange] = [0, 0];
    for parity in 0..2 {
        let file = fitted(&digits, &[0, 2, 4, 6, 8].map(|digit| (digit + parity, 5)));
        let recogniser = Recogniser::<Tiny>::open(&file).unwrap();
        assert!(recogniser.examples().next().is_none());
        for (digit, images) in digits.iter().enumerate() {
            let kept = images[50..90].iter().filter(|image| known(&recogniser, image).is_some());
            *(if digit % 2 == parity { &mut own } else { &mut strange }) += kept.count();
        }
    }
    assert!(own >= 300 && strange <= 160, "{own} and {strange} of 400");
}

#[test]
fn counter_examples_make_their_like_unknown_and_are_no_class() {
    fn check<P: Preset<'static> + Default>() {
        let plain = taught(Recogniser::<P>::new().on_heap(), &["box", "plus"]);
        let mut broken = symbol("box", 9);
        broken.as_mut_slice().chunks_mut(28).skip(10).take(9).for_each(|row| row[14..].fill(0));
        assert_eq!(known(&plain, &broken).as_deref(), Some("box"), "{}", P::NAME);

        let mut wary = taught(Recogniser::<P>::new().on_heap(), &["box", "plus"]);
        wary.learn_other(&broken, &mut scratch(&wary)).unwrap();
        let mut wary =
            Recogniser::<P>::open(Box::leak(Box::new(ModelBuf::of(&wary)))).unwrap().on_heap();
        assert_eq!(
            (known(&wary, &broken), known(&wary, &symbol("box", 9))),
            (None, Some("box".into()))
        );
        assert!(
            wary.len() == 2
                && wary.example_labels().eq(["box", "plus"])
                && answer(&wary, &broken).len() == 2
        );
        assert_eq!((wary.forget(""), wary.forget_others()), (Ok(0), Ok(1)));
        assert_eq!(answer(&wary, &broken), answer(&plain, &broken));
    }
    check::<Photo>();
    check::<Standard>();
    check::<Tiny>();
}

#[test]
fn it_names_the_nearest_examples_and_can_leave_one_out() {
    fn check<P: Preset<'static> + Default>() {
        let (recogniser, query) =
            (taught(Recogniser::<P>::new().on_heap(), &SYMBOLS), symbol("ell", 9));
        let (mut nearest, mut scratch) = (Vec::new(), scratch(&recogniser));
        recogniser.nearest(&query, &mut scratch, |example| nearest.push(example)).unwrap();
        assert_eq!((nearest.len(), Some(nearest[0])), (4, recogniser.examples().nth(2)));
        assert!(recogniser.preset().draw(nearest[0].features, &mut [0; _]) > 0);
        let without = recogniser.classify_without(2, &query, &mut scratch).unwrap();
        assert!(
            without.candidates().count() == 3
                && without.candidates().all(|found| found.label != "ell")
        );
        assert!(recogniser.classify_without(4, &query, &mut scratch).is_err());
    }
    check::<Photo>();
    check::<Standard>();
    check::<Tiny>();
}

proptest! {
    #![proptest_config(cases(16))]

    #[test]
    fn forgetting_among_repeats_and_counter_examples_gives_the_model_that_never_learnt(
        lessons in prop::collection::vec((0usize..4, 0u64..3), 1..14),
        forgotten in 0usize..3,
    ) {
        let learnt = |skipped: usize| {
            let mut recogniser = Recogniser::from_preset(Photo::of_size(48, 48)).on_heap();
            for &(class, seed) in lessons.iter().filter(|lesson| lesson.0 != skipped) {
                let (frame, scratch) = (bent(SYMBOLS[class], 4.0, &mut Random::new(seed)), &mut scratch(&recogniser));
                match class {
                    3 => recogniser.learn_other(&frame, scratch).unwrap(),
                    _ => recogniser.learn(&frame, SYMBOLS[class], scratch).unwrap(),
                }
            }
            recogniser
        };
        let (mut all, never) = (learnt(4), learnt(forgotten));
        all.forget(SYMBOLS[forgotten]).unwrap();
        prop_assert_eq!(ModelBuf::of(&all), ModelBuf::of(&never));
        prop_assert_eq!(answer(&all, &symbol("ell", 9)), answer(&never, &symbol("ell", 9)));
    }
}
