//! Finds a template in a picture.

#[path = "../support/drawing.rs"]
mod drawing;
mod exact;
#[path = "../support/exit.rs"]
mod exit;
mod located;
#[path = "../support/output.rs"]
mod output;
#[path = "../support/picture.rs"]
mod picture;
mod pictures;
#[cfg(test)]
mod tests;
#[path = "../support/values.rs"]
mod values;

use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use ventral::host::MapBuf;

use crate::output::Output;
use crate::values::Value;

/// The most matches that are listed.
const MAX_MATCHES: usize = 1_000_000;

/// Finds a template in a picture.
///
/// Prints one line per match, best first: x and y of the top left corner, from 0, and the distance,
/// separated by tabs. With --angles or --scales, the match's angle and scale follow.
///
/// With a range, such as --angles 0..360, it locates the template by its edges, in any light and
/// partly covered, and lists every instance. Each line then ends with x and y of the centre. The
/// distance is the share of the edges that are missing: above 0.4, the part is likely absent.
///
/// With no pictures, it finds the coins in a bundled photograph.
#[derive(Parser)]
struct Arguments {
    /// The picture to search
    #[arg(requires = "template")]
    image: Option<PathBuf>,
    /// What to find. Its transparent pixels are ignored
    template: Option<PathBuf>,
    /// List the best COUNT matches [default: 1; all within the threshold, or with a range]
    #[arg(long, short = 'k')]
    count: Option<NonZero<usize>>,
    /// List only matches at this distance or less
    #[arg(long, value_name = "DISTANCE")]
    threshold: Option<f32>,
    /// The exponent of the distance, which runs from 0 to 1: at least 1, or inf [default: 2]
    #[arg(long, requires = "image")]
    p: Option<f32>,
    /// Ignore changes of light: the distance is 1 minus the correlation coefficient
    #[arg(long, conflicts_with = "p")]
    correlation: bool,
    /// A picture of the template's size that is black where the template is to be ignored
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// Try the template turned clockwise, in degrees: over a range (0..360), or by each of a list (0,90)
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    angles: Vec<Value>,
    /// Try the template enlarged: over a range (0.8..1.25), or by each of a list (1,2)
    #[arg(long, value_delimiter = ',')]
    scales: Vec<Value>,
    /// How much of a match another may cover [default: 0]
    #[arg(long, value_name = "PERCENT")]
    overlap: Option<u8>,
    /// Compare brightness only, as is done when either picture is grey
    #[arg(long)]
    grey: bool,
    /// Save the picture with the outline of each match
    #[arg(long, value_name = "FILE")]
    draw: Option<PathBuf>,
    /// Save the distance of every placement as a picture, the nearest in white
    #[arg(long, value_name = "FILE", conflicts_with_all = ["angles", "scales"])]
    map: Option<PathBuf>,
}

/// The pictures as they are searched.
struct Maps {
    frame: MapBuf<u8>,
    template: MapBuf<u8>,
    mask: MapBuf<u8>,
}

/// A match as it is printed, and the x and y of its corners.
struct Found {
    line: String,
    outline: [[f32; 2]; 4],
}

impl Arguments {
    /// How many matches to list, if a count or a threshold says.
    fn most(&self) -> Option<usize> {
        self.count.map(|count| count.get().min(MAX_MATCHES)).or(self.threshold.map(|_| MAX_MATCHES))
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
        let lists = values::list(&self.angles, 0.0).zip(values::list(&self.scales, 1.0));
        let colour = lists.is_some()
            && !self.grey
            && [&image, &template].into_iter().all(pictures::has_colour);
        let backdrop = pictures::backdrop(&image);
        let maps = Maps {
            mask: pictures::mask(&template, self.mask.as_deref())?,
            frame: pictures::to_map(&image, colour, backdrop)?,
            template: pictures::to_map(&template, colour, backdrop)?,
        };
        let (found, distances) = match lists {
            Some(lists) => exact::find(&self, &maps, lists.into())?,
            None => (located::find(&self, &maps)?, None),
        };
        match found.len() {
            0 if self.threshold.is_some() => exit::note("Nothing is within the threshold."),
            0 => exit::note("Nothing resembles the template."),
            MAX_MATCHES => exit::note(format!("Only the best {MAX_MATCHES} matches are listed.")),
            _ => {}
        }

        if let Some((file, path)) = draw {
            let outlines = found.iter().map(|each| (each.outline, ""));
            file.write(&drawing::encode(drawing::marked(image, outlines), path)?)?;
        }
        if let Some(((file, path), distances)) = map.zip(distances) {
            file.write(&drawing::encode(pictures::from_distances(&distances), path)?)?;
        }
        found.iter().try_for_each(|each| writeln!(out, "{}", each.line))?;
        Ok(out.flush()?)
    }
}

fn main() -> ExitCode {
    exit::code(Arguments::parse().run(&mut BufWriter::new(io::stdout().lock())))
}
