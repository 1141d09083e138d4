//! The response's change under a shift, layer by layer.

use anyhow::Result;
use serde_json::{Value, json};
use ventral::host::{BankBuf, MapBuf, Run};
use ventral::templates::{Gabor, Warp, draw_patch};
use ventral::{AsMap, Dot, Layer, Mean, Pixel, Random, Region};

use super::lab::{DIGIT, Lab, change, flat, paint, square, standardised};
use crate::parallel;
use crate::report::{Axis, Chart, Report, Table};
use crate::statistics::{Estimate, means};

/// Wide enough that no layer's response to a shifted digit reaches the edge.
const SIDE: usize = 68;
const SHIFTS: [f64; 9] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
const LAYERS: [(&str, Region); 3] = [
    ("layer 1, pooling 3×3", Region::new(3, 3, 1)),
    ("layer 2, pooling 9×9", Region::new(9, 9, 1)),
    ("layer 3, pooling all", Region::GLOBAL),
];
const TEMPLATES: usize = 8;
const CELLS: usize = 2;

fn centre<T: Pixel>(map: &MapBuf<T>) -> Result<MapBuf<T>> {
    let margin = (map.shape().height - DIGIT) / 2;
    Ok(MapBuf::convert(&map.view().crop(margin, margin, DIGIT, DIGIT)?)?)
}

/// Gabor templates for pixels, and above them patches of the layer below.
fn bank<T: Pixel>(centres: &[MapBuf<T>], random: &mut Random) -> Result<BankBuf<T::Weight>> {
    if centres[0].shape().channels == 1 {
        return Ok(BankBuf::gabors(5, Gabor::family(&[4.0], TEMPLATES / 2, 2))?);
    }
    let patches =
        (0..TEMPLATES).map(|_| standardised(MapBuf::convert(&draw_patch(centres, 3, 3, random)?)?));
    Ok(BankBuf::orbits(&patches.collect::<Result<Vec<_>>>()?, &[Warp::IDENTITY])?)
}

pub fn run<T: Pixel>(lab: &Lab, random: &mut Random, report: &mut Report) -> Result<Value> {
    let (mut samples, mut layers) = (lab.samples::<T>(SIDE)?, Vec::new());
    for (_, region) in LAYERS {
        let centres = samples.iter().map(centre).collect::<Result<Vec<_>>>()?;
        let simple = Layer::new(bank(&centres, random)?, Dot);
        let mut scratch = vec![0; simple.calibration_bytes(centres[0].shape())?];
        let cells = simple.calibrate(&centres, CELLS, &mut scratch)?;
        let layer = simple.cells(cells).pool(Mean, region);
        samples = samples.iter().map(|map| layer.run(map)).collect::<Result<_, _>>()?;
        layers.push(layer);
    }

    // The pixels and each layer's response, kept in `f32` where no layer follows.
    let responses = |mut maps: Vec<MapBuf<T>>| -> Result<Vec<MapBuf<f32>>> {
        let mut responses = vec![MapBuf::convert(&flat(&maps)?)?];
        for layer in &layers {
            let exact = parallel::map(maps.len(), |index| Ok(layer.run::<f32>(&maps[index])?))?;
            maps = exact.iter().map(MapBuf::convert).collect::<Result<_, _>>()?;
            responses.push(flat(&exact)?);
        }
        Ok(responses)
    };
    let shifted = |shift: f64| {
        responses(paint(lab.first(&lab.test, 4), SIDE, || Warp::shift(0.0, shift as f32))?)
    };
    let (still, blank) = (shifted(0.0)?, responses(vec![MapBuf::zeros(square(SIDE))?])?);
    let mut changes = [(); 2].map(|()| vec![Vec::new(); still.len()]);
    for shift in SHIFTS {
        for (depth, after) in shifted(shift)?.iter().enumerate() {
            for (lines, yardstick) in changes.iter_mut().zip([&blank, &still]) {
                lines[depth].push(change(&still[depth], after, &yardstick[depth])?);
            }
        }
    }
    describe(report, &changes)
}

/// `changes` go by yardstick, depth and shift.
fn describe(report: &mut Report, changes: &[Vec<Vec<Estimate>>; 2]) -> Result<Value> {
    let (mut panels, mut tables, mut rows) = (Vec::new(), Vec::new(), Vec::new());
    for (yardstick, lines) in ["a blank image", "another class"].into_iter().zip(changes) {
        let title = format!("Change, where 1 is the distance to {yardstick}");
        let highest = lines.iter().flatten().map(|point| point.mean).fold(0.5, f64::max);
        let halves = 0..=(2.0 * highest).ceil().min(20.0) as u8;
        let y = Axis::linear("change", halves.map(|halves| f64::from(halves) / 2.0));
        let mut chart = Chart::new(&title, Axis::linear("shift in pixels", SHIFTS), y);
        let mut table = Table::new(title, "shift", SHIFTS);
        for (name, line) in ["pixels"].into_iter().chain(LAYERS.map(|(name, _)| name)).zip(lines) {
            chart.line(name, SHIFTS.into_iter().zip(line.iter().copied()));
            table.row(name, line.iter().map(|point| format!("{:.2}", point.mean)));
            rows.push(json!({
                "layer": name, "yardstick": yardstick, "shifts": SHIFTS, "change": means(line),
            }));
        }
        panels.push(chart.panel()?);
        tables.push(table);
    }
    let caption = format!(
        "Three local modules of {TEMPLATES} templates and {CELLS} sigmoids each: Gabor templates first, then \
         patches of the layer below. Left: the change as a share of the whole response. Right: as a share of \
         what tells digits apart."
    );
    report.figure("Figure 5", &caption, &panels);
    tables.iter().for_each(|table| report.table(table));
    let [of_response, of_classes] = changes.each_ref().map(|lines| {
        lines.iter().map(|line| format!("{:.2}", line[4].mean)).collect::<Vec<_>>().join(", ")
    });
    report.finding(&format!(
        "The theory says that invariance grows from layer to layer until it is global. From the pixels upwards, \
         a shift of 4 pixels changes {of_response} of the response, which is {of_classes} of the distance \
         between classes."
    ));
    Ok(rows.into())
}
