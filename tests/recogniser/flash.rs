//! Examples in flash, against the same examples on the heap.

use embedded_storage::nor_flash::NorFlash;
use ventral::flash::{Flash, Region};
use ventral::format::{Reader, Tag};
use ventral::host::ModelBuf;
use ventral::prepare::Ink;
use ventral::recognise::{Describe, Distances, Measure, Photo, Preset};
use ventral::{Error, FlashError, ModelError, Recogniser, Result, Standard, include_model};

use crate::mock_flash::{MockFlash, Tear};
use crate::{scratch, symbol, taught};

/// Numbers on a line. A record is longer than one write, and only the first few have links.
#[derive(Default)]
struct Numbers;
struct Number(u8);

impl Preset<'_> for Numbers {
    const NAME: &'static str = "numbers";
    const TAG: Tag = *b"numb";
    const FEATURE_BYTES: usize = 260;
    const SCRATCH_BYTES: usize = 0;
    const MEASURES: &'static [Measure] = &[Measure::new(1.0, 2000); 3];
    const NEIGHBOURS: usize = 4;
    const LINKED: usize = 4;
    const REPEAT: f32 = 0.1;

    fn read(_: &mut Reader) -> Result<Self> {
        Ok(Self)
    }

    fn compare(
        &self,
        query: &[u8],
        all: &[&[u8]],
        to: &mut [Distances],
        _: &mut [u8],
    ) -> Result<()> {
        for (example, to) in all.iter().zip(to) {
            *to = [90, 100, 110, 0].map(|gain| gain * u16::from(query[0].abs_diff(example[0])));
        }
        Ok(())
    }
}

impl Describe<Number> for Numbers {
    fn describe_pose(&self, of: &Number, _: usize, to: &mut [u8], _: &mut [u8]) -> Result<bool> {
        to.fill(of.0);
        Ok(true)
    }
}

type Stored<'a> = Recogniser<'static, Numbers, &'a mut dyn Flash>;

#[derive(Clone, Copy, Debug)]
enum Step {
    Learn(u8, &'static str),
    Forget(&'static str),
    ForgetExample(usize),
}
use Step::{Forget, ForgetExample, Learn};

const STEPS: [Step; 12] = [
    Learn(10, "a"),
    Learn(50, "long"),
    Learn(51, "long"),
    Learn(20, "a"),
    Learn(255, ""),
    Learn(90, "c"),
    Learn(91, "c"),
    Forget("a"),
    Learn(0, "a"),
    ForgetExample(0),
    Forget("long"),
    Learn(120, "c"),
];

fn take(recogniser: &mut Stored, step: Step) -> Result<()> {
    let scratch = &mut [0; Stored::SCRATCH_BYTES];
    match step {
        Learn(number, "") => recogniser.learn_other(&Number(number), scratch),
        Learn(number, label) => recogniser.learn(&Number(number), label, scratch),
        Forget(label) => recogniser.forget(label).map(drop),
        ForgetExample(place) => recogniser.forget_example(place).map(drop),
    }
}

fn on_heap(steps: &[Step]) -> Stored<'static> {
    let mut recogniser = Recogniser::<Numbers>::new().on_heap().without_flash();
    steps.iter().for_each(|step| take(&mut recogniser, *step).unwrap());
    recogniser
}

/// Its file, and its answers.
fn state(recogniser: &Stored) -> (ModelBuf, String) {
    let scratch = &mut [0; Stored::SCRATCH_BYTES];
    let answers = [12, 60, 100].map(|number| recogniser.classify(&Number(number), scratch));
    (ModelBuf::of(recogniser), format!("{answers:?}"))
}

fn region<const WRITE: usize>(flash: &mut MockFlash<WRITE>) -> Region<'_, &mut MockFlash<WRITE>> {
    let len = flash.bytes.len() as u32;
    Region::mapped(flash, 0..len, |flash| &flash.bytes).unwrap()
}

fn sectors<const WRITE: usize>(count: usize) -> MockFlash<WRITE> {
    let mut flash = MockFlash::new(count);
    flash.bytes.truncate(count * MockFlash::<WRITE>::ERASE_SIZE);
    flash
}

fn boot(flash: &mut dyn Flash) -> Result<Stored<'_>> {
    Recogniser::<Numbers>::new().in_flash(flash)
}

/// Takes a step with the power failing, and returns whether it ran to its end.
fn survives(flash: &mut dyn Flash, done: usize) -> bool {
    let mut recogniser = boot(flash).unwrap();
    let outcome = take(&mut recogniser, STEPS[done]);
    let expected = on_heap(&STEPS[..done + usize::from(outcome.is_ok())]);
    assert!(state(&recogniser) == state(&expected), "step {done} ended in {outcome:?}");
    outcome.is_ok()
}

