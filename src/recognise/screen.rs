//! The first stage: from the sketches alone, a shortlist of the examples to compare in full.
//!
//! All of it is in integers, or in floats that round alike, so every target makes the same list.

use bytemuck::cast_slice_mut;

use super::classes::Classes;
use super::preset::{BATCH, MOST_MEASURES};
use super::records::{Place, Records};
use super::sketch::{LONGEST_SHORTLIST, Sketching};
use crate::kernels::sketches::{self, POOLED, Probe};
use crate::simd::CHIP;

/// The sketches that are measured at once.
const RUN: usize = if CHIP { BATCH } else { 4 * BATCH };

/// [`Preset::sketch`](super::Preset::sketch).
pub type Sketcher<'a> = dyn Fn(&[u8], usize, &mut [u8]) + 'a;

/// A record's estimated distance, the word that it starts at, and its original's index.
pub type Pick = [u32; 3];

const EMPTY: Pick = [u32::MAX; _];

pub struct Screen<'s> {
    sketching: &'s Sketching,
    sketcher: &'s Sketcher<'s>,
    shortlisted: usize,
    pooled_weight: u32,
    folded_weights: &'s [u32],
    query: &'s mut [u8],
}

impl<'s> Screen<'s> {
    /// The words that a screen keeps, and those that it needs while it makes a shortlist.
    pub const fn words(sketching: &Sketching) -> [usize; 2] {
        let list = if sketching.bytes() > 0 { LONGEST_SHORTLIST * size_of::<Pick>() } else { 0 };
        [(sketching.folded_bytes() + sketching.bytes()) / 4, (probe_bytes(sketching) + list) / 4]
    }

    /// `shares` are the measures' shares of a typical distance.
    #[cfg_attr(chip, inline)]
    pub fn new(
        (sketching, sketcher): (&'s Sketching, &'s Sketcher<'s>),
        shares: [f32; MOST_MEASURES],
        shortlisted: usize,
        words: &'s mut [u32],
    ) -> Self {
        let (mut weights, mut part) = ([0.0; MOST_MEASURES], 0);
        for (measure, share) in shares.into_iter().enumerate() {
            part = if sketching.parts[measure].bytes > 0 { measure } else { part };
            weights[part] +=
                share / (sketching.parts[part].typical * sketching.parts[part].typical);
        }
        let scale = 255.0 / weights.into_iter().fold(0.0, f32::max);
        let weights = weights.map(|weight| (weight * scale) as u32);

        let (folded_weights, query) = words.split_at_mut(sketching.folded_bytes() / 4);
        let mut end = 0;
        for (part, weight) in sketching.parts.iter().zip(weights).skip(sketching.shifts.min(1)) {
            folded_weights[end..][..part.bytes / 4].fill(weight);
            end += part.bytes / 4;
        }
        let (pooled_weight, query) = (weights[0], cast_slice_mut(query));
        Self { sketching, sketcher, shortlisted, pooled_weight, folded_weights, query }
    }

    /// The records that seem nearest to a query, in no order. An original and its repeats have one
    /// place between them, so that a burst does not fill the list.
    // Apart, so that its stack is free again when the list is compared.
    #[inline(never)]
    pub fn shortlist<'w>(
        &mut self,
        features: &[u8],
        (records, classes): (&Records, Option<&Classes>),
        room: &'w mut [u32],
    ) -> &'w mut [Pick] {
        // The pooled part at each other shift, and then the whole sketch.
        let (probe, room) = room.split_at_mut(probe_bytes(self.sketching) / 4);
        let probe: &mut [u8] = cast_slice_mut(probe);
        let (shifted, own) = probe.split_at_mut(probe.len() - self.query.len());
        (self.sketcher)(features, 0, own);
        self.query.copy_from_slice(own);
        for (shift, pooled) in (1..).zip(shifted.as_chunks_mut::<POOLED>().0) {
            (self.sketcher)(features, shift, pooled);
        }
        let picks = &mut room.as_chunks_mut().0[..self.shortlisted];
        pick(&self.probe(probe), records.clone(), classes, picks);
        let mut count = 0;
        for at in 0..picks.len() {
            picks[count] = picks[at];
            count += usize::from(picks[at] != EMPTY);
        }
        &mut picks[..count]
    }

    /// The sketch of the last query.
    pub fn query(&self) -> &[u8] {
        self.query
    }

    /// Writes the weighted squared distances from one sketch to others.
    #[cfg_attr(chip, inline)]
    pub fn distances(&self, from: &[u8], others: &[&[u8]], distances: &mut [u32]) {
        sketches::distances(&self.probe(from), others, distances);
    }

    fn probe<'p>(&'p self, bytes: &'p [u8]) -> Probe<'p> {
        let (pooled, folded) = bytes.split_at(bytes.len() - self.sketching.folded_bytes());
        let (pooled_weight, folded_weights) = (self.pooled_weight, self.folded_weights);
        Probe { pooled: pooled.as_chunks().0, folded, pooled_weight, folded_weights }
    }
}

const fn probe_bytes(sketching: &Sketching) -> usize {
    sketching.shifts * POOLED + sketching.folded_bytes()
}

/// `picks` is a heap with the farthest on top.
#[cfg_attr(chip, inline)]
fn pick(probe: &Probe, mut records: Records, classes: Option<&Classes>, picks: &mut [Pick]) {
    picks.fill(EMPTY);
    loop {
        let (mut run, mut places, mut count) = ([&[][..]; RUN], [Place::START; RUN], 0);
        while count < RUN
            && let Some((place, record)) = records.next_of_many()
        {
            (run[count], places[count], count) = (records.sketch(&record), place, count + 1);
        }
        if count == 0 {
            return;
        }
        let mut distances = [0; RUN];
        sketches::distances(probe, &run[..count], &mut distances[..count]);
        for (place, mut distance) in places[..count].iter().zip(distances) {
            if classes.is_none() && distance >= picks[0][0] {
                continue;
            }
            let Some(record) = records.at(*place) else { continue };
            if let Some(shrinkage) = classes.and_then(|all| all.shrinkage(record.label)) {
                distance = (distance as f32 * shrinkage) as u32;
            }
            if distance < picks[0][0] {
                let pick = [distance, place.word as u32, record.index as u32];
                let same = |kept: &Pick| kept[2] == pick[2];
                let rival = record.is_repeat.then(|| picks.iter().position(same)).flatten();
                replace_if_nearer(picks, rival.unwrap_or(0), pick);
            }
        }
    }
}

/// Puts `pick` in the place of the heap's entry `at`, and lets it sink. Of equals, the later leaves first.
fn replace_if_nearer(heap: &mut [Pick], mut at: usize, pick: Pick) {
    let rank = |pick: &Pick| u64::from(pick[0]) << 32 | u64::from(pick[1]);
    if pick[0] >= heap[at][0] {
        return;
    }
    while let Some(left) = heap.get(2 * at + 1) {
        let is_right = heap.get(2 * at + 2).is_some_and(|right| rank(right) > rank(left));
        let farther = 2 * at + 1 + usize::from(is_right);
        if rank(&heap[farther]) <= rank(&pick) {
            break;
        }
        (heap[at], at) = (heap[farther], farther);
    }
    heap[at] = pick;
}
