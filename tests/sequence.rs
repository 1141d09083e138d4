//! Sequences on every backend, against references that work on the text itself.

mod common;

#[path = "common/unsketched.rs"]
mod unsketched;

use std::collections::HashMap;

use common::{assert_close, cases, same_on_every_backend};
use proptest::prelude::*;
use ventral::host::{Dictionary, ModelBuf, Run, SequenceClassifier, fit_text};
use ventral::recognise::Text;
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
        let found = same_on_every_backend(|| model.run::<u16>(&dictionary.spell(&text).unwrap()).unwrap());
        let expected = similarity(&dictionary, 3, &text.chars().collect::<Vec<_>>());
        assert_close(found.as_slice(), &expected, 3.0 / 255.0);
    }

    #[test]
    fn cells_in_parts_count_mismatches(seed: u64, length in 8..90usize, parts in 1..6usize) {
        let random = &mut Random::new(seed);
        let dictionary = Dictionary::mine(&[random_text("acgt", 400, random)], &[4, 16, 21]).unwrap();
        let text = random_text("acgt", length, random);
        // Each wrong base adds 1/6: the cells fire above 0, 1 and 2 of them.
        let cells = Cells::spanning(Activation::Step, 1.0 / 12.0..=5.0 / 12.0, 3);
        let layer = Layer::new(dictionary.templates(3).unwrap(), L1).cells(cells).pool(Mean, Global);
        let sequence = Sequence::<4, 90>::spell(Alphabet::DNA, &text.to_uppercase()).unwrap();
        let found = same_on_every_backend(|| Parts::new(&layer, parts, 3).run::<f32>(&sequence).unwrap());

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
        let right = same_on_every_backend(|| {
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

/// Every later release must open this file and give these answers. Never write it again.
static RELEASED: &[u8] = include_model!("fixtures/text-v1.ventral");

fn ranking(model: &Recogniser<Text>, text: &str) -> Vec<(String, u16)> {
    let ranking = model.classify(text, &mut vec![0xa5; Recogniser::<Text>::SCRATCH_BYTES]).unwrap();
    ranking
        .candidates()
        .map(|found| (found.label.to_owned(), found.confidence.thousandths()))
        .collect()
}

/// Each example's share of the evidence from words, for classes of one example.
fn shares(examples: &[String], query: &str) -> Vec<f64> {
    let counts = |text: &str| {
        let (symbols, mut counts) = (Vec::from_iter(text.chars()), HashMap::new());
        for word in (1..=3).flat_map(|length| symbols.windows(length)) {
            *counts.entry(word.to_vec()).or_insert(0.0f64) += 1.0;
        }
        counts
    };
    let (examples, query) =
        (Vec::from_iter(examples.iter().map(|text| counts(text))), counts(query));
    let mut weights = HashMap::new();
    for word in examples.iter().flat_map(HashMap::keys) {
        weights.entry(word).or_insert_with(|| {
            let uses = || examples.iter().filter_map(|example| example.get(word));
            let total: f64 = uses().sum();
            let entropy: f64 = uses().map(|count| count / total * (total / count).ln()).sum();
            ((examples.len() as f64).ln() - entropy + 0.5).powi(2) / word.len() as f64
        });
    }
    let product = |a: &HashMap<_, f64>, b: &HashMap<_, f64>| -> f64 {
        a.iter()
            .filter_map(|(word, count)| Some((count * b.get(word)?).sqrt() * weights.get(word)?))
            .sum()
    };
    let cosine = |example| {
        product(&query, example) / (product(&query, &query) * product(example, example)).sqrt()
    };
    let odds = Vec::from_iter(examples.iter().map(|example| (30.0 * cosine(example)).exp()));
    odds.iter().map(|odd| odd / odds.iter().sum::<f64>()).collect()
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn the_presets_confidences_follow_its_formula(seed: u64, classes in 1..80usize, length in 0..700usize) {
        let random = &mut Random::new(seed);
        let texts = Vec::from_iter((0..classes).map(|_| "q".to_owned() + &random_text("bdehijkбγ字 ,", 60, random)));
        let examples = Vec::from_iter(texts.iter().enumerate().map(|(class, text)| (class.to_string(), text)));
        let query = "q".to_owned() + &random_text("bdehiбγ字 z語", length, random);
        let (file, expected) = (fit_text(&examples).unwrap(), shares(&texts, &query));
        let found = same_on_every_backend(|| ranking(&Recogniser::open(&file).unwrap(), &query.to_uppercase()));
        prop_assert_eq!(found.len(), classes.min(8));
        for (label, thousandths) in &found {
            prop_assert!((f64::from(*thousandths) - 1000.0 * expected[label.parse::<usize>()?]).abs() < 1.5);
        }
        let host = SequenceClassifier::learn(&examples).unwrap();
        let verdict = host.classify(&query).unwrap().unwrap();
        prop_assert_eq!(verdict.label, &found[0].0);
        prop_assert!((f64::from(verdict.confidence) - expected.iter().copied().fold(0.0, f64::max)).abs() < 1e-3);
    }

    #[test]
    fn a_forged_model_is_refused_or_answers(seed: u64) {
        let random = &mut Random::new(seed);
        let file = fit_text(&[("a", "ACGTAC"), ("b", "GGTTAA")]).unwrap();
        for place in 6..file.len() / 4 - 1 {
            let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(&file);
            words[place] = [random.below(40) as u32, random.next_u64() as u32, u32::MAX][random.below(3)];
            let (checksum, checked) = words.split_last_mut().unwrap();
            *checksum = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(bytemuck::cast_slice(checked));
            match Recogniser::<Text>::open(bytemuck::cast_slice(&words)) {
                Ok(model) => prop_assert!(ranking(&model, "ACGTTéNAA").len() <= 4),
                Err(error) => prop_assert_eq!(error, Error::Model(ModelError::Malformed)),
            }
        }
    }
}

#[test]
fn a_released_model_gives_its_answers_and_learns_a_class_in_lent_memory() {
    let model = Recogniser::<Text>::open(RELEASED).unwrap();
    assert_eq!(ranking(&model, "lied"), [("German".to_owned(), 551), ("English".to_owned(), 449)]);
    assert!(*ModelBuf::of(&model) == *RELEASED);

    type Small<'a> = Recogniser<'a, Text<'a, 200>>;
    let (mut memory, mut scratch) = ([0; Small::memory_bytes(1, 8)], [0; Small::SCRATCH_BYTES]);
    let mut small = Small::open(RELEASED).unwrap().with_memory(&mut memory).unwrap();
    assert_eq!(small.learn("你好", "Chinese", &mut scratch), Err(Error::Blank));
    small.learn("tout individu a droit a la vie", "French", &mut scratch).unwrap();
    let file = ModelBuf::of(&small);
    let reopened = Recogniser::open(&file).unwrap();
    assert_eq!(ranking(&reopened, "la vie de tout individu")[0].0, "French");
    assert_eq!(ranking(&reopened, "der Mensch hat")[0].0, "German");

    let needed = model.preset().words();
    let refusal = Recogniser::<Text<84>>::open(RELEASED).unwrap_err();
    assert!(
        matches!(refusal, Error::DoesNotFit { needed: words, available: 84, .. } if words == needed)
    );
}

#[test]
fn one_example_of_dna_is_judged_by_position_unless_its_bases_clearly_differ() {
    let random = &mut Random::new(2);
    let mut right = |draw: fn(usize, &mut Random) -> String| {
        let trials = (0..200).filter(|trial| {
            let classifier =
                SequenceClassifier::learn(&[0, 1].map(|class| (class, draw(class, random))));
            *classifier.unwrap().classify(&draw(trial % 2, random)).unwrap().unwrap().label
                == trial % 2
        });
        trials.count()
    };
    let aligned = right(|class, random| {
        let mut text = random_text("ACGT", 60, random);
        text.replace_range(35 * class..35 * class + 20, "GGTAAGTCCATGACTTCAGA");
        text
    });
    let biased = right(|class, random| random_text(["AAATTTCG", "CCCGGGAT"][class], 100, random));
    assert!(aligned >= 190 && biased >= 195, "{aligned} {biased}");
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

#[test]
fn a_shortlist_of_texts_answers_as_all_of_them_do() {
    let mut model = Recogniser::<Text>::open(RELEASED).unwrap().on_heap();
    let scratch = &mut vec![0; Recogniser::<Text>::SCRATCH_BYTES];
    model.learn("tout individu a droit a la vie", "French", scratch).unwrap();
    // Every later release must open this file too.
    assert!(*ModelBuf::of(&model) == *include_model!("fixtures/text-v4.ventral"));

    let random = &mut Random::new(3);
    let texts = Vec::from_iter((0..200).map(|_| random_text("aeinrst hd", 60, random)));
    for (label, text) in texts.iter().enumerate() {
        model.learn(text.as_str(), &label.to_string(), scratch).unwrap();
    }
    let old = unsketched::unsketched::<Text>(&ModelBuf::of(&model), 256, |_| vec![]);
    let exhaustive = Recogniser::<Text>::open(&old).unwrap();
    for text in texts.iter().step_by(10) {
        assert_eq!(ranking(&model, &text[..40])[0].0, ranking(&exhaustive, &text[..40])[0].0);
    }
}
