//! The first stage, against comparing a query with every example; and the files that have sketches.

use std::sync::LazyLock;

use ventral::flash::{Flash, Region};
use ventral::format::Header;
use ventral::host::{MapBuf, ModelBuf};
use ventral::recognise::{Large, Photo, Preset};
use ventral::{Random, Recogniser, Standard, include_model};

use crate::common::same_on_every_backend;
use crate::many::blotted;
use crate::mock_flash::MockFlash;
use crate::photo::snapshot;
use crate::unsketched::unsketched;
use crate::{SYMBOLS, answer, scratch, symbol};

type Shot = (&'static str, MapBuf<u8>);

static STANDARD_V3: &[u8] = include_model!("../fixtures/standard-v3.ventral");
static PHOTO_V3: &[u8] = include_model!("../fixtures/photo-v3.ventral");
static LARGE_V1: &[u8] = include_model!("../fixtures/large-v1.ventral");

/// More than `Photo` links.
static PHOTOGRAPHS: LazyLock<Vec<Shot>> = LazyLock::new(|| photographs(230, 1));

fn symbols(count: usize, seed: u64) -> Vec<Shot> {
    let random = &mut Random::new(seed);
    SYMBOLS.iter().cycle().take(count).map(|name| (*name, blotted(name, 12, random))).collect()
}

/// Each has a colour of its own, and few are repeats.
fn photographs(count: usize, seed: u64) -> Vec<Shot> {
    let random = &mut Random::new(seed);
    let shot = |name: &&'static str| {
        let photograph = snapshot(name, [(); 3].map(|()| 0.4 + 0.6 * random.uniform()), random);
        let (shape, mut pixels) = (photograph.shape(), photograph.into_vec());
        for corner in [(); 14].map(|()| 60 * random.below(52) + random.below(52)) {
            (0..8).for_each(|y| pixels[3 * (corner + 60 * y)..][..24].fill(30));
        }
        (*name, MapBuf::from_vec(pixels, shape).unwrap())
    };
    SYMBOLS.iter().cycle().take(count).map(shot).collect()
}

fn after<'a, P: Preset<'a>>(recogniser: Recogniser<'a, P>, shots: &[Shot]) -> ModelBuf {
    let mut recogniser = recogniser.on_heap();
    let mut scratch = scratch(&recogniser);
    shots.iter().for_each(|(label, frame)| recogniser.learn(frame, label, &mut scratch).unwrap());
    ModelBuf::of(&recogniser)
}

