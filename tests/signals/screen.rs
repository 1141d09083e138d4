//! The first stage, against comparing a query with every example.

use ventral::host::ModelBuf;
use ventral::{Audio, Random, Recogniser, Signal, Sound, include_model};

use crate::unsketched::unsketched;
use crate::{GESTURES, RATE, SCRATCH_BYTES, bundled, exercises, gesture, words};

/// Every later release must open these files. Never write them again.
#[test]
fn released_sketches_are_those_of_today() {
    assert!(*ModelBuf::of(&exercises()) == *include_model!("../fixtures/signal-v4.ventral"));
    assert!(*ModelBuf::of(&words()) == *include_model!("../fixtures/sound-v4.ventral"));
}

#[test]
fn a_shortlist_of_gestures_answers_as_all_of_them_do() {
    let (random, scratch) = (&mut Random::new(1), &mut [0; SCRATCH_BYTES]);
    let mut taught = Recogniser::<Signal<3>>::new().on_heap();
    // With 50 every link is stored, and with 400 they are guessed.
    for count in [50, 400] {
        for label in GESTURES.iter().cycle().take(count - taught.len()) {
            taught.learn(&gesture(label, random), label, scratch).unwrap();
        }
        let file = ModelBuf::of(&taught);
        let old = unsketched::<Signal<3>>(&file, 192, |_| vec![]);
        let both = [&file, &old].map(|file| Recogniser::<Signal<3>>::open(file).unwrap());
        for label in GESTURES.repeat(4) {
            let query = gesture(label, random);
            let [screened, exhaustive] =
                both.each_ref().map(|model| model.classify(&query, scratch).unwrap());
            let [screened, exhaustive] = [screened, exhaustive].map(|it| it.best().unwrap());
            assert_eq!([screened.label, exhaustive.label], [label; 2]);
            let apart = screened.confidence.fraction() - exhaustive.confidence.fraction();
            assert!(apart.abs() < 0.1, "{screened:?} {exhaustive:?}");
        }
    }
}

#[test]
fn a_shortlist_of_words_holds_the_nearest() {
    let (mut taught, scratch) = (words(), &mut [0; SCRATCH_BYTES]);
    for (label, samples) in bundled("spoken/train") {
        for rate in (1..14).map(|faster| RATE + 300 * faster) {
            taught.learn(&Audio::new(&samples, rate), &label, scratch).unwrap();
        }
    }
    assert!(taught.len() > 120);
    let file = ModelBuf::of(&taught);
    let old = unsketched::<Sound>(&file, 192, |_| vec![]);
    let both = [&file, &old].map(|file| Recogniser::<Sound>::open(file).unwrap());
    for (_, samples) in bundled("spoken/test") {
        let [screened, exhaustive] = both.each_ref().map(|model| {
            let (audio, mut nearest) = (Audio::new(&samples, RATE), None);
            model.nearest(&audio, scratch, |it| _ = nearest.get_or_insert(it)).unwrap();
            nearest
        });
        assert!(screened == exhaustive);
    }
}
