//! What one field of a table says: a number, a time of day, or a column's name.

use anyhow::{Result, bail};

/// The character before a number's fraction. The other of the two may group thousands.
#[derive(Clone, Copy, PartialEq)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    /// The mark that the fields of some columns use.
    pub fn of(columns: &[Vec<&str>], separator: u8) -> Result<Self> {
        let fields = columns.iter().flatten().filter(|field| is_number(field));
        let only = |mark: Self, other: Self| {
            fields
                .clone()
                .any(|field| mark.number(field).is_some() && other.number(field).is_none())
        };
        if only(Self::Point, Self::Comma) {
            return Ok(Self::Point);
        } else if only(Self::Comma, Self::Point) {
            return Ok(Self::Comma);
        }
        // What is left is whole numbers, and those like 1,234.
        let Some(marked) = fields.clone().find(|field| field.contains(['.', ','])) else {
            return Ok(Self::Point);
        };
        let mark = if marked.contains(',') { Self::Comma } else { Self::Point };
        // Among fractions of three places, few numbers would be whole and in the hundreds.
        let has_hundreds = |column: &Vec<&str>| {
            let marked = column.iter().filter(|field| field.contains(['.', ','])).count();
            let hundreds = column.iter().filter(|field| digits(field) == 3).count();
            marked > 0 && 10 * hundreds > column.len()
        };
        if (mark == Self::Comma || separator == b';') && columns.iter().any(has_hundreds) {
            bail!("{marked:?} may be a fraction or thousands; save numbers without grouping");
        }
        Ok(mark)
    }

    /// A finite number.
    pub fn number(self, field: &str) -> Option<f64> {
        const GROUPERS: [char; 5] = [' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}'];
        let (mark, grouper) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let plain =
            if self == Self::Comma && field.contains('.') { None } else { field.parse().ok() };
        let number = plain.or_else(|| {
            let field = field.replace('\u{2212}', "-");
            let (whole, fraction) = field.split_once(mark).unwrap_or((&field, ""));
            let groups: Vec<_> = whole.split(|c| c == grouper || GROUPERS.contains(&c)).collect();
            let first = groups[0].trim_start_matches(['-', '+']);
            let is_grouped = (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && groups[1..].iter().all(|group| group.len() == 3);
            let is_number = (groups.len() == 1 || is_grouped) && !field.ends_with(',');
            is_number.then(|| [&groups.concat(), ".", fraction].concat().parse().ok())?
        });
        number.filter(|number: &f64| number.is_finite())
    }
}

fn digits(field: &str) -> usize {
    field.bytes().filter(u8::is_ascii_digit).count()
}

pub fn is_number(field: &str) -> bool {
    Decimal::Point.number(field).or_else(|| Decimal::Comma.number(field)).is_some()
}

/// Whether a program wrote this in place of a number.
pub fn is_missing(field: &str) -> bool {
    ["nan", "na", "null", "none", "inf", "infinity"].contains(&&*name(field))
        || field.starts_with('#') && field.ends_with(['!', '?'])
}

/// Whether it looks like a spoilt number, such as `1.2.3` or `0.5x`, and not like a heading or a date.
pub fn is_garbled(field: &str) -> bool {
    let is_date = digits(field) >= 6 && field.matches(['-', '/', '.']).count() == 2;
    2 * digits(field) >= field.chars().count()
        && field.chars().filter(|c| c.is_alphabetic()).count() <= 1
        && !field.starts_with(|c: char| c.is_alphabetic() || c == '#')
        && !is_date
}

/// The seconds since midnight in `12:30:05.25`, which may follow a date and precede a zone.
pub fn clock(field: &str) -> Option<f64> {
    let (before, after) = field.split_once(':')?;
    let hours = before.rsplit([' ', 'T', '_']).next()?;
    let after = after.split(['Z', '+', '-', ' ']).next()?.replace(',', ".");
    let mut parts = [hours].into_iter().chain(after.split(':')).map(str::parse::<f64>);
    let seconds =
        parts.by_ref().take(3).try_fold(0.0, |sum, part| Some(60.0 * sum + part.ok()?))?;
    // Some loggers put a colon before the milliseconds too.
    Some(seconds + parts.next().unwrap_or(Ok(0.0)).ok()? / 1000.0).filter(|time| time.is_finite())
}

/// A heading as it is compared: its letters and digits in lower case.
pub fn name(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The words of a heading, in lower case. `timeMs` has two.
pub fn words(heading: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for letter in heading.chars() {
        if letter.is_uppercase() && last.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
        last = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
