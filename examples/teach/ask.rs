//! The commands that read a model.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use comfy_table::{Table, presets::ASCII_MARKDOWN};
use ventral::format::Header;
use ventral::recognise::Confidence;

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
        Ok((label.map(one_line), ranking.best().map(|best| best.confidence).unwrap_or_default()))
    }
}

/// Keeps a tab or a line break in a folder's name from splitting the output.
fn one_line(label: &str) -> String {
    label
        .chars()
        .map(
            |letter| {
                if letter.is_control() {
                    letter.escape_default().to_string()
                } else {
                    letter.into()
                }
            },
        )
        .collect()
}

fn or_unknown(label: &Option<String>) -> &str {
    label.as_deref().unwrap_or("unknown")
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
        model::with(&self.judge.path.model, |model| {
            let mut failures = 0;
            for path in &self.images {
                let answer = |picture| {
                    self.judge
                        .answer(model, &picture)
                        .with_context(|| format!("cannot classify {}", path.display()))
                };
                match pictures::read(path, LONGEST_SIDE).and_then(answer) {
                    Ok((label, confidence)) => {
                        out.write_all(path.as_os_str().as_encoded_bytes())?;
                        writeln!(out, "\t{}\t{confidence}", or_unknown(&label))?;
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
        model::with(&self.judge.path.model, |model| {
            let taught: BTreeSet<_> =
                model.classes().into_iter().map(|(label, _)| one_line(label)).collect();
            let mut counts: BTreeMap<String, BTreeMap<Option<String>, usize>> = BTreeMap::new();
            let (mut right, mut total) = (0, 0);
            pictures::for_each(
                &pictures::labelled_files(&self.folder)?,
                LONGEST_SIDE,
                |truth, picture| {
                    let (truth, (label, _)) =
                        (one_line(truth), self.judge.answer(model, &picture)?);
                    // For a class that was never taught, the right answer is "unknown".
                    right += usize::from(label.as_ref() == taught.get(&truth));
                    total += 1;
                    *counts.entry(truth).or_default().entry(label).or_default() += 1;
                    Ok(())
                },
            )?;
            let columns: Vec<_> =
                taught.into_iter().map(Some).chain(self.judge.reject.then_some(None)).collect();
            let mut table =
                table(["shown \\ named"].into_iter().chain(columns.iter().map(or_unknown)));
            for (truth, row) in counts {
                let cells = columns
                    .iter()
                    .map(|label| row.get(label).map_or(".".to_owned(), usize::to_string));
                table.add_row([truth].into_iter().chain(cells));
            }
            let percent = 100.0 * right as f64 / total as f64;
            Ok(writeln!(out, "{table}\n\n{right} of {total} right: {percent:.1}%")?)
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

fn table<'a>(header: impl IntoIterator<Item = &'a str>) -> Table {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(header);
    table
}
