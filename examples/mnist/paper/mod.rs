//! `mnist paper`: the experiment of "Derived Distance" (Smale, Poggio, Caponnetto and Bouvrie, 2007).

mod figures;
pub mod model;
mod protocol;
mod recogniser;

use anyhow::{Result, bail, ensure};
use clap::Args;
use serde_json::json;
use ventral::{Lp, Pixel, Random};

use crate::data::Data;
use crate::options::{Options, Precision, Setup, exponent};
use crate::parallel;
use crate::report::{Axis, Chart, Report, Table, percent, progress};
use crate::statistics::{Estimate, mean};
use model::Model;
use protocol::{Distance, LABELS, Pools, RECOGNISER, SHIFTS, Scores};

#[derive(Args)]
#[group(id = "experiment")]
pub struct Arguments {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    model: ModelArguments,
    /// How many draws of templates and images to average over
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    draws: u32,
}

#[derive(Args)]
pub struct ModelArguments {
    /// The exponent of the derived distances: any number from 1, or inf
    #[arg(long, default_value = "2", value_parser = exponent, allow_negative_numbers = true)]
    pub p: Lp,
    /// The two classes [default: 3,8, or the first two of data that lacks those]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    classes: Vec<u8>,
}

impl ModelArguments {
    pub fn classes(&self, data: &Data) -> Result<[u8; 2]> {
        let known = data.train.classes();
        let pair = match (&self.classes[..], &known[..]) {
            ([], _) if known.contains(&3) && known.contains(&8) => [3, 8],
            ([], &[first, second, ..]) => [first, second],
            ([], _) => bail!("{} has only one class", data.name),
            (&[first, second], _) if first != second => [first, second],
            _ => bail!("--classes takes two different labels, such as 3,8"),
        };
        for class in pair {
            ensure!(known.contains(&class), "there is no class {class}; the labels are {known:?}");
        }
        Ok(pair)
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let setup = arguments.options.set_up("paper")?;
    match setup.precision {
        Precision::F32 => experiment::<f32>(&setup, arguments),
        Precision::U8 => experiment::<u8>(&setup, arguments),
    }
}

fn experiment<T: Pixel>(setup: &Setup, arguments: &Arguments) -> Result<()> {
    let (p, draws) = (arguments.model.p, arguments.draws);
    let pools = Pools::<T>::new(&setup.data, arguments.model.classes(&setup.data)?)?;

    // Each draw has its own generator, so the threads' order does not matter.
    let mut random = Random::new(setup.seed);
    let seeds: Vec<u64> = (0..draws).map(|_| random.next_u64()).collect();
    let bar = progress("Draws", seeds.len());
    let score = |draw: usize| {
        let (mut random, mut storage) = (Random::new(seeds[draw]), Vec::new());
        let mut model = Model::draw(&pools.spare, p, &mut random, &mut storage)?;
        pools.draw(&mut random).score(&mut model, p).inspect(|_| bar.inc(1))
    };
    let scores = parallel::map(seeds.len(), score)?;
    drop(bar);

    let (mut random, mut storage) = (Random::new(seeds[0]), Vec::new());
    let mut model = Model::draw(&pools.spare, p, &mut random, &mut storage)?;
    let first = pools.draw(&mut random);

    let mut report = Report::new(setup, "The derived distance");
    let [a, b] = pools.classes;
    report.paragraph(format!(
        "The experiment of Smale, Poggio, Caponnetto and Bouvrie, “Derived Distance” (2007), with the \
         paper's figure numbers. Class {a} is told from class {b} at 14×14 pixels by the nearest labelled \
         image, with p = {}. Each of {draws} draws takes new templates, new labelled images and {} test \
         images, and moves every image in one of eight directions.",
        p.p(),
        first.test.len(),
    ));
    accuracy(&mut report, &scores)?;
    report.heading("Inside the first draw");
    figures::templates(&mut report, &model)?;
    figures::matrices(&mut report, &first, &mut model, p)?;
    figures::examples(&mut report, &first, &mut model, p)?;
    report.result("p", if p.p().is_finite() { json!(p.p()) } else { json!("inf") });
    report.result("classes", pools.classes);
    report.result("draws", draws);
    report.finish()
}

fn accuracy(report: &mut Report, scores: &[Scores]) -> Result<()> {
    let estimate = |set: usize, method: usize, shift: usize| {
        Estimate::of(scores.iter().map(|draw| draw[shift][method][set]))
    };
    let shifts = || (0..SHIFTS).map(|shift| shift as f64);
    let (mut panels, mut tables, mut rows) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
    for (set, labels) in LABELS.into_iter().enumerate() {
        let title = format!("{labels} label{} per class", if labels == 1 { "" } else { "s" });
        let mut table = Table::new(format!("Accuracy in percent, {title}"), "shift", 0..SHIFTS);
        let mut chart = Chart::new(
            title,
            Axis::linear("shift in pixels", shifts()),
            Axis::percent("accuracy", 0.4),
        );
        for (method, name) in
            Distance::ALL.map(Distance::name).into_iter().chain(["recogniser"]).enumerate()
        {
            let line: Vec<_> = (0..SHIFTS).map(|shift| estimate(set, method, shift)).collect();
            table.row(name, line.iter().map(|point| percent(point.mean)));
            rows[usize::from(method == RECOGNISER)].extend(line.iter().enumerate().map(
                |(shift, point)| {
                    json!({
                        "metric": name, "labels": labels, "shift": shift,
                        "accuracy": point.mean, "margin": point.margin,
                    })
                },
            ));
            chart.line(name, shifts().zip(line));
        }
        panels.push(chart.panel()?);
        tables.push(table);
    }

    report.heading("Accuracy against shift");
    report.figure(
        "Figures 5 and 6",
        "Means over the draws, with 95% confidence bands. l2 compares pixels. d1 is the first derived \
         distance, which sees the central 8×8; d1-retina takes its minima over the whole image instead. \
         d2 is the second derived distance. The recogniser is the library's default, in u8, on the same \
         shifted images, of which it names every fifth. Chance is 50%.",
        &panels,
    );
    tables.iter().for_each(|table| report.table(table));
    report.finding(&standing(scores));
    let overall =
        |method: usize| percent(mean(scores.iter().flatten().flat_map(|methods| methods[method])));
    report.finding(&format!(
        "Over all settings, d2 is right {}% of the time, and the recogniser, which `teach` uses, {}%.",
        overall(Distance::D2 as usize),
        overall(RECOGNISER)
    ));
    let [paper, recogniser] = rows;
    report.result("paper", paper);
    report.result("recogniser", recogniser);
    Ok(())
}

/// Where `d2` is ahead of each other distance and where behind, by their differences within each draw.
fn standing(scores: &[Scores]) -> String {
    let against = |other: Distance| {
        let leads = (0..SHIFTS * LABELS.len()).map(|setting| {
            let (shift, set) = (setting % SHIFTS, setting / SHIFTS);
            let of = |draw: &Scores, distance: Distance| draw[shift][distance as usize][set];
            Estimate::of(scores.iter().map(|draw| of(draw, Distance::D2) - of(draw, other)))
        });
        let ahead = leads.clone().filter(|lead| lead.mean > lead.margin).count();
        let behind = leads.filter(|lead| lead.mean < -lead.margin).count();
        format!("beats {} in {ahead} and loses to it in {behind}", other.name())
    };
    format!(
        "Of {} settings, with 95% confidence, d2 {}.",
        SHIFTS * LABELS.len(),
        [Distance::L2, Distance::D1, Distance::D1Retina].map(against).join("; ")
    )
}
