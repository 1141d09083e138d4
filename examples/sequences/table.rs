//! Tables of a label and a text, as spreadsheets save them and as people type them.

use anyhow::{Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord};

use crate::records::{Contents, Record};

const SEPARATORS: [char; 4] = ['\t', ';', ',', '|'];
const LABEL_HEADINGS: [&str; 9] =
    ["label", "class", "category", "language", "lang", "tag", "type", "target", "intent"];
const TEXT_HEADINGS: [&str; 9] =
    ["text", "sequence", "seq", "snippet", "sentence", "message", "content", "query", "dna"];
/// Titles and headings lie within this many rows of the top.
const TOP_ROWS: usize = 10;
const MAX_FIELDS: usize = 100_000;

/// Whether a field is one of the labels taught. Queries have this, and need no labels of their own.
type IsLabel<'a> = Option<&'a dyn Fn(&str) -> bool>;

/// Whether `text` is a table, and not a list of texts that may hold commas: it has headings, or most
/// lines start with what could be a label. Prose has a space after its commas, or before them.
pub fn holds_queries(text: &str, is_label: impl Fn(&str) -> bool) -> bool {
    let separator = separator(text);
    let is_filled = |line: &&str| !line.trim_matches([separator, ' ']).is_empty();
    let lines = || text.lines().filter(is_filled);
    let is_headings = |(index, line): (usize, &str)| {
        let row = StringRecord::from_iter(line.split(separator).map(unquoted));
        let is_prose = row.iter().any(|field| field.split_whitespace().count() > 2);
        let names_text = heading(&row, &TEXT_HEADINGS).is_some();
        !is_prose && (columns(&row).is_some() || names_text && index == 0)
    };
    let is_row = |line: &&str| {
        line.split_once(separator).is_some_and(|(first, rest)| {
            let is_word = first.is_ascii() && !first.trim().contains(' ') && !rest.starts_with(' ');
            let is_field = (is_word || separator == '\t') && !rest.trim().is_empty();
            is_field || is_placeholder(first) || is_label(unquoted(first))
        })
    };
    lines().take(TOP_ROWS).enumerate().any(is_headings)
        || 2 * lines().filter(is_row).count() > lines().count()
}

fn unquoted(field: &str) -> &str {
    field.trim().trim_matches('"')
}

/// Nothing, `?` or a row's number, where a query has no label.
fn is_placeholder(field: &str) -> bool {
    !field.contains(char::is_alphabetic)
}

