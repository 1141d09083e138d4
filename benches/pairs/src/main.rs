//! Distances between two vectors, beside the `numkong` crate:
//! `cargo run --release --manifest-path benches/pairs/Cargo.toml`

use std::hint::black_box;
use std::time::Instant;

use numkong::{Dot, Euclidean};
use ventral::{Element, L2, Random, distance, dot, power_sum};

/// The best of several rounds, in nanoseconds per call.
fn nanos<A, B, R>(a: &[A], b: &[B], call: impl Fn(&[A], &[B]) -> R) -> f64 {
    const CALLS: u32 = 20_000;
    let round = |_| {
        let start = Instant::now();
        (0..CALLS).for_each(|_| drop(black_box(call(black_box(a), black_box(b)))));
        start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS)
    };
    (0..9).map(round).fold(f64::MAX, f64::min)
}

fn main() {
    numkong::capabilities::configure_thread();
    let random = &mut Random::new(0);
    println!("nanoseconds, ventral / numkong");
    println!(
        "{:>6}{:>18}{:>18}{:>18}{:>18}",
        "length", "f32 L2", "f32 dot", "u8 L2", "u8 squared L2"
    );
    for len in [16, 33, 64, 100, 256, 784, 1536, 4096] {
        let [a, b] = [(); 2].map(|()| (0..len).map(|_| random.uniform()).collect::<Vec<_>>());
        let [c, d] =
            [&a, &b].map(|reals| reals.iter().map(|real| u8::from_real(*real)).collect::<Vec<_>>());
        assert_eq!(power_sum(&c[..], &d[..], L2).ok(), u8::sqeuclidean(&c, &d).map(u64::from));
        let times = [
            [nanos(&a, &b, |a, b| distance(a, b, L2).ok()), nanos(&a, &b, f32::euclidean)],
            [nanos(&a, &b, |a, b| dot(a, b).ok()), nanos(&a, &b, f32::dot)],
            [nanos(&c, &d, |a, b| distance(a, b, L2).ok()), nanos(&c, &d, u8::euclidean)],
            [nanos(&c, &d, |a, b| power_sum(a, b, L2).ok()), nanos(&c, &d, u8::sqeuclidean)],
        ];
        println!(
            "{len:6}{}",
            times
                .map(|[ours, theirs]| format!("{:>18}", format!("{ours:.1} / {theirs:.1}")))
                .concat()
        );
    }
}
