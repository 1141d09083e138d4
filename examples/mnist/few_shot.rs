//! `mnist few-shot`: the default recogniser, taught a few examples of each class.

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use ventral::Recogniser;
use ventral::recognise::{Preset, Standard};

use crate::data::{Data, Split};
use crate::options::{Options, Precision, Setup};
use crate::report::{Axis, Chart, Palette, Picture, Report, Table, gallery, percent};
use crate::statistics::{Estimate, mean};
use crate::trial::{Answer, accuracy, answers, taught};

const DRAWS: usize = 5;
/// Examples of each taught class in the experiment on unknown classes.
const OPEN_SET_SHOTS: usize = 10;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    options: Options,
    /// Examples per class, separated by commas
    #[arg(long, value_name = "N", default_value = "1,10", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..))]
    shots: Vec<u16>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let setup = arguments.options.set_up("few-shot")?;
    match setup.precision {
        Precision::F32 => report::<Standard<f32>>(&setup, &arguments.shots),
        Precision::U8 => report::<Standard<u8>>(&setup, &arguments.shots),
    }
}

/// Draw `d` takes examples `d * shots..` of each class, in the file's order. A small file has fewer draws.
fn draws(train: &Split, shots: usize) -> Vec<Vec<usize>> {
    let members: Vec<_> = train.classes().into_iter().map(|class| train.members(class)).collect();
    let draw = |draw: usize| {
        let examples = members.iter().map(|members| members.get(draw * shots..(draw + 1) * shots));
        examples.collect::<Option<Vec<_>>>().map(|examples| examples.concat())
    };
    (0..DRAWS).map_while(draw).collect()
}

fn report<P: Preset<'static> + Default>(setup: &Setup, shots: &[u16]) -> Result<()> {
    let Data { train, test, .. } = &setup.data;
    let labelled: Vec<_> = shots.iter().map(|&shots| (shots, draws(train, shots.into()))).collect();
    for (shots, draws) in &labelled {
        ensure!(!draws.is_empty(), "--shots has {shots}, but a class has fewer training images");
    }
    let mut report = Report::new(setup, "Learning from a few examples");
    report.paragraph("The default recogniser learns a few training images of each class, then names every test image.");

    let mut table = Table::new(
        "Accuracy in percent",
        "examples per class",
        ["mean", "worst draw", "best draw", "draws"],
    );
    let (mut rows, mut last) = (Vec::new(), Vec::new());
    for (shots, draws) in &labelled {
        let mut scores = Vec::new();
        for examples in draws {
            last = answers(&taught(Recogniser::<P>::new(), train, examples)?, test)?;
            scores.push(accuracy(&last, test));
        }
        let accuracy = mean(scores.iter().copied());
        let figures = [
            accuracy,
            scores.iter().copied().fold(1.0, f64::min),
            scores.iter().copied().fold(0.0, f64::max),
        ];
        table.row(
            shots,
            figures
                .map(|figure| format!("{:.2}", 100.0 * figure))
                .into_iter()
                .chain([draws.len().to_string()]),
        );
        rows.push(json!({"shots": shots, "accuracy": accuracy, "draws": scores}));
    }
    report.table(&table);
    report.result("few_shot", rows);
    show_mistakes(&mut report, &setup.data, &last)?;
    report_unknown::<P>(&mut report, &setup.data)?;
    report.finish()
}

fn show_mistakes(
    report: &mut Report,
    Data { train, test, .. }: &Data,
    answers: &[Answer],
) -> Result<()> {
    let picture = |split: &Split, index, label: String| {
        Ok(Picture::new(&split.image(index), Palette::INK, 56)?.label(label))
    };
    let first = draws(train, 1).swap_remove(0);
    let first =
        first.iter().take(15).map(|&index| picture(train, index, train.labels[index].to_string()));
    let mistakes = (0..test.len()).filter_map(|index| {
        let (truth, named) = (test.labels[index], answers[index].class?);
        (named != truth).then(|| picture(test, index, format!("{truth} as {named}")))
    });
    let panels = [
        gallery("One example of each class", 5, first)?,
        gallery("Mistakes", 5, mistakes.take(10))?,
    ];
    report.figure(
        "Examples and mistakes",
        "The first one-example draw, and the first mistakes of the table's last draw.",
        &panels,
    );
    Ok(())
}

