//! The search that compares pixels, at every placement of each listed pose.

use anyhow::{Context, Result, ensure};
use ventral::host::MapBuf;
use ventral::search::{Match, Measure, Pattern, Search};
use ventral::templates::Warp;
use ventral::{AsMap, Lp, Shape};

use crate::{Arguments, Found, Maps};

/// The most bytes that the prepared templates may take.
const MAX_STORAGE: usize = 256 << 20;

/// The matches for each angle with each scale, and the distance map if that is asked for.
pub fn find(
    arguments: &Arguments,
    Maps { frame, template, mask }: &Maps,
    [angles, scales]: [Vec<f32>; 2],
) -> Result<(Vec<Found>, Option<MapBuf<f32>>)> {
    let lp = Lp::new(arguments.p.unwrap_or(2.0))?;
    let measure = if arguments.correlation { Measure::Correlation } else { lp.into() };
    let poses: Vec<_> =
        angles.iter().flat_map(|angle| scales.iter().map(|scale| (*angle, *scale))).collect();
    let warps: Vec<_> =
        poses.iter().map(|(angle, scale)| warp(*angle, *scale)).collect::<Result<_>>()?;
    let sizes =
        warps.iter().map(|warp| Pattern::storage_bytes(warp.bounds(template.shape()), measure));
    ensure!(
        sizes.clone().sum::<usize>() <= MAX_STORAGE,
        "the templates need more than 256 MB; give a range, such as --angles 0..360"
    );
    let mut storage: Vec<_> = sizes.map(|bytes| vec![0; bytes]).collect();
    let patterns =
        poses.iter().zip(&warps).zip(&mut storage).map(|((pose, warp), storage)| match pose {
            (0.0, 1.0) => Pattern::masked(template, mask, measure, storage),
            _ => Pattern::warped(template, Some(mask.view()), *warp, measure, storage),
        });
    let patterns = patterns.collect::<Result<Vec<_>, _>>().context("cannot use the template")?;

    let search = Search::new(&patterns)
        .overlap(arguments.overlap.unwrap_or(0))
        .within(arguments.threshold.unwrap_or(f32::INFINITY));
    let matches =
        search.matches(frame, arguments.most().unwrap_or(1)).context("cannot search the image")?;
    let found = matches.iter().map(|each| {
        let ([x, y], (angle, scale)) = (each.corner(), poses[each.pattern]);
        let mut line = format!("{x}\t{y}\t{}", each.distance);
        if !arguments.angles.is_empty() || !arguments.scales.is_empty() {
            line += &format!("\t{angle}\t{scale}");
        }
        Found { line, outline: outline(each, patterns[each.pattern].shape()) }
    });
    let map = arguments.map.as_ref().map(|_| patterns[0].distances(frame));
    Ok((found.collect(), map.transpose().context("cannot make the map")?))
}

fn outline(found: &Match, shape: Shape) -> [[f32; 2]; 4] {
    let [left, top] = found.corner().map(|at| at as f32);
    let (right, bottom) = (left + shape.width as f32 - 1.0, top + shape.height as f32 - 1.0);
    [[left, top], [right, top], [right, bottom], [left, bottom]]
}

fn warp(degrees: f32, scale: f32) -> Result<Warp> {
    ensure!(degrees.is_finite(), "an angle must be finite");
    ensure!((0.01..=100.0).contains(&scale), "a scale must lie between 0.01 and 100");
    let turn = match degrees.rem_euclid(360.0) {
        degrees if degrees % 90.0 == 0.0 => Warp::quarter_turns((degrees / 90.0) as usize),
        degrees => Warp::rotation(degrees.to_radians()),
    };
    Ok(turn.then(Warp::scale(scale)))
}
