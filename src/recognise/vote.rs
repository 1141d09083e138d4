//! Kernel ridge regression on the examples nearest to one query.
//!
//! The query is explained as a mix of its neighbours, and a label scores the weights of its examples.
//! Neighbours that resemble each other share one weight between them, which a plain vote would count
//! many times. Nothing is fitted beforehand, so learning and forgetting are cheap.

use core::ops::Range;

use super::classes::Classes;
use super::lesson::{Lesson, PENALTY};
use super::preset::{Compare, FARTHEST, Rules, compare_each};
use super::ranking::{CERTAIN, Ranking};
use super::records::{Record, Records, fingerprint};
use crate::error::Result;

pub const MOST_NEIGHBOURS: usize = 48;

type Weights = [f32; MOST_NEIGHBOURS];

#[derive(Clone, Copy)]
struct Neighbour<'r> {
    similarity: f32,
    record: Record<'r>,
}

/// The nearest examples so far, nearest first and the earliest among equals. An original and its
/// repeats have one place between them, whatever the poses of the query.
pub struct Vote<'r, 's> {
    rules: &'s Rules,
    lesson: &'s Lesson,
    records: Records<'r>,
    classes: Option<Classes<'s>>,
    neighbours: heapless::Vec<Neighbour<'r>, MOST_NEIGHBOURS>,
    /// No label is believed unless the nearest example is more similar than this.
    least_similarity: f32,
}

impl<'r, 's> Vote<'r, 's> {
    #[inline]
    pub fn new(
        rules: &'s Rules,
        lesson: &'s Lesson,
        records: Records<'r>,
        classes: Option<Classes<'s>>,
    ) -> Self {
        // What is farther from every example than the classes are from each other is none of them.
        // Squaring a similarity multiplies its distance by 1.6.
        let tight = if rules.tight { lesson.within * lesson.within } else { 0.0 };
        let (neighbours, least_similarity) = (heapless::Vec::new(), lesson.between.max(tight));
        Self { rules, lesson, records, classes, neighbours, least_similarity }
    }

    /// Compares one pose of the query with every example.
    pub fn search(&mut self, query: &[u8], compare: &mut Compare) -> Result<()> {
        let examples = self.records.clone().map(|record| (record, record.features));
        compare_each(compare, query, examples, |record, distances| {
            let plain = self.lesson.similarity(self.rules, distances);
            let even = self
                .classes
                .as_ref()
                .map(|classes| classes.even_out(self.rules, record.label, plain));
            self.offer(Neighbour { similarity: even.unwrap_or(plain), record });
        })
    }

    fn offer(&mut self, new: Neighbour<'r>) {
        let place = self.neighbours.partition_point(|kept| kept.similarity >= new.similarity);
        if place >= self.rules.neighbours {
            return;
        }
        match self.neighbours.iter().position(|kept| kept.record.index == new.record.index) {
            Some(same) if same < place => return,
            Some(same) => _ = self.neighbours.remove(same),
            None => self.neighbours.truncate(self.rules.neighbours - 1),
        }
        let _ = self.neighbours.insert(place, new);
    }

