//! From a file to labelled sequences.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use unicode_normalization::UnicodeNormalization;

use ventral::host::SequenceClassifier;

use crate::exit::note;
use crate::{fastx, gzip, table};

/// The most that a file may hold, unpacked.
const MAX_MEGABYTES: u64 = 64;
const MAX_RECORDS: usize = 2_000_000;

#[derive(Debug, PartialEq)]
pub struct Record {
    pub label: String,
    pub text: String,
    /// Where it starts, counting from 1.
    pub line: u64,
}

impl Record {
    /// Accents and white space take one form, whatever program saved them.
    pub fn new(label: &str, text: &str, line: u64) -> Self {
        let tidy = |field: &str| {
            let spaced: String =
                field.split_whitespace().flat_map(|word| [" ", word]).skip(1).collect();
            if spaced.is_ascii() { spaced } else { spaced.nfc().collect() }
        };
        Self { label: tidy(label), text: tidy(text), line }
    }
}

/// What a file holds.
#[derive(Default)]
pub struct Contents {
    pub records: Vec<Record>,
    /// The lines before the records that were taken as titles, for want of anything else to be.
    pub titles: Vec<u64>,
}

/// Each record needs both a label and a sequence.
pub fn read_labelled(path: &Path) -> Result<Contents> {
    let contents = text_of(path).and_then(|text| parse(&text));
    let contents = contents.with_context(|| format!("cannot read {}", path.display()))?;
    for line in &contents.titles {
        note(format!("Line {line} has no sequence and is taken as a title."));
    }
    let records = &contents.records;
    let mut spellings = HashMap::new();
    for Record { label, text, line } in records {
        let folded = label.nfkc().collect::<String>().trim_end_matches('.').to_lowercase();
        let seen: &mut Vec<_> = spellings.entry(folded).or_default();
        if !seen.contains(&label) {
            if let Some(first) = seen.first() {
                note(format!("Line {line}: {label} is taken as another class than {first}."));
            }
            seen.push(label);
        }
        let most = SequenceClassifier::<()>::MAX_LABELS;
        ensure!(spellings.len() <= most, "{} has more than {most} labels", path.display());
        ensure!(!label.is_empty(), "{}, line {line}: there is no label", path.display());
        ensure!(!text.is_empty(), "{}, line {line}: {label} has no sequence", path.display());
    }
    if let [first, rest @ ..] = &records[..]
        && rest.len() >= 2 * spellings.len()
        && rest.iter().all(|record| record.label != first.label)
    {
        note(format!(
            "Line {} is the only example of {}. If it holds headings, name them label and text.",
            first.line, first.label
        ));
    }
    Ok(contents)
}

pub fn parse(text: &str) -> Result<Contents> {
    let contents = match fastx::format(text) {
        Some(format) => fastx::parse(text, format)?,
        None => table::parse(text, None)?,
    };
    ensure!(
        !contents.records.is_empty(),
        "it holds neither FASTA, nor FASTQ, nor rows of a label and a text"
    );
    Ok(contents)
}

/// The file's text, with `\n` at the ends of its lines.
pub fn text_of(path: &Path) -> Result<String> {
    let source = gzip::unpacked(BufReader::new(File::open(path)?))?;
    let (limit, mut bytes) = (MAX_MEGABYTES << 20, Vec::new());
    source.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it holds more than {MAX_MEGABYTES} MB");
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed && !text.contains('\0'), "it is not Unicode text; save it as UTF-8");
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let starts = match fastx::format(&text) {
        Some(format) => {
            text.lines().filter(|line| line.trim().starts_with(format.start_char())).count()
        }
        None => text.lines().count(),
    };
    ensure!(starts <= MAX_RECORDS, "it has more than {MAX_RECORDS} records");
    Ok(text)
}
