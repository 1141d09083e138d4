//! Events from samples as they arrive.
//!
//! ```text
//! samples -> moments -> history -> every tick: occurrences or states -> events
//! ```
//!
//! A *moment* is a sensor's reading or a slice of sound, and a *tick* is a fixed number of moments.
//! Everything is decided at ticks, so it cannot matter how the samples were cut into blocks. Both
//! ways of deciding end in the recogniser's own `classify`, on a window of the history.

mod activity;
mod bursts;
mod habits;
mod history;
mod occurrences;
mod sources;
mod states;

use core::fmt;
use core::ops::Range;

use habits::Habits;
use history::History;
use occurrences::Occurrences;
pub use sources::Streamed;
use sources::{Front, Window};
use states::States;

use crate::error::{Error, Result};
use crate::flash::{Flash, NoFlash};
use crate::memory::{Arena, room_for};
use crate::recognise::{Candidate, Confidence, Ranking, Recogniser};
use crate::recording::sound::mel::{self, Mel};
use crate::recording::{Reading, Signal, Sound};

/// Something that a [`Stream`] has recognised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Event<'a> {
    /// As it was taught.
    pub label: &'a str,
    /// How well it matches the label.
    pub confidence: Confidence,
    /// Its first reading, counted from 0 at the start of the stream.
    pub start: u64,
    /// The reading after its last.
    pub end: u64,
}

/// Takes samples in blocks of any size, and reports what a [`Recogniser`] was taught, in fixed memory.
///
/// Gestures and words are *occurrences*: each is reported once, when rest has followed it. If the
/// examples are steady signals, such as a motor's, they are *states*: each is reported when it has
/// begun, and [`state`](Self::state) tells the current one. Rest and steady noise give no event.
///
/// ```
/// use ventral::{Recogniser, Signal, Stream};
///
/// type Gestures<'a> = Recogniser<'a, Signal<'a, 1>>;
/// let swing = |height: f32| -> [f32; 50] { core::array::from_fn(|t| height * (t as f32 / 8.0).sin()) };
///
/// let (mut examples, mut scratch) = ([0; Gestures::memory_bytes(2, 8)], [0; Gestures::SCRATCH_BYTES]);
/// let mut gestures = Gestures::new().with_memory(&mut examples)?;
/// gestures.learn(&swing(1.0), "up", &mut scratch)?;
/// gestures.learn(&swing(-1.0), "down", &mut scratch)?;
///
/// let mut memory = [0; Stream::<Signal<1>>::memory_bytes(50)];
/// let (mut stream, mut seen) = (Stream::of_signal(&gestures, &mut memory)?, Vec::new());
/// for block in [[0.0; 50], swing(-0.9), [0.0; 50], swing(1.2), [0.0; 50]] {
///     stream.push(&block, |event| seen.push(event.label))?;
/// }
/// assert_eq!(seen, ["down", "up"]);
/// # Ok::<(), ventral::Error>(())
/// ```
pub struct Stream<'a, P, F = NoFlash> {
    recogniser: &'a Recogniser<'a, P, F>,
    front: Front<'a>,
    habits: Habits,
    history: History<'a>,
    watch: Watch<'a>,
    scratch: &'a mut [u8],
    strict: bool,
}

enum Watch<'a> {
    Occurrences(Occurrences<'a>),
    States(States<'a>),
}

impl<'a, const CHANNELS: usize, F: Flash> Stream<'a, Signal<'a, CHANNELS>, F> {
    /// The memory, at any address, for examples of up to `longest` readings. It includes the scratch.
    pub const fn memory_bytes(longest: usize) -> usize {
        Self::room(habits::most_moments(longest), CHANNELS, 0)
    }

    /// A stream of a sensor's readings, at the rate of the examples.
    ///
    /// # Errors
    /// If the recogniser has no examples, or `memory` is too small; the error says what would do.
    pub fn of_signal(
        recogniser: &'a Recogniser<'a, Signal<'a, CHANNELS>, F>,
        memory: &'a mut [u8],
    ) -> Result<Self> {
        Self::new(recogniser, None, memory)
    }
}

impl<'a, const MAX_RATE: u32, F: Flash> Stream<'a, Sound<MAX_RATE>, F> {
    /// The memory, at any address, for sound at `rate` and examples that last up to `milliseconds`
    /// without the silence around them. It includes the scratch.
    pub const fn memory_bytes(rate: u32, milliseconds: usize) -> usize {
        let moments = habits::most_moments(milliseconds / 10);
        Self::room(moments, mel::BANDS / 4, mel::window(rate))
    }

    /// A stream of sound at `rate` readings a second, which need not be the rate of the examples.
    ///
    /// # Errors
    /// If the rate is not from 8,000 to 96,000, the recogniser has no examples, or `memory` is too
    /// small; the error says what would do.
    pub fn of_sound(
        recogniser: &'a Recogniser<'a, Sound<MAX_RATE>, F>,
        rate: u32,
        memory: &'a mut [u8],
    ) -> Result<Self> {
        Self::new(recogniser, Some(recogniser.preset().mel(rate)?), memory)
    }
}

