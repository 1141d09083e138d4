//! Finds a template in a picture.

#[path = "../support/exit.rs"]
mod exit;
#[path = "../support/output.rs"]
mod output;
#[path = "../support/picture.rs"]
mod picture;
mod pictures;
#[cfg(test)]
mod tests;

use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use ventral::search::{Match, Measure, Pattern, Search};
use ventral::templates::Warp;
use ventral::{AsMap, Lp, Shape};

use crate::output::Output;

/// The most matches that are listed, and the most bytes that the prepared templates may take.
const MAX_MATCHES: usize = 1_000_000;
const MAX_STORAGE: usize = 256 << 20;

/// Finds a template in a picture.
///
/// Prints one line per match, best first: x and y of the top left corner, from 0, and the distance,
/// separated by tabs. With --angles or --scales, the match's angle and scale follow. With no
/// pictures, it finds the coins in a bundled photograph.
#[derive(Parser)]
struct Arguments {
    /// The picture to search
    #[arg(requires = "template")]
    image: Option<PathBuf>,
    /// What to find. Its transparent pixels are ignored
    template: Option<PathBuf>,
    /// List the best COUNT matches [default: 1, or all within the threshold]
    #[arg(long, short = 'k')]
    count: Option<NonZero<usize>>,
    /// List only matches at this distance or less
    #[arg(long, value_name = "DISTANCE")]
    threshold: Option<f32>,
    /// The exponent of the distance, which runs from 0 to 1: at least 1, or inf
    #[arg(long, default_value_t = 2.0, requires = "image")]
    p: f32,
    /// Ignore changes of light: the distance is 1 minus the correlation coefficient
    #[arg(long, conflicts_with = "p")]
    correlation: bool,
    /// A picture of the template's size that is black where the template is to be ignored
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// Try the template turned clockwise by each of these, in degrees
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    angles: Vec<f32>,
    /// Try the template enlarged by each of these
    #[arg(long, value_delimiter = ',')]
    scales: Vec<f32>,
    /// How much of a match another may cover
    #[arg(long, value_name = "PERCENT", default_value_t = 0)]
    overlap: u8,
    /// Compare brightness only, as is done when either picture is grey
    #[arg(long)]
    grey: bool,
    /// Save the picture with a box around each match
    #[arg(long, value_name = "FILE")]
    draw: Option<PathBuf>,
    /// Save the distance of every placement as a picture, the nearest in white
    #[arg(long, value_name = "FILE", conflicts_with_all = ["angles", "scales"])]
    map: Option<PathBuf>,
}

impl Arguments {
    /// Each angle with each scale.
    fn poses(&self) -> Vec<(f32, f32)> {
        let angles = if self.angles.is_empty() { &[0.0][..] } else { &self.angles };
        let scales = if self.scales.is_empty() { &[1.0][..] } else { &self.scales };
        angles.iter().flat_map(|angle| scales.iter().map(|scale| (*angle, *scale))).collect()
    }

    fn run(mut self, out: &mut impl Write) -> Result<()> {
        let inputs = [&self.image, &self.template, &self.mask].into_iter().flatten();
        let [draw, map] = [&self.draw, &self.map].map(|path| {
            path.as_deref().map(|path| Output::new(path, inputs.clone()).map(|file| (file, path)))
        });
        let (draw, map) = (draw.transpose()?, map.transpose()?);
        ensure!(
            draw.as_ref().zip(map.as_ref()).is_none_or(|(draw, map)| draw.0.target != map.0.target),
            "--draw and --map name the same file"
        );
        let [image, template] = if let (Some(image), Some(template)) = (&self.image, &self.template)
        {
            pictures::read([image, template])?
        } else {
            exit::note(
                "Finding coins in a bundled photograph, as --correlation -k 24 would; see --help.",
            );
            (self.correlation, self.count) = (true, self.count.or(NonZero::new(24)));
            pictures::sample()?
        };
        let mask = pictures::mask(&template, self.mask.as_deref())?;
        let colour = !self.grey && pictures::has_colour(&image) && pictures::has_colour(&template);
        let backdrop = pictures::backdrop(&image);
        let (frame, template) = (
            pictures::to_map(&image, colour, backdrop)?,
            pictures::to_map(&template, colour, backdrop)?,
        );
        let measure = if self.correlation { Measure::Correlation } else { Lp::new(self.p)?.into() };

        let poses = self.poses();
        let warps: Vec<_> =
            poses.iter().map(|(angle, scale)| warp(*angle, *scale)).collect::<Result<_>>()?;
        let sizes =
            warps.iter().map(|warp| Pattern::storage_bytes(warp.bounds(template.shape()), measure));
        ensure!(sizes.clone().sum::<usize>() <= MAX_STORAGE, "the templates need more than 256 MB");
        let mut storage: Vec<_> = sizes.map(|bytes| vec![0; bytes]).collect();
        let patterns = warps.iter().zip(&mut storage).map(|(warp, storage)| {
            Pattern::warped(&template, Some(mask.view()), *warp, measure, storage)
        });
        let patterns =
            patterns.collect::<Result<Vec<_>, _>>().context("cannot use the template")?;

        let search = Search::new(&patterns)
            .overlap(self.overlap)
            .within(self.threshold.unwrap_or(f32::INFINITY));
        let wanted =
            self.count.map_or(if self.threshold.is_some() { usize::MAX } else { 1 }, NonZero::get);
        let matches =
            search.matches(&frame, wanted.min(MAX_MATCHES)).context("cannot search the image")?;
        match matches.len() {
            0 => exit::note("Nothing is within the threshold."),
            MAX_MATCHES => exit::note(format!("Only the best {MAX_MATCHES} matches are listed.")),
            _ => {}
        }

        if let Some((file, path)) = draw {
            let outlines = matches.iter().map(|each| outline(each, patterns[each.pattern].shape()));
            file.write(&pictures::encode(pictures::with_outlines(image, outlines), path)?)?;
        }
        if let Some((file, path)) = map {
            let distances = patterns[0].distances(&frame).context("cannot make the map")?;
            file.write(&pictures::encode(pictures::from_distances(&distances), path)?)?;
        }
        for each @ Match { distance, pattern, .. } in &matches {
            let [x, y] = each.corner();
            write!(out, "{x}\t{y}\t{distance}")?;
            if !self.angles.is_empty() || !self.scales.is_empty() {
                write!(out, "\t{}\t{}", poses[*pattern].0, poses[*pattern].1)?;
            }
            writeln!(out)?;
        }
        Ok(out.flush()?)
    }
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

fn main() -> ExitCode {
    exit::code(Arguments::parse().run(&mut BufWriter::new(io::stdout().lock())))
}
