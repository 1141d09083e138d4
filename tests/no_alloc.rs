//! Nothing outside `host` touches the heap, even when the `std` feature is on.

use std::hint::black_box;
use std::sync::{Mutex, PoisonError};

use ventral::classify::Store;
use ventral::models::Paper;
use ventral::recognise::{Preset, Text};
use ventral::search::{Match, Measure, Pattern, Search};
use ventral::sequence::{Alphabet, Parts, Sequence};
use ventral::{
    AsMap, Backend, Bank, Cosine, Dot, Encoder, Global, L1, L2, Layer, Lp, Map, Max, Mean, Min,
    Pixel, Recogniser, Result, SoftMin, Square, Standard, Templates, Tiny, distance,
};

/// Counts this thread's allocations alone. Forcing a backend is global, so the tests take turns.
#[track_caller]
fn assert_never_allocates(mut work: impl FnMut() -> Result<()>) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    for backend in Backend::available() {
        let run = || {
            backend.force();
            work().unwrap();
        };
        assert_eq!(allocation_counter::measure(run).count_total, 0, "on {backend}");
    }
}

fn texture<T: Pixel>() -> Map<T, 14, 14> {
    Map::from_fn(|y, x, _| T::from_real((y * x % 7) as f32 / 7.0))
}

#[test]
#[should_panic = "left: 1"]
fn an_allocation_is_noticed() {
    assert_never_allocates(|| {
        black_box(Box::new(1));
        Ok(())
    });
}

#[test]
fn the_papers_model_is_drawn_run_and_queried() {
    fn check<T: Pixel>(p: f32) {
        let (images, metric) = ([texture::<T>()], Lp::new(p).unwrap());
        let mut storage = vec![0; Paper::<T>::STORAGE_BYTES];
        let mut scratch = vec![0; Paper::<T>::SCRATCH_BYTES];
        assert_never_allocates(|| {
            let model = Paper::draw(metric, &images, 1, &mut storage, &mut scratch)?;
            let (mut features, mut store) = ([0u16; 50], Store::<u16, 50, 4>::new());
            model.apply(&images[0], &mut features, &mut scratch)?;
            store.insert(&features, 7)?;
            assert_eq!(store.classify::<3>(&features, metric)?, Some(&7));
            distance(&images[0], &images[0], metric).map(drop)
        });
    }
    for p in [1.0, 2.0, 2.5, f32::INFINITY] {
        check::<f32>(p);
        check::<u8>(p);
    }
}

#[test]
fn layers_of_each_tuning_and_pooling_run() {
    macro_rules! check {
        ($pixel:ty, $weight:ty) => {
            let (mut low, mut high, mut scratch) = ([0; 8192], [0; 8192], vec![0; 1 << 17]);
            let (image, mut features) = (texture::<$pixel>(), [0f32; 20]);
            assert_never_allocates(|| {
                let patches = Templates::<$pixel, 20, 3, 3>::from_fn(&mut low, |_| 0.5)?;
                let weights = Templates::<$weight, 20, 1, 1, 20>::from_fn(&mut high, |_| 0.1)?;
                let soft = Layer::new(patches, L2).padding(1, 1).pool(SoftMin(8.0), Square::<2, 2>);
                let mean = Layer::new(patches, L1).stride(2).pool(Mean, Square::<3>);
                let dots = soft.then(Layer::new(weights, Dot).pool(Max, Global));
                let cosines = mean.then(Layer::new(weights, Cosine).pool(Mean, Global));
                dots.apply(&image, &mut features, &mut scratch)?;
                cosines.apply(&image, &mut features, &mut scratch)
            });
        };
    }
    check!(f32, f32);
    check!(u8, i8);
}

#[test]
fn recognisers_learn_and_classify() {
    fn check<'a, P: Preset<'a> + Default>(memory: &'a mut [u8], scratch: &mut [u8]) -> Result<()> {
        let bar = |width| {
            Map::<u8, 32, 32>::from_fn(|y, x, _| {
                if y.abs_diff(16) < 9 && x.abs_diff(16) < width { 255 } else { 0 }
            })
        };
        let mut recogniser = Recogniser::<P>::new().with_memory(memory)?;
        recogniser.learn(&bar(1), "thin", scratch)?;
        recogniser.learn(&bar(8), "wide", scratch)?;
        assert_eq!(recogniser.classify(&bar(7), scratch)?.best().unwrap().label, "wide");
        Ok(())
    }
    let (mut memory, mut scratch) = (vec![0; 1 << 18], vec![0; 1 << 20]);
    assert_never_allocates(|| check::<Standard>(&mut memory, &mut scratch));
    assert_never_allocates(|| check::<Tiny>(&mut memory, &mut scratch));
}

#[test]
fn patterns_are_prepared_and_searched_for() {
    let frame = Map::<u8, 90, 150>::from_fn(|y, x, _| ((y * y + x * x) / 40) as u8);
    let template = frame.view().crop(20, 70, 64, 64).unwrap();
    let (mut storage, mut scratch) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    for measure in [Measure::L1, Measure::L2, Measure::Correlation] {
        assert_never_allocates(|| {
            let (patterns, mut room) =
                ([Pattern::new(&template, measure, &mut storage)?], [Match::default(); 3]);
            let best = Search::new(&patterns).find(&frame, &mut room, &mut scratch)?[0];
            assert_eq!((best.y, best.x), (20, 70));
            Ok(())
        });
    }
}

#[test]
fn sequences_are_spelled_and_encoded() {
    assert_never_allocates(|| {
        let (dna, mut storage) = (|text| Sequence::<4, 16>::spell(Alphabet::DNA, text), [0; 256]);
        let motif = Layer::new(Bank::pack(&mut storage, &[dna("GT")?])?, L1).pool(Min, Global);
        Parts::new(motif, 2, 2).apply(&dna("ACGTNACC")?, &mut [0u8; 2], &mut [0; 1024])
    });
}

#[test]
fn a_model_of_text_is_opened_and_asked() {
    type Languages<'a> = Recogniser<'a, Text<'a, 200>>;
    assert_never_allocates(|| {
        let languages = Languages::open(ventral::include_model!("fixtures/text-v1.ventral"))?;
        let ranking = languages.classify("das Recht", &mut [0; Languages::SCRATCH_BYTES])?;
        assert_eq!(ranking.best().unwrap().label, "German");
        Ok(())
    });
}
