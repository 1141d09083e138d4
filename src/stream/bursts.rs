//! Cutting activity into bursts that are each about as long as an example.

use super::activity::{Activity, Ticks};
use super::{Moments, Scene};
use crate::recording::decibels::levels;
use crate::recording::sensor::rest::MARGIN_DIVISOR;

/// How far the bar is lifted to part occurrences that drift or noise has joined.
const LIFTS: [u8; 4] = [0, levels(3), levels(6), levels(9)];
/// The ticks of quiet that part occurrences which follow each other closely.
const HASTE: u32 = 1;

pub enum Next {
    /// It may be one occurrence. Its last trace in the activity ends at `faded`.
    Single { moments: Moments, faded: u64 },
    /// It is too long for that, and nothing parts it.
    Overlong(Moments),
}

/// The first and the last active tick, counted back from the latest.
#[derive(Clone, Copy)]
struct Burst {
    first: u32,
    last: u32,
}

/// The earliest burst after the moment `settled`, unless it is still going on.
#[cfg_attr(on_demand, inline)]
pub fn next_burst(activity: &Activity, scene: &Scene, settled: u64) -> Option<Next> {
    let (habits, now, tick) = (scene.habits, scene.now, scene.habits.tick as u64);
    // A burst that began this many ticks ago is about to leave the history.
    let margin = habits.manner.margin.unwrap_or(habits.longest / MARGIN_DIVISOR);
    let reach = (habits.held - margin) / habits.tick;
    let open = ((now - settled) / tick).min(reach as u64) as usize;
    let gate = habits.weakest.saturating_sub(habits.manner.range);
    let bars = activity.bars(open, gate, habits.faintest())?;
    let prominent = activity.above(open, &bars.prominent);

    let start = |burst: Burst| now - u64::from(burst.first + 1) * tick;
    let end = |burst: Burst| now - u64::from(burst.last) * tick;
    // A measurement is active for as long as any of its ticks is.
    let lag = (habits.manner.smoothing as u64 - 1) * tick;
    let len = |burst: Burst| {
        (end(burst) - start(burst)).saturating_sub(lag.min(now - end(burst))).max(tick)
    };

    let mut overlong = None;
    for (patience, lift) in
        [habits.patience as u32, HASTE].into_iter().flat_map(|p| LIFTS.map(|l| (p, l)))
    {
        let active = activity.above(open, &bars.active.map(|bar| bar.saturating_add(lift)));
        let is_over = |burst: Burst| scene.ended || burst.last >= patience;
        let matters = |burst: &Burst| {
            let is_prominent = (prominent & latest(burst.first + 1)) >> burst.last != 0;
            is_prominent && (!is_over(*burst) || 2 * len(*burst) >= habits.shortest as u64)
        };
        let Some(burst) = bursts(active, patience).find(matters) else {
            overlong.as_ref()?;
            continue;
        };
        if !is_over(burst) && burst.first as usize + 1 < reach {
            return None;
        } else if is_over(burst) && len(burst) <= habits.longest as u64 * 7 / 5 {
            let moments = start(burst)..start(burst) + len(burst);
            return Some(Next::Single { moments, faded: end(burst) });
        }
        overlong.get_or_insert(start(burst)..end(burst));
    }
    overlong.map(Next::Overlong)
}

/// The latest `count` ticks.
fn latest(count: u32) -> Ticks {
    Ticks::MAX.checked_shl(count).map_or(Ticks::MAX, |earlier| !earlier)
}

/// The runs of active ticks that have no quiet of `patience` ticks in them, earliest first.
#[cfg_attr(on_demand, inline)]
fn bursts(mut active: Ticks, patience: u32) -> impl Iterator<Item = Burst> {
    core::iter::from_fn(move || {
        let first = active.checked_ilog2()?;
        let mut last = first;
        while let Some(next) = active.checked_ilog2().filter(|next| last - next <= patience) {
            (last, active) = (next, active & latest(next));
        }
        Some(Burst { first, last })
    })
}