pub fn parse(text: &str, taught: IsLabel) -> Result<Contents> {
    let separator = separator(text);
    let is_too_wide =
        |row: &str| row.len() > MAX_FIELDS && row.matches(separator).nth(MAX_FIELDS).is_some();
    ensure!(!text.lines().any(is_too_wide), "a row has more than {MAX_FIELDS} fields");
    let stray_quote = stray_quote(text, separator);
    // Programs that write tabs often leave quotation marks as they are.
    if let (Some(line), false) = (stray_quote, separator == '\t') {
        bail!("line {line}: a quoted field does not end with its quotation mark");
    }
    let mut reader = ReaderBuilder::new();
    reader.delimiter(separator as u8).quoting(stray_quote.is_none());
    let mut reader = reader.has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut rows = reader.records().filter(|row| !row.as_ref().is_ok_and(|row| filled(row) == 0));
    // The reader places a row at the first of the empty lines before it.
    let line = |row: &StringRecord| {
        let at = row.position().expect("a row that was read");
        at.line()
            + text[at.byte() as usize..].bytes().take_while(|&byte| byte == b'\n').count() as u64
    };
    let top = rows.by_ref().take(TOP_ROWS).collect::<Result<Vec<_>, _>>()?;

    let mut headings = top.iter().enumerate().find_map(|(index, row)| Some((index, columns(row)?)));
    if let Some((index, _)) = headings {
        let alike = top[..index].iter().filter(|row| filled(row) == filled(&top[index])).count();
        ensure!(
            alike < 2,
            "line {} looks like headings, but rows like it come first; put headings in the first row",
            line(&top[index])
        );
    } else if let (Some(is_label), Some(first)) = (taught, top.first())
        && let Some(text) = heading(first, &TEXT_HEADINGS).filter(|_| !is_label(&first[0]))
    {
        headings = Some((0, [text, text]));
    } else if let Some(index) = top.iter().position(|row| filled(row) >= 2)
        && !taught.is_some_and(|is_label| is_label(&top[index][0]))
        && let Some(text) = heading(&top[index], &TEXT_HEADINGS)
    {
        ensure!(filled(&top[index]) == 2, "line {}: no column is named label", line(&top[index]));
        headings = Some((index, [1 - text, text]));
    }
    // A row with no text is a title, unless it is an empty query or other rows have its label.
    let is_title = |row: &&StringRecord| {
        let is_query =
            |is_label: &dyn Fn(&str) -> bool| is_label(&row[0]) || is_placeholder(&row[0]);
        filled(row) < 2
            && !(row.len() >= 2 && taught.is_some_and(is_query))
            && top
                .iter()
                .filter(|other| other.get(0) == row.get(0))
                .all(|other| filled(other) < 2 || row[0].is_empty())
    };
    let start =
        headings.map_or_else(|| top.iter().take_while(is_title).count(), |(index, _)| index + 1);
    let (titles, top) = top.split_at(start);
    let is_in_doubt = |row: &&StringRecord| {
        headings.is_none() && !["#", "sep="].iter().any(|mark| row[0].starts_with(mark))
    };
    let doubtful_titles = titles.iter().filter(is_in_doubt).map(line).collect();
    let width = headings.map_or(2, |(index, _)| filled(&titles[index]));
    let indent = top.iter().map(|row| row.iter().take_while(|field| field.is_empty()).count());
    let indent = indent.min().filter(|indent| top.iter().all(|row| filled(row) >= indent + 2));
    let [label, text] = headings.map_or([0, 1].map(|at| at + indent.unwrap_or(0)), |(_, at)| at);
    ensure!(
        headings.is_some()
            || top.len() < 3
            || top.iter().any(|row| filled(row) < filled(&top[0]))
            || 2 * top.iter().filter(|row| filled(row) == filled(&top[0])).count() <= top.len()
            || filled(&top[0]) <= text + 1,
        "it has {} columns; name two of them label and text in a first row",
        filled(&top[0])
    );

    let records = top.iter().cloned().map(Ok).chain(rows).map(|row| {
        let row = row?;
        ensure!(
            row.len() > text,
            "line {}: no {separator:?} separates a label and a text",
            line(&row)
        );
        // A typed text in the last column may hold the separator without quotes.
        let end = if text + 1 >= width { filled(&row).max(text + 1) } else { text + 1 };
        let fields: Vec<_> = row.iter().take(end).skip(text).collect();
        Ok(Record::new(
            row.get(label).unwrap_or(""),
            &fields.join(&separator.to_string()),
            line(&row),
        ))
    });
    let records = records.collect::<Result<Vec<_>>>()?;
    let looks_swapped = |record: &&Record| {
        record.label.contains(' ') && record.label.len() > 16.max(2 * record.text.len())
    };
    ensure!(
        headings.is_some() || 2 * records.iter().filter(looks_swapped).count() <= records.len(),
        "the text seems to come before the label; name the columns label and text in a first row"
    );
    Ok(Contents { records, titles: doubtful_titles })
}

/// Tabs if most lines have one, else what most often comes first in a line.
fn separator(text: &str) -> char {
    let lines = || text.lines().filter(|line| line.contains(SEPARATORS)).take(200);
    if 2 * lines().filter(|line| line.contains('\t')).count() > lines().count() {
        return '\t';
    }
    let first = |line: &str| line.chars().find(|symbol| SEPARATORS.contains(symbol));
    let votes = |separator: &char| lines().filter(|line| first(line) == Some(*separator)).count();
    SEPARATORS.into_iter().rev().max_by_key(votes).unwrap_or('\t')
}

/// The line of the first field that opens with a quotation mark and does not close with one. The
/// CSV reader would run such a field on into the following rows.
fn stray_quote(text: &str, separator: char) -> Option<usize> {
    let mut rest = text;
    loop {
        if let Some(mut quoted) = rest.strip_prefix('"') {
            let opening = text.len() - rest.len();
            let closed = loop {
                match quoted.split_once('"') {
                    Some((_, after)) if after.starts_with('"') => quoted = &after[1..],
                    Some((_, after)) => break Some(after.trim_start_matches(' ')),
                    None => break None,
                }
            };
            match closed.filter(|after| after.is_empty() || after.starts_with([separator, '\n'])) {
                Some(after) if !text[opening..text.len() - after.len()].contains('\t') => {
                    rest = after
                }
                Some(after) if separator != '\t' => rest = after,
                _ => return Some(text[..opening].matches('\n').count() + 1),
            }
        }
        rest = rest.split_once([separator, '\n'])?.1;
    }
}

/// The columns of the label and the text, if `row` names them.
fn columns(row: &StringRecord) -> Option<[usize; 2]> {
    Some([heading(row, &LABEL_HEADINGS)?, heading(row, &TEXT_HEADINGS)?])
}

fn heading(row: &StringRecord, names: &[&str]) -> Option<usize> {
    names
        .iter()
        .find_map(|name| row.iter().position(|field| field.trim().eq_ignore_ascii_case(name)))
}

/// The number of fields, without the blank ones at the end.
fn filled(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|field| field.trim().is_empty()).count()
}
