//! The error of the distance with K templates, against K.

use std::ops::Range;

use anyhow::Result;
use serde_json::{Value, json};
use ventral::host::MapBuf;
use ventral::models::{signature_distance, templates_needed};
use ventral::templates::Warp;
use ventral::{AsMap, Pixel, Random};

use super::lab::{CELLS, CIRCLE, Lab, TURNING, encode, noise, paint};
use crate::report::{Axis, Chart, Report, Table};
use crate::statistics::{Estimate, mean, means};

const COUNTS: [usize; 8] = [1, 2, 4, 8, 16, 32, 64, 128];
/// Disjoint sets of templates for each count.
const SETS: usize = 8;
const TRIED: usize = SETS * COUNTS[COUNTS.len() - 1];
/// These further templates stand for all.
const REFERENCE: usize = 2048;
const DELTA: f32 = 0.1;

/// The distance of each pair of images by these templates alone.
fn distances(signatures: &MapBuf<f32>, templates: Range<usize>) -> Result<Vec<f64>> {
    let rows: Vec<_> = signatures
        .view()
        .rows()
        .map(|row| &row[templates.start * CELLS..templates.end * CELLS])
        .collect();
    let pairs =
        rows.iter().enumerate().flat_map(|(index, a)| rows[..index].iter().map(move |b| (a, b)));
    pairs.map(|(a, b)| Ok(signature_distance(a, b)?.into())).collect()
}

pub fn run<T: Pixel>(lab: &Lab, random: &mut Random, report: &mut Report) -> Result<Value> {
    let images = paint::<T>(lab.first(&lab.test, 10), TURNING, || Warp::IDENTITY)?;
    let signature = lab.signature::<T>(&noise(TRIED + REFERENCE, TURNING, random)?, &CIRCLE)?;
    let signatures = encode(&signature, &images)?;
    let reference = distances(&signatures, TRIED..TRIED + REFERENCE)?;
    let typical = mean(reference.iter().copied());

    let (mut usual, mut worsts) = (Vec::new(), Vec::new());
    for count in COUNTS {
        let errors = |set: usize| -> Result<Vec<f64>> {
            let found = distances(&signatures, set * count..(set + 1) * count)?;
            Ok(found
                .iter()
                .zip(&reference)
                .map(|(found, reference)| (found - reference).abs())
                .collect())
        };
        let sets = (0..SETS).map(errors).collect::<Result<Vec<_>>>()?;
        usual.push(Estimate::of(sets.iter().map(|errors| mean(errors.iter().copied()))));
        worsts.push(Estimate::of(
            sets.iter().map(|errors| errors.iter().copied().fold(0.0, f64::max)),
        ));
    }
    // The bound's count goes as 1 / error^2, so one value of it gives the whole line.
    let for_a_hundredth = templates_needed(images.len(), 0.01, DELTA)? as f64;
    let bounds = COUNTS.map(|count| Estimate {
        mean: 0.01 * (for_a_hundredth / count as f64).sqrt(),
        margin: 0.0,
    });

    let counts = COUNTS.map(|count| count as f64);
    let y = Axis::logarithmic("error of the distance", [1e-3, 1e-2, 0.1, 1.0, 10.0]);
    let mut chart = Chart::new(
        format!("All pairs of {} digits", images.len()),
        Axis::logarithmic("templates, K", counts),
        y,
    );
    let mut table = Table::new(
        format!("Error of the distance, whose mean is {typical:.4}"),
        "templates",
        COUNTS,
    );
    let mut result = json!({"templates": COUNTS, "images": images.len(), "mean_distance": typical});
    for (name, key, line) in [
        ("bound", "bound", &bounds[..]),
        ("worst pair", "worst_error", &worsts),
        ("mean", "mean_error", &usual),
    ] {
        chart.line(name, counts.into_iter().zip(line.iter().copied()));
        table.row(name, line.iter().map(|point| format!("{:.4}", point.mean)));
        result[key] = means(line).into();
    }
    let caption = format!(
        "The distance by K templates of white noise under rotations, against that by {REFERENCE} others. Bands \
         are over {SETS} sets of templates. The bound holds for the worst pair with probability {}.",
        1.0 - DELTA * DELTA
    );
    report.figure("Figure 3", &caption, &[chart.panel()?]);
    report.table(&table);

    let last = COUNTS.len() - 1;
    let exponent = (usual[last].mean / usual[0].mean).ln() / counts[last].ln();
    report.finding(&format!(
        "The theory has the error fall as K to the power -0.5; the mean error falls with the power {exponent:.2}. \
         At K = {} the bound is {:.0} times the worst error, and {:.1} times the mean distance itself.",
        COUNTS[last],
        bounds[last].mean / worsts[last].mean,
        bounds[last].mean / typical,
    ));
    result["exponent"] = exponent.into();
    Ok(result)
}