    pub fn nearest(&self) -> impl Iterator<Item = Record<'r>> {
        self.neighbours.iter().map(|neighbour| neighbour.record)
    }

    /// Asks more of a query that may be only noise.
    pub fn doubt_if(&mut self, query: &[u8], is_featureless: &dyn Fn(&[u8]) -> bool) {
        if !self.neighbours.is_empty() && is_featureless(query) {
            let has_its_like = is_featureless(self.neighbours[0].record.features);
            self.least_similarity = if has_its_like { self.lesson.within } else { 1.0 };
        }
    }

    /// `gram` has room for the similarities among all neighbours.
    pub fn rank(&mut self, compare: &mut Compare, gram: &mut [f32]) -> Result<Ranking<'r>> {
        self.replace_repeats();
        let (mut weights, mut ranking) = ([0.0; MOST_NEIGHBOURS], Ranking::default());
        if self.rules.positive {
            self.descend(compare, gram, &mut weights)?;
        } else {
            self.eliminate(compare, gram, &mut weights)?;
        }
        let mut classes = heapless::Vec::<(u32, Record, f32), MOST_NEIGHBOURS>::new();
        for (record, weight) in self.nearest().zip(weights) {
            let class = fingerprint(record.label);
            match classes.iter_mut().find(|kept| kept.0 == class && kept.1.label == record.label) {
                Some((_, _, score)) => *score += weight,
                None => _ = classes.push((class, record, weight)),
            }
        }
        for (_, record, score) in &classes {
            ranking.offer(record.name(), (score * CERTAIN as f32) as i32);
        }
        if let Some(best) = ranking.best() {
            let is_near = self.neighbours[0].similarity > self.least_similarity;
            let bar = self.lesson.bar(self.rules, self.voices(best.label), classes.len());
            ranking.believe_from(if is_near { (bar * CERTAIN as f32) as i32 } else { i32::MAX });
        }
        Ok(ranking)
    }

    /// The neighbours with this label that are no echo of a nearer one.
    fn voices(&self, label: &str) -> usize {
        let members = || self.nearest().filter(|record| record.label == label.as_bytes());
        let echoes = |a: &Record, b: Record| {
            a.link(&b, self.rules.measures.len()).is_some_and(|link| self.rules.are_echoes(link))
        };
        let is_new = |(place, record): &(usize, Record)| {
            !self.rules.positive || !members().take(*place).any(|nearer| echoes(record, nearer))
        };
        members().enumerate().filter(is_new).count()
    }

    /// A repeat votes with its own similarity to the query, and its original's links.
    fn replace_repeats(&mut self) {
        let mut left = self.nearest().filter(|record| record.is_repeat).count();
        let mut originals = self.records.clone().originals();
        while let Some(original) = (left > 0).then(|| originals.next()).flatten() {
            let mut records = self.neighbours.iter_mut().map(|neighbour| &mut neighbour.record);
            if let Some(repeat) =
                records.find(|kept| kept.is_repeat && kept.index == original.index)
            {
                (*repeat, left) = (original, left - 1);
            }
        }
    }

    /// The similarities of one neighbour to some others: stored, or else measured now.
    fn fill_row(
        &self,
        place: usize,
        columns: Range<usize>,
        compare: &mut Compare,
        row: &mut [f32],
    ) -> Result<()> {
        let (record, mut missing) = (&self.neighbours[place].record, 0u64);
        for column in columns.clone().filter(|column| *column != place) {
            match record.link(&self.neighbours[column].record, self.rules.measures.len()) {
                Some(link) => row[column] = self.lesson.similarity(self.rules, link),
                None => missing |= 1 << column,
            }
        }
        if missing == 0 {
            return Ok(());
        }
        let others = columns.filter(|column| missing >> column & 1 == 1);
        let others = others.map(|column| (column, self.neighbours[column].record.features));
        compare_each(compare, record.features, others, |column, distances| {
            row[column] = self.lesson.similarity(self.rules, distances);
        })
    }

    /// Gaussian elimination, nearest neighbour first.
    ///
    /// Elastic similarities are not positive definite. A neighbour whose pivot falls below the
    /// penalty shows that, and is left out: the nearer ones already explain it.
    fn eliminate(
        &self,
        compare: &mut Compare,
        gram: &mut [f32],
        weights: &mut Weights,
    ) -> Result<()> {
        let count = self.neighbours.len();
        let gram = &mut gram[..count * count];
        gram.fill(0.0);
        for (place, row) in gram.chunks_exact_mut(count.max(1)).enumerate() {
            self.fill_row(place, place + 1..count, compare, row)?;
            (row[place], weights[place]) = (1.0 + PENALTY, self.neighbours[place].similarity);
        }
        for place in 0..count {
            let (pivots, later) = gram[place * count..].split_at_mut(count);
            pivots[place] = if pivots[place] > 0.9 * PENALTY { 1.0 / pivots[place] } else { 0.0 };
            for (below, row) in (place + 1..).zip(later.chunks_exact_mut(count)) {
                let factor = pivots[below] * pivots[place];
                // Whole groups of four run faster, and what lies left of the diagonal is never read.
                for (value, pivot) in row[below & !3..].iter_mut().zip(&pivots[below & !3..]) {
                    *value -= factor * pivot;
                }
                weights[below] -= factor * weights[place];
            }
        }
        for place in (0..count).rev() {
            weights[place] *= gram[place * count + place];
            for above in 0..place {
                weights[above] -= gram[above * count + place] * weights[place];
            }
        }
        Ok(())
    }

    /// Coordinate descent with no negative weight, nearest neighbour first, in the fixed point of
    /// [`FARTHEST`]. Among many close examples of clean symbols it is the more accurate.
    fn descend(&self, compare: &mut Compare, gram: &mut [f32], result: &mut Weights) -> Result<()> {
        const SWEEPS: usize = 10;
        const ONE: i32 = FARTHEST as i32;
        const SHRINKAGE: i32 = (ONE as f32 / (1.0 + PENALTY)) as i32;
        let (count, fixed) = (self.neighbours.len(), |value: f32| (value * ONE as f32) as i32);
        // What the other neighbours leave unexplained of the query's similarity to each.
        let (mut unexplained, mut weights) = ([0; MOST_NEIGHBOURS], [0; MOST_NEIGHBOURS]);
        for (unexplained, neighbour) in unexplained.iter_mut().zip(&self.neighbours) {
            *unexplained = fixed(neighbour.similarity);
        }
        // Most neighbours never get a weight, and their rows are never needed.
        let mut filled = [false; MOST_NEIGHBOURS];
        for place in (0..SWEEPS).flat_map(|_| 0..count) {
            let weight = (unexplained[place].clamp(0, ONE) * SHRINKAGE) >> ONE.ilog2();
            let change = weight - core::mem::replace(&mut weights[place], weight);
            if change == 0 {
                continue;
            }
            let row = &mut gram[place * count..][..count];
            if !core::mem::replace(&mut filled[place], true) {
                row[place] = 0.0;
                self.fill_row(place, 0..count, compare, row)?;
                row.iter_mut().for_each(|link| *link = f32::from_bits(fixed(*link) as u32));
            }
            for (unexplained, link) in unexplained.iter_mut().zip(&*row) {
                *unexplained -= (change * link.to_bits() as i32) >> ONE.ilog2();
            }
        }
        *result = weights.map(|weight| weight as f32 / ONE as f32);
        Ok(())
    }
}
