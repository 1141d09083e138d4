//! Teaches a recogniser classes from pictures or recordings, and asks it about others.

mod ask;
mod choose;
mod confusions;
mod destination;
#[cfg(test)]
mod device_tests;
#[path = "../support/drawing.rs"]
mod drawing;
mod estimate;
#[path = "../support/exit.rs"]
mod exit;
mod export;
#[cfg(test)]
mod file_tests;
mod find;
mod folders;
mod info;
mod input;
mod labels;
mod learn;
mod model;
#[path = "../support/output.rs"]
mod output;
#[cfg(test)]
mod photo_tests;
#[path = "../support/picture.rs"]
mod picture;
mod pictures;
#[path = "../support/recording/mod.rs"]
mod recording;
#[cfg(test)]
mod recording_tests;
mod recordings;
mod report;
mod scene;
#[cfg(test)]
mod scene_tests;
#[cfg(test)]
mod tests;
#[path = "../support/values.rs"]
mod values;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};
use exit::note;

/// Learns classes from a few pictures or recordings of each, and names the class of others.
///
/// A picture is a crop of a photograph, or one symbol on a plain background, at any size and in any
/// colours. It may be a PNG, JPEG, GIF, WebP, BMP, TIFF or PNM file.
///
/// A recording is a CSV file with a column for each of 1 to 12 sensors, or a WAV file.
#[derive(Parser)]
#[command(name = "teach")]
enum Command {
    /// Makes a model from one sub-folder of files per class; an old one is kept as FILE.bak
    Learn(learn::Learn),
    /// Adds examples or classes to a model
    Add(learn::Add),
    /// Removes a class's examples from a model
    Forget(learn::Forget),
    /// Prints each input's path, best label and confidence, separated by tabs
    Classify(ask::Classify),
    /// Prints each thing in whole pictures, or each event in long recordings
    ///
    /// A line has the path, the label and the confidence. For a thing, x and y of its centre, its
    /// width and its height follow. For an event, its first and last sample follow, and then both in
    /// seconds where the rate is known.
    Find(find::Find),
    /// Prints the accuracy and the confusions on one sub-folder of files per class
    Evaluate(ask::Evaluate),
    /// Prints what a model holds, and the flash and RAM that it needs on each board
    Info(ModelPath),
    /// Writes a model as a C array, or makes a model file of a dump of a device's flash
    Export(export::Export),
}

#[derive(Args)]
struct ModelPath {
    /// The model file; a command that only reads it also takes a dump of a device's flash
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
}

impl Command {
    fn run(&self, out: &mut dyn Write) -> Result<()> {
        match self {
            Self::Learn(arguments) => arguments.run(out),
            Self::Add(arguments) => arguments.run(),
            Self::Forget(arguments) => arguments.run(),
            Self::Classify(arguments) => arguments.run(out),
            Self::Find(arguments) => arguments.run(out),
            Self::Evaluate(arguments) => arguments.run(out),
            Self::Info(path) => info::info(&path.model, out),
            Self::Export(arguments) => arguments.run(out),
        }
    }
}

fn main() -> ExitCode {
    exit::code(Command::parse().run(&mut io::stdout().lock()))
}
