//! A recogniser of whichever preset a file holds.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use image::DynamicImage;
use ventral::format::Header;
use ventral::host::ModelBuf;
use ventral::recognise::{
    Describe, Example, Large, Literal, Photo, Preset, Ranking, Standard, Text, Tiny, Turned,
};
use ventral::{Error, ModelError, Recogniser, Signal, Sound};

use crate::input::{Input, Reads, drawn};

const NO_MODEL: Error = Error::Model(ModelError::NotAModel);
/// More than the largest NOR flash.
const LONGEST_DUMP: u64 = 512 << 20;

/// [`Recogniser`]'s methods, for a preset that is known only at run time.
pub trait Model {
    /// Without a label, it is a counter-example.
    fn learn(&mut self, input: &Input, label: Option<&str>) -> Result<()>;
    fn forget(&mut self, label: &str) -> ventral::Result<usize>;
    fn forget_others(&mut self) -> ventral::Result<usize>;
    fn classify(&self, input: &Input) -> Result<Ranking<'_>>;
    fn classify_without(&self, example: usize, input: &Input) -> Result<Ranking<'_>>;
    /// The labels and drawings of up to `count` examples.
    fn nearest(
        &self,
        input: &Input,
        count: usize,
    ) -> Result<Vec<(Option<&str>, Option<DynamicImage>)>>;
    fn prepared(&self, input: &Input) -> Option<DynamicImage>;
    fn examples(&self) -> Vec<Example<'_>>;
    fn file(&self) -> ModelBuf;
    /// Each class, in the order of learning, and its number of stored examples.
    fn classes(&self) -> Vec<(&str, usize)>;
    fn preset_name(&self) -> &'static str;
    fn scratch_bytes(&self) -> usize;
    /// The memory for its examples and this many more.
    fn memory_bytes(&self, more: usize) -> usize;
    /// The same for a region of flash, whose sectors have 4 KB.
    fn flash_bytes(&self, more: usize) -> usize;
}

impl<'a, P> Model for Recogniser<'a, P>
where
    P: Preset<'a> + Clone + Reads + for<'i> Describe<P::Given<'i>>,
{
    fn learn(&mut self, input: &Input, label: Option<&str>) -> Result<()> {
        let scratch = &mut vec![0; Self::SCRATCH_BYTES];
        self.preset().clone().lend(input, |given| match label {
            Some(label) => self.learn(given, label, scratch),
            None => self.learn_other(given, scratch),
        })
    }

    fn forget(&mut self, label: &str) -> ventral::Result<usize> {
        self.forget(label)
    }

    fn forget_others(&mut self) -> ventral::Result<usize> {
        self.forget_others()
    }

    fn classify(&self, input: &Input) -> Result<Ranking<'_>> {
        self.preset().lend(input, |given| self.classify(given, &mut vec![0; Self::SCRATCH_BYTES]))
    }

    fn classify_without(&self, example: usize, input: &Input) -> Result<Ranking<'_>> {
        let scratch = &mut vec![0; Self::SCRATCH_BYTES];
        self.preset().lend(input, |given| self.classify_without(example, given, scratch))
    }

    fn nearest(
        &self,
        input: &Input,
        count: usize,
    ) -> Result<Vec<(Option<&str>, Option<DynamicImage>)>> {
        let (scratch, mut nearest) = (&mut vec![0; Self::SCRATCH_BYTES], Vec::new());
        self.preset()
            .lend(input, |given| self.nearest(given, scratch, |example| nearest.push(example)))?;
        let nearest = nearest.iter().take(count);
        Ok(nearest.map(|example| (example.label, drawn(self.preset(), example.features))).collect())
    }

    fn prepared(&self, input: &Input) -> Option<DynamicImage> {
        self.preset().prepared(input)
    }

    fn examples(&self) -> Vec<Example<'_>> {
        self.examples().collect()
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

    fn preset_name(&self) -> &'static str {
        P::NAME
    }

    fn scratch_bytes(&self) -> usize {
        Self::SCRATCH_BYTES
    }

    fn memory_bytes(&self, more: usize) -> usize {
        let count = self.examples().count() + more;
        let label_bytes = self.example_labels().map(str::len).max().unwrap_or(1);
        // A model of few channels needs less than its preset's most.
        let spare = P::FEATURE_BYTES - self.preset().feature_bytes();
        Self::memory_bytes(count, label_bytes) - count * spare
    }

    fn flash_bytes(&self, more: usize) -> usize {
        let label_bytes = self.example_labels().map(str::len).max().unwrap_or(1);
        self.flash_bytes(self.examples().count() + more, label_bytes, 32, 4096)
    }
}

/// Reads a model file, or a dump of the flash that a device has learnt in.
pub fn read(path: &Path) -> Result<ModelBuf> {
    let read = || {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.by_ref().take(Header::BYTES as u64).read_to_end(&mut bytes)?;
        if Header::read(&bytes) != Err(NO_MODEL) {
            return Ok(ModelBuf::read(bytes.chain(file))?);
        }
        let too_long = format!("{NO_MODEL}, and a dump of flash may have {LONGEST_DUMP} bytes");
        ensure!(file.metadata()?.len() <= LONGEST_DUMP, too_long);
        file.take(LONGEST_DUMP).read_to_end(&mut bytes)?;
        ModelBuf::of_dump(&bytes).map_err(|error| match error {
            NO_MODEL => {
                anyhow!("{error}, nor a binary dump of flash in which something was learnt")
            }
            _ => anyhow!(error).context("it is a dump of flash"),
        })
    };
    read().with_context(|| cannot_open(path))
}

pub fn cannot_open(path: &Path) -> String {
    format!("cannot open the model {}", path.display())
}

/// Opens the model in a file, for as long as `work` takes.
pub fn with<R>(path: &Path, work: impl FnOnce(&mut dyn Model) -> Result<R>) -> Result<R> {
    work(&mut *open(&read(path)?).with_context(|| cannot_open(path))?)
}

fn open(file: &[u8]) -> Result<Box<dyn Model + '_>> {
    fn boxed<'a, P: Preset<'a> + 'a>(file: &'a [u8]) -> Result<Box<dyn Model + 'a>>
    where
        Recogniser<'a, P>: Model,
    {
        Ok(Box::new(Recogniser::<P>::open(file)?.on_heap()))
    }
    let header = Header::read(file)?;
    match (header.preset, header.pixel_bytes) {
        (<Standard>::TAG, 4) => boxed::<Standard<f32>>(file),
        (<Standard>::TAG, _) => boxed::<Standard>(file),
        (<Literal>::TAG, 4) => boxed::<Literal<f32>>(file),
        (<Literal>::TAG, _) => boxed::<Literal>(file),
        (Photo::TAG, _) => boxed::<Photo>(file),
        (<Signal>::TAG, _) => boxed::<Signal>(file),
        (<Sound>::TAG, _) => boxed::<Sound>(file),
        (Tiny::TAG, _) => boxed::<Tiny>(file),
        (Large::TAG, _) => boxed::<Large>(file),
        (Turned::<Tiny>::TAG, _) => boxed::<Turned<Tiny>>(file),
        (Turned::<Large>::TAG, _) => boxed::<Turned<Large>>(file),
        (Turned::<Literal>::TAG, 1) => boxed::<Turned<Literal>>(file),
        (<Text>::TAG, _) => bail!("it is a model of text or DNA, for `sequences --load`"),
        (tag, _) => {
            bail!("it is damaged, or of a later release: its preset is `{}`", tag.escape_ascii())
        }
    }
}
