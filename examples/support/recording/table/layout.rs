//! Working out from a table's first rows where its readings begin, and which columns hold them.

use anyhow::{Result, bail, ensure};

use super::field::{self, Decimal};
use super::time::{Clock, is_time};
use super::{Row, rows};

/// Numbers under these headings say what was recorded, or by whom.
const ANNOTATIONS: [&str; 12] = [
    "label", "class", "target", "category", "activity", "gesture", "subject", "user", "session",
    "trial", "id", "labels",
];

pub struct Layout {
    pub separator: u8,
    pub decimal: Decimal,
    /// The rows before the first reading.
    pub skipped: usize,
    pub headings: Option<Vec<String>>,
    /// The fields in a row, without blank ones at its end.
    pub width: usize,
    pub sensors: Vec<usize>,
    pub clock: Option<Clock>,
}

fn is_value(field: &str) -> bool {
    field::is_number(field) || field::clock(field).is_some()
}

impl Layout {
    /// `text` is the file's first whole lines.
    pub fn of(text: &str) -> Result<Self> {
        let (separator, rows) = split(text)?;
        let (skipped, columns) = find_readings(&rows)?;
        let (above, readings) = rows.split_at(skipped);
        let headings = find_headings(above, &columns).map(|row| row.fields.clone());
        if separator == b',' && headings.is_none() && looks_like_fractions(readings) {
            bail!(
                "{:?} may be two channels or one with a decimal comma; name the columns in a first row",
                readings[0].fields.join(",")
            );
        }
        let fields_of = |column: &usize| readings.iter().map(|row| row.field(*column)).collect();
        let decimal = Decimal::of(&Vec::from_iter(columns.iter().map(fields_of)), separator)?;

        let (mut sensors, mut clock) = (Vec::new(), None::<Clock>);
        for &column in &columns {
            let heading = headings.as_ref().and_then(|row| row.get(column)).map(String::as_str);
            let fields = readings.iter().map(|row| row.field(column));
            let times: Vec<_> = fields.clone().filter_map(field::clock).collect();
            let is_text = 2 * times.len() > readings.len();
            let values =
                if is_text { times } else { fields.filter_map(|f| decimal.number(f)).collect() };
            if is_text || columns.len() > 1 && is_time(heading, column == columns[0], &values) {
                if clock.as_ref().is_none_or(|clock| clock.rate.is_none()) {
                    clock = Clock::new(column, heading, is_text, &values).or(clock);
                }
            } else if !heading.is_some_and(|name| ANNOTATIONS.contains(&&*field::name(name))) {
                sensors.push(column);
            }
        }
        ensure!(!sensors.is_empty(), "it has no column of numbers besides the time");
        let widths = readings.iter().map(|row| row.fields.len());
        let width = commonest(widths).unwrap_or(0).max(headings.as_ref().map_or(0, Vec::len));
        Ok(Self { separator, decimal, skipped, headings, width, sensors, clock })
    }
}

/// The separator and the rows. Commas and spaces occur within fields too, so they come last.
fn split(text: &str) -> Result<(u8, Vec<Row>)> {
    let mut fallback = None;
    for separator in *b"\t;| ," {
        if !text.contains(char::from(separator)) && separator != b',' {
            continue;
        }
        let rows = rows(text, separator)?;
        let counts =
            |row: &Row| (row.fields.iter().filter(|f| is_value(f)).count(), row.fields.len());
        let Some((values, width)) = commonest(rows.iter().map(counts)).filter(|usual| usual.0 > 0)
        else {
            continue;
        };
        match separator {
            b' ' if width > 1 && values == width => return Ok((separator, rows)),
            b' ' if values > 1 => fallback = Some((separator, rows)),
            b' ' => {}
            b',' if width == 2 && is_one_column(&rows) => return split_lines(text),
            _ if width > 1 => return Ok((separator, rows)),
            // One column, perhaps with a separator after each value.
            _ => _ = fallback.get_or_insert((separator, rows)),
        }
    }
    fallback.map_or_else(|| split_lines(text), Ok)
}

fn split_lines(text: &str) -> Result<(u8, Vec<Row>)> {
    Ok((b';', rows(text, b';')?))
}

