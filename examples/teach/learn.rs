//! The commands that write a model.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use ventral::host::fit_tiny;
use ventral::{Recogniser, Standard, prepare};

use crate::ModelPath;
use crate::destination::Destination;
use crate::labels::{check_teachable, normal};
use crate::model::{self, Model};
use crate::pictures::{self, LONGEST_SIDE, Labelled};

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
        let files = pictures::labelled_files(&self.folder)?;
        let to = Destination::to_replace(&self.path.model)?;
        let ink = match self.ink {
            None => prepare::Ink::Either,
            Some(Ink::Dark) => prepare::Ink::Dark,
            Some(Ink::Light) => prepare::Ink::Light,
        };
        match self.preset {
            Choice::Standard => {
                teach(&mut Recogniser::<Standard>::new().with_ink(ink).on_heap(), &files, to)
            }
            Choice::StandardF32 => {
                teach(&mut Recogniser::<Standard<f32>>::new().with_ink(ink).on_heap(), &files, to)
            }
            Choice::Tiny => {
                ensure!(self.ink.is_none(), "--ink is for the standard preset");
                fit(&files, to)
            }
        }
    }
}

fn teach(model: &mut dyn Model, files: &[Labelled], to: Destination) -> Result<()> {
    files.iter().try_for_each(|file| check_teachable(&file.label))?;
    let spellings = Spellings::of(model);
    pictures::for_each(files, LONGEST_SIDE, |label, picture| {
        Ok(model.learn(&picture, spellings.stored(label))?)
    })?;
    to.save(model)
}

/// A model's labels by their normal form. A program, or an earlier release, may have stored another.
struct Spellings(HashMap<String, Vec<String>>);

impl Spellings {
    fn of(model: &dyn Model) -> Self {
        let mut spellings = HashMap::<_, Vec<_>>::new();
        for (label, _) in model.classes() {
            spellings.entry(normal(label)).or_default().push(label.to_owned());
        }
        Self(spellings)
    }

    fn all(&self, normal: &str) -> &[String] {
        self.0.get(normal).map_or(&[], Vec::as_slice)
    }

    fn stored<'a>(&'a self, normal: &'a str) -> &'a str {
        self.all(normal).first().map_or(normal, String::as_str)
    }
}

fn fit(files: &[Labelled], to: Destination) -> Result<()> {
    /// Fitting holds every picture at once.
    const KEPT_SIDE: u32 = 384;
    files.iter().try_for_each(|file| check_teachable(&file.label))?;
    let (mut images, mut labels) = (Vec::new(), Vec::new());
    pictures::for_each(files, KEPT_SIDE, |label, picture| {
        images.push(picture);
        labels.push(label.to_owned());
        Ok(())
    })?;
    to.save(&Recogniser::<ventral::Tiny>::open(&fit_tiny(&images, &labels)?)?)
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
        let to = Destination::to_change(&self.path.model)?;
        model::with(&self.path.model, |model| {
            let Some(label) = self.label.as_deref().map(normal) else {
                let folders = self.sources.iter().map(|folder| pictures::labelled_files(folder));
                let folders = folders
                    .collect::<Result<Vec<_>>>()
                    .context("without --label, each path is a folder of classes")?;
                return teach(model, &Vec::from_iter(folders.into_iter().flatten()), to);
            };
            check_teachable(&label)?;
            let label = Spellings::of(model).stored(&label).to_owned();
            for source in &self.sources {
                let learnt = model.learn(&pictures::read(source, LONGEST_SIDE)?, &label);
                learnt.with_context(|| format!("cannot learn {}", source.display()))?;
            }
            to.save(model)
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
        let to = Destination::to_change(&self.path.model)?;
        model::with(&self.path.model, |model| {
            let spellings = Spellings::of(model);
            for label in &self.labels {
                let forgotten =
                    spellings.all(&normal(label)).iter().map(|label| model.forget(label));
                ensure!(
                    forgotten.sum::<ventral::Result<usize>>()? > 0,
                    "the model stores no examples of {label:?}; `teach info` lists its classes"
                );
            }
            to.save(model)
        })
    }
}
