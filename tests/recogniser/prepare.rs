//! Input preparation.

use proptest::prelude::*;
use ventral::host::MapBuf;
use ventral::prepare::{Ink, Preparation};
use ventral::{AsMap, Error, MapView, Random, Shape};

use crate::common::{cases, random_map};
use crate::{SYMBOLS, drawn, symbol};

fn prepared_as(ink: Ink, frame: &impl AsMap<Element = u8>) -> Vec<u8> {
    let mut square = vec![0xa5; 32 * 32];
    assert!(Preparation { ink, ..Preparation::new(32) }.apply(frame, &mut square).unwrap());
    square
}

fn prepared(frame: &impl AsMap<Element = u8>) -> Vec<u8> {
    prepared_as(Ink::Either, frame)
}

fn redrawn(frame: &MapBuf<u8>, mut pixel: impl FnMut(usize, usize, u8) -> u8) -> MapBuf<u8> {
    MapBuf::from_fn(frame.shape(), |y, x, _| pixel(y, x, frame.view().row(y)[x])).unwrap()
}

/// In grey levels, on average.
fn difference(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).map(|(a, b)| usize::from(a.abs_diff(*b))).sum::<usize>() / a.len()
}

#[test]
fn polarity_stride_and_place_change_no_bit() {
    for name in SYMBOLS {
        let frame = drawn(name, 60, [30, 30], 10);
        let expected = prepared(&frame);
        assert_eq!(prepared(&redrawn(&frame, |_, _, pixel| !pixel)), expected);
        assert_eq!(prepared(&drawn(name, 60, [14, 41], 10)), expected);
        let padded: Vec<u8> =
            frame.view().rows().flat_map(|row| [row, &[200; 7]].concat()).collect();
        assert_eq!(prepared(&MapView::strided(&padded, frame.shape(), 67).unwrap()), expected);
    }
}

#[test]
fn size_light_noise_specks_and_scanner_edges_change_little() {
    let mut random = Random::new(1);
    for name in SYMBOLS {
        let frame = drawn(name, 500, [150, 320], 60);
        let expected = prepared(&frame);
        let photo = |y, x, ink| {
            (f32::from(230 - ink / 2) * (1.0 - (x + y / 2) as f32 / 2500.0) + 4.0 * random.normal())
                as u8
        };
        let ruled = |y: usize, x: usize, ink| {
            (if y % 40 < 2 && ink == 0 { 195 } else { 220 } - ink / 2) + (x * y % 5) as u8
        };
        let variants = [
            ("ruled", redrawn(&frame, ruled)),
            ("large", drawn(name, 1100, [550, 550], 500)),
            ("faint", redrawn(&frame, |_, _, ink| 120 + ink / 20)),
            ("photo", redrawn(&frame, photo)),
            (
                "speck",
                redrawn(&frame, |y, x, ink| if (y / 4, x / 4) == (115, 8) { 255 } else { ink }),
            ),
            ("edge", redrawn(&frame, |y, x, ink| if y.min(x) < 3 { 255 } else { ink })),
        ];
        for (variant, frame) in variants {
            let found = difference(&prepared(&frame), &expected);
            assert!(found < 8, "{name}, {variant}: {found}");
        }
    }
}

#[test]
fn a_lean_is_removed_and_a_diagonal_is_kept() {
    let bar = |tenths: usize| {
        let pixel = |y: usize, x: usize, _| {
            255 * u8::from((40..160).contains(&y) && x.abs_diff(20 + y * tenths / 10) < 8)
        };
        prepared(&MapBuf::from_fn(Shape::new(200, 200, 1), pixel).unwrap())
    };
    assert!(difference(&bar(2), &bar(0)) < 8);
    assert!(difference(&bar(10), &bar(0)) > 30);
}

#[test]
fn a_hairline_in_a_large_frame_stays_whole() {
    let frame = MapBuf::from_fn(Shape::new(2000, 2000, 1), |y, x, _| {
        255 * u8::from(x == 777 && (200..1800).contains(&y))
    })
    .unwrap();
    assert!(
        prepared(&frame)
            .chunks(32)
            .skip(5)
            .take(22)
            .all(|row| row.iter().any(|&pixel| pixel > 200))
    );
}

#[test]
fn a_fixed_polarity_finds_a_symbol_that_fills_the_border() {
    let loose = symbol("zed", 9);
    let tight = loose.view().crop(5, 5, 19, 19).unwrap();
    assert!(difference(&prepared_as(Ink::Light, &tight), &prepared(&loose)) < 2);
}

#[test]
fn bad_frames_and_parameters_are_refused() {
    let (frame, wide) = (symbol("box", 9), MapBuf::<u8>::zeros(Shape::new(1, 16_385, 1)).unwrap());
    assert!(matches!(
        Preparation::new(8).apply(&wide, &mut [0; 64]),
        Err(Error::TooLarge { limit: 16_384, .. })
    ));
    assert!(matches!(Preparation::new(8).apply(&frame, &mut [0; 63]), Err(Error::Mismatch { .. })));
    assert!(matches!(Preparation::new(0).apply(&frame, &mut []), Err(Error::Parameter(_))));
    assert_eq!(Preparation::new(8).apply(&[0u8; 0], &mut [0; 64]), Err(Error::Empty));
}

