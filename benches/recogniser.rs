//! Preparing, learning and classifying, by the size of the frame and of the store.

mod support;

use std::hint::black_box;

use support::report;
use support::workloads::photo;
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

fn prepare() {
    for (height, width) in [(28, 28), (120, 160), (480, 640), (1080, 1920)] {
        let (frame, mut square) = (scribble(height, width, &mut Random::new(1)), [0; 32 * 32]);
        report(&format!("prepare/{width}x{height}"), &mut || {
            black_box(Preparation::new(32).apply(black_box(&frame), &mut square).unwrap());
        });
    }
}

fn store<P: Preset<'static> + Default>(name: &str) {
    let (mut recogniser, mut random) = (Recogniser::<P>::new().on_heap(), Random::new(2));
    let (query, mut scratch) =
        (scribble(28, 28, &mut random), vec![0; Recogniser::<P>::SCRATCH_BYTES]);
    for examples in [10, 100, 1000] {
        while recogniser.len() < examples {
            let label = (recogniser.len() % 10).to_string();
            recogniser.learn(&scribble(28, 28, &mut random), &label, &mut scratch).unwrap();
        }
        report(&format!("{name}/classify/{examples}"), &mut || {
            black_box(recogniser.classify(black_box(&query), &mut scratch).unwrap());
        });
        report(&format!("{name}/learn and forget/{examples}"), &mut || {
            recogniser.learn(black_box(&query), "new", &mut scratch).unwrap();
            recogniser.forget("new").unwrap();
        });
    }
}

fn main() {
    prepare();
    store::<Standard<u8>>("standard-u8");
    store::<Standard<f32>>("standard-f32");
    store::<Tiny>("tiny");
    let crops = [(32, 20, 3), (48, 48, 1), (64, 64, 3), (120, 160, 3), (480, 640, 3)];
    let sizes = crops
        .map(|crop| (crop, 50))
        .into_iter()
        .chain([10, 100, 1000].map(|count| (crops[2], count)));
    for ((height, width, channels), examples) in sizes {
        let mut call = photo(Shape::new(height, width, channels), examples, &mut Random::new(3));
        report(&format!("photo/classify/{width}x{height}x{channels}/{examples}"), &mut call);
    }
}
