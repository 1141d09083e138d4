//! Accuracy against the number of labels, for pixels, the signature and the aligned oracle.

use anyhow::Result;
use serde_json::{Value, json};
use ventral::host::{BankBuf, MapBuf};
use ventral::models::Signature;
use ventral::templates::{Sweep, Warp};
use ventral::{
    Cells, Cosine, Element, Encoder, Global, L1, L2, Layer, Max, Mean, Metric, Pixel, Random,
};

use super::lab::{CELLS, CIRCLE, DIGIT, Lab, TURNING, any_turn, encode, flat, paint, square};
use crate::report::{Axis, Chart, Report, Table, percent};
use crate::statistics::{Estimate, means};

/// Accuracy with 1, 2, 4 and so on labels per class.
type Curve = Vec<Estimate>;

/// The signature pools by histograms; its variant takes each orbit's largest response instead.
const FEATURES: [&str; 3] = ["pixels", "signature", "orbit maxima"];

struct Condition {
    name: String,
    /// For shifts, of which alone the theorem speaks: r², and the places that a digit can take.
    theory: Option<(f64, usize)>,
    /// In the order of [`FEATURES`].
    curves: [Curve; 3],
}

fn labels_at(step: usize) -> usize {
    1 << step
}

fn curve<E: Element>(
    lab: &Lab,
    [labelled, test]: [MapBuf<E>; 2],
    metric: impl Metric<E> + Sync,
) -> Result<Curve> {
    let steps = 0..=(lab.labelled.len() / lab.classes.len()).ilog2() as usize;
    steps.map(|step| lab.accuracy(&labelled, &test, labels_at(step), metric)).collect()
}

fn measure<T: Pixel>(
    lab: &Lab,
    name: &str,
    side: usize,
    signature: impl Encoder<Pixel = T> + Sync,
    maxima: impl Encoder<Pixel = T> + Sync,
    mut warps: impl FnMut() -> Warp,
) -> Result<Condition> {
    let labelled = paint(&lab.labelled, side, &mut warps)?;
    let test = paint(&lab.test, side, &mut warps)?;
    let curves = [
        curve(lab, [flat(&labelled)?, flat(&test)?], L2)?,
        curve(lab, [encode(&signature, &labelled)?, encode(&signature, &test)?], L1)?,
        curve(lab, [encode(&maxima, &labelled)?, encode(&maxima, &test)?], L1)?,
    ];
    Ok(Condition { name: name.to_owned(), theory: None, curves })
}

fn measure_orbits<T: Pixel>(
    lab: &Lab,
    name: &str,
    side: usize,
    group: Sweep,
    warps: impl FnMut() -> Warp,
) -> Result<Condition> {
    let orbits = BankBuf::<T::Weight>::orbits(&lab.templates(side)?, &group)?;
    let signature = Signature::new(&orbits, Cosine, lab.cells::<T>(&orbits)?);
    let maxima = Signature::new(&orbits, Cosine, Cells::moments(1)).pooled_by(Max);
    measure::<T>(lab, name, side, signature, maxima, warps)
}

fn conditions<T: Pixel>(lab: &Lab, random: &mut Random) -> Result<Vec<Condition>> {
    // A layer that slides its templates pools over their shifts without storing them.
    let templates = BankBuf::<T::Weight>::orbits(&lab.templates(DIGIT)?, &[Warp::IDENTITY])?;
    let sliding = Layer::new(&templates, Cosine).padding(DIGIT / 2, DIGIT / 2);
    let mut scratch = vec![0; sliding.calibration_bytes(square(DIGIT))?];
    let cells = sliding.calibrate(&lab.samples::<T>(DIGIT)?, CELLS, &mut scratch)?;
    let (signature, maxima) = (sliding.cells(cells).pool(Mean, Global), sliding.pool(Max, Global));

    let mut conditions = Vec::new();
    for side in [DIGIT * 3 / 2, DIGIT * 2, DIGIT * 3] {
        let (r, room) = (side as f64 / DIGIT as f64, side - DIGIT);
        let mut offset = || random.below(room + 1) as f32 - room as f32 / 2.0;
        let any_shift = || Warp::shift(offset(), offset());
        let shifted =
            measure::<T>(lab, &format!("shifted, r = {r}"), side, &signature, &maxima, any_shift)?;
        conditions.push(Condition { theory: Some((r * r, (room + 1).pow(2))), ..shifted });
    }
    conditions.push(measure_orbits::<T>(lab, "rotated", TURNING, CIRCLE, || any_turn(random))?);
    let any_scale = || Warp::scale((2.0 * random.uniform() - 1.0).exp2());
    let scales = Sweep::scales(0.25, 4.0, 33);
    conditions.push(measure_orbits::<T>(lab, "scaled", 2 * DIGIT, scales, any_scale)?);
    Ok(conditions)
}