proptest! {
    #![proptest_config(cases(200))]

    /// Tests are built with overflow checks, so this also covers the fixed-point ranges.
    #[test]
    fn any_frame_gives_full_contrast_or_nothing(
        (height, width) in prop_oneof![9 => (1usize..70, 1usize..70), 1 => (1usize..4, Just(16_384usize)), 1 => (Just(16_384usize), 1usize..4)],
        side in 8u8..40,
        span in 10u8..=80,
        ink in prop::sample::select(&[Ink::Either, Ink::Dark, Ink::Light][..]),
        sparseness in prop::sample::select(&[1usize, 3, 50, 5000][..]),
        seed: u64,
    ) {
        let mut random = Random::new(seed);
        let dense = random_map::<u8>(Shape::new(height, width, 1), &mut random);
        let frame = redrawn(&dense, |_, _, pixel| if random.below(sparseness) == 0 { pixel } else { 0 });
        let mut square = vec![0xa5; usize::from(side).pow(2)];
        let shows = Preparation { side, span, ink, lift_shadows: seed % 2 == 0 }.apply(&frame, &mut square).unwrap();
        let strongest = square.iter().max();
        prop_assert!(strongest == Some(&0) || (shows && strongest == Some(&255)));
    }
}

#[test]
fn one_pixel_anywhere_may_make_a_channel_the_clearest_tone() {
    for (at, colour, expected) in
        [(0, [200, 200, 0], 0), (149, [0, 200, 200], 0), (70, [0, 0, 200], 22)]
    {
        let (mut pixels, mut grey) = ([[200, 200, 200, 255]; 150], [9; 150]);
        pixels[at][..3].copy_from_slice(&colour);
        ventral::prepare::grey_from_rgba(&pixels, &mut grey).unwrap();
        assert_eq!(grey, core::array::from_fn(|index| if index == at { expected } else { 200 }));
    }
}

#[test]
fn transparency_around_a_card_is_more_of_the_card() {
    let pixel = |index: usize| match (index / 20).abs_diff(10).max((index % 20).abs_diff(10)) {
        0..2 => [255; 4],
        2..7 => [10, 10, 10, 255],
        _ => [0; 4],
    };
    let mut grey = [0; 400];
    ventral::prepare::grey_from_rgba(&core::array::from_fn::<_, 400, _>(pixel), &mut grey).unwrap();
    assert_eq!([grey[0], grey[5 * 20 + 5], grey[10 * 20 + 10]], [10, 10, 255]);
}

#[test]
fn clutter_along_the_border_changes_little() {
    let mut random = Random::new(2);
    type Clutter = fn(usize, usize) -> bool;
    let kinds: [(&str, Clutter); 5] = [
        ("bezel", |y, x| y.min(x) < 12),
        ("three sides", |y, x| y.min(x) < 9 || x > 108),
        ("four sides", |y, x| y.min(x) < 14 || y.max(x) > 105),
        ("table", |y, x| y + x / 8 > 105),
        ("corner", |y, x| y + x > 212),
    ];
    for name in SYMBOLS {
        let frame = drawn(name, 120, [55, 60], 25);
        for (kind, is_clutter) in kinds {
            let mut photo = |cluttered: bool| {
                let level =
                    |y, x, ink: u8| if cluttered && is_clutter(y, x) { 30 } else { 190 - ink / 2 };
                prepared(&redrawn(&frame, |y, x, ink| level(y, x, ink) + random.below(7) as u8))
            };
            let found = difference(&photo(true), &photo(false));
            assert!(found < 6, "{name}, {kind}: {found}");
        }
    }
}

#[test]
fn a_thick_box_in_a_photograph_is_no_bezel() {
    let mut random = Random::new(3);
    let wall = |y: usize, x: usize, _| {
        255 * u8::from((25..50).contains(&y.abs_diff(60).max(x.abs_diff(60))))
    };
    let drawing = MapBuf::from_fn(Shape::new(120, 120, 1), wall).unwrap();
    let photo = redrawn(&drawing, |_, _, ink| 190 - ink / 2 + random.below(7) as u8);
    assert!(difference(&prepared(&photo), &prepared(&drawing)) < 10);
}

#[test]
fn a_ragged_thing_that_fills_the_frame_is_no_noise() {
    let mut random = Random::new(4);
    let pixel = |y: usize, x: usize, _| match (y % 27, x % 27) {
        (0, 0) => 2 * u8::from(y > x),
        _ => 40 + random.below(200) as u8,
    };
    prepared(&MapBuf::from_fn(Shape::new(28, 28, 1), pixel).unwrap());
}

#[test]
fn a_slanted_edge_may_pass_close_to_a_symbol() {
    let frame = drawn("plus", 120, [55, 60], 25);
    let on_table = redrawn(&frame, |y, x, ink| if y + x / 8 > 96 { 255 } else { ink });
    assert!(difference(&prepared(&on_table), &prepared(&frame)) < 12);
}

#[test]
fn a_dim_patch_with_a_glint_is_no_shadow() {
    let pixel = |y: usize, x: usize, _| match (y, x) {
        (0..2, 12..16) => 255,
        (_, 6..22) => 60,
        _ => 0,
    };
    prepared(&MapBuf::from_fn(Shape::new(28, 28, 1), pixel).unwrap());
}

#[test]
fn a_symbol_that_touches_the_border_is_no_clutter() {
    let tee = |margin: usize| {
        let inked = |y: usize, x: usize| y < 40 && x < 40 && (y < 6 || (17..23).contains(&x));
        let pixel = |y: usize, x: usize, _| {
            255 * u8::from(inked(y.wrapping_sub(margin), x.wrapping_sub(margin)))
        };
        prepared(&MapBuf::from_fn(Shape::new(40 + 2 * margin, 40 + 2 * margin, 1), pixel).unwrap())
    };
    assert!(difference(&tee(0), &tee(8)) < 3);
}
