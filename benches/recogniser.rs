//! Preparing, learning and classifying, by the size of the frame and of the store.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use ventral::host::MapBuf;
use ventral::prepare::Preparation;
use ventral::recognise::Preset;
use ventral::{Random, Recogniser, Shape, Standard, Tiny};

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

fn prepare(criterion: &mut Criterion) {
    for (height, width) in [(28, 28), (120, 160), (480, 640), (1080, 1920)] {
        let (frame, mut square) = (scribble(height, width, &mut Random::new(1)), [0; 32 * 32]);
        criterion.bench_function(&format!("prepare/{width}x{height}"), |bencher| {
            bencher.iter(|| Preparation::new(32).apply(black_box(&frame), &mut square).unwrap());
        });
    }
}

fn store<P: Preset<'static> + Default>(criterion: &mut Criterion, name: &str) {
    let (mut recogniser, mut random) = (Recogniser::<P>::new().on_heap(), Random::new(2));
    let (query, mut scratch) =
        (scribble(28, 28, &mut random), vec![0; Recogniser::<P>::SCRATCH_BYTES]);
    let mut group = criterion.benchmark_group(name);
    for examples in [10, 100, 1000] {
        while recogniser.len() < examples {
            let label = (recogniser.len() % 10).to_string();
            recogniser.learn(&scribble(28, 28, &mut random), &label, &mut scratch).unwrap();
        }
        group.bench_function(BenchmarkId::new("classify", examples), |bencher| {
            bencher.iter(|| {
                recogniser
                    .classify(black_box(&query), &mut scratch)
                    .unwrap()
                    .best()
                    .map(|best| best.confidence)
            });
        });
        group.bench_function(BenchmarkId::new("learn and forget", examples), |bencher| {
            bencher.iter(|| {
                recogniser.learn(black_box(&query), "new", &mut scratch).unwrap();
                recogniser.forget("new").unwrap()
            });
        });
    }
}

fn presets(criterion: &mut Criterion) {
    store::<Standard<u8>>(criterion, "standard-u8");
    store::<Standard<f32>>(criterion, "standard-f32");
    store::<Tiny>(criterion, "tiny");
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(300));
    targets = prepare, presets
}
criterion_main!(benches);