/// Each draw teaches another half of the classes.
fn report_unknown<P: Preset<'static> + Default>(
    report: &mut Report,
    Data { train, test, .. }: &Data,
) -> Result<()> {
    let classes = train.classes();
    // Each draw's answers to images of taught classes, and of the others.
    let mut trials: Vec<[Vec<Answer>; 2]> = Vec::new();
    for (draw, mut examples) in draws(train, OPEN_SET_SHOTS).into_iter().enumerate() {
        let half: Vec<u8> =
            classes.iter().copied().cycle().skip(2 * draw).take(classes.len() / 2).collect();
        examples.retain(|&index| half.contains(&train.labels[index]));
        let answers = answers(&taught(Recogniser::<P>::new(), train, &examples)?, test)?;
        trials.push([true, false].map(|known| {
            answers
                .iter()
                .zip(&test.labels)
                .filter(|(_, label)| half.contains(label) == known)
                .map(|(answer, _)| *answer)
                .collect()
        }));
    }
    if trials.is_empty() || trials.iter().flatten().any(Vec::is_empty) {
        report.finding("There are too few images or classes to try unknown ones.");
        return Ok(());
    }
    let share = |answers: &[Answer], holds: &dyn Fn(&Answer) -> bool| {
        mean(answers.iter().map(|answer| f64::from(holds(answer))))
    };
    let rejected_keeping = |kept: f64| {
        Estimate::of(trials.iter().map(|[known, others]| {
            let mut confidences: Vec<_> = known.iter().map(|answer| answer.confidence).collect();
            confidences.sort();
            let bar = confidences[((1.0 - kept) * known.len() as f64) as usize];
            share(others, &|answer| answer.confidence < bar)
        }))
    };
    let curve =
        [0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99].map(|kept| (kept, rejected_keeping(kept)));
    let kept = mean(trials.iter().map(|[known, _]| share(known, &|answer| answer.is_known)));
    let rejected = mean(trials.iter().map(|[_, others]| share(others, &|answer| !answer.is_known)));

    report.heading("Classes that were never taught");
    report.finding(&format!(
        "Taught half of the classes with {OPEN_SET_SHOTS} examples each, the built-in rule keeps {}% of their images and calls {}% of the others unknown.",
        percent(kept),
        percent(rejected)
    ));
    let mut table = Table::new(
        "With a threshold on the confidence, in percent",
        "taught kept",
        curve.map(|(kept, _)| percent(kept)),
    );
    table.row("others unknown", curve.map(|(_, rejected)| percent(rejected.mean)));
    report.table(&table);
    let kept_axis =
        Axis::linear("Images of taught classes kept, %", [80.0, 85.0, 90.0, 95.0, 100.0]);
    let mut chart = Chart::new("Rejection", kept_axis, Axis::percent("Others called unknown", 0.0));
    chart.line(
        "threshold on the confidence",
        curve.map(|(kept, rejected)| (100.0 * kept, rejected)),
    );
    report.figure(
        "Unknown classes",
        "Means over the draws, with 95% intervals.",
        &[chart.panel()?],
    );
    let curve = curve.map(|(kept, rejected)| json!({"kept": kept, "rejected": rejected.mean}));
    report.result("unknown", json!({"kept": kept, "rejected": rejected, "curve": curve}));
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::tests::{mnist, results};

    #[test]
    fn a_few_examples_teach_the_digits_in_both_precisions() {
        let [bytes, floats] = ["u8", "f32"].map(|precision| {
            results(&mnist(&format!("few-shot --precision {precision}")).unwrap())
        });
        for (row, least) in [(0, 0.77), (1, 0.94)] {
            let [bytes, floats] = [&bytes, &floats]
                .map(|results| results["few_shot"][row]["accuracy"].as_f64().unwrap());
            assert!(bytes > least && (bytes - floats).abs() < 0.003, "{bytes} {floats}");
        }
        let [kept, rejected] =
            ["kept", "rejected"].map(|key| bytes["unknown"][key].as_f64().unwrap());
        assert!(kept > 0.93 && rejected > 0.5, "{kept} {rejected}");
    }

    #[test]
    fn more_shots_than_images_are_refused() {
        assert!(mnist("few-shot --shots 1,999").unwrap_err().to_string().contains("999"));
    }
}
