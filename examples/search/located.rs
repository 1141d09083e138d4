//! The search that compares edges, over ranges of angles and scales.

use anyhow::{Context, Result, ensure};
use ventral::search::{Location, Part, Poses};

use crate::{Arguments, Found, Maps, exit, values};

/// Unless a count or a threshold is given: all that are present, or else the best.
pub fn find(arguments: &Arguments, Maps { frame, template, mask }: &Maps) -> Result<Vec<Found>> {
    ensure!(
        arguments.p.is_none() && arguments.overlap.is_none(),
        "--p and --overlap compare pixels, but a range compares edges; leave them out, or give a list"
    );
    let poses = Poses::UPRIGHT
        .degrees(values::range(&arguments.angles, 0.0)?)
        .scales(values::range(&arguments.scales, 1.0)?);
    let mut storage = vec![0; Part::storage_bytes(template.shape())];
    let part =
        Part::masked(template, mask, poses, &mut storage).context("cannot use the template")?;
    let find = |threshold, most| {
        part.within(threshold).locations(frame, most).context("cannot search the image")
    };

    let mut locations = match arguments.most() {
        Some(most) => find(arguments.threshold.unwrap_or(f32::INFINITY), most)?,
        None => find(Part::PRESENT, crate::MAX_MATCHES)?,
    };
    if locations.is_empty() && arguments.most().is_none() {
        exit::note(format!("The part seems absent: nothing is within {}.", Part::PRESENT));
        locations = find(f32::INFINITY, 1)?;
    }
    let found = locations.iter().map(|location @ Location { x, y, degrees, scale, distance }| {
        let outline = location.corners(template.shape());
        let [left, top] = [0, 1].map(|axis| {
            outline.iter().map(|corner| corner[axis].round() as i64).fold(i64::MAX, i64::min)
        });
        let line =
            format!("{left}\t{top}\t{distance:.4}\t{degrees:.3}\t{scale:.4}\t{x:.3}\t{y:.3}");
        Found { line, outline }
    });
    Ok(found.collect())
}
