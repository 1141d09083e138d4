//! Gestures and words: bursts of activity, each classified when rest has followed it.

use super::activity::Activity;
use super::bursts::{Next, next_burst};
use super::{Event, Moments, Scene, plausible};
use crate::error::Result;
use crate::recognise::{Candidate, Ranking};
use crate::recording::sensor::rest::MARGIN_DIVISOR;

pub struct Occurrences<'a> {
    activity: Activity<'a>,
    /// The moment before which all has been reported or dismissed.
    settled: u64,
}

/// A window of the history, and what the recogniser made of it.
struct Trial<'a> {
    moments: Moments,
    ranking: Ranking<'a>,
}

impl<'a> Trial<'a> {
    fn new(scene: &mut Scene<'_, 'a>, moments: Moments) -> Result<Self> {
        Ok(Self { ranking: (scene.classify)(moments.clone())?, moments })
    }

    /// Moves to other moments if they are a better match for anything.
    #[cfg_attr(on_demand, inline)]
    fn improve(&mut self, scene: &mut Scene<'_, 'a>, moments: Moments) -> Result<()> {
        if moments != self.moments && !moments.is_empty() {
            let other = Self::new(scene, moments)?;
            let confidence = |trial: &Self| trial.ranking.best().map(|best| best.confidence);
            if confidence(&other) > confidence(self) {
                *self = other;
            }
        }
        Ok(())
    }
}

impl<'a> Occurrences<'a> {
    pub fn new(levels: &'a mut [u8], width: usize) -> Self {
        Self { activity: Activity::new(levels, width), settled: 0 }
    }

    #[cfg_attr(on_demand, inline)]
    pub fn decide(&mut self, scene: &mut Scene<'_, 'a>, strict: bool) -> Result<()> {
        let (habits, now) = (scene.habits, scene.now);
        let (tick, smoothing) = (habits.tick as u64, habits.manner.smoothing as u64);
        // The first ticks are too few to measure.
        if now >= smoothing * tick {
            (scene.levels)(now - smoothing * tick..now, self.activity.next_row());
        }
        while let Some(next) = next_burst(&self.activity, scene, self.settled) {
            match next {
                Next::Single { moments, faded } => {
                    let trial = self.best_ends(scene, &moments)?;
                    let answer =
                        if strict { trial.ranking.known() } else { plausible(&trial.ranking) };
                    let finds_ends = habits.manner.margin.is_some();
                    self.report(scene, answer, if finds_ends { moments } else { trial.moments });
                    self.settled = self.settled.max(faded);
                }
                Next::Overlong(moments) => self.take_front(scene, moments)?,
            }
        }
        // A recording that was cut to one occurrence has no rest to tell it from.
        if scene.ended && self.settled == 0 && now <= habits.longest as u64 * 3 / 2 {
            let whole = Trial::new(scene, 0..now)?;
            self.report(scene, whole.ranking.known(), whole.moments);
        }
        Ok(())
    }

    /// People cut their examples tightly or with rest around them, so each end is tried in turn
    /// from just inside the burst to well outside it.
    #[cfg_attr(on_demand, inline)]
    fn best_ends(&self, scene: &mut Scene<'_, 'a>, burst: &Moments) -> Result<Trial<'a>> {
        let (settled, now, tick) = (self.settled, scene.now, scene.habits.tick as i64);
        let before = |by: i64| burst.start.saturating_add_signed(-by).max(settled);
        let after = |by: i64| burst.end.saturating_add_signed(by).min(now);
        if let Some(margin) = scene.habits.manner.margin {
            return Trial::new(scene, before(margin as i64)..after(margin as i64));
        }
        let widest = (burst.end - burst.start) as i64 / MARGIN_DIVISOR as i64;
        let mut best = Trial::new(scene, burst.clone())?;
        for by in [-tick, -widest / 2, widest / 2, widest] {
            best.improve(scene, before(by)..best.moments.end)?;
        }
        for by in [-tick, -widest / 2, widest / 2, widest] {
            best.improve(scene, best.moments.start..after(by))?;
        }
        Ok(best)
    }

    /// A burst that is too long for one occurrence may begin with one, if that is a sure match.
    #[cfg_attr(on_demand, inline)]
    fn take_front(&mut self, scene: &mut Scene<'_, 'a>, burst: Moments) -> Result<()> {
        let [shortest, typical, longest, tick] =
            [scene.habits.shortest, scene.habits.typical, scene.habits.longest, scene.habits.tick]
                .map(|length| length as u64);
        let lasting = |length: u64| burst.start..burst.end.min(burst.start + length);
        let mut best = Trial::new(scene, lasting(typical))?;
        for length in [(shortest + typical) / 2, (typical + longest) / 2, longest] {
            best.improve(scene, lasting(length))?;
        }
        self.settled = burst.end.min(burst.start + tick.max(typical / 4));
        self.report(scene, best.ranking.known(), best.moments);
        Ok(())
    }

    fn report(&mut self, scene: &mut Scene<'_, 'a>, answer: Option<Candidate<'a>>, at: Moments) {
        if let Some(answer) = answer {
            self.settled = self.settled.max(at.end);
            (scene.report)(Event::new(answer, at));
        }
    }
}
