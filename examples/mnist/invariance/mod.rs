//! `mnist invariance`: seven claims of i-theory, each set against real digits.

mod hierarchy;
mod lab;
mod labels;
mod orbit;
mod robustness;
mod templates;
#[cfg(test)]
mod tests;
mod tolerance;
mod transfer;

use anyhow::Result;
use clap::Args;
use serde_json::{Map, Value};
use ventral::Random;

use ventral::Pixel;

use crate::options::{Options, Precision, Setup};
use crate::report::{Report, progress};
use lab::Lab;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let setup = arguments.options.set_up("invariance")?;
    match setup.precision {
        Precision::F32 => experiments::<f32>(&setup),
        Precision::U8 => experiments::<u8>(&setup),
    }
}

/// Adds its section to the report, and returns its entry of `results.json`.
type Experiment = fn(&Lab, &mut Random, &mut Report) -> Result<Value>;

fn experiments<T: Pixel>(setup: &Setup) -> Result<()> {
    let experiments: [(&str, &str, Experiment); 7] = [
        ("orbit", "Invariance and selectivity", orbit::run::<T>),
        ("labels", "Invariance saves labels", labels::run::<T>),
        ("templates", "How many templates a distance needs", templates::run::<T>),
        ("transfer", "Transfer under a warp that is no group", transfer::run::<T>),
        ("hierarchy", "Local, then global invariance", hierarchy::run::<T>),
        ("robustness", "Other nonlinearities, poolings and precisions", robustness::run::<T>),
        ("tolerance", "Shift and scale together", tolerance::run::<T>),
    ];
    let mut random = Random::new(setup.seed);
    let lab = Lab::new(&setup.data, &mut random)?;
    let mut report = Report::new(setup, "i-theory on real digits");
    report.paragraph(lab.description());

    let mut results = Map::new();
    let bar = progress("Experiments", experiments.len());
    for (index, (key, title, experiment)) in bar.wrap_iter(experiments.into_iter().enumerate()) {
        report.heading(&format!("{}. {title}", index + 1));
        let mut random = Random::new(random.next_u64());
        results.insert(key.to_owned(), experiment(&lab, &mut random, &mut report)?);
    }
    report.result("invariance", results);
    report.finish()
}
