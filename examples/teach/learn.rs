//! The commands that write a model.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use ventral::host::{MapBuf, fit_tiny};
use ventral::recognise::{AnyAngle, NeedsMemory, Preset, Turned};
use ventral::{Recogniser, Shape, Standard, Tiny, prepare};

use crate::choose::{Choice, Survey};
use crate::destination::Destination;
use crate::estimate::Learnt;
use crate::folders::{self, Labelled};
use crate::input::Input;
use crate::labels::{check_teachable, normal};
use crate::model::{self, Model};
use crate::recordings::signal_for;
use crate::{ModelPath, note};

#[derive(Args)]
pub struct Learn {
    /// A folder with one sub-folder of pictures or recordings per class; a sub-folder's name is its label
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    path: ModelPath,
    /// The preset; by default, the one that suits the examples
    #[arg(long, value_enum, ignore_case = true)]
    preset: Option<Choice>,
    #[command(flatten)]
    other: Other,
    /// Ignores rotation; the model is 24 times as slow
    #[arg(long)]
    any_angle: bool,
    /// Fixes the standard preset's polarity, for symbols that touch much of the picture's border
    #[arg(long, value_enum, ignore_case = true)]
    ink: Option<Ink>,
}

#[derive(Args)]
struct Other {
    /// A folder of counter-examples: things that are none of the classes
    #[arg(long, value_name = "DIR")]
    other: Option<PathBuf>,
}

impl Other {
    fn files(&self) -> Result<Vec<Labelled>> {
        self.other.as_deref().map_or(Ok(Vec::new()), folders::other_files)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Ink {
    Dark,
    Light,
}

impl Learn {
    pub fn run(&self, out: &mut dyn Write) -> Result<()> {
        let files = folders::labelled_files(&self.folder, self.other.other.as_deref())?;
        let (others, to) = (self.other.files()?, Destination::to_replace(&self.path.model)?);
        files.iter().try_for_each(|file| check_teachable(&file.label))?;
        let survey = Survey::of(&files);
        let preset = self.preset.or(self.ink.map(|_| Choice::Standard)).unwrap_or_else(|| {
            let (preset, reason) = survey.choice();
            note(format!("{reason} --preset names another."));
            preset
        });
        let is_standard = matches!(preset, Choice::Standard | Choice::StandardF32);
        ensure!(is_standard || self.ink.is_none(), "--ink is for the standard preset");
        let turns = is_standard || matches!(preset, Choice::Photo | Choice::Tiny);
        ensure!(turns || !self.any_angle, "--any-angle is for pictures");
        let mut names = String::new();
        let mut model: Box<dyn Model + '_> = match preset {
            Choice::Photo => Box::new(self.configured(Recogniser::from_preset(survey.photo()))),
            Choice::Standard => Box::new(self.configured(Recogniser::<Standard>::new())),
            Choice::StandardF32 => Box::new(self.configured(Recogniser::<Standard<f32>>::new())),
            // A fitted readout has seen no turned symbol, and would score some of them highly.
            Choice::Tiny if self.any_angle => Box::new(Recogniser::<Turned<Tiny>>::new().on_heap()),
            Choice::Tiny => return fit(&files, &others, to),
            Choice::Signal => {
                let sensor = survey.sensor().context("the signal preset takes CSV files")?;
                Box::new(Recogniser::from_preset(signal_for(sensor, &mut names)?).on_heap())
            }
            Choice::Sound => Box::new(Recogniser::from_preset(survey.sound()).on_heap()),
        };
        let mut learnt = Learnt::default();
        teach(&mut *model, &each_class_first(files), |file, input| learnt.push(&file.path, input))?;
        teach(&mut *model, &others, |_, _| ())?;
        to.save(&*model)?;
        learnt.estimate(&*model, out)
    }

    fn configured<'a, P: Preset<'a> + AnyAngle>(
        &self,
        new: NeedsMemory<'a, P>,
    ) -> Recogniser<'a, P> {
        let new = new.with_ink(match self.ink {
            None => prepare::Ink::Either,
            Some(Ink::Dark) => prepare::Ink::Dark,
            Some(Ink::Light) => prepare::Ink::Light,
        });
        if self.any_angle { new.at_any_angle() } else { new }.on_heap()
    }
}

