//! Parts at known poses in drawn scenes, on every backend.

mod common;

use common::{cases, random_map, same_on_every_backend};
use proptest::prelude::*;
use ventral::host::{self, MapBuf};
use ventral::search::{Location, Part, Poses};
use ventral::*;

/// The grey at a point of a thing whose centre is at 0, 0, if the thing is there.
type Thing<'a> = &'a dyn Fn(f32, f32) -> Option<f32>;

fn at(x: f32, y: f32, degrees: f32, scale: f32) -> Location {
    Location { x, y, degrees, scale, distance: 0.0 }
}

/// Each pixel is the mean of 3 x 3 points, of the last thing that is there or of the ground.
fn draw(shape: Shape, ground: Thing, thing: Thing, places: &[Location], noise: f32) -> MapBuf<u8> {
    let turns: Vec<_> = places.iter().map(|place| place.degrees.to_radians().sin_cos()).collect();
    let grey = |x: f32, y: f32| {
        let on_top = places.iter().zip(&turns).rev().find_map(|(place, (sine, cosine))| {
            let (x, y) = ((x - place.x) / place.scale, (y - place.y) / place.scale);
            thing(cosine * x + sine * y, cosine * y - sine * x)
        });
        on_top.or_else(|| ground(x, y)).unwrap_or(0.0)
    };
    let random = &mut Random::new(7);
    let picture = MapBuf::from_fn(shape, |y, x, _| {
        let offset = |tap: u8| (f32::from(tap) - 1.0) / 3.0;
        let greys = (0..9).map(|tap| grey(x as f32 + offset(tap % 3), y as f32 + offset(tap / 3)));
        (greys.sum::<f32>() / 9.0 + noise * random.normal() + 0.5) as u8
    });
    picture.unwrap()
}

fn template(thing: Thing) -> MapBuf<u8> {
    draw(Shape::new(64, 64, 1), &plain, thing, &[at(31.5, 31.5, 0.0, 1.0)], 0.0)
}

fn scene(ground: Thing, thing: Thing, places: &[Location]) -> MapBuf<u8> {
    draw(Shape::new(150, 230, 1), ground, thing, places, 4.0)
}

fn plain(_: f32, _: f32) -> Option<f32> {
    Some(50.0)
}

/// Squares of random greys, bent so that their edges have all directions.
fn patchwork(seed: u64) -> impl Fn(f32, f32) -> Option<f32> {
    let greys = random_map::<u8>(Shape::new(32, 32, 1), &mut Random::new(seed));
    move |x, y| {
        let index = |at: f32, other: f32| {
            ((at + 0.012 * other * (other % 40.0)) / 11.0 + 320.0) as usize % 32
        };
        Some(greys.view().row(index(y, x))[index(x, y)].into())
    }
}

fn card(seed: u64) -> impl Fn(f32, f32) -> Option<f32> {
    let patches = patchwork(seed);
    move |x, y| patches(x, y).filter(|_| x.abs().max(y.abs()) < 32.0)
}

fn clip(x: f32, y: f32) -> Option<f32> {
    ((21.0..27.0).contains(&x.hypot(y)) && x < y.abs()).then_some(200f32)
}

/// From storage and scratch that are neither aligned nor zeroed.
fn locate(
    frame: &MapBuf<u8>,
    template: &MapBuf<u8>,
    mask: Option<&MapBuf<u8>>,
    poses: Poses,
    threshold: f32,
) -> Vec<Location> {
    same_on_every_backend(|| {
        let storage = &mut vec![0xa5; Part::storage_bytes(template.shape()) + 1][1..];
        let part = match mask {
            Some(mask) => Part::masked(template, mask, poses, storage),
            None => Part::new(template, poses, storage),
        };
        let scratch = &mut vec![0xff; Part::scratch_bytes(frame.shape()) + 3][3..];
        part.unwrap()
            .within(threshold)
            .find(frame, &mut [Location::default(); 12], scratch)
            .unwrap()
            .to_vec()
    })
}

