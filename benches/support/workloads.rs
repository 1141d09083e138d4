//! Our side of each workload of `peers.py`, on random data of the same shapes.

use std::hint::black_box;

use ventral::classify::Examples;
use ventral::host::BankBuf;
use ventral::models::{Paper, Serre, Signature};
use ventral::recognise::Photo;
use ventral::search::Measure;
use ventral::*;

use super::{Call, encoding, signal, stay_on_this_thread, uniform};

/// One way to run a workload.
pub struct Variant {
    /// Items per call.
    pub batch: usize,
    pub call: Call,
}

pub const NAMES: &[&str] = &[
    "derived-l2",
    "derived-l1",
    "derived-l3",
    "local-histogram",
    "softmin",
    "signature",
    "serre",
    "nearest",
    "photo",
    "search-8",
    "search-16",
    "search-64",
    "signal",
    "signal-long",
];

/// The ways to run the workload of this name in `T`; none if it has no such form.
pub fn variants<T: Pixel>(name: &str) -> Vec<Variant> {
    let random = &mut Random::new(0);
    let single = |call| vec![Variant { batch: 1, call }];
    match name {
        "derived-l2" => single(derived::<T>(2.0, random)),
        "derived-l1" => single(derived::<T>(1.0, random)),
        "derived-l3" => single(derived::<T>(3.0, random)),
        "local-histogram" => single(local_histogram::<T>(random)),
        "signal" if size_of::<T>() == 1 => single(signal::classifying::<3>(200, random)),
        "signal-long" if size_of::<T>() == 1 => single(signal::classifying::<1>(1024, random)),
        "signature" => {
            let orbits = BankShape::new(32, Shape::new(28, 28, 1)).with_frames(64);
            let stacked = |batch| {
                let model = signature::<T>(orbits, 16, random);
                let images = uniform(Shape::new(batch * 28, 28, 1), random);
                Variant { batch, call: encoding::<f32, _>(model, images) }
            };
            [1, 64].map(stacked).into()
        }
        "serre" => {
            let image = Shape::new(256, 256, 1);
            let model = serre::<T>(image, Serre::<T>::PER_SIDE, random);
            single(encoding::<f32, _>(model, uniform(image, random)))
        }
        "nearest" => [1, 500]
            .map(|batch| Variant { batch, call: nearest::<T>([10_000, 784], L2, batch, random) })
            .into(),
        "photo" if size_of::<T>() == 1 => single(photo(Shape::new(64, 64, 3), 50, random)),
        "softmin" => {
            let map = uniform::<T>(Shape::new(11, 11, 500), random);
            single(encoding::<f32, _>(Pool::new(SoftMin(8.0), Global).of(), map))
        }
        "search-8" | "search-16" | "search-64" if size_of::<T>() == 1 => {
            let (frame, side) = (Shape::new(480, 640, 1), name["search-".len()..].parse().unwrap());
            let (found, call) = super::search::workload(frame, side, Measure::L2, random);
            assert!(found);
            single(call)
        }
        _ => Vec::new(),
    }
}

/// Classifies colour crops, from their pixels to a ranking of ten classes. Each has waves of its own,
/// so that none is a repeat.
pub fn photo(crop: Shape, examples: usize, random: &mut Random) -> Call {
    let mut waves = || waves(crop, random);
    let mut recogniser = Recogniser::<Photo>::new().on_heap();
    let mut scratch = vec![0; Recogniser::<Photo>::SCRATCH_BYTES];
    for example in 0..examples {
        recogniser.learn(&waves(), &(example % 10).to_string(), &mut scratch).unwrap();
    }
    let queries = [(); 16].map(|()| waves());
    let mut turns = (0..queries.len()).cycle();
    Box::new(move || {
        let query = black_box(&queries[turns.next().unwrap()]);
        black_box(recogniser.classify(query, &mut scratch).unwrap());
    })
}

/// The paper's model, with templates from random images.
pub fn paper_model<T: Pixel>(p: f32, random: &mut Random) -> Paper<'static, T, Lp> {
    let images: Vec<_> = (0..16).map(|_| uniform::<T>(Paper::<T>::IMAGE, random)).collect();
    let (storage, mut scratch) =
        (vec![0; Paper::<T>::STORAGE_BYTES].leak(), vec![0; Paper::<T>::SCRATCH_BYTES]);
    Paper::draw(Lp::new(p).unwrap(), &images, 0, storage, &mut scratch).unwrap()
}

