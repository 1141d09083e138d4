//! More examples than `Standard` stores links for, against version 1 files, which store every link.

use std::sync::LazyLock;

use ventral::format::{Header, Reader, Tag};
use ventral::host::{MapBuf, ModelBuf};
use ventral::prepare::Frame;
use ventral::recognise::{Distances, Measure, Preset};
use ventral::{Random, Recogniser, Result, Standard};

use crate::common::on_every_backend;
use crate::exercise::resealed;
use crate::unsketched::unsketched;
use crate::{SYMBOLS, answer, scratch, symbol};

const LINKED: usize = 1024;
/// A label of one letter, and the features.
const RECORD_BYTES: usize = 4 + 2048;

type Example = (&'static str, MapBuf<u8>);

pub fn blotted(name: &str, blots: usize, random: &mut Random) -> MapBuf<u8> {
    let frame = symbol(name, 8 + random.below(5));
    let (shape, mut pixels) = (frame.shape(), frame.into_vec());
    for _ in 0..blots {
        let at = 28 * (3 + random.below(21)) + 3 + random.below(21);
        [0, 1, 28, 29].into_iter().for_each(|offset| pixels[at + offset] ^= 255);
    }
    MapBuf::from_fn(shape, |y, x, _| pixels[28 * y + x]).unwrap()
}

/// Boxes up to just below the limit, and then the other symbols in turn.
static EXAMPLES: LazyLock<Vec<Example>> = LazyLock::new(|| {
    let random = &mut Random::new(1);
    let name = |index: usize| SYMBOLS[if index < LINKED - 15 { 0 } else { 1 + index % 3 }];
    (0..LINKED + 45).map(|index| (&name(index)[..1], blotted(name(index), 25, random))).collect()
});
static LEARNT: LazyLock<ModelBuf> = LazyLock::new(|| learnt(&*EXAMPLES));

fn learnt<'a>(examples: impl IntoIterator<Item = &'a Example>) -> ModelBuf {
    let mut recogniser = Recogniser::<Standard>::new().on_heap();
    let mut scratch = scratch(&recogniser);
    for (label, frame) in examples {
        recogniser.learn(frame, label, &mut scratch).unwrap();
    }
    // Without repeats, a version 2 file differs only in its number from version 3.
    assert!(recogniser.examples().all(|example| !example.is_repeat));
    let mut file = unsketched::<Standard>(&ModelBuf::of(&recogniser), 128, |_| vec![]).to_vec();
    file[8] = 2;
    ModelBuf::read(bytemuck::cast_slice::<u32, u8>(&resealed(&file))).unwrap()
}

fn open(file: &ModelBuf) -> Recogniser<'_> {
    Recogniser::open(file).unwrap()
}

fn answers(recogniser: &Recogniser) -> Vec<Vec<(String, u16)>> {
    let random = &mut Random::new(2);
    SYMBOLS.iter().map(|name| answer(recogniser, &blotted(name, 5, random))).collect()
}

/// The version 1 file of all examples. The missing links come from small models, each of the late
/// examples after 64 early ones.
fn fully_linked() -> ModelBuf {
    let mut file = LEARNT[..LEARNT.len() - 4].to_vec();
    let late = file.split_off(file.len() - (EXAMPLES.len() - LINKED) * RECORD_BYTES);
    let mut rows = vec![Vec::new(); EXAMPLES.len() - LINKED];
    for earlier in EXAMPLES[..LINKED].chunks(64) {
        let small = learnt(earlier.iter().chain(&EXAMPLES[LINKED..]));
        let mut end = small.len() - 4;
        for (place, row) in rows.iter_mut().enumerate().rev() {
            let start = end - 4 * (64 + place).div_ceil(2);
            let is_last = row.len() == 2 * (LINKED - 64);
            row.extend(&small[start..if is_last { end } else { start + 2 * 64 }]);
            end = start - RECORD_BYTES;
        }
    }
    for (record, links) in late.chunks(RECORD_BYTES).zip(rows) {
        file.extend([record, &links].concat());
    }
    let examples = learnt([]).len() - 4;
    let (words, bytes) = ((file.len() - examples) / 4, file.len() + 4);
    for (at, word) in [(8, 1), (20, bytes), (examples - 4, words)] {
        file[at..][..4].copy_from_slice(&(word as u32).to_le_bytes());
    }
    file.extend([0; 4]);
    ModelBuf::read(bytemuck::cast_slice::<u32, u8>(&resealed(&file))).unwrap()
}

