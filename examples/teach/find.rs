//! The command that lists what a model finds in whole pictures and long recordings.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish};
use ventral::format::Header;
use ventral::recognise::{Photo, Preset};
use ventral::scene::Finder;
use ventral::stream::{Event, Streamed};
use ventral::{Recogniser, Signal, Sound, Stream};

use crate::input::Kind;
use crate::labels::{normal, one_line, path_on_one_line};
use crate::recording::{Conform, Source};
use crate::{ModelPath, model, note, recordings, scene};

#[derive(Args)]
pub struct Find {
    #[command(flatten)]
    path: ModelPath,
    /// Lists only what `classify --reject` would name; by default, fair matches are listed too
    #[arg(long)]
    reject: bool,
    /// Pictures, or CSV or WAV files of any length
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    pictures: scene::Options,
}

impl Find {
    pub fn run(&self, out: &mut dyn Write) -> Result<()> {
        let (file, context) =
            (model::read(&self.path.model)?, || model::cannot_open(&self.path.model));
        match Header::read(&file).with_context(context)?.preset {
            Photo::TAG => {
                let model = Recogniser::<Photo>::open(&file).with_context(context)?;
                let files: Vec<_> = self.inputs.iter().chain([&self.path.model]).collect();
                let storage = &mut [0; Finder::STORAGE_BYTES];
                let search =
                    scene::Search::new(&model, storage, &self.pictures, self.reject, &files)?;
                self.for_each(Kind::Picture, |path| search.list(path, out))
            }
            <Signal>::TAG | <Sound>::TAG if self.pictures != scene::Options::default() => {
                bail!("the model is for recordings, but an option for pictures was given")
            }
            <Signal>::TAG => {
                let model = Recogniser::<Signal>::open(&file).with_context(context)?;
                self.for_each(Kind::Table, |path| {
                    let source = Source::open(path)?;
                    let conform = recordings::conform(&source.format, model.preset())?;
                    let memory = &mut vec![0; Stream::memory_for(&model)];
                    self.list(
                        Stream::of_signal(&model, memory)?,
                        (path, source),
                        Some(conform),
                        out,
                    )
                })
            }
            <Sound>::TAG => {
                let model = Recogniser::<Sound>::open(&file).with_context(context)?;
                self.for_each(Kind::Sound, |path| {
                    let source = Source::open(path)?;
                    let rate = recordings::sound_rate(&source.format)?;
                    let memory = &mut vec![0; Stream::memory_for(&model)];
                    self.list(Stream::of_sound(&model, rate, memory)?, (path, source), None, out)
                })
            }
            _ => bail!(
                "{} names one whole input at a time; to find things in pictures, learn with --preset photo",
                self.path.model.display()
            ),
        }
    }

    /// An input that fails is named, and the others are still searched.
    fn for_each(&self, kind: Kind, mut search: impl FnMut(&Path) -> Result<()>) -> Result<()> {
        let mut failures = 0;
        for path in &self.inputs {
            let searched = match Kind::of(path) {
                found if found == kind => search(path),
                found => Err(found.given_to(kind)),
            };
            match searched {
                Ok(()) => {}
                Err(error) if error.is::<Unwritten>() => return Err(error),
                Err(error) => {
                    note(format!("error: cannot search {}: {error:#}", path.display()));
                    failures += 1;
                }
            }
        }
        ensure!(failures == 0, "{failures} of {} files could not be searched", self.inputs.len());
        Ok(())
    }

    /// Prints each event as it is found, so that memory does not grow with the recording.
    fn list<'a>(
        &self,
        stream: Stream<'a, impl Streamed<'a>>,
        (path, source): (&Path, Source),
        mut conform: Option<Conform>,
        out: &mut dyn Write,
    ) -> Result<()> {
        let mut stream = if self.reject { stream.strict() } else { stream }.whole_states();
        let (rate, pace) =
            (source.format.rate(), conform.as_ref().map_or(1.0, |conform| conform.pace));
        let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        let mut print = |event: Event| {
            let [first, last] = [event.start, event.end - 1].map(|at| (at as f64 * pace).round());
            let seconds = rate.map(|rate| format!("\t{:.3}\t{:.3}", first / rate, last / rate));
            let (label, seconds) = (one_line(&normal(event.label)), seconds.unwrap_or_default());
            bar.suspend(|| {
                out.write_all(&path_on_one_line(path))?;
                writeln!(out, "\t{label}\t{}\t{first}\t{last}{seconds}", event.confidence)
            })
            .context(Unwritten)
        };
        let (mut events, mut conformed, mut readings) = (Vec::new(), Vec::new(), 0);
        let channels = source.format.channels();
        source.read(|samples| {
            let before = readings;
            readings += samples.len() / channels;
            if readings >> 18 > before >> 18 {
                bar.set_message(format!("{readings} readings"));
            }
            conformed.clear();
            conform.iter_mut().for_each(|conform| conform.push(samples, &mut conformed));
            stream.push(if conform.is_some() { &conformed } else { samples }, |event| {
                events.push(event)
            })?;
            events.drain(..).try_for_each(&mut print)
        })?;
        stream.finish(|event| events.push(event))?;
        events.into_iter().try_for_each(print)
    }
}

/// A failure of the output, which is no input's fault.
#[derive(Debug)]
pub struct Unwritten;

impl std::fmt::Display for Unwritten {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("cannot write the output")
    }
}
