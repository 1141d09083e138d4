//! What each class was named, as a table that a person can read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::ask::table;
use crate::labels::{UNKNOWN, one_line};

/// The ten digits and the alphabet.
const MOST_IN_A_MATRIX: usize = 36;
const MOST_IN_A_LIST: usize = 20;

pub struct Confusions {
    taught: BTreeSet<String>,
    /// How often each class got each answer, where `None` is unknown.
    counts: BTreeMap<(String, Option<String>), usize>,
}

impl Confusions {
    pub fn new(taught: BTreeSet<String>) -> Self {
        Self { taught, counts: BTreeMap::new() }
    }

    pub fn record(&mut self, shown: &str, named: Option<String>) {
        *self.counts.entry((shown.to_owned(), named)).or_default() += 1;
    }

    pub fn is_taught(&self, label: &str) -> bool {
        self.taught.contains(label)
    }

    /// A matrix, or past a few dozen classes the commonest mistakes, with its header; and a remark on it.
    pub fn rows(&self, may_reject: bool) -> (Vec<Vec<String>>, String) {
        let shown: BTreeSet<_> = self.counts.keys().map(|(shown, _)| shown).collect();
        match shown.len().max(self.taught.len()) {
            ..=MOST_IN_A_MATRIX => (self.matrix(shown, may_reject), String::new()),
            _ => self.list(),
        }
    }

    pub fn accuracy(&self) -> String {
        let total: usize = self.counts.values().sum();
        let right = total - self.mistakes().map(|(_, _, count)| count).sum::<usize>();
        format!("{right} of {total} right: {:.1}%", 100.0 * right as f64 / total as f64)
    }

    /// The table, and then the accuracy.
    pub fn summary(&self, may_reject: bool) -> String {
        let (rows, remark) = self.rows(may_reject);
        let Some((header, rows @ [_, ..])) = rows.split_first() else { return self.accuracy() };
        format!("{}\n\n{remark}{}", table(header).add_rows(rows), self.accuracy())
    }

    /// For a class that was never taught, the right answer is unknown.
    fn mistakes(&self) -> impl Iterator<Item = (&String, Option<&String>, usize)> {
        let all = self.counts.iter().map(|((shown, named), count)| (shown, named.as_ref(), *count));
        all.filter(|(shown, named, _)| *named != self.taught.get(*shown))
    }

    fn matrix(&self, shown: BTreeSet<&String>, may_reject: bool) -> Vec<Vec<String>> {
        let has_unknown = may_reject || self.counts.keys().any(|(_, named)| named.is_none());
        let columns = self.taught.iter().map(Some).chain(has_unknown.then_some(None));
        let header = ["shown \\ named".to_owned()].into_iter().chain(columns.clone().map(cell));
        let row = |shown: &String| {
            let counts = columns.clone().map(|named| {
                let count = self.counts.get(&(shown.clone(), named.cloned()));
                count.map_or(".".to_owned(), usize::to_string)
            });
            [one_line(shown)].into_iter().chain(counts).collect()
        };
        [header.collect()].into_iter().chain(shown.into_iter().map(row)).collect()
    }

    fn list(&self) -> (Vec<Vec<String>>, String) {
        let mut mistakes = Vec::from_iter(self.mistakes());
        mistakes.sort_by_key(|&(_, _, count)| Reverse(count));
        let mut rows = vec![["shown", "named", "times"].map(str::to_owned).to_vec()];
        for &(shown, named, count) in mistakes.iter().take(MOST_IN_A_LIST) {
            rows.push(vec![one_line(shown), cell(named), count.to_string()]);
        }
        let remark = match mistakes.len() {
            ..=MOST_IN_A_LIST => String::new(),
            all => format!("These are the {MOST_IN_A_LIST} commonest of {all} confusions.\n"),
        };
        (rows, remark)
    }
}

fn cell(named: Option<&String>) -> String {
    one_line(named.map_or(UNKNOWN, String::as_str))
}
