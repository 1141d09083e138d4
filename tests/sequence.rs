//! Sequences on every backend, against references that work on the text itself.

mod common;

use common::{alike_on_every_backend, assert_close, cases};
use proptest::prelude::*;
use ventral::host::{Dictionary, Run, SequenceClassifier};
use ventral::sequence::{Alphabet, Parts, Sequence};
use ventral::*;

fn random_text(letters: &str, length: usize, random: &mut Random) -> String {
    let letters: Vec<_> = letters.chars().collect();
    (0..length).map(|_| letters[random.below(letters.len())]).collect()
}

/// The paper's recursion, literally: `text`'s distance from each word of this length.
fn similarity(dictionary: &Dictionary, length: usize, text: &[char]) -> Vec<f64> {
    let distance = |a: &[char], b: &[char]| {
        if length == 1 {
            return f64::from(a != b) * 2.0 / dictionary.alphabet().letters().len() as f64;
        }
        let [a, b] = [a, b].map(|run| similarity(dictionary, length - 1, run));
        a.iter().zip(&b).map(|(a, b)| (a - b).abs()).sum::<f64>() / a.len() as f64
    };
    let nearest = |word: &String| {
        let word: Vec<_> = word.chars().collect();
        text.windows(length).map(|run| distance(run, &word)).fold(f64::MAX, f64::min)
    };
    dictionary.words(length).unwrap().iter().map(nearest).collect()
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn the_derived_distance_follows_the_recursion(seed: u64, length in 3..20usize, dna: bool) {
        let (random, letters) = (&mut Random::new(seed), if dna { "acgt" } else { "aбγ字 " });
        let dictionary = Dictionary::mine(&[random_text(letters, 300, random)], &[9, 10, 6]).unwrap();
        let (text, mut storage) = (random_text(letters, length, random), Vec::new());
        let model = dictionary.derived_distance(L1, &mut storage).unwrap();
        let found = alike_on_every_backend(|| model.run::<u16>(&dictionary.spell(&text).unwrap()).unwrap());
        let expected = similarity(&dictionary, 3, &text.chars().collect::<Vec<_>>());
        assert_close(found.as_slice(), &expected, 3.0 / 255.0);
    }

    #[test]
    fn cells_in_parts_count_mismatches(seed: u64, length in 8..90usize, parts in 1..6usize) {
        let random = &mut Random::new(seed);
        let dictionary = Dictionary::mine(&[random_text("acgt", 400, random)], &[4, 16, 21]).unwrap();
        let text = random_text("acgt", length, random);
        // Each wrong base adds 1/6: the cells fire above 0, 1 and 2 of them.
        let cells = Cells::spanning(Activation::Step, -1.0 / 12.0, -5.0 / 12.0, 3);
        let layer = Layer::new(dictionary.templates(3).unwrap(), L1).cells(cells).pool(Mean, Global);
        let sequence = Sequence::<4, 90>::spell(Alphabet::DNA, &text.to_uppercase()).unwrap();
        let found = alike_on_every_backend(|| Parts::new(&layer, parts, 3).run::<f32>(&sequence).unwrap());

        let mut expected = Vec::new();
        for part in 0..parts {
            let starts = part * (length - 2) / parts..(part + 1) * (length - 2) / parts;
            for allowed in 0..3 {
                expected.extend(dictionary.words(3).unwrap().iter().map(|word| {
                    let wrong = |at: &usize| text[*at..].chars().zip(word.chars()).filter(|(a, b)| a != b).count();
                    starts.clone().filter(|at| wrong(at) > allowed).count() as f64 / starts.len() as f64
                }));
            }
        }
        assert_close(found.as_slice(), &expected, 1e-6);
    }
}

#[test]
fn the_preset_uses_position_only_where_it_tells() {
    let random = &mut Random::new(1);
    let mut aligned = |at: usize| {
        let mut text = random_text("ACGT", 40, random);
        text.replace_range(at..at + 5, "GGTAA");
        (at, text)
    };
    let aligned: Vec<_> = (0..120).map(|index| aligned([5, 25][index % 2])).collect();
    let mut biased = |class: usize| {
        let length = 100 + random.below(600);
        (class, random_text(["aabcdé", "abcdéé"][class], length, random))
    };
    let biased: Vec<_> = (0..120).map(|index| biased(index % 2)).collect();
    for data in [aligned, biased] {
        let right = alike_on_every_backend(|| {
            let classifier = SequenceClassifier::learn(&data[..20]).unwrap();
            let verdicts = data[20..].iter().map(|(label, text)| {
                let verdict = classifier.classify(text).unwrap().unwrap();
                (verdict.label == label, verdict.confidence)
            });
            verdicts.collect::<Vec<_>>()
        });
        assert!(right.iter().filter(|(right, _)| *right).count() >= 95);
    }
}

#[test]
fn case_uracil_and_ambiguity_codes() {
    let classifier = SequenceClassifier::learn(&[(0, "AATTATATNAT"), (1, "GGCCGCGCAGC")]).unwrap();
    let classify = |text| classifier.classify(text).unwrap();
    assert_eq!(classify("auuaNg"), classify("ATTARG"));
    assert_eq!(classify("c").unwrap().label, &1);
    assert_eq!((classify("NNNN"), classify("")), (None, None));

    let greek = Dictionary::mine(&["ΟΔΟΣ οδος"], &[9]).unwrap();
    assert_eq!(greek.alphabet().letters(), [' ', 'δ', 'ο', 'σ']);
}

#[test]
fn ties_go_to_the_earliest_label() {
    let classifier = SequenceClassifier::learn(&[("z", "same"), ("a", "same")]).unwrap();
    let verdict = classifier.classify("same").unwrap().unwrap();
    assert_eq!((*verdict.label, verdict.confidence), ("z", 0.5));
}

#[test]
fn a_verdict_is_copied_whatever_its_label() {
    let classifier = SequenceClassifier::learn(&[(String::from("only"), "text")]).unwrap();
    let [first, second] = [classifier.classify("t").unwrap().unwrap(); 2];
    assert_eq!(first, second);
}

#[test]
fn bad_input_is_refused() {
    let mut full = Sequence::<4, 2>::spell(Alphabet::DNA, "AC").unwrap();
    assert_eq!((full.push('G'), full.len()), (Err(Error::Full { capacity: 2 }), 2));
    assert!(Sequence::<5, 2>::spell(Alphabet::DNA, "").is_err());
    assert!(Alphabet::new(&['b', 'a']).is_err() && Alphabet::new(&['A']).is_err());
    assert!(SequenceClassifier::learn(&[(0, ""); 0]).is_err());
    assert!(SequenceClassifier::learn(&[(0, "NNN")]).is_err());

    let layer = Layer::new(Dictionary::mine(&["ACGT"], &[4]).unwrap().templates(1).unwrap(), L2);
    assert!(Parts::new(&layer, 1, 1).run::<u8>(&full).is_err());
    let layer = layer.pool(Min, Global);
    assert!(Parts::new(&layer, 3, 1).run::<u8>(&full).is_err());
    assert!(Parts::new(&layer, 0, 1).run::<u8>(&full).is_err());
    full.clear();
    assert_eq!(layer.run::<u8>(&full), Err(Error::Empty));
}
