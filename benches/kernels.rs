//! Each kernel and the workloads of `compare`, on every backend. Arguments filter by name.

mod support;

use std::hint::black_box;

use support::workloads::{self, weights};
use support::{Call, encoding, report, uniform};
use ventral::host::BankBuf;
use ventral::*;

const IMAGE: Shape = Shape::new(28, 28, 1);

fn kernels<T: Pixel>() -> Vec<(String, Call)> {
    let random = &mut Random::new(0);
    let (image, window) = (uniform::<T>(IMAGE, random), Shape::new(5, 5, 1));
    let mut calls: Vec<(String, Call)> = Vec::new();
    for p in [1.0, 2.0, 3.0, 2.5, f32::INFINITY] {
        let (lp, [a, b]) = (Lp::new(p).unwrap(), [(); 2].map(|()| uniform::<T>(IMAGE, random)));
        calls.push((
            format!("pair/p={p}"),
            Box::new(move || _ = black_box(distance(black_box(&a), &b, lp))),
        ));
        for count in [1, 32] {
            let bank = BankBuf::pack(&vec![uniform::<T>(window, random); count]).unwrap();
            calls.push((
                format!("slide/{count}/p={p}"),
                encoding::<T, _>(Layer::new(bank, lp), image.clone()),
            ));
        }
    }
    let bank = weights::<T::Weight>(BankShape::new(32, window), 1.0, random);
    let (dots, cosines) = (Layer::new(bank.clone(), Dot), Layer::new(bank, Cosine));
    calls.push(("slide/32/dot".into(), encoding::<f32, _>(dots.clone(), image.clone())));
    calls.push(("slide/32/cosine".into(), encoding::<f32, _>(cosines, image.clone())));
    let orbits = weights::<T::Weight>(BankShape::new(32, window).with_frames(8), 1.0, random);
    calls.push((
        "orbit/max".into(),
        encoding::<f32, _>(Layer::new(orbits, Dot).pool(Max, Region::SINGLE), image.clone()),
    ));
    for (name, activation) in [
        ("sigmoid", Activation::Sigmoid { gain: 1.0 }),
        ("step", Activation::Step),
        ("rectifier", Activation::Rectifier),
        ("gaussian", Activation::Gaussian { width: 1.0 }),
        ("moments", Activation::Powers),
    ] {
        let module =
            dots.clone().cells(Cells::spanning(activation, -1.0..=1.0, 4)).pool(Mean, Global);
        calls.push((format!("cells/{name}"), encoding::<f32, _>(module, image.clone())));
    }
    for (name, pooling) in
        [("min", Pooling::Min), ("mean", Pooling::Mean), ("soft", Pooling::Soft(8.0))]
    {
        let map = uniform::<T>(Shape { channels: 32, ..IMAGE }, random);
        calls.push((
            format!("pool/{name}"),
            encoding::<T, _>(Pool::new(pooling, Square::<3>).of(), map),
        ));
    }
    calls
}

fn measure<T: Pixel>(backend: Backend) {
    let group = format!("{backend}/{}", std::any::type_name::<T>());
    for (name, mut call) in kernels::<T>() {
        report(&format!("{group}/{name}"), &mut call);
    }
    for name in workloads::NAMES {
        for mut variant in workloads::variants::<T>(name) {
            report(&format!("{group}/{name}/batch={}", variant.batch), &mut variant.call);
        }
    }
}

fn main() {
    for backend in Backend::available() {
        backend.force();
        measure::<f32>(backend);
        measure::<u8>(backend);
    }
}