/// Each place is found once and nothing else is. Angles count modulo `symmetry`.
#[track_caller]
fn assert_found(found: &[Location], places: &[Location], symmetry: f32, tolerance: f32) {
    let is_at = |found: &Location, place: &Location| {
        let turn =
            (found.degrees - place.degrees + symmetry / 2.0).rem_euclid(symmetry) - symmetry / 2.0;
        let errors =
            [found.x - place.x, found.y - place.y, turn / 2.0, 30.0 * (found.scale - place.scale)];
        errors.iter().all(|error| error.abs() <= tolerance)
    };
    assert_eq!(found.len(), places.len(), "{found:?}");
    assert!(places.iter().all(|place| found.iter().any(|found| is_at(found, place))), "{found:?}");
    assert!(found.is_sorted_by_key(|found| found.distance));
}

proptest! {
    #![proptest_config(cases(8))]

    #[test]
    fn a_card_is_found_in_uneven_light_under_a_cover(seed: u64, degrees in 0f32..360.0, scale in 0.8f32..1.25, x in 60f32..170.0, covered: bool) {
        let card = card(seed);
        let seen = |x, y| card(x, y).map(|grey| if covered && x < -16.0 { 90.0 } else { 30.0 + grey * (0.6 + y / 200.0) });
        let places = [at(x, 74.3, degrees, scale)];
        let frame = scene(&patchwork(!seed), &seen, &places);
        let found = locate(&frame, &template(&card), None, Poses::ANY_ANGLE.scales(0.8..=1.25), Part::PRESENT);
        assert_found(&found, &places, 360.0, 0.2);
    }
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn no_shape_or_range_panics(seed: u64, sides in [1..70usize, 1..70usize, 1..90usize, 1..90usize], first in -400f32..400.0, scale in 0.3f32..10.0, masked: bool) {
        let random = &mut Random::new(seed);
        let template = random_map::<u8>(Shape::new(sides[0], sides[1], 1), random);
        let mask = MapBuf::from_fn(template.shape(), |y, x, _| u8::from(!masked || (x / 7 + y / 9) % 3 > 0)).unwrap();
        let buffer = random_map::<u8>(Shape::new(sides[2], sides[3] + 2, 1), random);
        let frame = buffer.view().crop(0, 2, sides[2], sides[3]).unwrap();
        let poses = Poses::UPRIGHT.degrees(first..=first + 40.0).scales(scale..=(1.2 * scale).min(10.0));
        let mut storage = vec![0; Part::storage_bytes(template.shape())];
        if let Ok(part) = Part::masked(&template, &mask, poses, &mut storage) {
            for found in part.locations(&frame, 3).unwrap() {
                prop_assert!((found.x + found.y).is_finite() && (0.0..=1.0).contains(&found.distance));
                prop_assert!((first..=first + 40.0).contains(&found.degrees) && found.scale >= scale);
            }
        }
    }
}

#[test]
fn clips_that_interlock_touch_and_overhang_are_all_found() {
    let places = [
        at(60.0, 60.0, 20.0, 1.0),
        at(72.0, 75.0, 200.0, 1.0),
        at(125.5, 80.0, 300.0, 1.0),
        at(212.0, 40.0, 100.0, 1.0),
    ];
    let found = locate(
        &scene(&plain, &clip, &places),
        &template(&clip),
        None,
        Poses::ANY_ANGLE,
        Part::PRESENT,
    );
    assert_found(&found, &places, 360.0, 0.4);
}

#[test]
fn symmetric_parts_are_found_once_and_nearly_symmetric_ones_at_their_angle() {
    let ring = |x: f32, y: f32| (10.0..26.0).contains(&x.hypot(y)).then_some(200f32);
    let square = |x: f32, y: f32| (x.abs().max(y.abs()) < 22.0).then_some(200f32);
    let gear = |x: f32, y: f32| {
        let rim = 26.0 + (9.0 * (12.0 * y.atan2(x)).sin()).clamp(-2.5, 2.5);
        (x.hypot(y) < rim && (x - 12.0).hypot(y) > 5.0).then_some(200f32)
    };
    let places = [at(50.2, 50.0, 33.0, 1.0), at(150.0, 90.6, 257.0, 1.0)];
    for (thing, symmetry) in [(&ring as Thing, 0.01), (&square, 90.0), (&gear, 360.0)] {
        let found = locate(
            &scene(&plain, thing, &places),
            &template(thing),
            None,
            Poses::ANY_ANGLE,
            Part::PRESENT,
        );
        assert_found(&found, &places, symmetry, 0.1);
    }
}