/// After a cut the step is done or not, and the device goes on from there.
fn recovers(flash: &mut dyn Flash, done: usize, was_acknowledged: bool) {
    let mut recogniser = boot(flash).unwrap();
    let is_done = state(&recogniser) == state(&on_heap(&STEPS[..=done]));
    assert!(is_done || !was_acknowledged, "step {done} was lost");
    let mut expected = on_heap(&STEPS[..done + usize::from(is_done)]);
    assert!(state(&recogniser) == state(&expected), "step {done} lost more");
    take(&mut recogniser, Learn(200, "next")).unwrap();
    take(&mut expected, Learn(200, "next")).unwrap();
    assert!(state(&boot(flash).unwrap()) == state(&expected));
}

fn cut_everywhere<const WRITE: usize>(tears: &[Tear]) {
    let mut flash = sectors::<WRITE>(10);
    for done in 0..STEPS.len() {
        for &tear in tears {
            for life in 0.. {
                let mut cut = MockFlash { life, tear, ..flash.clone() };
                let was_acknowledged = survives(&mut region(&mut cut), done);
                let was_spared = std::mem::replace(&mut cut.life, usize::MAX) > 0;
                recovers(&mut region(&mut cut), done, was_acknowledged);
                if was_spared {
                    break;
                }
            }
        }
        assert!(survives(&mut region(&mut flash), done));
        let expected = ModelBuf::of(&on_heap(&STEPS[..=done]));
        assert_eq!(ModelBuf::of_dump(&flash.bytes), Ok(expected));
    }
}

#[test]
fn a_power_cut_at_any_write_or_erase_loses_at_most_the_change_under_way() {
    cut_everywhere::<1>(&Tear::ALL);
    cut_everywhere::<32>(&Tear::ALL);
    for (cut, tear) in [
        cut_everywhere::<2>,
        cut_everywhere::<3>,
        cut_everywhere::<4>,
        cut_everywhere::<8>,
        cut_everywhere::<16>,
        cut_everywhere::<20>,
    ]
    .iter()
    .zip(Tear::ALL)
    {
        cut(&[tear, Tear::RandomBits]);
    }
}

#[test]
fn cuts_while_recovering_from_a_cut_lose_nothing() {
    let mut flash = sectors::<8>(10);
    (0..4).for_each(|done| assert!(survives(&mut region(&mut flash), done)));
    for life in 0.. {
        (flash.life, flash.tear) = (life, Tear::RandomBits);
        if survives(&mut region(&mut flash), 4) {
            break;
        }
    }
    flash.life = usize::MAX;
    recovers(&mut region(&mut flash), 4, true);
}

#[test]
fn a_full_region_refuses_and_forgetting_frees_it() {
    let bytes = Recogniser::<Numbers>::new().flash_bytes(6, 1, 8, MockFlash::<8>::ERASE_SIZE);
    let mut flash = sectors::<8>(bytes / MockFlash::<8>::ERASE_SIZE);
    let mut region = region(&mut flash);
    let mut recogniser = boot(&mut region).unwrap();
    take(&mut recogniser, Learn(255, "b")).unwrap();
    for round in 0..3 {
        let mut numbers = (0..=250).step_by(10);
        let refusal = numbers.find_map(|at| take(&mut recogniser, Learn(at, "a")).err());
        assert_eq!(refusal, Some(Error::Full { capacity: 7 }), "round {round}");
        let full = state(&recogniser);
        recogniser = boot(&mut region).unwrap();
        assert!(state(&recogniser) == full);
        assert_eq!(recogniser.forget("a"), Ok(6));
    }
}

#[test]
fn worn_flash_gives_an_error_and_keeps_what_it_has() {
    let mut flash = sectors::<4>(10);
    (0..3).for_each(|done| assert!(survives(&mut region(&mut flash), done)));
    // While the other half is good, the examples move there.
    flash.worn = 0..flash.bytes.len() / 2;
    assert!(survives(&mut region(&mut flash), 3));
    flash.worn = 0..flash.bytes.len();
    for step in [Learn(99, "new"), Forget("a")] {
        let refusal = take(&mut boot(&mut region(&mut flash)).unwrap(), step);
        assert_eq!(refusal, Err(Error::Flash(FlashError::Worn)));
        assert!(state(&boot(&mut region(&mut flash)).unwrap()) == state(&on_heap(&STEPS[..4])));
    }
}