/// Whether rows such as `0,25` are one number each, by their heading or their leading zeros.
fn is_one_column(rows: &[Row]) -> bool {
    let first = rows.iter().position(|row| is_value(row.field(0))).unwrap_or(0);
    let (above, readings) = rows.split_at(first);
    let is_fraction =
        |row: &Row| row.field(1).trim_end_matches(';').bytes().all(|b| b.is_ascii_digit());
    let is_padded = |row: &Row| row.field(1).len() > 1 && row.field(1).starts_with('0');
    readings.iter().all(|row| is_fraction(row) && !row.field(0).contains('.'))
        && above.last().map_or_else(|| readings.iter().any(is_padded), |row| row.fields.len() == 1)
}

/// Whether two columns could be the two sides of a decimal comma.
fn looks_like_fractions(readings: &[Row]) -> bool {
    let is_digits = |field: &str| field.bytes().all(|byte| byte.is_ascii_digit());
    let firsts: Vec<_> = readings.iter().filter_map(|row| row.field(0).parse().ok()).collect();
    readings.iter().all(|row| {
        row.fields.len() <= 2
            && is_digits(row.field(0).trim_start_matches('-'))
            && is_digits(row.field(1))
    }) && readings.iter().any(|row| row.fields.len() == 2)
        && !is_time(None, true, &firsts)
}

/// The index of the first row of readings, and the columns that mostly hold values.
fn find_readings(rows: &[Row]) -> Result<(usize, Vec<usize>)> {
    let valued = |row: &Row| -> Vec<usize> {
        (0..row.fields.len()).filter(|at| is_value(row.field(*at))).collect()
    };
    let Some(usual) = commonest(rows.iter().map(valued).filter(|columns| !columns.is_empty()))
    else {
        bail!("it has no rows of numbers");
    };
    // A row with most of its values is a reading with a gap, and no title.
    let is_reading = |row: &Row| {
        let fields = || usual.iter().map(|at| row.field(*at));
        let found = fields().filter(|field| is_value(field)).count();
        let missing = fields().filter(|field| field::is_missing(field)).count();
        let empty = fields().filter(|field| field.is_empty()).count();
        2 * found > usual.len() || found + missing > 0 && found + missing + empty == usual.len()
    };
    let mut first = rows.iter().position(is_reading).unwrap_or(0);
    // Nothing else in its row shows that a lone column's bad value is no title.
    let is_spoilt =
        |row: &Row| matches!(&row.fields[..], [one] if one.is_empty() || field::is_garbled(one));
    while usual == [0] && rows[first].fields.len() == 1 && first > 0 && is_spoilt(&rows[first - 1])
    {
        first -= 1;
    }
    // Data frames number the columns that have no names.
    let numbered = rows[first].fields.iter().skip_while(|field| field.is_empty());
    if first == 0
        && numbered.clone().count() > 1
        && numbered.zip(0..).all(|(f, at): (_, usize)| *f == at.to_string())
    {
        first += 1;
    }
    ensure!(first < rows.len(), "it has no rows of numbers");
    // A sensor that is slower than the others leaves most of its column empty.
    let is_column = |at: &usize| {
        let filled = rows[first..].iter().map(|row| row.field(*at)).filter(|f| !f.is_empty());
        usual.contains(at)
            || 2 * filled.clone().filter(|f| field::is_number(f)).count() > filled.count().max(3)
    };
    let width = rows[first..].iter().map(|row| row.fields.len()).max().unwrap_or(0);
    Ok((first, (0..width).filter(is_column).collect()))
}

/// The row that names the columns: the last above the readings, unless that only gives units.
fn find_headings<'a>(above: &'a [Row], columns: &[usize]) -> Option<&'a Row> {
    // An index's heading is often left empty.
    let named = if columns.len() > 1 { &columns[1..] } else { columns };
    let names_all = |row: &&Row| {
        let mut names: Vec<_> = named.iter().map(|at| row.field(*at)).collect();
        names.sort_unstable();
        !names[0].is_empty() && names.windows(2).all(|pair| pair[0] != pair[1])
    };
    let is_units = |row: &&Row| named.iter().all(|at| row.field(*at).starts_with(['(', '[']));
    above.iter().rev().take(3).filter(|row| !is_units(row)).find(names_all)
}

/// The greatest among equally common ones.
fn commonest<T: Ord + Clone>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut items: Vec<_> = items.collect();
    items.sort();
    items.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map(|run| run[0].clone())
}
