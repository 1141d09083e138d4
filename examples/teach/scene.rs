//! `find` on pictures.

use std::cmp::Reverse;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use ventral::Recogniser;
use ventral::recognise::Photo;
use ventral::scene::{Finder, Thing, sort_in_reading_order};

use crate::find::Unwritten;
use crate::labels::{normal, one_line, path_on_one_line};
use crate::output::Output;
use crate::pictures::Picture;
use crate::values::{self, Value};
use crate::{drawing, note};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "For pictures")]
pub struct Options {
    /// How much larger than the examples things may be, such as 0.5..2 [default: 1]
    #[arg(long, value_name = "RANGE")]
    scales: Option<Value>,
    /// Sorts in rows from the top left, and not by confidence
    #[arg(long)]
    reading_order: bool,
    /// How clearly a thing must be there: 0.9 finds more, and 1.1 less [default: 1]
    #[arg(long, value_name = "PRESENCE")]
    threshold: Option<f32>,
    /// Saves the picture with a labelled box around each thing
    #[arg(long, value_name = "FILE")]
    draw: Option<PathBuf>,
}

/// What stays the same from one picture to the next.
pub struct Search<'a> {
    finder: Finder<'a>,
    options: &'a Options,
    drawing: Option<(Output, &'a Path)>,
    only_known: bool,
}

impl<'a> Search<'a> {
    /// `files` are the model's and the pictures.
    pub fn new(
        model: &'a Recogniser<Photo>,
        storage: &'a mut [u8],
        options: &'a Options,
        only_known: bool,
        files: &[&PathBuf],
    ) -> Result<Self> {
        ensure!(
            options.draw.is_none() || files.len() == 2,
            "--draw shows one picture; give only one"
        );
        let drawing =
            options.draw.as_deref().map(|path| Output::new(path, files).map(|file| (file, path)));
        let finder = Finder::new(model, storage, &mut vec![0; Finder::FITTING_BYTES])?
            .scales(values::range(options.scales.as_slice(), 1.0)?)
            .threshold(options.threshold.unwrap_or(1.0));
        Ok(Self { finder, options, drawing: drawing.transpose()?, only_known })
    }

    pub fn list(&self, path: &Path, out: &mut dyn Write) -> Result<()> {
        let picture = Picture::read(path, u32::MAX)?;
        let mut things = self.finder.things(&picture.photograph()?)?;
        things.retain(|thing| thing.is_known || !self.only_known);
        if self.options.reading_order {
            sort_in_reading_order(&mut things);
        } else {
            things.sort_by_key(|thing| Reverse(thing.confidence));
        }
        let labels: Vec<_> = things.iter().map(|thing| one_line(&normal(thing.label))).collect();
        if let Some((file, path)) = &self.drawing {
            let marks = things.iter().map(outline).zip(labels.iter().map(String::as_str));
            file.write(&drawing::encode(
                drawing::marked(picture.thumbnail(u32::MAX), marks),
                path,
            )?)?;
        }
        for (Thing { confidence, x, y, width, height, .. }, label) in things.iter().zip(&labels) {
            let [x, y, width, height] = [x, y, width, height].map(|pixels| pixels.round() as i32);
            out.write_all(&path_on_one_line(path))
                .and_then(|()| {
                    writeln!(out, "\t{label}\t{confidence}\t{x}\t{y}\t{width}\t{height}")
                })
                .context(Unwritten)?;
        }
        if things.is_empty() {
            note(format!(
                "{} shows nothing that was taught; for another size, give --scales",
                path.display()
            ));
        } else if self.options.reading_order {
            note(format!("{} reads {}", path.display(), labels.concat()));
        }
        Ok(())
    }
}

fn outline(thing: &Thing) -> [[f32; 2]; 4] {
    let (across, down) = ((thing.width - 1.0) / 2.0, (thing.height - 1.0) / 2.0);
    [[-across, -down], [across, -down], [across, down], [-across, down]]
        .map(|[x, y]| [thing.x + x, thing.y + y])
}
