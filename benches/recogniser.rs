//! Preparing, learning and classifying, by the size of the frame and of the store.

mod support;

use std::borrow::Borrow;
use std::hint::black_box;
use std::time::Instant;

use support::workloads::{photo, waves};
use support::{is_wanted, print_micros, report};
use ventral::host::{MapBuf, fit_text};
use ventral::prepare::Preparation;
use ventral::recognise::{Describe, Large, Literal, Photo, Preset, Text};
use ventral::{Audio, Random, Recogniser, Shape, Signal, Sound, Standard, Tiny, include_model};

/// A random closed curve that fills most of the frame's height.
fn scribble(height: usize, width: usize, random: &mut Random) -> MapBuf<u8> {
    let (lobes, phase) = ((2 + random.below(4)) as f32, 6.3 * random.uniform());
    let pixel = |y: usize, x: usize, _| {
        let [y, x] = [(y, height), (x, width)]
            .map(|(at, size)| (2.0 * at as f32 - size as f32) / height as f32);
        255 * u8::from((y.hypot(x) - 0.5 - 0.2 * (lobes * y.atan2(x) + phase).sin()).abs() < 0.1)
    };
    MapBuf::from_fn(Shape::new(height, width, 1), pixel).unwrap()
}

fn prepare() {
    for (height, width) in [(28, 28), (120, 160), (480, 640), (1080, 1920)] {
        let (frame, mut square) = (scribble(height, width, &mut Random::new(1)), [0; 32 * 32]);
        report(&format!("prepare/{width}x{height}"), &mut || {
            black_box(Preparation::new(32).apply(black_box(&frame), &mut square).unwrap());
        });
    }
}

/// Times a recogniser as it learns more and more inputs. Their labels say nothing about them.
fn store<'a, P, I, Owned>(name: &str, new: Recogniser<'a, P>, mut input: impl FnMut() -> Owned)
where
    P: Preset<'a> + Describe<I>,
    I: ?Sized,
    Owned: Borrow<I>,
{
    let (mut recogniser, mut scratch) = (new.on_heap(), vec![0; Recogniser::<P>::SCRATCH_BYTES]);
    let queries = [(); 64].map(|()| input());
    let mut queries = queries.iter().map(Owned::borrow).cycle();
    for examples in [10, 100, 1000, 10_000] {
        let [classifying, learning] =
            ["classify", "learn"].map(|job| format!("{name}/{job}/{examples}"));
        if !is_wanted(&classifying) && !is_wanted(&learning) {
            continue;
        }
        let inputs =
            Vec::from_iter((recogniser.len()..examples).map(|at| (input(), (at % 10).to_string())));
        let start = Instant::now();
        for (input, label) in &inputs {
            recogniser.learn(input.borrow(), label, &mut scratch).unwrap();
        }
        print_micros(&learning, start.elapsed().as_secs_f64() * 1e6 / inputs.len() as f64);
        report(&classifying, &mut || {
            black_box(recogniser.classify(queries.next().unwrap(), &mut scratch).unwrap());
        });
    }
}

fn symbols<'a, P: Preset<'a>>(name: &str, new: Recogniser<'a, P>) {
    let random = &mut Random::new(2);
    store::<_, MapBuf<u8>, _>(name, new, || blotted(random));
}

/// A scribble with a few strokes across it, so that it repeats no other.
fn blotted(random: &mut Random) -> MapBuf<u8> {
    let mut pixels = scribble(28, 28, random).into_vec();
    for step in [1, 28, 29, 27] {
        let start = 28 * (5 + random.below(11)) + 9 + random.below(9);
        (0..7).for_each(|along| pixels[start + along * step..][..2].fill(255));
    }
    MapBuf::from_vec(pixels, Shape::new(28, 28, 1)).unwrap()
}

/// Three tones that glide and swell at random, in each of `channels`.
fn tones(len: usize, channels: usize, highest: f32, random: &mut Random) -> Vec<f32> {
    let tones = Vec::from_iter((0..3 * channels).map(|_| [(); 4].map(|()| random.uniform())));
    let sample = |at: usize| {
        let (step, time) = ((at / channels) as f32, (at / channels) as f32 / len as f32);
        let tone = |[from, to, phase, swell]: &[f32; 4]| {
            let turn = highest * step * (from + 0.5 * (to - from) * time);
            0.2 * (turn + 6.3 * phase).sin() * (9.0 * swell * time).cos()
        };
        tones[3 * (at % channels)..][..3].iter().map(tone).sum()
    };
    (0..len * channels).map(sample).collect()
}

fn letters(random: &mut Random) -> String {
    (0..64).map(|_| char::from(b"eeettaaooinshrdlucmfwypvbg    "[random.below(30)])).collect()
}

fn main() {
    prepare();
    let random = &mut Random::new(3);
    symbols("standard-u8", Recogniser::<Standard<u8>>::new().on_heap());
    symbols("standard-f32", Recogniser::<Standard<f32>>::new().on_heap());
    symbols("tiny", Recogniser::<Tiny>::new().on_heap());
    let large = include_model!("../tests/fixtures/large-v1.ventral");
    symbols("large", Recogniser::<Large>::open(large).unwrap());
    let paper = include_model!("../tests/fixtures/paper-v1.ventral");
    symbols("literal", Recogniser::<Literal>::open(paper).unwrap());

    let (photos, crop) = (Recogniser::<Photo>::new().on_heap(), Shape::new(64, 64, 3));
    store::<_, MapBuf<u8>, _>("photo", photos, || waves(crop, random));
    let signals = Recogniser::<Signal<3>>::new().on_heap();
    store::<_, [f32], _>("signal", signals, || tones(200, 3, 0.3, random));
    let sounds = Recogniser::<Sound>::new().on_heap();
    store("sound", sounds, || Audio::new(&*tones(4000, 1, 2.0, random).leak(), 8000));
    let texts = Vec::from_iter((0..100).map(|at| ((at % 2).to_string(), letters(random))));
    let texts = fit_text(&texts).unwrap();
    store::<_, str, _>("text", Recogniser::<Text>::open(&texts).unwrap(), || letters(random));

    for (height, width, channels) in
        [(32, 20, 3), (48, 48, 1), (64, 64, 3), (120, 160, 3), (480, 640, 3)]
    {
        let mut call = photo(Shape::new(height, width, channels), 50, &mut Random::new(3));
        report(&format!("photo/classify/{width}x{height}x{channels}/50"), &mut call);
    }
}
