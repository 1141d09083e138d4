//! Labels text or DNA from a few examples.

#[path = "../support/exit.rs"]
mod exit;
mod fastx;
#[path = "../support/gzip.rs"]
mod gzip;
mod models;
#[path = "../support/output.rs"]
mod output;
mod protocol;
mod queries;
mod records;
mod table;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, Parser};
use ventral::Recogniser;
use ventral::host::{ModelBuf, fit_text};
use ventral::recognise::Text;

use models::{Answer, Model};
use output::Output;
use queries::Taught;
use records::Contents;

const UNKNOWN: &str = "unknown";
const SAMPLE: &str = include_str!("../data/udhr/sample.tsv");

/// Labels text or DNA from a few examples.
///
/// Files are FASTA or FASTQ, where a header's first word is the label, or tables of a label and a
/// text, separated by tabs, commas or semicolons. Queries may also be a list of one sequence a line.
/// All may be gzipped. With no files, it evaluates itself on a bundled sample of eight languages.
#[derive(Parser)]
#[command(group(ArgGroup::new("source").args(["labelled", "load"])))]
#[command(group(ArgGroup::new("job").args(["query", "save"]).multiple(true)))]
struct Arguments {
    /// The examples to learn from
    #[arg(long, value_name = "FILE", requires = "job")]
    labelled: Option<PathBuf>,
    /// Where to save what the preset learns from them, as a model file for --load or for firmware
    #[arg(long, value_name = "FILE", requires = "labelled", conflicts_with_all = ["model", "load"])]
    save: Option<PathBuf>,
    /// A saved model to label with, in place of examples
    #[arg(long, value_name = "FILE", requires = "query", conflicts_with = "model")]
    load: Option<PathBuf>,
    /// The sequences to label. Each gets a line: its label, a tab, and the confidence (for the
    /// paper's model, the distance); `unknown` if it shares no letter with the examples
    #[arg(long, value_name = "FILE", requires = "source")]
    query: Option<PathBuf>,
    /// Learn from five draws from the first half of each class, and score on the second half
    #[arg(long, value_name = "FILE", conflicts_with = "source")]
    evaluate: Option<PathBuf>,
    /// Examples per class in each draw
    #[arg(long, value_delimiter = ',', default_value = "1,10", conflicts_with = "source")]
    shots: Vec<NonZero<usize>>,
    /// Score on the rest of the first half, leaving the second unseen: for choosing settings
    #[arg(long, conflicts_with = "source")]
    validate: bool,
    /// What to label with
    #[arg(long, value_enum, default_value_t)]
    model: Model,
}

fn read_examples(path: &Path) -> Result<Contents> {
    let labelled = records::read_labelled(path)?;
    if let Some(record) = labelled.records.iter().find(|record| record.label == UNKNOWN) {
        let (path, line) = (path.display(), record.line);
        bail!(
            "{path}, line {line}: no class can be named `{UNKNOWN}`, the answer for a foreign query"
        );
    }
    Ok(labelled)
}

fn save_model(labelled: &Contents, path: &Path, output: &Output) -> Result<()> {
    let pairs: Vec<_> = labelled.records.iter().map(|each| (&each.label, &each.text)).collect();
    let file = fit_text(&pairs)?;
    // Anything else, or a model that has learnt since, could not be made again from a labelled file.
    if path.metadata().is_ok_and(|old| old.len() > 0) {
        let is_ours = ModelBuf::read(File::open(path)?)
            .is_ok_and(|old| Recogniser::<Text>::open(&old).is_ok_and(|old| old.is_empty()));
        ensure!(
            is_ours,
            "{} is no model that this command saved, so it is left as it is",
            path.display()
        );
    }
    output.write(&file)?;
    let words = Recogniser::<Text>::open(&file)?.preset().words();
    exit::note(format!("Saved {}: {} bytes, for `Text<{words}>`", path.display(), file.len()));
    Ok(())
}

fn label_with_saved(path: &Path, query: &Path) -> Result<Vec<Answer>> {
    let context = || format!("cannot open the model {}", path.display());
    let file = File::open(path).and_then(ModelBuf::read).with_context(context)?;
    let model = Recogniser::<Text>::open(&file).with_context(context)?;
    let labels = model.fitted_labels().chain(model.example_labels()).collect();
    let taught = Taught { labels, titles: 0 };
    ensure!(!taught.labels.contains(UNKNOWN), "the model has a class named `{UNKNOWN}`");
    models::recognise(&model, &Vec::from_iter(&queries::read(query, &taught)?))
}

fn print(answers: &[Answer], out: &mut impl Write) -> Result<()> {
    for answer in answers {
        let (label, score) =
            answer.as_ref().map_or((UNKNOWN, 0.0), |(label, score)| (label, *score));
        writeln!(out, "{label}\t{score:.4}")?;
    }
    Ok(out.flush()?)
}

fn run(arguments: Arguments, out: &mut impl Write) -> Result<()> {
    let Arguments { labelled, save, load, query, evaluate, shots, validate, model } = arguments;
    if let (Some(path), Some(query)) = (load, &query) {
        return print(&label_with_saved(&path, query)?, out);
    }
    if let Some(path) = labelled {
        let labelled = read_examples(&path)?;
        if let Some(save) = save {
            save_model(&labelled, &save, &Output::new(&save, query.iter().chain([&path]))?)?;
        }
        let Some(query) = query else { return Ok(()) };
        let queries = queries::read(&query, &Taught::from(&labelled))?;
        return print(
            &model.label(&Vec::from_iter(&labelled.records), &Vec::from_iter(&queries))?,
            out,
        );
    }
    let records = match evaluate {
        Some(path) => records::read_labelled(&path)?.records,
        None => {
            exit::note(
                "Evaluating on the bundled Universal Declaration of Human Rights; see --help.",
            );
            records::parse(SAMPLE)?.records
        }
    };
    for shots in shots {
        let accuracy = protocol::accuracy(model, &records, shots.get(), validate)?;
        writeln!(out, "{shots}-shot\t{accuracy:.4}")?;
        out.flush()?;
    }
    Ok(())
}

fn main() -> ExitCode {
    exit::code(run(Arguments::parse(), &mut BufWriter::new(io::stdout().lock())))
}