impl<'a, P: Streamed<'a>, F: Flash> Stream<'a, P, F> {
    const SCRATCH_BYTES: usize = Recogniser::<P>::SCRATCH_BYTES;

    /// The memory that is enough for this recogniser's examples, at any rate.
    pub fn memory_for(recogniser: &Recogniser<'a, P, F>) -> usize {
        Habits::of(recogniser)
            .map_or(0, |habits| Self::room(habits.held, habits.width, mel::BUFFER))
    }

    const fn room(moments: usize, moment_words: usize, pending: usize) -> usize {
        let held = moments.saturating_add(history::SLACK).saturating_mul(4 * moment_words);
        room_for(&[held, activity::ROWS * moment_words, 4 * pending, Self::SCRATCH_BYTES])
    }

    fn new(
        recogniser: &'a Recogniser<'a, P, F>,
        mel: Option<Mel>,
        memory: &'a mut [u8],
    ) -> Result<Self> {
        let habits = Habits::of(recogniser)
            .ok_or(Error::Parameter("a stream needs a recogniser that has learnt something"))?;
        let (width, pending) = (habits.width, mel.map_or(0, Mel::window));
        let needed = Self::room(habits.held, width, pending);
        let mut arena = Arena::memory(memory, needed)?;
        let words = arena.take((habits.held + history::SLACK) * width);
        let history = History::new(words, width, habits.tick);
        let levels = arena.take(activity::ROWS * width);
        let watch = if habits.steady {
            Watch::States(States::default())
        } else {
            Watch::Occurrences(Occurrences::new(levels, width))
        };
        let front = Front::new(mel, arena.take(pending));
        Ok(Self { recogniser, front, habits, history, watch, scratch: arena.rest(), strict: false })
    }

    /// Reports only occurrences that are [known](Ranking::known). That misses more of the taught
    /// ones, and lets fewer others through. States always have to be known.
    #[must_use]
    pub fn strict(self) -> Self {
        Self { strict: true, ..self }
    }

    /// Reports each state when it has ended, with its whole extent, as a log wants it.
    #[must_use]
    pub fn whole_states(mut self) -> Self {
        if let Watch::States(states) = &mut self.watch {
            states.report_ends = true;
        }
        self
    }

    /// Takes the next readings, and hands `report` each event that they complete. Bare samples may
    /// stop in the middle of a reading.
    ///
    /// # Errors
    /// If the block holds NaN or infinity, or has another number of channels. None of it is taken then.
    pub fn push<R: Reading>(
        &mut self,
        block: &[R],
        mut report: impl FnMut(Event<'a>),
    ) -> Result<()> {
        let mut rest = self.recogniser.preset().checked_block(block)?;
        while !rest.0.is_empty() {
            P::take(&mut self.front, &mut rest, &mut self.history, self.scratch)?;
            if self.history.is_full() {
                self.decide(false, &mut report)?;
                self.history.next_tick();
            }
        }
        Ok(())
    }

    /// Ends the stream, and reports what was waiting for rest to follow it.
    ///
    /// # Errors
    /// As the recogniser's `classify`.
    pub fn finish(mut self, mut report: impl FnMut(Event<'a>)) -> Result<()> {
        self.decide(true, &mut report)
    }

    /// The state that a steady signal is in, from its start until now. It is `None` at rest, in a
    /// state that was never taught, and always for gestures and words.
    pub fn state(&self) -> Option<Event<'a>> {
        match &self.watch {
            Watch::States(states) => states.current().map(|event| self.front.in_readings(event)),
            Watch::Occurrences(_) => None,
        }
    }

    fn decide(&mut self, ended: bool, report: &mut dyn FnMut(Event<'a>)) -> Result<()> {
        let Self { recogniser, front, habits, history, watch, scratch, strict } = self;
        let mut scene = Scene {
            habits,
            now: history.now(),
            ended,
            levels: &|moments, levels| P::levels(history.window(moments), habits, levels),
            classify: &mut |moments| recogniser.classify(&Window(history.window(moments)), scratch),
            report: &mut |event| report(front.in_readings(event)),
        };
        match watch {
            Watch::Occurrences(occurrences) => occurrences.decide(&mut scene, *strict),
            Watch::States(states) => states.decide(&mut scene),
        }
    }
}

impl<P, F> fmt::Debug for Stream<'_, P, F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Stream").field("habits", &self.habits).finish_non_exhaustive()
    }
}

/// Moments, counted from the start of the stream.
type Moments = Range<u64>;

/// What a decision has to go on, whatever the preset. Its events are in moments.
struct Scene<'s, 'a> {
    habits: &'s Habits,
    /// The moments so far.
    now: u64,
    /// Whether no more will come.
    ended: bool,
    /// Writes how much is going on in each channel or group of bands.
    levels: &'s dyn Fn(Moments, &mut [u8]),
    classify: &'s mut dyn FnMut(Moments) -> Result<Ranking<'a>>,
    report: &'s mut dyn FnMut(Event<'a>),
}

impl<'a> Event<'a> {
    fn new(Candidate { label, confidence }: Candidate<'a>, moments: Moments) -> Self {
        Self { label, confidence, start: moments.start, end: moments.end }
    }
}

/// The best label, unless it is far from [known](Ranking::known). That something happened at all is
/// evidence which the recogniser has not seen.
fn plausible<'a>(ranking: &Ranking<'a>) -> Option<Candidate<'a>> {
    let bar = ranking.bar().thousandths() * 7 / 10;
    ranking.best().filter(|best| best.confidence.thousandths() >= bar && !ranking.other_wins())
}
