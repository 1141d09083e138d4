//! The preset for photographs, and rotation.

use proptest::prelude::*;
use ventral::host::{MapBuf, ModelBuf};
use ventral::recognise::{AnyAngle, Photo, Preset};
use ventral::{Error, Random, Recogniser, Shape, Standard};

use crate::common::{cases, random_map, same_on_every_backend};
use crate::{SYMBOLS, answer, drawn, scratch};

/// A symbol off its place, in either polarity, in uneven light and with grain, tinted by `tint`.
pub fn snapshot(name: &str, tint: [f32; 3], random: &mut Random) -> MapBuf<u8> {
    let ink = drawn(name, 60, [27 + random.below(7), 27 + random.below(7)], 15 + random.below(5));
    let (contrast, slope) = ([-70.0, 50.0][random.below(2)], random.uniform());
    let pixel = |y: usize, x: usize, channel: usize| {
        let level =
            110.0 + slope * x as f32 + contrast * f32::from(ink.as_slice()[60 * y + x]) / 255.0;
        (level * tint[channel] + 5.0 * random.normal()) as u8
    };
    MapBuf::from_fn(Shape::new(60, 60, 3), pixel).unwrap()
}

#[test]
fn bare_light_is_known_only_to_a_class_of_mostly_such_examples() {
    let random = &mut Random::new(3);
    let mut shot = |name: Option<&str>| match name {
        Some(name) => snapshot(name, [1.0; 3], random),
        None => {
            let pixel = |_, x: usize, _| (60.0 + 2.0 * x as f32 + random.normal()) as u8;
            MapBuf::from_fn(Shape::new(60, 60, 1), pixel).unwrap()
        }
    };
    for (things, is_known) in [(1, true), (4, false)] {
        let mut recogniser = Recogniser::<Photo>::new().on_heap();
        let scratch = &mut scratch(&recogniser);
        for name in SYMBOLS.map(Some).into_iter().take(things).chain([None]) {
            recogniser.learn(&shot(name), "marks", scratch).unwrap();
        }
        assert_eq!(recogniser.classify(&shot(None), scratch).unwrap().known().is_some(), is_known);
    }
}

#[test]
fn the_examples_decide_whether_shape_or_colour_counts() {
    const TINTS: [[f32; 3]; 4] =
        [[1.0, 0.6, 0.6], [0.6, 1.0, 0.6], [0.6, 0.6, 1.0], [1.0, 1.0, 0.5]];
    for by_colour in [false, true] {
        let (mut recogniser, random) = (Recogniser::<Photo>::new().on_heap(), &mut Random::new(1));
        let mut shot = |class: usize, other: usize| {
            let [shape, tint] = if by_colour { [other, class] } else { [class, other] };
            snapshot(SYMBOLS[shape], TINTS[tint], random)
        };
        for (class, other) in (0..12).map(|at| (at / 3, (at / 3 + at % 3) % 4)) {
            recogniser
                .learn(&shot(class, other), &class.to_string(), &mut scratch(&recogniser))
                .unwrap();
        }
        // No class has been seen in this combination.
        for class in 0..4 {
            assert_eq!(answer(&recogniser, &shot(class, (class + 3) % 4))[0].0, class.to_string());
        }
    }
}

#[test]
fn a_model_at_any_angle_knows_turned_pictures_and_is_saved_so() {
    fn check<P: Preset<'static> + AnyAngle + Default>() {
        let turned = |name: &str, degrees: f32| {
            let (upright, (sine, cosine)) =
                (drawn(name, 80, [40, 40], 20), degrees.to_radians().sin_cos());
            let pixel = |y: usize, x: usize, _| {
                let (u, v) = (x as f32 - 39.5, y as f32 - 39.5);
                let [x, y] = [cosine * u - sine * v, sine * u + cosine * v]
                    .map(|at| ((at + 40.0) as usize).min(79));
                upright.as_slice()[80 * y + x]
            };
            MapBuf::from_fn(Shape::new(80, 80, 1), pixel).unwrap()
        };
        let mut recogniser = Recogniser::<P>::new().at_any_angle().on_heap();
        for name in SYMBOLS {
            recogniser.learn(&turned(name, 0.0), name, &mut scratch(&recogniser)).unwrap();
        }
        let reopened =
            Recogniser::<P>::open(Box::leak(Box::new(ModelBuf::of(&recogniser)))).unwrap();
        for (name, degrees) in SYMBOLS.into_iter().zip([38.0, 52.0, 200.0, 277.0]) {
            let ranking =
                reopened.classify(&turned(name, degrees), &mut scratch(&reopened)).unwrap();
            assert_eq!(ranking.known().map(|found| found.label), Some(name), "{}", P::NAME);
        }
    }
    check::<Photo>();
    check::<Standard>();
}

#[test]
fn no_number_of_examples_takes_more_than_4_kb_each() {
    assert!((1..2000).all(|count| Recogniser::<Photo>::memory_bytes(count, 16) <= 4096 * count));
}

#[test]
fn it_remembers_the_size_of_its_first_example() {
    let mut recogniser = Recogniser::<Photo>::new().on_heap();
    for shape in [Shape::new(32, 20, 3), Shape::new(9, 9, 1)] {
        recogniser
            .learn(&random_map::<u8>(shape, &mut Random::new(1)), "a", &mut scratch(&recogniser))
            .unwrap();
    }
    let file = ModelBuf::of(&recogniser);
    assert_eq!(Recogniser::<Photo>::open(&file).unwrap().preset().example_size(), Some([32, 20]));
}

proptest! {
    #![proptest_config(cases(12))]

    /// Tests are built with overflow checks, so this also covers the fixed-point ranges.
    #[test]
    fn any_crops_give_the_same_bits_on_every_backend(seed: u64, any_angle in prop::bool::weighted(0.1)) {
        same_on_every_backend(|| {
            let (new, random) = (Recogniser::<Photo>::new(), &mut Random::new(seed));
            let mut recogniser = if any_angle { new.at_any_angle() } else { new }.on_heap();
            let mut crop = || {
                let shape = Shape::new(1 + random.below(90), 1 + random.below(90), 1 + 2 * random.below(2));
                random_map::<u8>(shape, random)
            };
            for label in ["a", "b", "a", "b"] {
                let learnt = recogniser.learn(&crop(), label, &mut scratch(&recogniser));
                assert!(matches!(learnt, Ok(()) | Err(Error::Blank)));
            }
            (ModelBuf::of(&recogniser), answer(&recogniser, &crop()))
        });
    }
}
