//! The latest moments, side by side, so that any window of them is one slice.

use super::Moments;

/// The moments of room beyond those that are held, so that these need not move at every tick.
pub const SLACK: usize = 8;

/// The current tick follows the held moments. When there is no room for the next, all move up.
pub struct History<'a> {
    words: &'a mut [u32],
    moment_words: usize,
    tick_words: usize,
    /// Where the words in use start and end, and the moments that have left.
    first: usize,
    used: usize,
    dropped: u64,
    /// The words that the current tick lacks.
    lacking: usize,
}

impl<'a> History<'a> {
    /// `words` holds at least one tick, and the [`SLACK`].
    pub fn new(words: &'a mut [u32], moment_words: usize, tick: usize) -> Self {
        let tick_words = tick * moment_words;
        Self { words, moment_words, tick_words, first: 0, used: 0, dropped: 0, lacking: tick_words }
    }

    /// Adds up to `count` words to the current tick, for the caller to fill.
    pub fn extend(&mut self, count: usize) -> &mut [u32] {
        let (start, count) = (self.used, count.min(self.lacking));
        (self.used, self.lacking) = (start + count, self.lacking - count);
        &mut self.words[start..self.used]
    }

    /// Whether the current tick is complete.
    pub fn is_full(&self) -> bool {
        self.lacking == 0
    }

    pub fn next_tick(&mut self) {
        let held = self.words.len() - SLACK * self.moment_words;
        let excess = (self.used - self.first + self.tick_words).saturating_sub(held);
        self.dropped += (excess / self.moment_words) as u64;
        (self.first, self.lacking) = (self.first + excess, self.tick_words);
        if self.used + self.tick_words > self.words.len() {
            self.words.copy_within(self.first..self.used, 0);
            (self.first, self.used) = (0, self.used - self.first);
        }
    }

    /// The whole moments so far.
    pub fn now(&self) -> u64 {
        self.dropped + ((self.used - self.first) / self.moment_words) as u64
    }

    /// Those of `moments` that are held.
    pub fn window(&self, moments: Moments) -> &[u32] {
        let word = |moment: u64| {
            let held = moment.min(self.now()).saturating_sub(self.dropped) as usize;
            self.first + held * self.moment_words
        };
        self.words.get(word(moments.start)..word(moments.end)).unwrap_or_default()
    }
}
