//! The commands that read a model.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use comfy_table::{Table, presets::ASCII_MARKDOWN};
use ventral::format::Header;
use ventral::recognise::Confidence;

use crate::confusions::Confusions;
use crate::labels::{UNKNOWN, normal, one_line, path_on_one_line};
use crate::model::{self, Model};
use crate::pictures::{self, LONGEST_SIDE, Picture};
use crate::{ModelPath, note};

#[derive(Args)]
struct Judge {
    #[command(flatten)]
    path: ModelPath,
    /// Answers `unknown` for a picture that is unlike everything taught
    #[arg(long)]
    reject: bool,
}

impl Judge {
    fn with_model(&self, work: impl FnOnce(&dyn Model) -> Result<()>) -> Result<()> {
        model::with(&self.path.model, |model| {
            ensure!(
                !self.reject || model.classes().iter().all(|(label, _)| *label != UNKNOWN),
                "the model has a class named `{UNKNOWN}`, which could not be told from a rejection; \
                 teach it under another name, or leave out --reject"
            );
            work(model)
        })
    }

    /// The label, or `None` for unknown. A blank picture matches nothing, so the first class wins the tie.
    fn answer(&self, model: &dyn Model, picture: &Picture) -> Result<(Option<String>, Confidence)> {
        let ranking = model.classify(picture)?;
        if ranking.best().is_none() {
            note("a picture is blank, so it matches nothing");
        }
        let label = match ranking.best() {
            _ if self.reject => ranking.known().map(|known| known.label),
            Some(best) => Some(best.label),
            None => Some(model.classes().first().context("the model has no classes")?.0),
        };
        Ok((label.map(normal), ranking.best().map(|best| best.confidence).unwrap_or_default()))
    }
}

#[derive(Args)]
pub struct Classify {
    #[command(flatten)]
    judge: Judge,
    /// The pictures
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<PathBuf>,
}

impl Classify {
    pub fn run(&self, out: &mut dyn Write) -> Result<()> {
        self.judge.with_model(|model| {
            let mut failures = 0;
            for path in &self.images {
                let answer = |picture| {
                    self.judge
                        .answer(model, &picture)
                        .with_context(|| format!("cannot classify {}", path.display()))
                };
                match pictures::read(path, LONGEST_SIDE).and_then(answer) {
                    Ok((label, confidence)) => {
                        out.write_all(&path_on_one_line(path))?;
                        writeln!(
                            out,
                            "\t{}\t{confidence}",
                            one_line(label.as_deref().unwrap_or(UNKNOWN))
                        )?;
                    }
                    Err(error) => {
                        note(format!("error: {error:#}"));
                        failures += 1;
                    }
                }
            }
            ensure!(
                failures == 0,
                "{failures} of {} pictures could not be classified",
                self.images.len()
            );
            Ok(())
        })
    }
}

#[derive(Args)]
pub struct Evaluate {
    /// A folder with one sub-folder of pictures per class
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    judge: Judge,
}

impl Evaluate {
    pub fn run(&self, out: &mut dyn Write) -> Result<()> {
        self.judge.with_model(|model| {
            let mut confusions =
                Confusions::new(model.classes().iter().map(|(label, _)| normal(label)).collect());
            let files = pictures::labelled_files(&self.folder)?;
            pictures::for_each(&files, LONGEST_SIDE, |shown, picture| {
                confusions.record(shown, self.judge.answer(model, &picture)?.0);
                Ok(())
            })?;
            Ok(writeln!(out, "{}", confusions.summary(self.judge.reject))?)
        })
    }
}

pub fn info(path: &Path, out: &mut dyn Write) -> Result<()> {
    const MORE: usize = 10;
    model::with(path, |model| {
        let header = Header::read(&model.file())?;
        let mut classes = table(["class", "stored examples"]);
        classes.add_rows(
            model.classes().into_iter().map(|(label, count)| [one_line(label), count.to_string()]),
        );
        let mut needs = table(["need", "bytes"]);
        let rows = [
            ("flash for the model, besides the code".to_owned(), header.file_bytes),
            (
                "RAM to classify, at most, besides the frame and the stack".to_owned(),
                model.scratch_bytes(),
            ),
            (format!("further RAM to learn {MORE} more examples"), model.memory_bytes(MORE)),
        ];
        needs.add_rows(rows.map(|(need, bytes)| [need, bytes.to_string()]));
        let precision = if header.pixel_bytes == 1 { "u8" } else { "f32" };
        Ok(writeln!(
            out,
            "preset {}, precision {precision}\n\n{classes}\n\n{needs}",
            model.preset()
        )?)
    })
}

pub fn table(header: impl IntoIterator<Item: ToString>) -> Table {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(header);
    table
}
