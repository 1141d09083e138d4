//! The similarities among a query's neighbours: stored, measured when they are needed, or guessed.

use super::lesson::{Lesson, decay};
use super::preset::{Compare, Rules, compare_each};
use super::records::{Record, Records};
use super::screen::Screen;
use super::vote::MOST_NEIGHBOURS;
use crate::error::Result;
use crate::simd::sqrt;

#[derive(Clone, Copy)]
pub struct Neighbour<'r> {
    /// To the query.
    pub similarity: f32,
    pub record: Record<'r>,
}

/// Given a neighbour's place and a first column, fills its row of similarities from there on.
pub type FillRow<'a> = dyn FnMut(usize, usize, &mut [f32]) -> Result<()> + 'a;

pub struct Links<'a, 'r> {
    rules: &'a Rules,
    lesson: &'a Lesson,
    neighbours: &'a [Neighbour<'r>],
}

impl<'a, 'r> Links<'a, 'r> {
    pub fn new(rules: &'a Rules, lesson: &'a Lesson, neighbours: &'a [Neighbour<'r>]) -> Self {
        Self { rules, lesson, neighbours }
    }

    /// A [`FillRow`] that measures the links which are not stored.
    #[cfg_attr(chip, inline)]
    pub fn measure(
        &self,
        place: usize,
        first: usize,
        compare: &mut Compare,
        row: &mut [f32],
    ) -> Result<()> {
        let (record, columns, mut missing) =
            (&self.neighbours[place].record, first..row.len(), 0u64);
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

    /// Lends `solve` a [`FillRow`] that guesses every link.
    ///
    /// The query and two neighbours make a triangle. Its sides from the query are known, and the
    /// sketches hint at the angle between them, which gives the third. Such guesses fit together
    /// as distances must; mixed with stored links they do not, and vote far worse.
    // Apart, so that its arrays are off the stack while links are measured.
    #[inline(never)]
    pub fn with_guesses(
        &self,
        screen: &Screen,
        records: &Records,
        solve: &mut (impl FnMut(&mut FillRow) -> Result<()> + ?Sized),
    ) -> Result<()> {
        // The true cosine is about this line in the sketches' one.
        let [slope, offset] = if self.rules.positive { [0.7, 0.15] } else { [0.5, 0.35] };
        let (mut sketches, count) = ([&[][..]; MOST_NEIGHBOURS], self.neighbours.len());
        for (sketch, neighbour) in sketches.iter_mut().zip(self.neighbours) {
            *sketch = records.sketch(&neighbour.record);
        }
        let mut squares = [0; MOST_NEIGHBOURS];
        screen.distances(screen.query(), &sketches[..count], &mut squares[..count]);
        let [rough_sides, sides] = &mut [[0.0; MOST_NEIGHBOURS]; 2];
        for (at, neighbour) in self.neighbours.iter().enumerate().take(MOST_NEIGHBOURS) {
            rough_sides[at] = sqrt(squares[at].max(1) as f32);
            sides[at] = sqrt(-libm::logf(neighbour.similarity.clamp(1e-6, 1.0)));
        }
        solve(&mut |place, first, row| {
            screen.distances(sketches[place], &sketches[first..count], &mut squares[first..count]);
            let (a, rough_a) = (sides[place], rough_sides[place]);
            let others = sides[first..].iter().zip(&rough_sides[first..]).zip(&squares[first..]);
            for (link, ((b, rough_b), third)) in row[first..].iter_mut().zip(others) {
                let both = rough_a * rough_a + rough_b * rough_b;
                let cosine = (both - *third as i32 as f32) / (2.0 * rough_a * rough_b);
                let cosine = slope * cosine.clamp(-1.0, 1.0) + offset;
                *link = decay(a * a + b * b - 2.0 * a * b * cosine);
            }
            Ok(())
        })
    }
}
