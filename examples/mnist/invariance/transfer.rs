//! Orbits recorded from some classes under a smooth warp that is no group, tested on the others.

use std::f32::consts::PI;

use anyhow::Result;
use serde_json::{Value, json};
use ventral::host::MapBuf;
use ventral::models::Signature;
use ventral::templates::{Recording, Warp, sample};
use ventral::{AsMap, BankShape, Cosine, Element, L1, L2, Pixel, Random};

use super::lab::{DIGIT, Digit, LABELS, Lab, SETS_REACH, TEMPLATES, encode, flat, paint, square};
use crate::report::{Axis, Chart, Palette, Picture, Report, Table, gallery, percent};
use crate::statistics::{Estimate, means};

const SIDE: usize = 18;
/// Amplitudes in pixels.
const TESTED: [f32; 5] = [0.0, 0.5, 1.0, 1.5, 2.0];
const RECORDED: f32 = 3.0;
const FRAMES: usize = 25;

/// Images are waved at twice their size, or the blur of resampling would count as part of the warp.
const FINE: usize = 2 * SIDE;

/// Waves along both axes. Two of them in a row are not a third, so they form no group.
fn wave<E: Element>(fine: &MapBuf<f32>, amplitude: f32) -> Result<MapBuf<E>> {
    let phase = |at: usize| (at as f32 - (FINE - 1) as f32 / 2.0) * PI / DIGIT as f32;
    let waved = MapBuf::from_fn(fine.shape(), |y, x, _| {
        let [down, right] = [phase(x).cos(), phase(y).sin()].map(|wave| 2.0 * amplitude * wave);
        sample(fine.view(), y as f32 + down, x as f32 + right, 0)
    })?;
    let mut image = MapBuf::zeros(square(SIDE))?;
    Warp::scale(0.5).apply(&waved, &mut image)?;
    Ok(image)
}

fn still(digits: &[Digit]) -> Result<Vec<MapBuf<f32>>> {
    paint(digits, FINE, || Warp::scale(2.0))
}

pub fn run<T: Pixel>(lab: &Lab, random: &mut Random, report: &mut Report) -> Result<Value> {
    let (watched, tested) = lab.classes.split_at(lab.classes.len() / 2);
    let (watched, tested) = (lab.only(watched), lab.only(tested));
    let labelled = paint::<T>(tested.first(&tested.labelled, SETS_REACH), SIDE, || Warp::IDENTITY)?;
    let upright = still(&tested.test)?;
    let mut waved = |amplitude: f32| -> Result<Vec<MapBuf<T>>> {
        upright.iter().map(|image| wave(image, amplitude * [-1.0, 1.0][random.below(2)])).collect()
    };
    let tests = TESTED.into_iter().map(&mut waved).collect::<Result<Vec<_>>>()?;

    let video: Vec<f32> = (0..FRAMES)
        .map(|frame| RECORDED * (2.0 * frame as f32 / (FRAMES - 1) as f32 - 1.0))
        .collect();
    let recorded = |subjects: &[MapBuf<f32>], amplitudes: &[f32]| -> Result<Vec<Estimate>> {
        let room = BankShape::new(subjects.len(), square(SIDE)).with_frames(amplitudes.len());
        let mut storage = vec![0; room.storage_bytes::<T::Weight>()];
        let mut orbits = Recording::<T::Weight>::new(&mut storage, room)?;
        for &amplitude in amplitudes {
            let frames = subjects.iter().map(|subject| wave::<f32>(subject, amplitude));
            orbits.push_centred(&frames.collect::<Result<Vec<_>>>()?)?;
        }
        let signature = Signature::new(&orbits, Cosine, watched.cells::<T>(&orbits)?);
        let labelled = encode(&signature, &labelled)?;
        tests
            .iter()
            .map(|test| tested.accuracy(&labelled, &encode(&signature, test)?, LABELS, L1))
            .collect()
    };
    let subjects = |lab: &Lab| still(&lab.spare[..TEMPLATES.min(lab.spare.len())]);
    let (others, pixels) = (subjects(&watched)?, flat(&labelled)?);
    let mut speckle = |_| MapBuf::from_fn(square(FINE), |_, _, _| random.uniform());
    let noise = (0..TEMPLATES).map(&mut speckle).collect::<Result<Vec<_>, _>>()?;
    let lines = [
        (
            "pixels",
            tests
                .iter()
                .map(|test| tested.accuracy(&pixels, &flat(test)?, LABELS, L2))
                .collect::<Result<_>>()?,
        ),
        ("stills of other classes", recorded(&others, &[0.0])?),
        ("videos of other classes", recorded(&others, &video)?),
        ("videos of the same classes", recorded(&subjects(&tested)?, &video)?),
        ("videos of noise", recorded(&noise, &video)?),
    ];

    let amplitudes = TESTED.map(f64::from);
    let title = format!("Classes {:?}, {LABELS} labels each", tested.classes);
    let mut chart = Chart::new(
        &title,
        Axis::linear("amplitude in pixels", amplitudes),
        Axis::percent("accuracy", 0.2),
    );
    let mut table = Table::new(format!("Accuracy in percent. {title}"), "amplitude", TESTED);
    let mut rows = Vec::new();
    for (name, line) in &lines {
        chart.line(name, amplitudes.into_iter().zip(line.iter().copied()));
        table.row(name, line.iter().map(|point| percent(point.mean)));
        rows.push(json!({"features": name, "amplitudes": TESTED, "accuracy": means(line)}));
    }
    let frames = others.iter().take(5).flat_map(|subject| {
        video
            .iter()
            .step_by(FRAMES / 6)
            .map(|amplitude| Picture::new(&wave::<f32>(subject, *amplitude)?, Palette::INK, 54))
    });
    let caption = format!(
        "Each video has {FRAMES} frames of one unlabelled image under a wave of amplitude -{RECORDED} to {RECORDED}. \
         Labelled digits are undistorted; test digits are waved either way. Stills are one frame, with no pooling."
    );
    report.figure(
        "Figure 4",
        &caption,
        &[gallery("Frames from videos of other classes", 7, frames)?, chart.panel()?],
    );
    report.table(&table);
    let [pixels, stills, others, same, noise] =
        lines.map(|(_, line)| percent(line[TESTED.len() - 1].mean));
    report.finding(&format!(
        "The theory expects tolerance to carry over from templates that transform as the image does. At the largest \
         amplitude, videos of other classes give {others}%, against {stills}% for their stills, {same}% for videos \
         of the same classes, {noise}% for videos of noise and {pixels}% for pixels."
    ));
    Ok(rows.into())
}