/// Checks that both files give the same labels, and that the first mostly finds one of the nearest examples.
fn assert_alike<'a, P: Preset<'a>>(files: [&'a ModelBuf; 2], queries: &[Shot], among: usize) {
    let both = files.map(|file| Recogniser::<P>::open(file).unwrap());
    let mut same_nearest = 0;
    for (_, query) in queries {
        let [screened, exhaustive] = both.each_ref().map(|model| answer(model, query).remove(0));
        assert_eq!(screened.0, exhaustive.0, "{}", P::NAME);
        let [screened, exhaustive] = both.each_ref().map(|model| {
            let mut nearest = Vec::new();
            model.nearest(query, &mut scratch(model), |it| nearest.push(it)).unwrap();
            nearest
        });
        same_nearest += usize::from(exhaustive[..among].contains(&screened[0]));
    }
    assert!(10 * same_nearest >= 9 * queries.len(), "{}: {same_nearest}", P::NAME);
}

/// `Photo`'s records from 180 to 223 had links before they had sketches.
fn unsketched_photographs(file: &ModelBuf) -> ModelBuf {
    let model = Recogniser::<Photo>::open(file).unwrap();
    let repeats = Vec::from_iter(model.examples().map(|example| example.is_repeat));
    assert!(repeats.iter().filter(|is_repeat| !**is_repeat).count() > 190);
    unsketched::<Photo>(file, 192, |at| {
        let index = repeats[..at].iter().filter(|is_repeat| !**is_repeat).count();
        vec![0xff; if !repeats[at] && (180..224).contains(&index) { 8 * index } else { 0 }]
    })
}

#[test]
fn a_shortlist_answers_as_all_examples_do() {
    let (shots, queries) = (symbols(200, 1), symbols(20, 2));
    for count in [50, 200] {
        let file = after(Recogniser::<Standard>::new().on_heap(), &shots[..count]);
        let old = unsketched::<Standard>(&file, 128, |_| vec![]);
        assert_alike::<Standard>([&file, &old], &queries, 1);
    }
    let file = after(Recogniser::<Standard<f32>>::new().on_heap(), &shots[..50]);
    let old = unsketched::<Standard<f32>>(&file, 128, |_| vec![]);
    assert_alike::<Standard<f32>>([&file, &old], &queries[..10], 1);

    let file = after(Recogniser::<Large>::open(LARGE_V1).unwrap(), &shots);
    assert_alike::<Large>([&file, &unsketched::<Large>(&file, 256, |_| vec![])], &queries, 1);
}

#[test]
fn guessed_links_answer_as_measured_ones_on_every_backend() {
    let file = after(Recogniser::<Photo>::new().on_heap(), &PHOTOGRAPHS);
    let (old, queries) = (unsketched_photographs(&file), photographs(12, 2));
    // The two learn their weights from different examples, which reorders the nearest.
    assert_alike::<Photo>([&file, &old], &queries, 5);
    let photos = Recogniser::<Photo>::open(&file).unwrap();
    same_on_every_backend(|| answer(&photos, &queries[0].1));

    // The old file's spare links go when it gets its sketches.
    let upgraded = after(Recogniser::<Photo>::open(&old).unwrap(), &queries[..1]);
    assert!(upgraded == after(photos, &queries[..1]));
}

#[test]
fn neither_a_burst_nor_a_large_class_fills_the_shortlist() {
    let burst = vec![("plus", symbol("plus", 9)); 100];
    let file = after(Recogniser::<Standard>::new().on_heap(), &[burst, symbols(12, 1)].concat());
    let (model, mut voters) = (Recogniser::<Standard>::open(&file).unwrap(), 0);
    model.nearest(&symbol("plus", 9), &mut scratch(&model), |_| voters += 1).unwrap();
    assert_eq!(voters, 13);

    // An example that is too far to be shortlisted gets a place as a class of its own.
    let (random, query) = (&mut Random::new(3), symbol("box", 10));
    let mut shots = Vec::from_iter((0..50).map(|_| ("many", blotted("box", 10, random))));
    let file = after(Recogniser::<Standard>::new().on_heap(), &shots);
    let (model, mut voters) = (Recogniser::<Standard>::open(&file).unwrap(), Vec::new());
    model.nearest(&query, &mut scratch(&model), |voter| voters.push(voter)).unwrap();
    shots[model.examples().position(|example| !voters.contains(&example)).unwrap()].0 = "one";
    let file = after(Recogniser::<Standard>::new().on_heap(), &shots);
    let found = answer(&Recogniser::<Standard>::open(&file).unwrap(), &query);
    assert!(found.iter().any(|(label, _)| label == "one"), "{found:?}");
}

#[test]
fn an_old_file_gets_its_sketches_when_it_learns_if_there_is_room() {
    let shots = symbols(30, 1);
    let expected = after(Recogniser::<Standard>::new().on_heap(), &shots);
    let shorter = after(Recogniser::<Standard>::new().on_heap(), &shots[..29]);
    let old = unsketched::<Standard>(&shorter, 128, |_| vec![]);
    let (open, (label, frame)) = (|| Recogniser::<Standard>::open(&old).unwrap(), &shots[29]);
    let scratch = &mut scratch(&open());

    let mut memory = vec![0; Recogniser::<Standard>::memory_bytes(30, 4)];
    let tight = memory.len() - 29 * 128;
    let without = unsketched::<Standard>(&expected, 128, |_| vec![]);
    for (len, expected) in [(memory.len(), &expected), (tight, &without)] {
        let mut model = open().with_memory(&mut memory[..len]).unwrap();
        model.learn(frame, label, scratch).unwrap();
        assert!(ModelBuf::of(&model) == *expected);
    }

    let mut flash = MockFlash::<16>::new(200);
    let len = flash.bytes.len() as u32;
    let region: &mut dyn Flash = &mut Region::mapped(&mut flash, 0..len, |it| &it.bytes).unwrap();
    open().in_flash(&mut *region).unwrap().learn(frame, label, scratch).unwrap();
    assert!(ModelBuf::of(&open().in_flash(region).unwrap()) == expected);
}

/// Every later release must open these files and give these answers. Never write them again.
#[test]
fn released_sketches_are_those_of_today_and_give_their_answers() {
    fn check<P: Preset<'static>>(released: &'static [u8], today: ModelBuf, best: u16) {
        assert!(Header::read(released).unwrap().version == 4 && *today == *released, "{}", P::NAME);
        let found = answer(&Recogniser::<P>::open(released).unwrap(), &symbol("plus", 11));
        assert_eq!(found[0], ("plus".to_owned(), best), "{}", P::NAME);
    }
    let shots = symbols(20, 1);
    check::<Standard>(
        include_model!("../fixtures/standard-v4.ventral"),
        after(Recogniser::<Standard>::open(STANDARD_V3).unwrap(), &shots),
        825,
    );
    check::<Photo>(
        include_model!("../fixtures/photo-v4.ventral"),
        after(Recogniser::<Photo>::open(PHOTO_V3).unwrap(), &shots[..1]),
        801,
    );
    check::<Large>(
        include_model!("../fixtures/large-v4.ventral"),
        after(Recogniser::<Large>::open(LARGE_V1).unwrap(), &shots[..1]),
        1000,
    );
}
