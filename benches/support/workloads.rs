//! Our side of each workload of `peers.py`, on random data of the same shapes.

use std::hint::black_box;

use ventral::classify::Examples;
use ventral::host::BankBuf;
use ventral::models::{Paper, Serre, Signature};
use ventral::*;

use super::{Call, encoding, uniform};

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
    "search-8",
    "search-16",
    "search-64",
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
        "signature" => {
            [1, 64].map(|batch| Variant { batch, call: signature::<T>(batch, random) }).into()
        }
        "serre" => single(serre::<T>(random)),
        "nearest" => {
            [1, 500].map(|batch| Variant { batch, call: nearest::<T>(batch, random) }).into()
        }
        "softmin" => {
            let map = uniform::<T>(Shape::new(11, 11, 500), random);
            single(encoding::<f32, _>(Pool::new(SoftMin(8.0), Global).of(), map))
        }
        "search-8" | "search-16" | "search-64" if size_of::<T>() == 1 => {
            single(super::search::workload(name["search-".len()..].parse().unwrap(), random))
        }
        _ => Vec::new(),
    }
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
    let values = uniform::<f32>(Shape::new(shape.count, shape.frames, shape.window.len()), random);
    let element = |at: templates::Place| {
        (at.y * shape.window.width + at.x) * shape.window.channels + at.channel
    };
    BankBuf::from_fn(shape, |at| {
        (values.view().cell(at.template, at.frame)[element(at)] - 0.5) * spread
    })
    .unwrap()
}

fn local_histogram<T: Pixel>(random: &mut Random) -> Call {
    let bank = weights::<T::Weight>(BankShape::new(32, Shape::new(7, 7, 1)), 1.0, random);
    let cells = Cells::spanning(Activation::Sigmoid { gain: 1.0 }, -2.0, 2.0, 4);
    encoding::<T, _>(
        Layer::new(bank, Dot).cells(cells).pool(Mean, Square::<7, 3>),
        uniform(Shape::new(28, 28, 1), random),
    )
}

fn signature<T: Pixel>(batch: usize, random: &mut Random) -> Call {
    let orbits = weights::<T::Weight>(
        BankShape::new(32, Shape::new(28, 28, 1)).with_frames(64),
        1.0 / 8.0,
        random,
    );
    let cells = Cells::spanning(Activation::Sigmoid { gain: 1.0 }, -4.0, 4.0, 16);
    encoding::<f32, _>(
        Signature::new(orbits, Dot, cells),
        uniform(Shape::new(batch * 28, 28, 1), random),
    )
}

fn serre<T: Pixel>(random: &mut Random) -> Call {
    let (count, [source, image]) =
        (Serre::<T>::PER_SIDE, [(); 2].map(|()| uniform::<T>(Shape::new(256, 256, 1), random)));
    let (storage, mut scratch) = (
        vec![0; Serre::<T>::storage_bytes(count)].leak(),
        vec![0; Serre::<T>::scratch_bytes_for(count, image.shape())],
    );
    encoding::<f32, _>(Serre::draw(count, &[source], 0, storage, &mut scratch).unwrap(), image)
}

fn nearest<T: Pixel>(batch: usize, random: &mut Random) -> Call {
    let [stored, queries] =
        [10_000, batch].map(|count| uniform::<T>(Shape::new(count, 1, 784), random).into_vec());
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    Box::new(move || {
        let examples = Examples::new(&stored, 784, &[(); 10_000]).unwrap();
        if batch == 1 {
            black_box(examples.nearest(black_box(&queries), L2).unwrap());
        } else {
            black_box(one_thread.install(|| examples.nearest_batch(&queries, L2)).unwrap());
        }
    })
}