#[test]
fn damage_and_another_region_or_preset_are_named_and_left_alone() {
    let mut flash = sectors::<4>(10);
    (0..9).for_each(|done| assert!(survives(&mut region(&mut flash), done)));
    let mut damaged = flash.clone();
    damaged.bytes[flash.bytes.len() / 2 + 200] ^= 1;
    let checksum = Some(Error::Model(ModelError::Checksum));
    assert_eq!(boot(&mut region(&mut damaged)).err(), checksum);
    assert_eq!(ModelBuf::of_dump(&damaged.bytes).err(), checksum);

    let mut grown = sectors::<4>(14);
    grown.bytes[..flash.bytes.len()].copy_from_slice(&flash.bytes);
    assert_eq!(boot(&mut region(&mut grown)).err(), Some(Error::Flash(FlashError::Moved)));
    assert_eq!(ModelBuf::of_dump(&grown.bytes), Ok(ModelBuf::of(&on_heap(&STEPS[..9]))));

    let other = <Recogniser>::new().in_flash(&mut region(&mut flash) as &mut dyn Flash).err();
    assert_eq!(other, Some(Error::Model(ModelError::Other("preset"))));
    region(&mut flash).clear().unwrap();
    assert!(boot(&mut region(&mut flash)).unwrap().is_empty());
    assert_eq!(ModelBuf::of_dump(&flash.bytes), Err(Error::Model(ModelError::NotAModel)));
    let one_sector = boot(&mut region(&mut sectors::<4>(1))).err();
    assert_eq!(one_sector, Some(Error::Flash(FlashError::Geometry)));
}

#[test]
fn a_region_that_an_earlier_release_wrote_still_opens() {
    let mut flash = sectors::<8>(10);
    flash.bytes.copy_from_slice(include_bytes!("../fixtures/numbers-v4.flash"));
    assert!(state(&boot(&mut region(&mut flash)).unwrap()) == state(&on_heap(&STEPS[..9])));
}

#[test]
fn flash_that_is_not_mapped_is_read_from_a_mirror() {
    let (mut flash, mut mirror) = (MockFlash::<1, 4>::new(12), vec![0; 7700]);
    for done in 0..STEPS.len() {
        let mut region = Region::mirrored(&mut flash, 768..11 * 768, &mut mirror[1..]).unwrap();
        assert!(survives(&mut region, done));
    }
    assert!(flash.bytes[..768].iter().chain(&flash.bytes[11 * 768..]).all(|byte| *byte == 0x5a));
    assert_eq!(ModelBuf::of_dump(&flash.bytes), Ok(ModelBuf::of(&on_heap(&STEPS))));
}

#[test]
fn a_repeat_takes_the_place_of_the_example_that_is_forgotten() {
    let mut recogniser = on_heap(&STEPS[..7]);
    assert_eq!(recogniser.forget_example(1), Ok(Some(2)));
    assert_eq!(recogniser.forget_example(5), Ok(None));
    assert_eq!(recogniser.forget_example(0), Ok(None));
    let numbers: Vec<_> = recogniser.examples().map(|example| example.features[0]).collect();
    assert_eq!((numbers, recogniser.len()), (vec![51, 20, 255, 90], 3));
    assert!(recogniser.forget_example(4).is_err());
}

#[test]
fn a_factory_model_is_copied_once_and_its_settings_are_checked() {
    static FACTORY: &[u8] = include_model!("../fixtures/standard-v1.ventral");
    let (mut flash, factory) = (sectors::<16>(80), || <Recogniser>::open(FACTORY).unwrap());
    let mut region = region(&mut flash);
    let region: &mut dyn Flash = &mut region;
    let mut symbols = factory().in_flash(&mut *region).unwrap();
    assert!(*ModelBuf::of(&symbols) == *FACTORY);
    symbols.learn(&symbol("new", 9), "new", &mut [0; <Recogniser>::SCRATCH_BYTES]).unwrap();
    let expected = ModelBuf::of(&taught(factory().on_heap(), &["new"]));
    assert_eq!(ModelBuf::of(&factory().in_flash(&mut *region).unwrap()), expected);
    let refusal = Recogniser::<Standard>::new().with_ink(Ink::Dark).in_flash(region).err();
    assert_eq!(refusal, Some(Error::Model(ModelError::Other("setting"))));
}

#[test]
fn the_size_of_the_first_photograph_is_remembered() {
    let mut flash = sectors::<16>(20);
    let photos = Recogniser::<Photo>::new();
    let mut scratch = scratch(&photos);
    photos
        .in_flash(region(&mut flash))
        .unwrap()
        .learn(&symbol("box", 9), "box", &mut scratch)
        .unwrap();
    let photos = Recogniser::<Photo>::new().in_flash(region(&mut flash)).unwrap();
    assert_eq!((photos.len(), photos.preset().example_size()), (1, Some([28, 28])));
}
