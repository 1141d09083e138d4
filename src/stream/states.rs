//! Steady signals: windows that overlap by half, and the runs of them that have one label.

use super::{Event, Scene, plausible};
use crate::error::Result;
use crate::recording::sensor::MOST_CHANNELS;

/// The windows in a row that must fail to show a state for it to end without a successor.
const LAPSES: u8 = 3;

#[derive(Default)]
pub struct States<'a> {
    pub report_ends: bool,
    current: Option<Event<'a>>,
    lapses: u8,
    /// The last window, if it showed another state, and whether that was known.
    challenger: Option<(Event<'a>, bool)>,
    /// Where the last state ended.
    settled: u64,
}

impl<'a> States<'a> {
    pub fn current(&self) -> Option<Event<'a>> {
        self.current
    }

    #[cfg_attr(on_demand, inline)]
    pub fn decide(&mut self, scene: &mut Scene<'_, 'a>) -> Result<()> {
        let window = scene.now.saturating_sub(scene.habits.typical as u64)..scene.now;
        let is_whole = scene.now >= scene.habits.typical as u64;
        let is_new = !scene.ended || !scene.now.is_multiple_of(scene.habits.tick as u64);
        if is_new && (is_whole || scene.ended && scene.now >= scene.habits.tick as u64) {
            let mut levels = [0; MOST_CHANNELS];
            (scene.levels)(window.clone(), &mut levels);
            let is_at_rest = levels.iter().all(|level| *level < scene.habits.faintest());
            let ranking =
                if is_at_rest { <_>::default() } else { (scene.classify)(window.clone())? };
            let seen = plausible(&ranking).map(|seen| Event::new(seen, window));
            self.follow(scene, seen, ranking.known().is_some());
        }
        if scene.ended {
            // No second window will come to confirm it.
            if let (None, Some((only, true))) = (self.current, self.challenger) {
                self.change(scene, Some(only));
            }
            self.change(scene, None);
        }
        Ok(())
    }

    /// A state begins when two windows in a row show it, since one that spans a change may show anything.
    #[cfg_attr(on_demand, inline)]
    fn follow(&mut self, scene: &mut Scene<'_, 'a>, seen: Option<Event<'a>>, is_known: bool) {
        let challenger = self.challenger.take();
        match (seen, &mut self.current, challenger) {
            (Some(seen), Some(current), _) if seen.label == current.label => {
                (*current, self.lapses) = (Event { start: current.start, ..seen }, 0);
            }
            (Some(seen), _, Some((last, was_known)))
                if seen.label == last.label && (is_known || was_known) =>
            {
                self.change(scene, Some(Event { start: last.start, ..seen }));
            }
            _ => {
                self.challenger = seen.map(|seen| (seen, is_known));
                self.lapses += 1;
                if self.lapses == LAPSES {
                    self.change(scene, None);
                }
            }
        }
    }

    #[cfg_attr(on_demand, inline)]
    fn change(&mut self, scene: &mut Scene<'_, 'a>, next: Option<Event<'a>>) {
        if let Some(mut ended) = self.current {
            // Where the two states' windows overlap, each gets half.
            ended.end =
                next.map_or(ended.end, |next| ended.end.min(ended.end.midpoint(next.start)));
            self.settled = ended.end;
            if self.report_ends {
                (scene.report)(ended);
            }
        }
        self.current = next.map(|next| Event { start: next.start.max(self.settled), ..next });
        self.lapses = 0;
        if let (Some(begun), false) = (self.current, self.report_ends) {
            (scene.report)(begun);
        }
    }
}