/// A model weighs its measures by its first few hundred examples, so a few of each class come first.
fn each_class_first(files: Vec<Labelled>) -> Vec<Labelled> {
    const FIRST: usize = 8;
    let mut counts = HashMap::new();
    let mut turns = Vec::from_iter(files.into_iter().map(|file| {
        let count = counts.entry(file.label.clone()).or_insert(0);
        *count += 1;
        // Later ones stay together, so that a burst of repeats does.
        (*count > FIRST, file)
    }));
    turns.sort_by_key(|(is_later, _)| *is_later);
    turns.into_iter().map(|(_, file)| file).collect()
}

/// Learns the files, and hands `learnt` each that was stored.
fn teach(
    model: &mut dyn Model,
    files: &[Labelled],
    mut learnt: impl FnMut(&Labelled, Input),
) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let spellings = Spellings::of(model);
    folders::for_each(files, |file, input| {
        model
            .learn(&input, Some(spellings.stored(&file.label)).filter(|label| !label.is_empty()))?;
        learnt(file, input);
        Ok(())
    })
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

fn fit(files: &[Labelled], others: &[Labelled], to: Destination) -> Result<()> {
    /// Fitting holds every picture at once.
    const KEPT_SIDE: u32 = 384;
    let (mut images, mut labels) = (Vec::new(), Vec::new());
    let mut scratch = vec![0; Recogniser::<Tiny>::SCRATCH_BYTES];
    folders::for_each(files, |file, input| {
        let grey = &input.picture()?.grey;
        let scale =
            f64::from(KEPT_SIDE) / f64::from(grey.width().max(grey.height()).max(KEPT_SIDE));
        let [width, height] =
            [grey.width(), grey.height()].map(|side| (f64::from(side) * scale).ceil() as u32);
        let small = image::imageops::thumbnail(grey, width, height).into_raw();
        let image = MapBuf::from_vec(small, Shape::new(height as usize, width as usize, 1))?;
        Recogniser::<Tiny>::new().features(&image, &mut scratch)?;
        images.push(image);
        labels.push(&file.label);
        Ok(())
    })?;
    let file = fit_tiny(&images, &labels)?;
    let mut model = Recogniser::<Tiny>::open(&file)?.on_heap();
    teach(&mut model, others, |_, _| ())?;
    to.save(&model)
}

#[derive(Args)]
pub struct Add {
    /// Folders with one sub-folder of files per class; with --label, files
    #[arg(value_name = "PATH", required_unless_present = "other")]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    path: ModelPath,
    /// The class that the files belong to
    #[arg(long, value_name = "NAME")]
    label: Option<String>,
    #[command(flatten)]
    other: Other,
}

impl Add {
    pub fn run(&self) -> Result<()> {
        let to = Destination::to_change(&self.path.model)?;
        model::with(&self.path.model, |model| {
            if let Some(label) = self.label.as_deref().map(normal) {
                check_teachable(&label)?;
                let label = Spellings::of(model).stored(&label).to_owned();
                for source in &self.sources {
                    let learnt = model.learn(&Input::read(source)?, Some(&label));
                    learnt.with_context(|| format!("cannot learn {}", source.display()))?;
                }
            } else {
                let other = self.other.other.as_deref();
                let folders =
                    self.sources.iter().map(|folder| folders::labelled_files(folder, other));
                let folders = folders
                    .collect::<Result<Vec<_>>>()
                    .context("without --label, each path is a folder of classes")?;
                let files = Vec::from_iter(folders.into_iter().flatten());
                files.iter().try_for_each(|file| check_teachable(&file.label))?;
                teach(model, &each_class_first(files), |_, _| ())?;
            }
            teach(model, &self.other.files()?, |_, _| ())?;
            to.save(model)
        })
    }
}

#[derive(Args)]
pub struct Forget {
    /// The classes to forget
    #[arg(value_name = "LABEL", required_unless_present = "others")]
    labels: Vec<String>,
    /// Forgets the counter-examples
    #[arg(long)]
    others: bool,
    #[command(flatten)]
    path: ModelPath,
}

impl Forget {
    pub fn run(&self) -> Result<()> {
        let to = Destination::to_change(&self.path.model)?;
        model::with(&self.path.model, |model| {
            ensure!(
                !self.others || model.forget_others()? > 0,
                "the model stores no counter-examples"
            );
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
