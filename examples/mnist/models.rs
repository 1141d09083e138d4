//! `mnist models`: model files for firmware and programs, and their accuracy.

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde_json::json;
use ventral::host::{ModelBuf, fit_large, fit_tiny};
use ventral::models::Paper;
use ventral::recognise::{Large, Literal, Preset, Tiny};
use ventral::{L2, Pixel, Recogniser};

use crate::data::Split;
use crate::options::{Options, Precision, Setup};
use crate::paper::model::retinas;
use crate::report::{Report, Table, note};
use crate::trial::{accuracy, answers, taught};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Which files to write, separated by commas. `tiny` and `large` are always u8
    #[arg(
        long,
        value_enum,
        default_value = "tiny,paper",
        value_delimiter = ',',
        ignore_case = true
    )]
    presets: Vec<Choice>,
    /// Examples per class that `paper` stores
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    shots: u16,
}

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    /// For small chips, fitted to every training image
    Tiny,
    /// The most accurate, fitted to every training image
    Large,
    /// The paper's model, with the first examples of each class
    Paper,
}

/// A preset's name, its file's bytes and its accuracy.
type Row = (&'static str, usize, f64);

pub fn run(arguments: &Arguments) -> Result<()> {
    let setup = arguments.options.set_up("models")?;
    let train = &setup.data.train;
    let images: Vec<_> = (0..train.len()).map(|index| train.image(index)).collect();
    let labels: Vec<_> = train.labels.iter().map(u8::to_string).collect();
    let mut table = Table::new("Model files", "preset", ["bytes", "accuracy, %"]);
    let mut rows = Vec::new();
    for choice in &arguments.presets {
        let (name, bytes, accuracy) = match (choice, setup.precision) {
            (Choice::Tiny, _) => {
                save(&setup, &Recogniser::<Tiny>::open(&fit_tiny(&images, &labels)?)?)
            }
            (Choice::Large, _) => {
                note("Fitting the large preset, which takes up to a minute");
                let file = fit_large(&images, &labels, &images[first_spare(train)..], setup.seed)?;
                save(&setup, &Recogniser::<Large>::open(&file)?)
            }
            (Choice::Paper, Precision::F32) => paper::<f32>(&setup, arguments.shots.into()),
            (Choice::Paper, Precision::U8) => paper::<u8>(&setup, arguments.shots.into()),
        }?;
        table.row(name, [bytes.to_string(), format!("{:.2}", 100.0 * accuracy)]);
        rows.push(json!({"preset": name, "bytes": bytes, "accuracy": accuracy}));
    }
    let mut report = Report::new(&setup, "Model files");
    report.table(&table);
    report.result("models", rows);
    report.finish()
}

/// Templates come from the last sixth of the training images.
fn first_spare(train: &Split) -> usize {
    train.len() * 5 / 6
}

fn paper<T: Pixel>(setup: &Setup, shots: usize) -> Result<Row> {
    let train = &setup.data.train;
    let spare = retinas::<T>(train, &Vec::from_iter(first_spare(train)..train.len()))?;
    let (mut storage, mut scratch) =
        (vec![0; Paper::<T>::STORAGE_BYTES], vec![0; Paper::<T>::SCRATCH_BYTES]);
    let paper = Paper::draw(L2, &spare, setup.seed, &mut storage, &mut scratch)?;
    let examples =
        train.classes().into_iter().flat_map(|class| train.members(class).into_iter().take(shots));
    save(setup, &taught(Recogniser::from_preset(Literal(paper)), train, &Vec::from_iter(examples))?)
}

fn save<'a, P: Preset<'a>>(setup: &Setup, recogniser: &Recogniser<'a, P>) -> Result<Row> {
    let (file, test) = (ModelBuf::of(recogniser), &setup.data.test);
    setup.write(&format!("{}.ventral", P::NAME), &file)?;
    Ok((P::NAME, file.len(), accuracy(&answers(recogniser, test)?, test)))
}

#[test]
fn the_files_are_accurate_and_fit_their_chips() {
    let out = crate::tests::mnist("models --precision u8").unwrap();
    let results = crate::tests::results(&out);
    for (row, name, most_bytes, least) in [(0, "tiny", 9_000, 0.95), (1, "paper", 42_000, 0.45)] {
        assert!(
            std::fs::read(out.path().join(name).with_extension("ventral")).unwrap().len()
                < most_bytes
        );
        assert!(results["models"][row]["accuracy"].as_f64().unwrap() > least, "{results}");
    }
}
