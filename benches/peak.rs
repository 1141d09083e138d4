//! Each backend's share of the core's measured peak on the paper's model, and the gain from two threads.

mod support;

use std::hint::black_box;

use support::workloads::paper_model;
use support::{encoding, median_micros, peak, uniform};
use ventral::host::Run;
use ventral::models::Paper;
use ventral::{Backend, Encoder, Pixel, Random};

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

fn main() {
    for backend in Backend::available() {
        backend.force();
        let rates = peak::multiply_rates(backend);
        report::<f32>(backend, rates.map(|[floats, _]| floats));
        report::<u8>(backend, rates.map(|[_, bytes]| bytes));
    }
}
