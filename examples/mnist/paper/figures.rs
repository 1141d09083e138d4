//! The paper's pictures, from one draw.

use anyhow::Result;
use maud::html;
use ventral::host::MapBuf;
use ventral::{Lp, Pixel, Shape, distance};

use super::model::Model;
use super::protocol::{Distance, Draw, LABELLED, encode};
use crate::report::{Palette, Picture, Report, Table, gallery};
use crate::statistics::mean;

const COMPARED: [Distance; 2] = [Distance::D2, Distance::L2];
/// The shift of the paper's Figure 7 and Table 1.
const SHIFT: usize = 3;

pub fn templates<T: Pixel>(report: &mut Report, model: &Model<T>) -> Result<()> {
    let panels = model.patches.iter().map(|patches| {
        let (shown, side) = (32, patches[0].shape().height);
        let pictures = patches[..shown].iter().map(|patch| Picture::new(patch, Palette::INK, 48));
        gallery(
            &format!("{shown} of the {} templates of {side}×{side}", patches.len()),
            8,
            pictures,
        )
    });
    report.figure(
        "Figures 2 and 3",
        "Templates are patches from random places in images that are used for nothing else.",
        &panels.collect::<Result<Vec<_>>>()?,
    );
    Ok(())
}

/// The distance from each query to each example, row by row.
fn distances(queries: &[Vec<f32>], examples: &[Vec<f32>], norm: Lp) -> Result<Vec<f32>> {
    let pairs =
        queries.iter().flat_map(|query| examples.iter().map(move |example| (query, example)));
    pairs.map(|(query, example)| Ok(distance(query, example, norm)?)).collect()
}

pub fn matrices<T: Pixel>(
    report: &mut Report,
    draw: &Draw<T>,
    model: &mut Model<T>,
    p: Lp,
) -> Result<()> {
    let (labelled, mut panels) = (encode(&draw.labelled, 0, model)?, Vec::new());
    for compared in COMPARED {
        let features = &labelled[compared as usize];
        let mut matrix = distances(features, features, compared.norm(p))?;
        let largest = matrix.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        matrix.iter_mut().for_each(|entry| *entry /= largest);
        let matrix = MapBuf::from_vec(matrix, Shape::new(features.len(), features.len(), 1))?;
        panels.push(html! {
            div.panel {
                (gallery(compared.name(), 1, [Picture::new(&matrix, Palette::HEAT, 340)])?)
                (Palette::HEAT.legend("0", &format!("{largest:.3}")))
            }
        });
    }
    let [first, second] = [0, LABELLED].map(|index| draw.labelled[index].class);
    let caption = format!(
        "Distances between the labelled images, unshifted. The first {LABELLED} rows and columns are of \
         class {first} and the others of class {second}, in the order of Figure 7."
    );
    report.figure("Figure 4", &caption, &panels);
    Ok(())
}

pub fn examples<T: Pixel>(
    report: &mut Report,
    draw: &Draw<T>,
    model: &mut Model<T>,
    p: Lp,
) -> Result<()> {
    let queries = [&draw.test[0], &draw.test[draw.test.len() / 2]];
    let large = queries.map(|query| {
        Ok(Picture::new(&query.shifted(SHIFT), Palette::INK, 126)?
            .label(format!("class {}", query.class)))
    });
    let small = draw.labelled.iter().enumerate().map(|(index, sample)| {
        Ok(Picture::new(&sample.shifted(SHIFT), Palette::INK, 56)?.label(index + 1))
    });
    report.figure(
        "Figure 7",
        &format!(
            "The first test image of each class and the labelled images, shifted by {SHIFT} pixels."
        ),
        &[gallery("Test images", 2, large)?, gallery("Labelled images", LABELLED, small)?],
    );

    let columns = COMPARED.into_iter().flat_map(|compared| {
        queries.map(|query| format!("{} to class {}", compared.name(), query.class))
    });
    let title = format!("Table 1. Distance to the nearest labelled image at shift {SHIFT}");
    let mut table = Table::new(title, "test image", columns);
    let mut nearest = vec![Vec::new(); draw.test.len()];
    let labelled = encode(&draw.labelled, SHIFT, model)?;
    let test = encode(&draw.test, SHIFT, model)?;
    for compared in COMPARED {
        let (labelled, test) = (&labelled[compared as usize], &test[compared as usize]);
        let matrix = distances(test, labelled, compared.norm(p))?;
        for (nearest, row) in nearest.iter_mut().zip(matrix.chunks(labelled.len())) {
            let least = |class: &[f32]| class.iter().copied().fold(f32::MAX, f32::min);
            nearest.extend(row.chunks(LABELLED).map(least).map(f64::from));
        }
    }
    for (query, rows) in queries.iter().zip(nearest.chunks(draw.test.len() / 2)) {
        for (name, rows) in [("the one above", &rows[..1]), ("mean of all", rows)] {
            let means = (0..rows[0].len()).map(|column| mean(rows.iter().map(|row| row[column])));
            let name = format!("class {}, {name}", query.class);
            table.row(name, means.map(|value| format!("{value:.4}")));
        }
    }
    report.table(&table);
    Ok(())
}
