//! Links only if the library needs neither `std` nor an allocator. It is never run.
#![no_std]
#![no_main]

use core::hint::black_box;

use ventral::classify::Store;
use ventral::models::Paper;
use ventral::{Encoder, L2, Lp, Map, Metric, Pixel, Result};

fn classify<T: Pixel>(metric: impl Metric<T>) -> Result<Option<u8>> {
    // The optimiser must not see the buffers' lengths, or it would drop everything after their checks.
    let (words, scratch) = black_box((&[][..], &mut [][..]));
    let model = Paper::<T, _>::from_words(metric, words)?;
    let (mut features, mut store) = ([0u16; 50], Store::<u16, 50, 4>::new());
    model.apply(&black_box(Map::<T, 14, 14>::zeros()), &mut features, scratch)?;
    store.insert(&features, 3)?;
    Ok(store.classify::<1>(&black_box(features), L2)?.copied())
}

#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    loop {
        let _ = black_box(classify::<u8>(L2));
        let _ = black_box(Lp::new(black_box(3.0)).and_then(classify::<f32>));
    }
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
