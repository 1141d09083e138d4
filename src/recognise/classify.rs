//! Classifying, and asking why.

use bytemuck::{cast_slice_mut, from_bytes_mut};

use super::census::Table;
use super::classes::Classes;
use super::lesson::Lesson;
use super::preset::{Describe, MOST_MEASURES, Preset, Rules};
use super::ranking::Ranking;
use super::recogniser::{Example, Recogniser, Scratch};
use super::records::Records;
use super::screen::{Screen, Sketcher};
use super::vote::{MOST_NEIGHBOURS, Neighbours, Vote};
use crate::error::{Error, Result};
use crate::flash::Flash;

/// Describes one pose of an input, given the features to fill and the preset's scratch.
type Posed<'a> = dyn Fn(usize, &mut [u8], &mut [u8]) -> Result<bool> + 'a;

impl<'a, P: Preset<'a>, F: Flash> Recogniser<'a, P, F> {
    /// Ranks the labels for an input. A picture is a [`Frame`](crate::prepare::Frame), or a map of
    /// `u8`, which may be [strided](crate::MapView::strided).
    ///
    /// # Errors
    /// If the input has a shape that the preset does not take, or the scratch is smaller than
    /// [`SCRATCH_BYTES`](Self::SCRATCH_BYTES).
    pub fn classify<I: ?Sized>(&self, input: &I, scratch: &mut [u8]) -> Result<Ranking<'_>>
    where
        P: Describe<I>,
    {
        self.classify_among(self.records(), input, scratch)
    }

    /// As [`classify`](Self::classify), as if one of the [`examples`](Self::examples) and its repeats
    /// were not stored. With that example's own input, this is a leave-one-out test.
    ///
    /// # Errors
    /// As `classify`, or if there is no such example.
    pub fn classify_without<I: ?Sized>(
        &self,
        example: usize,
        input: &I,
        scratch: &mut [u8],
    ) -> Result<Ranking<'_>>
    where
        P: Describe<I>,
    {
        let mut records = self.records();
        let left_out =
            self.records().nth(example).ok_or(Error::Parameter("there is no such example"))?;
        records.left_out = Some(left_out.index);
        self.classify_among(records, input, scratch)
    }

    /// Hands `take` the examples that are nearest to an input, nearest first: those that would vote.
    ///
    /// # Errors
    /// As [`classify`](Self::classify).
    pub fn nearest<'r, I: ?Sized>(
        &'r self,
        input: &I,
        scratch: &mut [u8],
        take: impl FnMut(Example<'r>),
    ) -> Result<()>
    where
        P: Describe<I>,
    {
        let rules = Rules { neighbours: P::NEIGHBOURS.max(Ranking::CAPACITY), ..*self.rules() };
        let unlinked = Lesson::of(&rules, self.records(), 0, &|_| [1.0; _]);
        let lesson = if Self::VOTES { &self.lesson } else { &unlinked };
        let (mut scratch, sketcher) = (self.split(scratch)?, self.sketcher());
        let screen =
            self.screen(&self.records(), &sketcher, lesson.shares(&rules), &mut scratch.work);
        let neighbours = &mut heapless::Vec::<_, MOST_NEIGHBOURS>::new();
        let mut vote = Vote::new(&rules, lesson, self.records(), None, screen, neighbours);
        let describe: &Posed =
            &|pose, features, scratch| self.preset.describe_pose(input, pose, features, scratch);
        self.search(&mut vote, (self.preset.poses(), describe), &mut scratch)?;
        vote.nearest().map(Example::of).for_each(take);
        Ok(())
    }

    #[inline(always)]
    fn classify_among<'r, I: ?Sized>(
        &'r self,
        records: Records<'r>,
        input: &I,
        scratch: &mut [u8],
    ) -> Result<Ranking<'r>>
    where
        P: Describe<I>,
    {
        let mut scratch = self.split(scratch)?;
        if Self::VOTES {
            let describe: &Posed = &|pose, features, scratch| {
                self.preset.describe_pose(input, pose, features, scratch)
            };
            self.vote(records, (self.preset.poses(), describe), scratch)
        } else if self.preset.poses() > 1 {
            let mut ranking = Ranking::default();
            for pose in 0..self.preset.poses() {
                if self.preset.describe_pose(
                    input,
                    pose,
                    &mut scratch.description[Self::SKETCH_BYTES..],
                    scratch.preset,
                )? {
                    ranking.merge(self.rank(records.clone(), &mut scratch)?);
                }
            }
            Ok(ranking)
        } else if self.preset.describe_pose(
            input,
            0,
            &mut scratch.description[Self::SKETCH_BYTES..],
            scratch.preset,
        )? {
            self.rank(records, &mut scratch)
        } else {
            Ok(Ranking::default())
        }
    }

    /// The answer of a preset that does not vote.
    #[inline(always)]
    fn rank<'r>(&'r self, records: Records<'r>, scratch: &mut Scratch) -> Result<Ranking<'r>> {
        let features = &scratch.description[Self::SKETCH_BYTES..];
        if const { Self::SKETCH_BYTES == 0 } {
            return self.preset.rank(features, records, None);
        }
        let ((table, mut work), sketcher) = (split_table(scratch.work), self.sketcher());
        let screen = self.screen(&records, &sketcher, [1.0, 0.0, 0.0, 0.0], &mut work);
        let shortlist = screen.map(|mut screen| {
            let classes = P::SPACING.and_then(|_| Classes::uneven(records.clone(), table));
            let picks = screen.shortlist(features, (&records, classes.as_ref()), work);
            // Of equal scores, the first that is offered wins.
            picks.sort_unstable_by_key(|[_, word, _]| *word);
            &*picks
        });
        self.preset.rank(features, records, shortlist)
    }

    fn vote<'r>(
        &self,
        records: Records<'r>,
        poses: (usize, &Posed),
        mut scratch: Scratch,
    ) -> Result<Ranking<'r>> {
        let ((table, work), sketcher) =
            (split_table(core::mem::take(&mut scratch.work)), self.sketcher());
        scratch.work = work;
        // Earlier versions mark no repeats, so their classes' sizes mean nothing.
        let classes = (self.version >= 3).then(|| Classes::uneven(records.clone(), table));
        let screen =
            self.screen(&records, &sketcher, self.lesson.shares(self.rules()), &mut scratch.work);
        // An array's length cannot be a preset's constant, and half of the stack is worth a branch.
        let neighbours: &mut Neighbours = if const { 2 * P::NEIGHBOURS <= MOST_NEIGHBOURS } {
            &mut heapless::Vec::<_, { MOST_NEIGHBOURS / 2 }>::new()
        } else {
            &mut heapless::Vec::<_, MOST_NEIGHBOURS>::new()
        };
        let (rules, classes) = (self.rules(), classes.flatten());
        let mut vote = Vote::new(rules, &self.lesson, records, classes, screen, neighbours);
        self.search(&mut vote, poses, &mut scratch)?;
        let features = &scratch.description[Self::SKETCH_BYTES..];
        vote.doubt_if(features, &|features| self.preset.is_featureless(features));
        let rank =
            const { if P::POSITIVE_VOTES { Vote::rank::<true> } else { Vote::rank::<false> } };
        rank(
            &mut vote,
            &mut |query, examples, out| self.preset.compare(query, examples, out, scratch.preset),
            scratch.work,
        )
    }

    fn sketcher(&self) -> impl Fn(&[u8], usize, &mut [u8]) {
        |features, shift, sketch| self.preset.sketch(features, shift, sketch)
    }

    /// The first stage, in the first words of `work`, unless every example is to be compared in full.
    #[inline(always)]
    fn screen<'s, 'w: 's>(
        &self,
        records: &Records,
        sketcher: &'s Sketcher<'s>,
        shares: [f32; MOST_MEASURES],
        work: &mut &'w mut [u32],
    ) -> Option<Screen<'s>> {
        let (sketching, left_out) =
            (&const { P::SKETCHING }, usize::from(records.left_out.is_some()));
        let shortlisted = sketching.shortlisted(self.originals.saturating_sub(left_out));
        if !self.is_sketched() || self.examples.max(self.originals) <= shortlisted + left_out {
            return None;
        }
        let words = work.split_off_mut(..Screen::words(sketching)[0])?;
        Some(Screen::new((sketching, sketcher), shares, shortlisted, words))
    }

    fn search(
        &self,
        vote: &mut Vote,
        (poses, describe): (usize, &Posed),
        Scratch { description, work, preset: scratch }: &mut Scratch,
    ) -> Result<()> {
        let features = &mut description[Self::SKETCH_BYTES..];
        for pose in 0..poses.max(1) {
            if describe(pose, features, scratch)? {
                vote.search(features, &mut **work, &mut |query, examples, out| {
                    self.preset.compare(query, examples, out, scratch)
                })?;
            }
        }
        Ok(())
    }
}

fn split_table(work: &mut [u32]) -> (&mut Table, &mut [u32]) {
    let (table, rest) = work.split_at_mut(size_of::<Table>() / 4);
    (from_bytes_mut(cast_slice_mut(table)), rest)
}
