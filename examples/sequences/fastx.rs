//! FASTA: a header whose first word is the label, then lines of letters.

use anyhow::{Result, bail};

use crate::records::Record;

/// Whether a header comes early and is followed by letters; a table's label may start with `>` too.
pub fn is_fasta(text: &str) -> bool {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !is_comment(line));
    let lines: Vec<_> = lines.take(6).collect();
    let has_no_fields = |line: &str| !line.contains(['\t', ',', ';']);
    let header = lines.iter().position(|line| line.starts_with('>'));
    header.is_some_and(|header| lines[header..].iter().any(|line| has_no_fields(line)))
}

fn is_comment(line: &str) -> bool {
    line.starts_with([';', '#'])
}

pub fn parse(text: &str) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if let Some(header) = line.strip_prefix('>') {
            records.push(Record::new(header.split_whitespace().next().unwrap_or(""), "", number));
        } else if let (Some(record), false) = (records.last_mut(), is_comment(line)) {
            // Some programs number the lines and group the letters.
            for symbol in line.chars().filter(|c| !c.is_whitespace() && !c.is_ascii_digit()) {
                if !symbol.is_alphabetic() && !"-.*?".contains(symbol) {
                    bail!("line {number}: {symbol:?} cannot be part of a FASTA sequence");
                }
                record.text.push(symbol);
            }
        }
    }
    Ok(records)
}
