//! From a file to labelled sequences.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::bufread::MultiGzDecoder;
use unicode_normalization::UnicodeNormalization;

use ventral::host::SequenceClassifier;

use crate::exit::note;
use crate::{fasta, table};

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
            let spaced = field.split_whitespace().flat_map(|word| [" ", word]).skip(1);
            spaced.collect::<String>().nfc().collect()
        };
        Self { label: tidy(label), text: tidy(text), line }
    }
}

pub fn read(path: &Path) -> Result<Vec<Record>> {
    text_of(path)
        .and_then(|text| parse(&text))
        .with_context(|| format!("cannot read {}", path.display()))
}

/// As [`read`], and each record needs both a label and a sequence.
pub fn read_labelled(path: &Path) -> Result<Vec<Record>> {
    let records = read(path)?;
    let mut spellings = HashMap::new();
    for Record { label, text, line } in &records {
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
    Ok(records)
}

pub fn parse(text: &str) -> Result<Vec<Record>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let is_fasta = fasta::is_fasta(&text);
    let starts = text.lines().filter(|line| !is_fasta || line.contains('>')).count();
    ensure!(starts <= MAX_RECORDS, "it has more than {MAX_RECORDS} records");
    let records = if is_fasta { fasta::parse(&text)? } else { table::parse(&text)? };
    ensure!(!records.is_empty(), "it holds neither FASTA nor rows of a label and a text");
    Ok(records)
}

fn text_of(path: &Path) -> Result<String> {
    let mut file = BufReader::new(File::open(path)?);
    let gzipped = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    let source: Box<dyn Read> =
        if gzipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let (limit, mut bytes) = (MAX_MEGABYTES << 20, Vec::new());
    source.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it holds more than {MAX_MEGABYTES} MB");
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed && !text.contains('\0'), "it is not Unicode text; save it as UTF-8");
    Ok(text.into_owned())
}
