//! The commands that read a model.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use comfy_table::{Table, presets::ASCII_MARKDOWN};
use ventral::recognise::Ranking;

use crate::confusions::Confusions;
use crate::folders;
use crate::input::Input;
use crate::labels::{UNKNOWN, normal, one_line, path_on_one_line};
use crate::model::{self, Model};
use crate::report::Report;
use crate::{ModelPath, note};

#[derive(Args)]
struct Judge {
    #[command(flatten)]
    path: ModelPath,
    /// Answers `unknown` for an input that is unlike everything taught
    #[arg(long)]
    reject: bool,
}

impl Judge {
    fn with_model(&self, work: impl FnOnce(&dyn Model) -> Result<()>) -> Result<()> {
        model::with(&self.path.model, |model| {
            ensure!(self.reject || !model.classes().is_empty(), "the model has no classes");
            ensure!(
                !self.reject || model.classes().iter().all(|(label, _)| *label != UNKNOWN),
                "the model has a class named `{UNKNOWN}`, which could not be told from a rejection; \
                 teach it under another name, or leave out --reject"
            );
            work(model)
        })
    }

    /// The label. A blank input has none, and with `--reject` neither has an unknown one.
    fn answer(&self, ranking: &Ranking) -> Option<String> {
        if ranking.best().is_none() {
            note("an input is blank, so it matches nothing");
        }
        if self.reject { ranking.known() } else { ranking.best() }.map(|found| normal(found.label))
    }
}

#[derive(Args)]
pub struct Classify {
    #[command(flatten)]
    judge: Judge,
    /// Pictures, or recordings in CSV or WAV files
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
}

impl Classify {
    pub fn run(&self, out: &mut dyn Write) -> Result<()> {
        self.judge.with_model(|model| {
            // Scripts expect `unknown` only with `--reject`, and no class has an empty name.
            let (none, mut failures) = (if self.judge.reject { UNKNOWN } else { "" }, 0);
            for path in &self.inputs {
                let answer = |input| {
                    let ranking = model
                        .classify(&input)
                        .with_context(|| format!("cannot classify {}", path.display()))?;
                    let confidence = ranking.best().map(|best| best.confidence).unwrap_or_default();
                    Ok((self.judge.answer(&ranking), confidence))
                };
                match Input::read(path).and_then(answer) {
                    Ok((label, confidence)) => {
                        out.write_all(&path_on_one_line(path))?;
                        writeln!(
                            out,
                            "\t{}\t{confidence}",
                            one_line(label.as_deref().unwrap_or(none))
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
                "{failures} of {} files could not be classified",
                self.inputs.len()
            );
            Ok(())
        })
    }
}

#[derive(Args)]
pub struct Evaluate {
    /// A folder with one sub-folder of pictures or recordings per class
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    judge: Judge,
    /// Writes DIR/index.html, with each mistake, the confusions, and what rejecting would do
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
}

impl Evaluate {
    pub fn run(&self, out: &mut dyn Write) -> Result<()> {
        self.judge.with_model(|model| {
            let mut confusions =
                Confusions::new(model.classes().iter().map(|(label, _)| normal(label)).collect());
            let (files, path) =
                (folders::labelled_files(&self.folder, None)?, &self.judge.path.model);
            let mut report =
                self.report.as_ref().map(|folder| Report::new(folder, path)).transpose()?;
            folders::for_each(&files, |file, input| {
                let ranking = model.classify(&input)?;
                let named = self.judge.answer(&ranking);
                if let Some(report) = &mut report {
                    let is_taught = confusions.is_taught(&file.label);
                    report.record(
                        model,
                        (file, &input),
                        (&ranking, named.as_deref()),
                        is_taught,
                    )?;
                }
                confusions.record(&file.label, named);
                Ok(())
            })?;
            if let Some(report) = report {
                let subject = format!(
                    "{}, preset {}, on {}",
                    path.display(),
                    model.preset_name(),
                    self.folder.display()
                );
                report.write(&subject, &confusions, self.judge.reject)?;
            }
            Ok(writeln!(out, "{}", confusions.summary(self.judge.reject))?)
        })
    }
}

pub fn table(header: impl IntoIterator<Item: ToString>) -> Table {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(header);
    table
}