#[test]
fn measured_links_answer_as_stored_ones_and_a_large_version_1_file_can_learn() {
    let old = fully_linked();
    let expected = answers(&open(&old));
    assert!(expected.iter().zip(SYMBOLS).all(|(found, name)| found[0].0 == name[..1]));
    on_every_backend(|| assert_eq!(answers(&open(&LEARNT)), expected));
    assert!(ModelBuf::of(&open(&old)) == old);

    let mut memory = vec![0; Recogniser::<Standard>::memory_bytes(EXAMPLES.len(), 1)];
    assert!(ModelBuf::of(&open(&old).with_memory(&mut memory).unwrap()) == *LEARNT);
    assert!(ModelBuf::of(&open(&old).on_heap()) == *LEARNT);
}

#[test]
fn a_large_file_grows_evenly_and_takes_the_latest_version_when_it_learns() {
    let mut recogniser = open(&LEARNT).on_heap();
    recogniser.learn(&symbol("box", 9), "n", &mut scratch(&recogniser)).unwrap();
    assert_eq!(
        ModelBuf::of(&recogniser).len(),
        LEARNT.len() + RECORD_BYTES + 128 * recogniser.len()
    );
    assert_eq!(Header::read(&ModelBuf::of(&recogniser)).unwrap().version, 4);
    const { assert!(Recogniser::<Standard>::memory_bytes(10_000, 16) < 23_200_000) };
}

/// `Standard` with few links, so that forgetting soon moves examples up among the linked ones.
#[derive(Default)]
struct Sparse(Standard<'static>);

impl Preset<'static> for Sparse {
    const NAME: &'static str = "sparse";
    const TAG: Tag = *b"spar";
    const FEATURE_BYTES: usize = <Standard>::FEATURE_BYTES;
    const SCRATCH_BYTES: usize = <Standard>::SCRATCH_BYTES;
    const MEASURES: &'static [Measure] = <Standard>::MEASURES;
    const POSITIVE_VOTES: bool = true;
    const LINKED: usize = 9;
    const REPEAT: f32 = 0.1;

    fn read(_: &mut Reader) -> Result<Self> {
        Ok(Self::default())
    }

    fn describe(&self, frame: Frame, features: &mut [u8], scratch: &mut [u8]) -> Result<bool> {
        self.0.describe(frame, features, scratch)
    }

    fn compare(
        &self,
        query: &[u8],
        examples: &[&[u8]],
        out: &mut [Distances],
        scratch: &mut [u8],
    ) -> Result<()> {
        self.0.compare(query, examples, out, scratch)
    }
}

#[test]
fn forgetting_answers_as_the_model_that_never_learnt() {
    // The last few are taught twice, and are repeats.
    let examples = || EXAMPLES[LINKED - 22..LINKED + 5].iter().chain(&EXAMPLES[LINKED..LINKED + 5]);
    let without = |skipped: &str| {
        let mut recogniser = Recogniser::<Sparse>::new().on_heap();
        for (label, frame) in examples().filter(|example| example.0 != skipped) {
            recogniser.learn(frame, label, &mut scratch(&recogniser)).unwrap();
        }
        recogniser
    };
    for label in ["b", "e"] {
        let (mut all, never) = (without(""), without(label));
        all.forget(label).unwrap();
        assert!(all.examples().eq(never.examples()) && never.examples().last().unwrap().is_repeat);
        assert_eq!(ModelBuf::of(&all).len(), ModelBuf::of(&never).len());
        for query in SYMBOLS.map(|name| symbol(name, 9)) {
            assert_eq!(answer(&all, &query), answer(&never, &query));
        }
    }
}
