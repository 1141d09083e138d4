//! Accuracy under other nonlinearities, other poolings, and templates of few bits.

use anyhow::Result;
use serde_json::{Value, json};
use ventral::host::{BankBuf, MapBuf};
use ventral::models::Signature;
use ventral::templates::{AsBank, quantise};
use ventral::{Activation, AsMap, Cells, Cosine, L1, L2, Pixel, Pooling, Random, SoftMax};

use super::lab::{
    CIRCLE, LABELS, Lab, SETS_REACH, TURNING, any_turn, encode, flat, paint, standardised,
};
use crate::report::{Picture, Report, Table, bars, gallery, percent};
use crate::statistics::Estimate;

const BITS: [u32; 4] = [8, 4, 2, 1];

/// Every frame of every orbit with so many bits, template by template. Frames are rounded after they are
/// turned, as turning would bring the lost levels back.
fn coarse_frames(orbits: &BankBuf<f32>, bits: u32) -> Result<Vec<MapBuf<f32>>> {
    let shape = orbits.bank().shape();
    let frame = |index: usize| {
        let mut frame = MapBuf::zeros(shape.window)?;
        orbits.bank().unpack(index / shape.frames, index % shape.frames, &mut frame)?;
        quantise(frame.as_mut_slice(), bits)?;
        standardised(frame)
    };
    (0..shape.count * shape.frames).map(frame).collect()
}

pub fn run<T: Pixel>(lab: &Lab, random: &mut Random, report: &mut Report) -> Result<Value> {
    let labelled = paint::<T>(lab.first(&lab.labelled, SETS_REACH), TURNING, || any_turn(random))?;
    let test = paint::<T>(&lab.test, TURNING, || any_turn(random))?;
    let accuracy = |orbits: &BankBuf<T::Weight>, cells: Cells, pooling: Pooling| {
        let signature = Signature::new(orbits, Cosine, cells).pooled_by(pooling);
        lab.accuracy(&encode(&signature, &labelled)?, &encode(&signature, &test)?, LABELS, L1)
    };

    let templates = lab.templates(TURNING)?;
    let orbits = BankBuf::orbits(&templates, &CIRCLE)?;
    let (sigmoids, plain) = (lab.cells::<T>(&orbits)?, Cells::moments(1));
    let with = |activation| Cells { activation, ..sigmoids };
    let sine = |x: f32| (x / sigmoids.spacing).sin();
    let mut rows: Vec<(String, Estimate)> = Vec::new();
    for (name, cells, pooling) in [
        ("sigmoid", sigmoids, Pooling::Mean),
        ("step", with(Activation::Step), Pooling::Mean),
        ("rectifier", with(Activation::Rectifier), Pooling::Mean),
        ("magnitude", with(Activation::Magnitude), Pooling::Mean),
        ("Gaussian", with(Activation::Gaussian { width: sigmoids.spacing }), Pooling::Mean),
        ("sine", with(Activation::Custom(&sine)), Pooling::Mean),
        ("four moments", Cells::moments(4), Pooling::Mean),
        ("mean alone", plain, Pooling::Mean),
        ("softmax", plain, SoftMax(1.0 / sigmoids.spacing).into()),
        ("maximum", plain, Pooling::Max),
    ] {
        rows.push((name.to_owned(), accuracy(&orbits, cells, pooling)?));
    }
    let kinds = rows.len();

    let (exact, mut pictures) = (BankBuf::<f32>::orbits(&templates, &CIRCLE)?, Vec::new());
    let shape = exact.bank().shape();
    for bits in BITS {
        let frames = coarse_frames(&exact, bits)?;
        let orbits = BankBuf::from_fn(shape, |at| {
            frames[at.template * shape.frames + at.frame].view().row(at.y)[at.x]
        })?;
        let name = format!("{bits}-bit templates");
        pictures.push(
            Picture::signed(&frames[3 * shape.frames], 96).map(|picture| picture.label(&name)),
        );
        rows.push((name, accuracy(&orbits, lab.cells::<T>(&orbits)?, Pooling::Mean)?));
    }
    rows.push(("pixels".to_owned(), lab.accuracy(&flat(&labelled)?, &flat(&test)?, LABELS, L2)?));

    let title = format!("Accuracy on rotated digits, {LABELS} labels per class");
    report.figure(
        "Figure 6",
        "The first six nonlinearities share their thresholds and are pooled by the mean. Mean alone, softmax and \
         maximum pool the dot products themselves. The templates of few bits use sigmoids.",
        &[bars(&title, &rows), gallery("One template", 2, pictures)?],
    );
    let mut table = Table::new(title, "features", ["percent"]);
    rows.iter().for_each(|(name, accuracy)| table.row(name, [percent(accuracy.mean)]));
    report.table(&table);

    let mut ranked: Vec<_> = rows[..kinds].iter().collect();
    ranked.sort_by(|a, b| a.1.mean.total_cmp(&b.1.mean));
    let [worst, best, sigmoid, one_bit] =
        [ranked[0], ranked[kinds - 1], &rows[0], &rows[kinds + BITS.len() - 1]]
            .map(|(name, accuracy)| format!("{}% ({name})", percent(accuracy.mean)));
    report.finding(&format!(
        "The theory says that almost any nonlinearity, softmax pooling and few bits will do. Accuracy ranges from \
         {worst} to {best}. Coarse templates take it from {sigmoid} to {one_bit}."
    ));
    Ok(rows
        .iter()
        .map(|(name, accuracy)| json!({"features": name, "accuracy": accuracy.mean}))
        .collect())
}
