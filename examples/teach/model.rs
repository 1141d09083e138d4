//! A recogniser of whichever preset a file holds.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail};
use ventral::Recogniser;
use ventral::format::Header;
use ventral::host::ModelBuf;
use ventral::recognise::{Large, Literal, Preset, Ranking, Standard, Tiny};

use crate::pictures::Picture;

/// [`Recogniser`]'s methods, for a preset that is known only at run time.
pub trait Model {
    fn learn(&mut self, picture: &Picture, label: &str) -> ventral::Result<()>;
    fn forget(&mut self, label: &str) -> ventral::Result<usize>;
    fn classify(&self, picture: &Picture) -> ventral::Result<Ranking<'_>>;
    fn file(&self) -> ModelBuf;
    /// Each class, in the order of learning, and its number of stored examples.
    fn classes(&self) -> Vec<(&str, usize)>;
    fn preset(&self) -> &'static str;
    fn scratch_bytes(&self) -> usize;
    /// The memory for its examples and this many more.
    fn memory_bytes(&self, more: usize) -> usize;
}

impl<'a, P: Preset<'a>> Model for Recogniser<'a, P> {
    fn learn(&mut self, picture: &Picture, label: &str) -> ventral::Result<()> {
        self.learn(picture, label, &mut vec![0; Self::SCRATCH_BYTES])
    }

    fn forget(&mut self, label: &str) -> ventral::Result<usize> {
        self.forget(label)
    }

    fn classify(&self, picture: &Picture) -> ventral::Result<Ranking<'_>> {
        self.classify(picture, &mut vec![0; Self::SCRATCH_BYTES])
    }

    fn file(&self) -> ModelBuf {
        ModelBuf::of(self)
    }

    fn classes(&self) -> Vec<(&str, usize)> {
        let mut classes: Vec<(&str, usize)> =
            self.fitted_labels().map(|label| (label, 0)).collect();
        let mut places: HashMap<_, _> = self.fitted_labels().zip(0..).collect();
        for label in self.example_labels() {
            let place = *places.entry(label).or_insert_with(|| {
                classes.push((label, 0));
                classes.len() - 1
            });
            classes[place].1 += 1;
        }
        classes
    }

    fn preset(&self) -> &'static str {
        P::NAME
    }

    fn scratch_bytes(&self) -> usize {
        Self::SCRATCH_BYTES
    }

    fn memory_bytes(&self, more: usize) -> usize {
        Self::memory_bytes(
            self.len() + more,
            self.example_labels().map(str::len).max().unwrap_or(1),
        )
    }
}

/// Opens the model in a file, for as long as `work` takes.
pub fn with<R>(path: &Path, work: impl FnOnce(&mut dyn Model) -> Result<R>) -> Result<R> {
    let context = || format!("cannot open the model {}", path.display());
    let file = File::open(path).and_then(ModelBuf::read).with_context(context)?;
    work(&mut *open(&file).with_context(context)?)
}

fn open(file: &[u8]) -> Result<Box<dyn Model + '_>> {
    fn boxed<'a, P: Preset<'a> + 'a>(file: &'a [u8]) -> Result<Box<dyn Model + 'a>> {
        Ok(Box::new(Recogniser::<P>::open(file)?.on_heap()))
    }
    let header = Header::read(file)?;
    match (header.preset, header.pixel_bytes) {
        (<Standard>::TAG, 4) => boxed::<Standard<f32>>(file),
        (<Standard>::TAG, _) => boxed::<Standard>(file),
        (<Literal>::TAG, 4) => boxed::<Literal<f32>>(file),
        (<Literal>::TAG, _) => boxed::<Literal>(file),
        (Tiny::TAG, _) => boxed::<Tiny>(file),
        (Large::TAG, _) => boxed::<Large>(file),
        (tag, _) => {
            bail!("it is damaged, or of a later release: its preset is `{}`", tag.escape_ascii())
        }
    }
}
