//! The commands that write a model.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use ventral::host::fit_tiny;
use ventral::{Recogniser, Standard, prepare};

use crate::model::{self, Model};
use crate::pictures::{self, LONGEST_SIDE, Labelled};
use crate::{ModelPath, note};

#[derive(Args)]
pub struct Learn {
    /// A folder with one sub-folder of pictures per class; a sub-folder's name is its label
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    path: ModelPath,
    #[arg(long, value_enum, default_value_t = Choice::Standard, ignore_case = true)]
    preset: Choice,
    /// Fixes the standard preset's polarity, for symbols that touch much of the picture's border
    #[arg(long, value_enum, ignore_case = true)]
    ink: Option<Ink>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    /// Learns from one example of each class or more
    Standard,
    /// The same in f32, which takes four times the memory
    StandardF32,
    /// For small chips; it wants dozens of examples of each class
    Tiny,
}

#[derive(Clone, Copy, ValueEnum)]
enum Ink {
    Dark,
    Light,
}

impl Learn {
    pub fn run(&self) -> Result<()> {
        let (files, path) = (pictures::labelled_files(&self.folder)?, &self.path.model);
        let ink = match self.ink {
            None => prepare::Ink::Either,
            Some(Ink::Dark) => prepare::Ink::Dark,
            Some(Ink::Light) => prepare::Ink::Light,
        };
        match self.preset {
            Choice::Standard => {
                teach(&mut Recogniser::<Standard>::new().with_ink(ink).on_heap(), &files, path)
            }
            Choice::StandardF32 => {
                teach(&mut Recogniser::<Standard<f32>>::new().with_ink(ink).on_heap(), &files, path)
            }
            Choice::Tiny => {
                ensure!(self.ink.is_none(), "--ink is for the standard preset");
                fit(&files, path)
            }
        }
    }
}

fn teach(model: &mut dyn Model, files: &[Labelled], path: &Path) -> Result<()> {
    pictures::for_each(files, LONGEST_SIDE, |label, picture| Ok(model.learn(&picture, label)?))?;
    save(model, path)
}

fn fit(files: &[Labelled], path: &Path) -> Result<()> {
    /// Fitting holds every picture at once.
    const KEPT_SIDE: u32 = 384;
    let (mut images, mut labels) = (Vec::new(), Vec::new());
    pictures::for_each(files, KEPT_SIDE, |label, picture| {
        images.push(picture);
        labels.push(label.to_owned());
        Ok(())
    })?;
    save(&Recogniser::<ventral::Tiny>::open(&fit_tiny(&images, &labels)?)?, path)
}

fn save(model: &dyn Model, path: &Path) -> Result<()> {
    let (file, classes) = (model.file(), model.classes());
    model::save(&file, path)?;
    let examples: usize = classes.iter().map(|(_, count)| count).sum();
    note(format!(
        "Saved {}: {} classes, {examples} stored examples, {} bytes",
        path.display(),
        classes.len(),
        file.len()
    ));
    Ok(())
}

#[derive(Args)]
pub struct Add {
    /// Folders with one sub-folder of pictures per class; with --label, pictures
    #[arg(value_name = "PATH", required = true)]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    path: ModelPath,
    /// The class that the pictures show
    #[arg(long, value_name = "NAME")]
    label: Option<String>,
}

impl Add {
    pub fn run(&self) -> Result<()> {
        model::with(&self.path.model, |model| {
            let Some(label) = &self.label else {
                let folders = self.sources.iter().map(|folder| pictures::labelled_files(folder));
                let folders = folders
                    .collect::<Result<Vec<_>>>()
                    .context("without --label, each path is a folder of classes")?;
                return teach(
                    model,
                    &Vec::from_iter(folders.into_iter().flatten()),
                    &self.path.model,
                );
            };
            for source in &self.sources {
                let learnt = model.learn(&pictures::read(source, LONGEST_SIDE)?, label);
                learnt.with_context(|| format!("cannot learn {}", source.display()))?;
            }
            save(model, &self.path.model)
        })
    }
}

#[derive(Args)]
pub struct Forget {
    /// The classes to forget
    #[arg(value_name = "LABEL", required = true)]
    labels: Vec<String>,
    #[command(flatten)]
    path: ModelPath,
}

impl Forget {
    pub fn run(&self) -> Result<()> {
        model::with(&self.path.model, |model| {
            for label in &self.labels {
                ensure!(
                    model.forget(label)? > 0,
                    "the model stores no examples of {label:?}; `teach info` lists its classes"
                );
            }
            save(model, &self.path.model)
        })
    }
}
