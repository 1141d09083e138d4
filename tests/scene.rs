//! Taught digits in a photographed puzzle, on every backend.

mod common;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use common::{cases, random_map, same_on_every_backend};
use image::{GrayImage, imageops};
use proptest::prelude::*;
use ventral::prepare::{Format, Frame};
use ventral::recognise::Photo;
use ventral::scene::{Finder, Thing, sort_in_reading_order};
use ventral::*;

const DIGITS: &str = "5267119461398571417968423";

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/data/sudoku").join(name)
}

fn read(path: &Path) -> GrayImage {
    image::open(path).unwrap().into_luma8()
}

fn frame(picture: &GrayImage) -> Frame<'_> {
    Frame::new(picture, picture.width() as usize, picture.height() as usize, Format::Grey).unwrap()
}

fn taught(with_others: bool) -> &'static Recogniser<'static, Photo> {
    let mut digits = Recogniser::<Photo>::new().on_heap();
    let scratch = &mut vec![0; Recogniser::<Photo>::SCRATCH_BYTES];
    let files = |folder| {
        walkdir::WalkDir::new(data(folder))
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| entry.path().is_file())
    };
    for file in files("examples") {
        let label = file.path().parent().unwrap().file_name().unwrap().to_str().unwrap();
        digits.learn(&frame(&read(file.path())), label, scratch).unwrap();
    }
    for file in files("other").filter(|_| with_others) {
        digits.learn_other(&frame(&read(file.path())), scratch).unwrap();
    }
    Box::leak(Box::new(digits))
}

fn finder(recogniser: &'static Recogniser<Photo>) -> Finder<'static> {
    let storage = &mut vec![0xa5; Finder::STORAGE_BYTES + 1].leak()[1..];
    Finder::new(recogniser, storage, &mut vec![0x5a; Finder::FITTING_BYTES + 1][1..]).unwrap()
}

static FINDER: LazyLock<Finder> = LazyLock::new(|| finder(taught(true)));

fn reading(mut things: Vec<Thing>) -> String {
    sort_in_reading_order(&mut things);
    things.iter().map(|thing| thing.label).collect()
}

#[test]
fn a_puzzle_is_read_with_and_without_counter_examples() {
    let puzzle = read(&data("puzzle.png"));
    assert_eq!(reading(FINDER.things(&frame(&puzzle)).unwrap()), DIGITS);
    assert_eq!(reading(finder(taught(false)).things(&frame(&puzzle)).unwrap()), DIGITS);
}

#[test]
fn every_backend_and_format_finds_the_same() {
    let (recogniser, top) =
        (taught(false), imageops::crop_imm(&read(&data("puzzle.png")), 0, 0, 200, 60).to_image());
    let things = same_on_every_backend(|| finder(recogniser).things(&frame(&top)).unwrap());
    let yuyv: Vec<_> = top.iter().flat_map(|level| [*level, 128]).collect();
    let others =
        finder(recogniser).things(&Frame::new(&yuyv, 200, 60, Format::Yuyv).unwrap()).unwrap();
    let places = |things: &[Thing]| {
        Vec::from_iter(things.iter().map(|thing| (thing.x, thing.y, thing.presence)))
    };
    assert_eq!(places(&things), places(&others));
    assert_eq!(reading(things), DIGITS[..3]);
}

#[test]
fn a_thing_is_found_once_wherever_bands_and_zones_meet() {
    // Ten pixels are three sites, so every copy lies on the sites in the same way.
    let digit = read(&data("examples/3/01.png"));
    let mut presences = Vec::new();
    for offset in (0..80).step_by(10) {
        let mut picture = GrayImage::from_pixel(500, 380, digit[(8, 8)]);
        imageops::replace(&mut picture, &digit, 310 + offset, 200 + offset);
        let [thing] = FINDER.things(&frame(&picture)).unwrap()[..] else { panic!("at {offset}") };
        let error = (thing.x - offset as f32 - 329.5).hypot(thing.y - offset as f32 - 219.5);
        assert!(thing.label == "3" && error < 4.0, "{thing:?}");
        presences.push(thing.presence);
    }
    assert!(
        presences.iter().all(|presence| (presence - presences[0]).abs() < 0.01),
        "{presences:?}"
    );
}

#[test]
fn other_sizes_need_a_range_and_things_may_overhang() {
    let puzzle = read(&data("puzzle.png"));
    let row = imageops::crop_imm(&puzzle, 0, 0, 384, 56).to_image();
    let larger = imageops::resize(&row, 691, 101, imageops::FilterType::Triangle);
    let things = FINDER.scales(1.4..=2.2).things(&frame(&larger)).unwrap();
    assert!(things.iter().all(|thing| (60.0..89.0).contains(&thing.width)), "{things:?}");
    assert_eq!(reading(things), DIGITS[..5]);
    let tight = imageops::crop_imm(&puzzle, 0, 18, 384, 30).to_image();
    assert_eq!(reading(FINDER.things(&frame(&tight)).unwrap()), DIGITS[..5]);
}

#[test]
fn rows_may_slope() {
    let at = |label, x: f32, row: f32| {
        let mut thing = Thing::default();
        (thing.label, thing.x, thing.y, thing.height) = (label, x, 30.0 * row - 0.3 * x, 20.0);
        thing
    };
    let things = [
        ("e", 20.0, 1.0),
        ("c", 40.0, 0.0),
        ("a", 0.0, 0.0),
        ("f", 40.0, 1.0),
        ("d", 0.0, 1.0),
        ("b", 20.0, 0.0),
    ];
    assert_eq!(reading(things.map(|(label, x, row)| at(label, x, row)).into()), "abcdef");
}

#[test]
fn empty_frames_hold_nothing_and_bad_requests_are_refused() {
    let noise = random_map::<u8>(Shape::new(120, 160, 1), &mut Random::new(0));
    for picture in
        [GrayImage::new(160, 120), GrayImage::from_raw(160, 120, noise.into_vec()).unwrap()]
    {
        assert_eq!(FINDER.things(&frame(&picture)).unwrap(), []);
    }
    let blank = GrayImage::new(50, 50);
    for finder in [FINDER.scales(2.0..=1.0), FINDER.scales(0.1..=1.0), FINDER.threshold(f32::NAN)] {
        assert!(finder.things(&frame(&blank)).is_err());
    }
    assert!(FINDER.find(&frame(&blank), &mut [], &mut [0; 999]).is_err());
    let (untaught, scratch) =
        (Recogniser::<Photo>::new().on_heap(), &mut [0; Finder::FITTING_BYTES]);
    assert!(Finder::new(&untaught, &mut [0; Finder::STORAGE_BYTES], scratch).is_err());
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn the_constant_scratch_serves_any_frame(seed: u64, height in 1..120usize, width in 1..300usize, least in 16..90usize) {
        let picture = random_map::<u8>(Shape::new(height, width, 1), &mut Random::new(seed));
        let scale = (least as f32 + 0.5) / 40.0;
        let scratch = &mut vec![0xff; Finder::scratch_bytes([height, width], [least; 2]) + 1][1..];
        let (finder, room) = (FINDER.scales(scale..=1.2 * scale).threshold(-9.0), &mut [Thing::default(); 2]);
        let things = finder.find(&Frame::of_map(picture.view()).unwrap(), room, scratch).unwrap();
        prop_assert!(things.iter().all(|thing| (thing.x + thing.y + thing.presence).is_finite()));
    }
}
