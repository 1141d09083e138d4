//! Files of queries, which may also be plain lists. Each query must get its answer, from all of its text.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::records::{self, Contents, Record};
use crate::{fastx, table};

pub fn read(path: &Path, labelled: &Contents) -> Result<Vec<Record>> {
    let queries = records::text_of(path).and_then(|text| parse(&text, labelled));
    queries.with_context(|| format!("cannot read {}", path.display()))
}

fn parse(text: &str, labelled: &Contents) -> Result<Vec<Record>> {
    let labels: HashSet<_> = labelled.records.iter().map(|record| &*record.label).collect();
    let is_label = |field: &str| labels.contains(&*Record::new(field, "", 0).label);
    let Contents { records, titles } = match fastx::format(text) {
        Some(format) => fastx::parse(text, format)?,
        None if table::holds_queries(text, is_label) => table::parse(text, Some(&is_label))?,
        None => list(text),
    };
    if let Some(line) = titles.get(labelled.titles.len()) {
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
