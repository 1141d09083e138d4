//! Labels text or DNA from a few examples.

#[path = "../support/exit.rs"]
mod exit;
mod fastx;
#[path = "../support/gzip.rs"]
mod gzip;
mod models;
mod protocol;
mod queries;
mod records;
mod table;
#[cfg(test)]
mod tests;

use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;

use models::Model;
use records::Record;

const UNKNOWN: &str = "unknown";
const SAMPLE: &str = include_str!("../data/udhr/sample.tsv");

/// Labels text or DNA from a few examples.
///
/// Files are FASTA or FASTQ, where a header's first word is the label, or tables of a label and a
/// text, separated by tabs, commas or semicolons. Queries may also be a list of one sequence a line.
/// All may be gzipped. With no files, it evaluates itself on a bundled sample of eight languages.
#[derive(Parser)]
struct Arguments {
    /// The examples to learn from
    #[arg(long, value_name = "FILE", requires = "query")]
    labelled: Option<PathBuf>,
    /// The sequences to label. Each gets a line: its label, a tab, and the confidence (for the
    /// paper's model, the distance); `unknown` if it shares no letter with the examples
    #[arg(long, value_name = "FILE", requires = "labelled")]
    query: Option<PathBuf>,
    /// Learn from five draws from the first half of each class, and score on the second half
    #[arg(long, value_name = "FILE", conflicts_with = "labelled")]
    evaluate: Option<PathBuf>,
    /// Examples per class in each draw
    #[arg(long, value_delimiter = ',', default_value = "1,10", conflicts_with = "labelled")]
    shots: Vec<NonZero<usize>>,
    /// Score on the rest of the first half, leaving the second unseen: for choosing settings
    #[arg(long, conflicts_with = "labelled")]
    validate: bool,
    /// What to label with
    #[arg(long, value_enum, default_value_t)]
    model: Model,
}

fn label(
    model: Model,
    examples: &[Record],
    queries: &[Record],
    out: &mut impl Write,
) -> Result<()> {
    if let Some(Record { line, .. }) = examples.iter().find(|each| each.label == UNKNOWN) {
        bail!(
            "line {line}: no class can be named `{UNKNOWN}`, which is the answer for a foreign query"
        );
    }
    let (examples, queries): (Vec<_>, Vec<_>) =
        (examples.iter().collect(), queries.iter().collect());
    for answer in model.label(&examples, &queries)? {
        let (label, score) = answer.unwrap_or((UNKNOWN, 0.0));
        writeln!(out, "{label}\t{score:.4}")?;
    }
    Ok(())
}

fn run(arguments: Arguments) -> Result<()> {
    let Arguments { labelled, query, evaluate, shots, validate, model } = arguments;
    let mut out = BufWriter::new(io::stdout().lock());
    if let (Some(labelled), Some(query)) = (labelled, query) {
        let labelled = records::read_labelled(&labelled)?;
        label(model, &labelled.records, &queries::read(&query, &labelled)?, &mut out)?;
        return Ok(out.flush()?);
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
    exit::code(run(Arguments::parse()))
}