#[test]
fn a_plain_cut_out_is_found_by_its_outline_on_either_ground() {
    let outline = template(&clip);
    let mask = MapBuf::from_fn(outline.shape(), |y, x, _| u8::from(outline.view().row(y)[x] > 125))
        .unwrap();
    let places = [at(50.0, 50.0, 70.0, 1.0), at(170.0, 90.0, 310.0, 1.0)];
    let frame = scene(&|x, _| Some(if x < 110.0 { 90.0 } else { 250.0 }), &clip, &places);
    let flat = MapBuf::zeros(mask.shape()).unwrap();
    assert_found(
        &locate(&frame, &flat, Some(&mask), Poses::ANY_ANGLE, Part::PRESENT),
        &places,
        360.0,
        0.5,
    );
}

#[test]
fn what_a_mask_hides_does_not_count() {
    let (card, places) = (card(3), [at(100.0, 70.0, 140.0, 1.0)]);
    let spoilt = template(&|x, y| if x > 0.0 { clip(-x, y) } else { card(x, y) });
    let mask = MapBuf::from_fn(spoilt.shape(), |_, x, _| u8::from(x < 32)).unwrap();
    let found = locate(&scene(&plain, &card, &places), &spoilt, Some(&mask), Poses::ANY_ANGLE, 0.1);
    assert_found(&found, &places, 360.0, 0.2);
}

#[test]
fn an_absent_part_is_far_and_ranges_are_kept() {
    let (card, places) = (card(1), [at(100.0, 70.0, -8.0, 1.0)]);
    let (frame, sought) = (scene(&patchwork(2), &card, &places), template(&card));
    let found = host::locate(&frame, &sought, Poses::UPRIGHT.degrees(-10.0..=10.0)).unwrap();
    assert_found(&found, &places, 720.0, 0.1);
    let found = locate(&frame, &sought, None, Poses::UPRIGHT.degrees(20.0..=60.0), f32::INFINITY);
    assert!(found[0].distance > 0.5 && (20.0..=60.0).contains(&found[0].degrees), "{found:?}");
    let blank = MapBuf::zeros(frame.shape()).unwrap();
    assert_eq!(locate(&blank, &sought, None, Poses::ANY_ANGLE, f32::INFINITY), []);
}

#[test]
fn a_large_frame_is_searched_throughout() {
    let (sought, corners) = (template(&card(5)), [(0, 0), (1336, 2036), (530, 775), (600, 1570)]);
    let mut frame = MapBuf::zeros(Shape::new(1400, 2100, 1)).unwrap();
    for (y, x) in corners {
        frame.view_mut().crop(y, x, 64, 64).unwrap().convert_from(&sought).unwrap();
    }
    let places = corners.map(|(y, x)| at(x as f32 + 31.5, y as f32 + 31.5, 0.0, 1.0));
    assert_found(&host::locate(&frame, &sought, Poses::ANY_ANGLE).unwrap(), &places, 360.0, 0.05);
}

#[test]
fn memory_is_small_and_bad_requests_are_refused() {
    const BYTES: usize =
        Part::storage_bytes(Shape::new(120, 160, 1)) + Part::scratch_bytes(Shape::new(480, 640, 1));
    const { assert!(BYTES < 1_200_000) };

    let (sought, any) = (template(&clip), Poses::ANY_ANGLE);
    assert!(host::locate(&sought, &Map::<u8, 30, 30>::zeros(), any).is_err());
    assert!(host::locate(&Map::<u8, 30, 30, 3>::zeros(), &sought, any).is_err());
    for poses in [
        any.degrees(9.0..=0.0),
        any.degrees(0.0..=f32::NAN),
        any.scales(0.0..=1.0),
        any.scales(0.1..=1.0),
    ] {
        assert!(matches!(host::locate(&sought, &sought, poses), Err(Error::Parameter(_))));
    }
    assert!(Part::new(&sought, any, &mut [0; 999]).is_err());
    let mut storage = vec![0; Part::storage_bytes(sought.shape())];
    let part = Part::new(&sought, any, &mut storage).unwrap();
    assert!(part.best(&sought, &mut [0; 999]).is_err());
    assert_eq!(part.within(f32::NAN).locations(&sought, 1), Err(Error::NotFinite));
}
