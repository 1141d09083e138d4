//! Kernel ridge regression on the examples nearest to one query.
//!
//! The query is explained as a mix of its neighbours, and a label scores the weights of its examples.
//! Neighbours that resemble each other share one weight between them, which a plain vote would count
//! many times. Nothing is fitted beforehand, so learning and forgetting are cheap.

use core::borrow::BorrowMut;
use core::cmp::Reverse;

use bytemuck::cast_slice_mut;

use super::classes::Classes;
use super::lesson::{Lesson, PENALTY};
use super::links::{FillRow, Links, Neighbour};
use super::preset::{Compare, FARTHEST, Rules, compare_each};
use super::ranking::{CERTAIN, Ranking};
use super::records::{Record, Records, fingerprint};
use super::screen::Screen;
use crate::error::Result;
use crate::simd::{CHIP, chip::SMALL_CHIP};

pub const MOST_NEIGHBOURS: usize = 48;

/// Room for the neighbours, which need not be the most that any preset has.
pub type Neighbours<'r> = heapless::VecView<Neighbour<'r>>;
type Weights = [f32; MOST_NEIGHBOURS];

/// A class among the neighbours: its fingerprint, the place of its nearest one, their number, and its score.
type Class = (u32, u8, u8, f32);
type Tally = heapless::Vec<Class, MOST_NEIGHBOURS>;

/// The lead below which a vote on guessed links is held again on measured ones.
const CLOSE: f32 = 0.1;

/// The nearest examples so far, nearest first and the earliest among equals. An original and its
/// repeats have one place between them, whatever the poses of the query.
pub struct Vote<'r, 's> {
    rules: &'s Rules,
    lesson: &'s Lesson,
    records: Records<'r>,
    classes: Option<Classes<'s>>,
    screen: Option<Screen<'s>>,
    poses: usize,
    neighbours: &'s mut Neighbours<'r>,
    /// No label is believed unless the nearest example is more similar than this.
    least_similarity: f32,
}

impl<'r, 's> Vote<'r, 's> {
    /// The room that [`rank`](Self::rank) needs.
    pub const fn words(rules: &Rules) -> usize {
        let pairs = rules.neighbours * rules.neighbours;
        match (rules.positive, CHIP) {
            (false, _) => pairs,
            (true, false) => pairs.div_ceil(2),
            (true, true) if SMALL_CHIP => 4 * rules.neighbours,
            (true, true) => pairs.div_ceil(4) + rules.neighbours,
        }
    }

    #[inline]
    pub fn new(
        rules: &'s Rules,
        lesson: &'s Lesson,
        records: Records<'r>,
        classes: Option<Classes<'s>>,
        screen: Option<Screen<'s>>,
        neighbours: &'s mut Neighbours<'r>,
    ) -> Self {
        // What is farther from every example than the classes are from each other is none of them.
        // Squaring a similarity multiplies its distance by 1.6.
        let tight = if rules.tight { lesson.within * lesson.within } else { 0.0 };
        let least_similarity = lesson.between.max(tight);
        Self { rules, lesson, records, classes, screen, poses: 0, neighbours, least_similarity }
    }

    /// Compares one pose of the query with the screen's shortlist, or else with every example.
    ///
    /// This and `rank` are generic, so that firmware compiles them for size, and apart, so that
    /// they are off the stack while an input is described.
    #[inline(never)]
    pub fn search<Room: BorrowMut<[u32]>>(
        &mut self,
        query: &[u8],
        mut room: Room,
        compare: &mut Compare,
    ) -> Result<()> {
        self.poses += 1;
        let among = (&self.records, self.classes.as_ref());
        let shortlist =
            self.screen.as_mut().map(|screen| &*screen.shortlist(query, among, room.borrow_mut()));
        let examples =
            self.records.clone().among(shortlist, Records::next).map(|it| (it, it.features));
        compare_each(compare, query, examples, |record, distances| {
            let plain = self.lesson.similarity(self.rules, distances);
            let even = self
                .classes
                .as_ref()
                .map(|classes| classes.even_out(self.rules, record.label, plain));
            self.offer(Neighbour { similarity: even.unwrap_or(plain), record });
        })
    }

