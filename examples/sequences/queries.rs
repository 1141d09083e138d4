//! Files of queries, which may also be plain lists. Each query must get its answer, from all of its text.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::records::{self, Contents, Record};
use crate::{fastx, table};

/// What the queries' format is judged by.
pub struct Taught<'a> {
    pub labels: HashSet<&'a str>,
    /// The title rows of the labelled file.
    pub titles: usize,
}

impl<'a> From<&'a Contents> for Taught<'a> {
    fn from(labelled: &'a Contents) -> Self {
        Self {
            labels: labelled.records.iter().map(|record| &*record.label).collect(),
            titles: labelled.titles.len(),
        }
    }
}

pub fn read(path: &Path, taught: &Taught) -> Result<Vec<Record>> {
    let queries = records::text_of(path).and_then(|text| parse(&text, taught));
    queries.with_context(|| format!("cannot read {}", path.display()))
}

fn parse(text: &str, taught: &Taught) -> Result<Vec<Record>> {
    let is_label = |field: &str| taught.labels.contains(&*Record::new(field, "", 0).label);
    let Contents { records, titles } = match fastx::format(text) {
        Some(format) => fastx::parse(text, format)?,
        None if table::holds_queries(text, is_label) => table::parse(text, Some(&is_label))?,
        None => list(text),
    };
    if let Some(line) = titles.get(taught.titles) {
        bail!("line {line} could be a title or a query; remove it, or write it as the others are");
    }
    ensure!(!records.is_empty(), "it holds no queries");
    Ok(records)
}

/// One sequence a line.
fn list(text: &str) -> Contents {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let records = lines.map(|(number, line)| Record::new("", line, number)).collect();
    Contents { records, titles: Vec::new() }
}
