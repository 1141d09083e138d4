//! A large store never passes through the stack.
//!
//! Optimisation hides moves and shrinks frames, so `.ci/consumer` also runs this with none.

use std::sync::Mutex;

use ventral::classify::Store;
use ventral::{Backend, Element, L1, L2, LInf, Lp};

const EXAMPLES: usize = 2000;
const FEATURES: usize = 784;
type Large<T> = Mutex<Store<T, FEATURES, EXAMPLES, usize>>;

fn fill_and_query<T: Element>(store: &Large<T>) {
    let example = |index: usize| {
        let mut features = [T::default(); FEATURES];
        for (place, feature) in features.iter_mut().enumerate() {
            *feature = T::from_real((index >> (place % 11) & 1) as f32);
        }
        features
    };
    let mut store = store.lock().unwrap();
    for index in 0..EXAMPLES {
        store.insert(&example(index), index).unwrap();
    }
    let query = example(1234);
    for backend in Backend::available() {
        backend.force();
        for metric in [L1.into(), L2.into(), LInf.into(), Lp::new(2.5).unwrap()] {
            assert_eq!(store.classify::<3>(&query, metric), Ok(Some(&1234)), "on {backend}");
        }
    }
    store.retain(|label| label % 2 == 0);
    assert_eq!(store.nearest(&query, L2).unwrap().unwrap().index, 617);
}

#[test]
fn a_store_of_2000_by_784_is_filled_and_queried_on_64_kib() {
    static BYTES: Large<u8> = Mutex::new(Store::new());
    static FLOATS: Large<f32> = Mutex::new(Store::new());
    let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(|| {
        fill_and_query(&BYTES);
        fill_and_query(&FLOATS);
    });
    thread.unwrap().join().unwrap();
}
