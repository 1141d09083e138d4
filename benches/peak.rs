//! Each backend's share of the core's measured peak, on the paper's model and on single layers; the
//! gain from two threads; and how time grows with the job.

mod support;

use std::hint::black_box;

use support::workloads::{paper_model, weights};
use support::{encoding, median_micros, peak, uniform};
use ventral::host::{BankBuf, Run};
use ventral::models::Paper;
use ventral::*;

/// 121 placements of 500 4x4 templates, then 49 of 50 templates of 500 channels.
const MULTIPLY_ADDS: f64 = (121 * 500 * 16 + 49 * 50 * 500) as f64;

fn report<T: Pixel>(backend: Backend, rate: Option<f64>) {
    let random = &mut Random::new(0);
    let model = paper_model::<T>(2.0, random);
    let images: Vec<_> = (0..2000).map(|_| uniform::<T>(Paper::<T>::IMAGE, random)).collect();
    let micros = median_micros(&mut encoding::<f32, _>(model, images[0].clone()), 0.02);
    let [one, two] = [1, 2].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        median_micros(
            &mut || drop(black_box(pool.install(|| model.run_batch::<f32>(&images)))),
            0.02,
        )
    });
    let share = rate.map_or("-".into(), |rate| {
        format!("{:.0}% of {:.0} G/s", 100.0 * MULTIPLY_ADDS / micros / rate, rate / 1e3)
    });
    let (mut features, mut scratch) = ([0f32; 50], vec![0; Paper::<T>::SCRATCH_BYTES]);
    let lean = median_micros(
        &mut || model.apply(black_box(&images[0]), &mut features, &mut scratch).unwrap(),
        0.02,
    );
    println!(
        "{backend:9} {:4} {micros:8.1} us   {share:18} {:.2}x on two threads   {lean:.1} us in {} bytes of scratch",
        std::any::type_name::<T>(),
        one / two,
        scratch.len()
    );
}

fn layer_shares<T: Pixel>(rate: f64, windows: &[(usize, usize, usize)]) {
    let random = &mut Random::new(0);
    for window in
        windows.iter().map(|(height, width, channels)| Shape::new(*height, *width, *channels))
    {
        let side = if window.len() > 10_000 { 8 } else { 40 };
        let image = uniform::<T>(
            Shape::new(window.height + side - 1, window.width + side - 1, window.channels),
            random,
        );
        let shares = [16, 32, 96].map(|count| {
            let distances =
                Layer::new(BankBuf::pack(&vec![uniform::<T>(window, random); count]).unwrap(), L2);
            let dots =
                Layer::new(weights::<T::Weight>(BankShape::new(count, window), 0.1, random), Dot);
            let [distances, dots] =
                [encoding::<T, _>(distances, image.clone()), encoding::<T, _>(dots, image.clone())]
                    .map(|mut call| {
                        100.0 * (side * side * count * window.len()) as f64
                            / median_micros(&mut call, 0.002)
                            / rate
                    });
            format!("   {count}: {distances:3.0}% {dots:3.0}%")
        });
        println!(
            "{:4} {:9} p = 2 and dot, by templates{}",
            std::any::type_name::<T>(),
            window.to_string(),
            shares.concat()
        );
    }
}

fn growth() {
    let random = &mut Random::new(0);
    let mut run_time = |side, count| {
        let bank = BankBuf::pack(&vec![uniform::<u8>(Shape::new(4, 4, 1), random); count]).unwrap();
        let layer = Layer::new(bank, Lp::new(black_box(2.0)).unwrap())
            .pool(black_box(Pooling::Min), Region::new(5, 5, 1));
        let image = uniform::<u8>(Shape::new(side, side, 1), random);
        let bytes = layer.scratch_bytes(image.shape()).unwrap();
        (median_micros(&mut encoding::<u8, _>(layer, image), 0.02), bytes)
    };
    for (side, count) in [(100, 100), (316, 100), (100, 1000)] {
        let (micros, bytes) = run_time(side, count);
        println!("{side}x{side} with {count} templates: {micros:.0} us, {bytes} bytes of scratch");
    }
}

fn main() {
    if let Some([floats, bytes]) = peak::multiply_rates(Backend::current()) {
        layer_shares::<f32>(
            floats,
            &[(1, 1, 32), (6, 6, 1), (3, 3, 4), (5, 5, 3), (3, 3, 64), (32, 32, 64)],
        );
        layer_shares::<u8>(
            bytes,
            &[(1, 1, 128), (11, 12, 1), (3, 3, 16), (7, 7, 3), (3, 3, 64), (32, 32, 64)],
        );
    }
    growth();
    for backend in Backend::available() {
        backend.force();
        let rates = peak::multiply_rates(backend);
        report::<f32>(backend, rates.map(|[floats, _]| floats));
        report::<u8>(backend, rates.map(|[_, bytes]| bytes));
    }
}
