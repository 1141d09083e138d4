//! Tolerance to shift and scale under partial pooling, by the kind of template, beside its sparsity.

use anyhow::Result;
use maud::html;
use serde_json::{Value, json};
use ventral::host::{BankBuf, MapBuf};
use ventral::models::Signature;
use ventral::templates::{Gabor, Sweep, Transformations, Warp};
use ventral::{Activation, Cells, Cosine, Pixel, Random, Shape};

use super::lab::{Lab, change, encode, paint, square, standardised};
use crate::report::{Palette, Picture, Report, Table, gallery};
use crate::statistics::mean;

const SIDE: usize = 28;
/// The orbits reach this far. The digits are tested as far, so that half of an orbit still overlaps.
const PIXELS: usize = 4;
const OCTAVES: f32 = 0.5;
const SCALES: usize = 5;

/// Whether the templates are local in space, and in frequency.
const KINDS: [(&str, bool, bool); 4] = [
    ("Gabor", true, true),
    ("local noise", true, false),
    ("gratings", false, true),
    ("white noise", false, false),
];

/// All kinds have the same envelopes and waves, where they have any.
fn templates(in_space: bool, in_frequency: bool, random: &mut Random) -> Result<Vec<MapBuf<f32>>> {
    let template = |gabor: Gabor| {
        let gabor = if in_space { gabor } else { Gabor { sigma: f32::INFINITY, ..gabor } };
        let envelope = Gabor { wavelength: f32::INFINITY, phase: 0.0, ..gabor };
        standardised(MapBuf::from_fn(square(SIDE), |y, x, _| {
            let [y, x] = [y, x].map(|at| at as f32 - (SIDE - 1) as f32 / 2.0);
            if in_frequency { gabor.at(y, x) } else { envelope.at(y, x) * random.normal() }
        })?)
    };
    Gabor::family(&[4.0, 6.0], 4, 2).map(template).collect()
}

/// `(mean |x|)^2 / mean x^2` of the responses `x` along each orbit: near 0 if few frames respond, 1 if all do alike.
fn activity<T: Pixel>(
    templates: &[MapBuf<f32>],
    group: &impl Transformations,
    images: &[MapBuf<T>],
) -> Result<f64> {
    let orbits = BankBuf::<T::Weight>::orbits(templates, group)?;
    let pooled = |cells| encode(&Signature::new(&orbits, Cosine, cells), images);
    let (magnitudes, moments) =
        (pooled(Cells::single(Activation::Magnitude))?, pooled(Cells::moments(2))?);
    let pairs = magnitudes.as_slice().iter().zip(moments.as_slice().chunks(2));
    Ok(mean(pairs.map(|(magnitude, moments)| {
        (magnitude * magnitude / moments[1].max(f32::MIN_POSITIVE)).into()
    })))
}

pub fn run<T: Pixel>(lab: &Lab, random: &mut Random, report: &mut Report) -> Result<Value> {
    let scales = Sweep::scales((-OCTAVES).exp2(), OCTAVES.exp2(), SCALES);
    let group = scales.times(Sweep::shifts(PIXELS as f32, 2 * PIXELS + 1));
    // Scale by scale, from the smallest, each with every shift to the right.
    let tested =
        scales.times(Sweep::new(|right| Warp::shift(0.0, right), 0.0, PIXELS as f32, PIXELS + 1));
    let digits = lab.first(&lab.test, 6);
    let moved = (0..tested.count()).map(|index| paint::<T>(digits, SIDE, || tested.warp(index)));
    let moved = moved.collect::<Result<Vec<_>>>()?;
    let still = &moved[SCALES / 2 * (PIXELS + 1)];

    let columns = ["change: shift", "scale", "both", "activity: shifts", "scales"];
    let mut table =
        Table::new("Mean change, and how much of a wide orbit responds", "templates", columns);
    let (mut panels, mut rows, mut both, mut sparse) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (name, in_space, in_frequency) in KINDS {
        let templates = templates(in_space, in_frequency, random)?;
        let signature = lab.signature::<T>(&templates, &group)?;
        let before = encode(&signature, still)?;
        let changes = moved
            .iter()
            .map(|images| Ok(change(&before, &encode(&signature, images)?, &before)?.mean));
        let changes = changes.collect::<Result<Vec<_>>>()?;
        let over = |shifted: bool, scaled: bool| {
            let counts = |index: &usize| {
                (!index.is_multiple_of(PIXELS + 1), index / (PIXELS + 1) != SCALES / 2)
                    == (shifted, scaled)
            };
            mean((0..changes.len()).filter(counts).map(|index| changes[index]))
        };
        let figures = [
            over(true, false),
            over(false, true),
            over(true, true),
            activity(&templates, &Sweep::shifts(12.0, 13), still)?,
            activity(&templates, &Sweep::scales(0.25, 4.0, 17), still)?,
        ];
        table.row(name, figures.map(|figure| format!("{figure:.2}")));
        rows.push(json!({
            "templates": name, "change": {"shift": figures[0], "scale": figures[1], "both": figures[2]},
            "activity": {"shifts": figures[3], "scales": figures[4]},
        }));
        both.push((name, figures[2]));
        sparse.push((name, figures[3]));

        let grid = MapBuf::from_fn(Shape::new(SCALES, PIXELS + 1, 1), |y, x, _| {
            changes[y * (PIXELS + 1) + x] as f32
        })?;
        let pictures = [
            Picture::signed(&templates[10], 140),
            Picture::new(&grid, Palette::HEAT, 140)
                .map(|grid| grid.label(format!("shift 0 to {PIXELS} →"))),
        ];
        panels.push(gallery(name, 1, pictures)?);
    }
    panels.push(html! { div style="width: 100%" { (Palette::HEAT.legend("no change", "as another class, or more")) } });
    let caption = format!(
        "One of 16 templates of each kind, and the signature's change as the digit shifts (across) and grows from \
         {:.2} to {:.2} times its size (down). The orbits cover only that range, to either side.",
        (-OCTAVES).exp2(),
        OCTAVES.exp2()
    );
    report.figure("Figure 7", &caption, &panels);
    report.table(&table);
    let [both, sparse] = [both, sparse].map(|mut kinds| {
        kinds.sort_by(|a, b| a.1.total_cmp(&b.1));
        kinds
            .iter()
            .map(|(name, figure)| format!("{name} {figure:.2}"))
            .collect::<Vec<_>>()
            .join(", ")
    });
    report.finding(&format!(
        "The theory says that tolerance needs sparse responses, and that Gabor templates have the most to shift and \
         scale together. From the least change under both: {both}. From the sparsest over shifts: {sparse}."
    ));
    Ok(rows.into())
}
