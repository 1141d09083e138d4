//! A sensor's readings in a table, as loggers, phones and spreadsheets save them.

pub mod field;
mod layout;
mod time;

use std::fs::File;
use std::io::{Cursor, Read};

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::{ByteRecord, Reader, ReaderBuilder};
use encoding_rs_io::DecodeReaderBytesBuilder;
use layout::Layout;

/// Titles, headings and enough readings to tell the columns apart lie within these lines and bytes.
const HEAD_LINES: usize = 1000;
const HEAD_BYTES: u64 = 1 << 20;

/// A row that is not blank, without the blank fields at its end.
#[derive(Clone, Default)]
struct Row {
    line: u64,
    fields: Vec<String>,
}

impl Row {
    fn field(&self, column: usize) -> &str {
        self.fields.get(column).map_or("", String::as_str)
    }
}

/// Lends one row after another. Allocating each would take as long as parsing it.
struct Rows<R> {
    reader: Reader<R>,
    separator: u8,
    record: ByteRecord,
    row: Row,
}

impl<R: Read> Rows<R> {
    fn new(text: R, separator: u8) -> Self {
        let mut reader = ReaderBuilder::new();
        let reader =
            reader.delimiter(separator).has_headers(false).flexible(true).from_reader(text);
        Self { reader, separator, record: ByteRecord::new(), row: Row::default() }
    }

    fn advance(&mut self) -> Result<Option<&Row>> {
        while self.reader.read_byte_record(&mut self.record)? {
            let (fields, mut count, mut filled) = (&mut self.row.fields, 0, 0);
            for bytes in &self.record {
                let text = str::from_utf8(bytes)
                    .map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
                let field = text.trim().trim_matches('"').trim();
                // Spaces line columns up, and a comment may name them.
                if self.separator == b' ' && ["", "#"].contains(&field) {
                    continue;
                }
                match fields.get_mut(count) {
                    Some(old) => field.clone_into(old),
                    None => fields.push(field.to_owned()),
                }
                count += 1;
                filled = if field.is_empty() { filled } else { count };
            }
            // A blank line gives no record, so this is `""`: how a lone column's empty field is saved.
            let is_gap = self.record.len() == 1 && self.record[0].is_empty();
            fields.truncate(filled);
            if is_gap {
                fields.push(String::new());
            }
            if !fields.is_empty() {
                self.row.line = self.record.position().map_or(0, csv::Position::line);
                return Ok(Some(&self.row));
            }
        }
        Ok(None)
    }
}

fn rows(text: &str, separator: u8) -> Result<Vec<Row>> {
    let mut rows = Rows::new(text.as_bytes(), separator);
    std::iter::from_fn(|| rows.advance().map(|row| row.cloned()).transpose()).collect()
}

/// An open table, whose layout is known.
pub struct Table {
    layout: Layout,
    text: Box<dyn Read>,
}

impl Table {
    pub fn open(file: File) -> Result<Self> {
        let mut text =
            DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(file);
        let mut head = Vec::new();
        text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let mut ends = (0..head.len()).filter(|at| matches!(head[*at], b'\n' | b'\r'));
        let whole = if head.len() < HEAD_BYTES as usize {
            Some(head.len())
        } else {
            ends.clone().next_back()
        };
        let end =
            ends.nth(2 * HEAD_LINES).or(whole).context("its first line is longer than 1 MiB")?;
        let layout = Layout::of(&String::from_utf8_lossy(&head[..end]))?;
        Ok(Self { layout, text: Box::new(Cursor::new(head).chain(text)) })
    }

    pub fn channels(&self) -> usize {
        self.layout.sensors.len()
    }

    /// The channels' headings, if they have any.
    pub fn names(&self) -> Option<Vec<String>> {
        let headings = self.layout.headings.as_ref()?;
        let name = |column: &usize| {
            Some(headings.get(*column)?.trim_start_matches(['#', ' ']).replace(['\r', '\n'], " "))
        };
        let names: Vec<_> = self.layout.sensors.iter().map(name).collect::<Option<_>>()?;
        names.iter().all(|name| !name.is_empty() && !field::is_number(name)).then_some(names)
    }

    /// Readings a second, if a column of times tells.
    pub fn rate(&self) -> Option<f64> {
        self.layout.clock.as_ref()?.rate
    }

    /// Hands `take` each reading.
    pub fn read(self, mut take: impl FnMut(&[f32]) -> Result<()>) -> Result<()> {
        let Self { mut layout, text } = self;
        let (mut reading, mut unfinished) = (vec![0.0; layout.sensors.len()], None);
        let mut rows = Rows::new(text, layout.separator);
        (0..layout.skipped).try_for_each(|_| rows.advance().map(drop))?;
        while let Some(row) = rows.advance()? {
            if row.field(0).starts_with('#') && !field::is_missing(row.field(0))
                || Some(&row.fields) == layout.headings.as_ref()
                || layout.width > 1 && row.fields == [""]
            {
                continue;
            }
            let at_line = |error: anyhow::Error| error.context(format!("line {}", row.line));
            match parse(&layout, row, &mut reading) {
                // A footer or a line cut short is no gap, unless readings follow it.
                Err(error) if is_stray(&layout, row) => {
                    unfinished.get_or_insert(at_line(error));
                }
                Err(error) => return Err(unfinished.unwrap_or(at_line(error))),
                Ok(time) => {
                    unfinished.take().map_or(Ok(()), Err)?;
                    if let (Some(clock), Some(time)) = (&mut layout.clock, time) {
                        clock.advance(time).map_err(at_line)?;
                    }
                    take(&reading)?;
                }
            }
        }
        Ok(())
    }
}

fn is_stray(layout: &Layout, row: &Row) -> bool {
    let first = row.field(0);
    row.fields.len() < layout.width
        || !first.contains(|c: char| c.is_ascii_digit())
            && !first.is_empty()
            && !field::is_missing(first)
}

/// Fills `reading`, and returns the row's time.
fn parse(layout: &Layout, row: &Row, reading: &mut [f32]) -> Result<Option<f64>> {
    ensure!(
        row.fields[layout.width.min(row.fields.len())..].iter().all(|f| !field::is_number(f)),
        "it has {} fields, where other rows have {}",
        row.fields.len(),
        layout.width
    );
    let gap = |column: usize| {
        let heading = layout.headings.as_ref().and_then(|headings| headings.get(column));
        let name = heading.map_or_else(|| (column + 1).to_string(), |name| format!("{name:?}"));
        match row.field(column) {
            "" => anyhow!("there is a gap: column {name} is empty"),
            other => anyhow!("there is a gap: column {name} has {other:.40?}, which is no number"),
        }
    };
    for (value, &column) in reading.iter_mut().zip(&layout.sensors) {
        *value = layout.decimal.number(row.field(column)).ok_or_else(|| gap(column))? as f32;
        if value.is_infinite() {
            bail!("{} is too large for a reading", row.field(column));
        }
    }
    let Some(clock) = &layout.clock else { return Ok(None) };
    let field = row.field(clock.column);
    let time = if clock.is_text { field::clock(field) } else { layout.decimal.number(field) };
    time.map(Some).ok_or_else(|| gap(clock.column))
}