/// The labels with which `curve` first reaches `accuracy`, interpolated between its doublings.
fn labels_for(curve: &[Estimate], accuracy: f64) -> Option<f64> {
    let step = curve.iter().position(|point| point.mean >= accuracy)?;
    let Some(below) = step.checked_sub(1).map(|step| curve[step].mean) else { return Some(1.0) };
    Some(((step - 1) as f64 + (accuracy - below) / (curve[step].mean - below)).exp2())
}

pub fn run<T: Pixel>(lab: &Lab, random: &mut Random, report: &mut Report) -> Result<Value> {
    let aligned = |digits| flat(&paint::<T>(digits, DIGIT, || Warp::IDENTITY)?);
    let oracle = curve(lab, [aligned(&lab.labelled)?, aligned(&lab.test)?], L2)?;
    let counts = || (0..oracle.len()).map(labels_at);
    let most = labels_at(oracle.len() - 1);

    let mut accuracies = Table::new("Accuracy in percent", "labels per class", counts());
    accuracies.row("aligned oracle", oracle.iter().map(|point| percent(point.mean)));
    let title = format!(
        "Labels per class to reach {}%, the oracle's accuracy with one",
        percent(oracle[0].mean)
    );
    let mut savings = Table::new(title, "digits", FEATURES.iter().chain(&["r²", "places"]));
    let (mut panels, mut rows, mut measured) = (Vec::new(), Vec::new(), Vec::new());
    let shown = |labels: Option<f64>| {
        labels.map_or(format!("over {most}"), |labels| format!("{labels:.1}"))
    };
    let points = |curve: &Curve| counts().map(|count| count as f64).zip(curve.clone());
    for Condition { name, theory, curves } in conditions::<T>(lab, random)? {
        let x = Axis::logarithmic("labels per class", counts().map(|count| count as f64));
        let mut chart = Chart::new(&name, x, Axis::percent("accuracy", 0.0));
        let mut row = json!({"digits": name, "r_squared": theory.map(|(r_squared, _)| r_squared)});
        let mut needed = Vec::new();
        for (features, curve) in FEATURES.into_iter().zip(&curves) {
            let labels = labels_for(curve, oracle[0].mean);
            chart.line(features, points(curve));
            accuracies
                .row(format!("{name}: {features}"), curve.iter().map(|point| percent(point.mean)));
            row[features] = json!({"accuracy": means(curve), "labels_to_match_oracle": labels});
            needed.push(shown(labels));
        }
        chart.line("aligned oracle", points(&oracle));
        panels.push(chart.panel()?);
        if let Some((r_squared, places)) = theory {
            measured.push(format!("{} where r² is {r_squared}", needed[0]));
            needed.extend([r_squared.to_string(), places.to_string()]);
        }
        needed.resize(FEATURES.len() + 2, String::new());
        savings.row(name, needed);
        rows.push(row);
    }
    report.figure(
        "Figure 2",
        "Labelled and test digits lie anywhere in a window of r times their side, are turned by any angle, or \
         are scaled by 1/2 to 2. The oracle sees the pixels of the same digits untransformed. Orbit maxima \
         are the largest response along each orbit, in place of its histogram.",
        &panels,
    );
    report.table(&accuracies);
    report.table(&savings);
    report.finding(&format!(
        "The theorem says that pixels need r² times the oracle's labels. The measured factor is {}. The \
         theorem gives an order of growth for a linear classifier, and this is the nearest neighbour, which needs \
         an example near each of the places that a digit can take.",
        measured.join(", ")
    ));
    Ok(json!({"labels": Vec::from_iter(counts()), "oracle": means(&oracle), "conditions": rows}))
}

#[test]
fn labels_are_interpolated_in_ratios() {
    let curve = [0.25, 0.5, 1.0].map(|mean| Estimate { mean, margin: 0.0 });
    let needed = [0.1, 0.5, 0.75, 1.1].map(|accuracy| labels_for(&curve, accuracy));
    assert_eq!(needed, [Some(1.0), Some(2.0), Some(1.5f64.exp2()), None]);
}
