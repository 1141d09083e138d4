//! A signature under its group, beside the signatures of other digits.

use std::f32::consts::TAU;

use anyhow::Result;
use maud::Markup;
use serde_json::{Value, json};
use ventral::host::MapBuf;
use ventral::templates::{CyclicShifts, Flips, QuarterTurns, Transformations, Warp};
use ventral::{AsMap, Pixel, Random, Shape};

use super::lab::{CELLS, CIRCLE, Digit, Lab, TURNING, encode, paint, row_distances};
use crate::report::{Palette, Picture, Report, Table, gallery};
use crate::statistics::mean;

/// A digit under the member that lies a share of the way through its group.
type Transform<T> = fn(&Digit, f32) -> Result<MapBuf<T>>;

const SHIFTS: CyclicShifts = CyclicShifts::new(TURNING, TURNING);

/// An exact group permutes the canvas's pixels.
fn permuted<T: Pixel>(digit: &Digit, group: impl Transformations, share: f32) -> Result<MapBuf<T>> {
    let upright = digit.on::<T>(TURNING, Warp::IDENTITY)?;
    let mut moved = upright.clone();
    group.warp((share * group.count() as f32) as usize).apply(&upright, &mut moved)?;
    Ok(moved)
}

pub fn run<T: Pixel>(lab: &Lab, random: &mut Random, report: &mut Report) -> Result<Value> {
    let (templates, digits) = (lab.templates(TURNING)?, lab.first(&lab.test, 20));
    let shifts = lab.signature::<T>(&templates, &SHIFTS)?;
    let turns = lab.signature::<T>(&templates, &QuarterTurns.times(Flips))?;
    let rotations = lab.signature::<T>(&templates, &CIRCLE)?;
    let groups: [(&str, _, Transform<T>); 3] = [
        ("cyclic shifts", shifts, |digit, share| permuted(digit, SHIFTS, share)),
        ("quarter turns and flips", turns, |digit, share| {
            permuted(digit, QuarterTurns.times(Flips), share)
        }),
        ("any rotation", rotations, |digit, share| digit.on(TURNING, Warp::rotation(TAU * share))),
    ];

    let columns = ["itself, transformed", "same class", "other class"];
    let mut table =
        Table::new("Mean distance from a digit's signature to that of", "group", columns);
    let (mut rows, mut panels, mut shares) = (Vec::new(), Vec::new(), Vec::new());
    let upright = paint::<T>(digits, TURNING, || Warp::IDENTITY)?;
    for (name, signature, transform) in &groups {
        let moved = digits.iter().map(|digit| transform(digit, random.uniform()));
        let moved = moved.collect::<Result<Vec<_>>>()?;
        let (before, after) = (encode(signature, &upright)?, encode(signature, &moved)?);
        let mut means = [0.0; 3];
        for (mean_distance, ahead) in means.iter_mut().zip([0, lab.classes.len(), 1]) {
            *mean_distance = mean(row_distances(&before, &after, ahead)?);
        }
        table.row(name, means.map(|distance| format!("{distance:.1e}")));
        rows.push(json!({"group": name, "transformed": means[0], "same_class": means[1], "other_class": means[2]}));
        shares.push(format!("{:.1}% under {name}", 100.0 * means[0] / means[2]));

        let shown =
            (0..10).map(|place| transform(&digits[2 + place / 5], (place % 5) as f32 / 5.0));
        let shown = shown.collect::<Result<Vec<_>>>()?;
        panels.push(portraits(name, &shown, &encode(signature, &shown)?, &before)?);
    }
    report.figure(
        "Figure 1",
        "Two digits, each as it is and under four members of the group. Below each image is its \
         signature, less the mean signature of all digits: blue is below the mean and red above, on a scale of its own.",
        &panels,
    );
    report.table(&table);
    report.finding(&format!(
        "The theory says that a group leaves the signature unchanged. As a share of the distance to a digit \
         of another class, it moves by {}. Rotations are resampled, so they are no exact group.",
        shares.join(", ")
    ));
    Ok(rows.into())
}

/// Images above their signatures. All signatures rise alike from 0 to 1, which would hide how they differ.
fn portraits<T: Pixel>(
    title: &str,
    images: &[MapBuf<T>],
    signatures: &MapBuf<f32>,
    all: &MapBuf<f32>,
) -> Result<Markup> {
    let len = all.shape().row_len();
    let usual: Vec<f32> =
        (0..len).map(|index| mean(all.view().rows().map(|row| row[index].into())) as f32).collect();
    let deviations: Vec<f32> = signatures
        .as_slice()
        .iter()
        .zip(usual.iter().cycle())
        .map(|(value, usual)| value - usual)
        .collect();
    let width = if len.is_multiple_of(16) { 16 } else { CELLS };
    let signatures = deviations.chunks(len).map(|row| {
        Picture::signed(&MapBuf::from_vec(row.to_vec(), Shape::new(len / width, width, 1))?, 80)
    });
    let pictures = images.iter().map(|image| Picture::new(image, Palette::INK, 80));
    gallery(title, images.len(), pictures.chain(signatures))
}