fn derived<T: Pixel>(p: f32, random: &mut Random) -> Call {
    encoding::<f32, _>(paper_model::<T>(p, random), uniform(Paper::<T>::IMAGE, random))
}

/// Weights uniform in `-spread / 2..spread / 2`.
pub fn weights<C: Coefficient>(shape: BankShape, spread: f32, random: &mut Random) -> BankBuf<C> {
    random_bank(shape, |value| (value - 0.5) * spread, random)
}

/// Coefficients that `coefficient` makes from numbers uniform in 0..1.
pub fn random_bank<C: Coefficient>(
    shape: BankShape,
    coefficient: impl Fn(f32) -> f32,
    random: &mut Random,
) -> BankBuf<C> {
    let values = uniform::<f32>(Shape::new(shape.count, shape.frames, shape.window.len()), random);
    let element = |at: templates::Place| {
        (at.y * shape.window.width + at.x) * shape.window.channels + at.channel
    };
    BankBuf::from_fn(shape, |at| {
        coefficient(values.view().cell(at.template, at.frame)[element(at)])
    })
    .unwrap()
}

fn local_histogram<T: Pixel>(random: &mut Random) -> Call {
    let bank = weights::<T::Weight>(BankShape::new(32, Shape::new(7, 7, 1)), 1.0, random);
    let cells = Cells::spanning(Activation::Sigmoid { gain: 1.0 }, -2.0..=2.0, 4);
    encoding::<T, _>(
        Layer::new(bank, Dot).cells(cells).pool(Mean, Square::<7, 3>),
        uniform(Shape::new(28, 28, 1), random),
    )
}

pub fn signature<T: Pixel>(
    orbits: BankShape,
    thresholds: usize,
    random: &mut Random,
) -> Signature<'static, BankBuf<T::Weight>> {
    let cells = Cells::spanning(Activation::Sigmoid { gain: 1.0 }, -4.0..=4.0, thresholds);
    Signature::new(weights(orbits, 1.0 / 8.0, random), Dot, cells)
}

pub fn serre<T: Pixel>(image: Shape, per_side: usize, random: &mut Random) -> Serre<'static, T> {
    let storage = vec![0; Serre::<T>::storage_bytes(per_side)].leak();
    let mut scratch = vec![0; Serre::<T>::scratch_bytes_for(per_side, image)];
    Serre::draw(per_side, &[uniform::<T>(image, random)], 0, storage, &mut scratch).unwrap()
}

/// `batch` queries among `count` examples of `len` elements.
pub fn nearest<T: Pixel>(
    [count, len]: [usize; 2],
    metric: impl Metric<T> + Sync + 'static,
    batch: usize,
    random: &mut Random,
) -> Call {
    let [stored, queries] =
        [count, batch].map(|count| uniform::<T>(Shape::new(count, 1, len), random).into_vec());
    let labels = vec![(); count];
    stay_on_this_thread();
    Box::new(move || {
        let examples = Examples::new(&stored, len, &labels).unwrap();
        if batch == 1 {
            black_box(examples.nearest(black_box(&queries), metric).unwrap());
        } else {
            black_box(examples.nearest_batch(&queries, metric).unwrap());
        }
    })
}

/// A picture of bent stripes, with a tint and noise.
pub fn waves(crop: Shape, random: &mut Random) -> host::MapBuf<u8> {
    let [a, b, c, d, tint] = [(); 5].map(|()| 24.0 * random.uniform() - 12.0);
    let pixel = |y: usize, x: usize, channel: usize| {
        let (y, x) = (y as f32 / crop.height as f32, x as f32 / crop.width as f32);
        let wave = (a * x + b * y + 2.0 * (c * x + d * y).sin()).sin();
        (128.0 + 70.0 * wave + 2.0 * tint * channel as f32 + 4.0 * random.normal()) as u8
    };
    host::MapBuf::from_fn(crop, pixel).unwrap()
}
