//! FASTA and FASTQ: a header whose first word is the label, then letters.

use anyhow::{Result, anyhow, ensure};
use needletail::parser::{FastaReader, FastqReader, FastxReader, Format};

use crate::records::{Contents, Record};

/// A table's label or a typed text may start with `>` or `@` too, so the lines after it decide.
pub fn format(text: &str) -> Option<Format> {
    let lines = || text.lines().map(str::trim).filter(|line| !is_remark(line));
    let top: Vec<_> = lines().take(8).collect();
    let has_no_fields = |line: &&str| !line.contains(['\t', ',', ';']);
    let from =
        |mark| top.iter().take(6).position(|line| line.starts_with(mark)).map(|at| &top[at..]);
    let is_fastq = from('@').is_some_and(|record| {
        // The line after the letters is a plus, and perhaps the header again.
        let mut pluses = record.iter().filter_map(|line| line.strip_prefix('+'));
        pluses.any(|rest| rest.split(' ').next().is_some_and(|id| record[0][1..].starts_with(id)))
    });
    let is_fasta = from('>').is_some_and(|record| record.iter().any(has_no_fields));
    is_fastq.then_some(Format::Fastq).or(is_fasta.then_some(Format::Fasta))
}

fn is_remark(line: &str) -> bool {
    line.is_empty() || line.starts_with([';', '#'])
}

fn is_symbol(symbol: char) -> bool {
    symbol.is_alphabetic() || "-.*?".contains(symbol)
}

pub fn parse(text: &str, format: Format) -> Result<Contents> {
    // The reader takes neither titles nor remarks, so it gets the other lines, and we keep their numbers.
    let (mut contents, mut kept, mut numbers) = (Contents::default(), String::new(), Vec::new());
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        // Within a FASTQ record, a read may be empty and its qualities may look like anything.
        if is_remark(line) && (format == Format::Fasta || numbers.len() % 4 == 0) {
            continue;
        }
        if numbers.is_empty() && !line.starts_with(format.start_char()) {
            contents.titles.push(number);
        } else {
            kept.extend([line, "\n"]);
            numbers.push(number);
        }
    }
    // Without this, a last header with no letters would count as a file cut short.
    kept.push('\n');
    let true_line = |line: u64| numbers[(line as usize).clamp(1, numbers.len()) - 1];
    let mut reader: Box<dyn FastxReader> = match format {
        Format::Fasta => Box::new(FastaReader::new(kept.as_bytes())),
        Format::Fastq => Box::new(FastqReader::new(kept.as_bytes())),
    };
    while let Some(record) = reader.next() {
        let record = record.map_err(|error| {
            let cause = if error.msg.is_empty() { "The file ends early" } else { &error.msg };
            let line = true_line(error.position.line);
            anyhow!(
                "line {line}: {cause}. A FASTQ record is four lines: @label, letters, +, qualities"
            )
        })?;
        let (start, mut letters) = (record.start_line_number(), String::new());
        for (line, text) in (start + 1..).zip(str::from_utf8(record.raw_seq())?.lines()) {
            // Some programs number the lines and group the letters.
            for symbol in text.chars().filter(|c| !c.is_whitespace() && !c.is_ascii_digit()) {
                let line = true_line(line);
                ensure!(is_symbol(symbol), "line {line}: {symbol:?} cannot be part of a sequence");
                letters.push(symbol);
            }
        }
        let label = str::from_utf8(record.id())?.split_whitespace().next().unwrap_or("");
        contents.records.push(Record::new(label, &letters, true_line(start)));
    }
    Ok(contents)
}