    #[cfg_attr(chip, inline)]
    fn offer(&mut self, new: Neighbour<'r>) {
        // A shortlist is in no order, but records lie in that of learning.
        let rank = |it: &Neighbour| (it.similarity, Reverse(it.record.features.as_ptr()));
        let place = self.neighbours.partition_point(|kept| rank(kept) >= rank(&new));
        if place >= self.rules.neighbours {
            return;
        }
        let same = self.neighbours.iter().position(|kept| kept.record.index == new.record.index);
        if same.is_none() && self.neighbours.len() < self.rules.neighbours {
            let _ = self.neighbours.push(new);
        }
        // It pushes the farther ones along, over its own entry or else over the last.
        let end = same.map_or(self.neighbours.len(), |same| same + 1);
        let mut moving = new;
        for kept in self.neighbours.get_mut(place..end).unwrap_or_default() {
            core::mem::swap(kept, &mut moving);
        }
    }

    pub fn nearest(&self) -> impl Iterator<Item = Record<'r>> {
        self.neighbours.iter().map(|neighbour| neighbour.record)
    }

    /// Asks more of a query that may be only noise.
    pub fn doubt_if(&mut self, query: &[u8], is_featureless: &dyn Fn(&[u8]) -> bool) {
        if !self.neighbours.is_empty() && is_featureless(query) {
            let nearest = self.neighbours[0].record;
            // One faint example among clear ones does not make their class a plain texture.
            let kin = self.nearest().filter(|record| record.label == nearest.label);
            let lead: i32 = kin.map(|it| if is_featureless(it.features) { 1 } else { -1 }).sum();
            let has_its_like = is_featureless(nearest.features) && lead >= 0;
            self.least_similarity = if has_its_like { self.lesson.within } else { 1.0 };
        }
    }

    /// `room` has [`words`](Self::words). `POSITIVE` is as in the rules; only one solver is linked.
    #[inline(never)]
    pub fn rank<const POSITIVE: bool>(
        &mut self,
        compare: &mut Compare,
        room: &mut [u32],
    ) -> Result<Ranking<'r>> {
        self.replace_repeats();
        let links = Links::new(self.rules, self.lesson, self.neighbours);
        // A link holds the best of all poses, of which sketches know nothing.
        let lacks_links = self.poses == 1 && self.nearest().any(|it| !self.records.is_linked(&it));
        let mut guess = self.screen.as_ref().filter(|_| lacks_links);
        let mut classes = Tally::new();
        loop {
            let mut weights = [0.0; MOST_NEIGHBOURS];
            let solve: &mut dyn FnMut(&mut FillRow) -> _ = &mut |fill_row| match POSITIVE {
                true => self.descend(fill_row, cast_slice_mut(room), &mut weights),
                false => self.eliminate(fill_row, cast_slice_mut(room), &mut weights),
            };
            match guess {
                Some(screen) => links.with_guesses(screen, &self.records, solve)?,
                None => solve(&mut |place, first, row| links.measure(place, first, compare, row))?,
            }
            self.tally(&weights, &mut classes);
            if guess.take().is_none() || !is_close(&classes) {
                break;
            }
        }
        let mut ranking = Ranking::default();
        for &(_, nearest, _, score) in &classes {
            let name = self.neighbours[usize::from(nearest)].record.name();
            ranking.offer(name, (score * CERTAIN as f32) as i32);
        }
        if let Some(best) = ranking.best() {
            let is_near = self.neighbours[0].similarity > self.least_similarity;
            let bar = self.lesson.bar(self.rules, self.voices(best.label), classes.len());
            ranking.believe_from(if is_near { (bar * CERTAIN as f32) as i32 } else { i32::MAX });
        }
        Ok(ranking)
    }

    #[cfg_attr(chip, inline)]
    fn tally(&self, weights: &Weights, classes: &mut Tally) {
        classes.clear();
        for ((place, record), &weight) in (0..).zip(self.nearest()).zip(weights) {
            let class = fingerprint(record.label);
            let label = |place: u8| self.neighbours[usize::from(place)].record.label;
            match classes.iter_mut().find(|kept| kept.0 == class && label(kept.1) == record.label) {
                Some((_, _, members, score)) => {
                    (*members, *score) = (*members + 1, *score + weight)
                }
                None => _ = classes.push((class, place, 1, weight)),
            }
        }
    }

    /// The neighbours with this label that are no echo of a nearer one.
    #[cfg_attr(chip, inline)]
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
    #[cfg_attr(chip, inline)]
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

    /// Gaussian elimination, nearest neighbour first.
    ///
    /// Elastic similarities are not positive definite. A neighbour whose pivot falls below the
    /// penalty shows that, and is left out: the nearer ones already explain it.
    fn eliminate(
        &self,
        fill_row: &mut FillRow,
        gram: &mut [f32],
        weights: &mut Weights,
    ) -> Result<()> {
        let count = self.neighbours.len();
        let gram = &mut gram[..count * count];
        gram.fill(0.0);
        for (place, row) in gram.chunks_exact_mut(count.max(1)).enumerate() {
            fill_row(place, place + 1, row)?;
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
    fn descend(
        &self,
        fill_row: &mut FillRow,
        rows: &mut [u16],
        result: &mut Weights,
    ) -> Result<()> {
        const SWEEPS: usize = 10;
        const ONE: i32 = FARTHEST as i32;
        const SHRINKAGE: i32 = (ONE as f32 / (1.0 + PENALTY)) as i32;
        let (count, fixed) = (self.neighbours.len(), |value: f32| (value * ONE as f32) as i32);
        // What the other neighbours leave unexplained of the query's similarity to each.
        let (mut unexplained, mut weights) = ([0; MOST_NEIGHBOURS], [0; MOST_NEIGHBOURS]);
        for (unexplained, neighbour) in unexplained.iter_mut().zip(&*self.neighbours) {
            *unexplained = fixed(neighbour.similarity);
        }
        // Most neighbours never get a weight, and their rows are never needed. Those for which
        // a chip has no room take turns in the last slot.
        let (mut slots, mut used) = ([None; MOST_NEIGHBOURS], 0);
        let last = rows.len() / count.max(1) - 1;
        for place in (0..SWEEPS).flat_map(|_| 0..count) {
            let weight = (unexplained[place].clamp(0, ONE) * SHRINKAGE) >> ONE.ilog2();
            let change = weight - core::mem::replace(&mut weights[place], weight);
            if change == 0 {
                continue;
            }
            let row = &mut rows[slots[place].map_or(used, usize::from) * count..][..count];
            if slots[place].is_none() {
                let links = &mut result[..count];
                fill_row(place, 0, links)?;
                row.iter_mut().zip(links).for_each(|(to, link)| *to = fixed(*link) as u16);
                row[place] = 0;
                if used < last {
                    (slots[place], used) = (Some(used as u8), used + 1);
                }
            }
            for (unexplained, link) in unexplained.iter_mut().zip(&*row) {
                *unexplained -= (change * i32::from(*link)) >> ONE.ilog2();
            }
        }
        result.iter_mut().zip(&weights).for_each(|(to, weight)| *to = *weight as f32 / ONE as f32);
        Ok(())
    }
}

/// Whether two classes have most of the neighbours between them, and nearly the same score. Among
/// many classes that are all weak, the answer would be in doubt however well the links were known.
#[cfg_attr(chip, inline)]
fn is_close(classes: &[Class]) -> bool {
    let (mut leaders, mut all) = ([(0, f32::MIN); 2], 0);
    for &(_, _, members, score) in classes {
        all += members;
        if score > leaders[0].1 {
            leaders = [(members, score), leaders[0]];
        } else if score > leaders[1].1 {
            leaders[1] = (members, score);
        }
    }
    let [first, second] = leaders;
    first.1 < second.1 + CLOSE && 2 * (first.0 + second.0) > all
}
