//! Classifying, and asking why.

use bytemuck::{cast_slice_mut, from_bytes_mut};

use super::classes::{Classes, Table};
use super::lesson::Lesson;
use super::preset::{Describe, Preset, Rules};
use super::ranking::Ranking;
use super::recogniser::{Example, Recogniser, Scratch};
use super::records::Records;
use super::vote::Vote;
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
        let rules = Rules { neighbours: P::NEIGHBOURS.max(Ranking::CAPACITY), ..Self::RULES };
        let unlinked = Lesson::of(&rules, self.records(), 0, &|_| [1.0; _]);
        let lesson = if Self::VOTES { &self.lesson } else { &unlinked };
        let (mut vote, mut scratch) =
            (Vote::new(&rules, lesson, self.records(), None), self.split(scratch)?);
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
        let scratch = self.split(scratch)?;
        if Self::VOTES {
            let describe: &Posed = &|pose, features, scratch| {
                self.preset.describe_pose(input, pose, features, scratch)
            };
            self.vote(records, (self.preset.poses(), describe), scratch)
        } else if self.preset.poses() > 1 {
            let mut ranking = Ranking::default();
            for pose in 0..self.preset.poses() {
                if self.preset.describe_pose(input, pose, scratch.features, scratch.preset)? {
                    ranking.merge(self.preset.rank(scratch.features, records.clone())?);
                }
            }
            Ok(ranking)
        } else if self.preset.describe_pose(input, 0, scratch.features, scratch.preset)? {
            self.preset.rank(scratch.features, records)
        } else {
            Ok(Ranking::default())
        }
    }

    fn vote<'r>(
        &self,
        records: Records<'r>,
        poses: (usize, &Posed),
        mut scratch: Scratch,
    ) -> Result<Ranking<'r>> {
        let work = core::mem::take(&mut scratch.work);
        let (table, gram) = work.split_at_mut(size_of::<Table>() / 4);
        // Earlier versions mark no repeats, so their classes' sizes mean nothing.
        let classes = (self.version >= 3)
            .then(|| Classes::uneven(records.clone(), from_bytes_mut(cast_slice_mut(table))));
        let mut vote = Vote::new(&Self::RULES, &self.lesson, records, classes.flatten());
        self.search(&mut vote, poses, &mut scratch)?;
        vote.doubt_if(scratch.features, &|features| self.preset.is_featureless(features));
        vote.rank(
            &mut |query, examples, out| self.preset.compare(query, examples, out, scratch.preset),
            cast_slice_mut(gram),
        )
    }

    fn search(
        &self,
        vote: &mut Vote,
        (poses, describe): (usize, &Posed),
        Scratch { features, preset: scratch, .. }: &mut Scratch,
    ) -> Result<()> {
        for pose in 0..poses.max(1) {
            if describe(pose, features, scratch)? {
                vote.search(features, &mut |query, examples, out| {
                    self.preset.compare(query, examples, out, scratch)
                })?;
            }
        }
        Ok(())
    }
}
