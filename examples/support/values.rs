//! What `--angles` and `--scales` take.

use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Result, bail};

/// One item of a list with commas.
#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    One(f32),
    Range(f32, f32),
}

impl FromStr for Value {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let number =
            |text: &str| text.trim().parse().context("give numbers, or a range such as 0..360");
        Ok(match text.split_once("..=").or_else(|| text.split_once("..")) {
            // Is 0...5 from 0 to 5, or to 0.5?
            Some(_) if text.contains("...") => bail!("a range has two dots, as in 0..0.5"),
            Some((first, last)) => Self::Range(number(first)?, number(last)?),
            None => Self::One(number(text)?),
        })
    }
}

/// The numbers, or `usual` for none; `None` if there is a range.
#[allow(dead_code, reason = "not every example takes lists")]
pub fn list(values: &[Value], usual: f32) -> Option<Vec<f32>> {
    let number = |value: &Value| if let Value::One(number) = value { Some(*number) } else { None };
    if values.is_empty() { Some(vec![usual]) } else { values.iter().map(number).collect() }
}

/// One number, or `usual` for none, is a range too.
pub fn range(values: &[Value], usual: f32) -> Result<RangeInclusive<f32>> {
    Ok(match *values {
        [] => usual..=usual,
        [Value::One(only)] => only..=only,
        [Value::Range(first, last)] => first..=last,
        _ => bail!(
            "a range cannot be mixed with a list; give --angles and --scales one range or number each"
        ),
    })
}
