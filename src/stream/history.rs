//! The latest moments, side by side, so that any window of them is one slice.

use super::Moments;

/// The current tick fills the end of the words. When it is complete, all move up by a tick.
pub struct History<'a> {
    words: &'a mut [u32],
    moment_words: usize,
    tick_words: usize,
    /// The words in use, and the moments that have left.
    used: usize,
    dropped: u64,
    /// The words that the current tick lacks.
    lacking: usize,
}

impl<'a> History<'a> {
    /// `words` holds at least one tick.
    pub fn new(words: &'a mut [u32], moment_words: usize, tick: usize) -> Self {
        let tick_words = tick * moment_words;
        Self { words, moment_words, tick_words, used: 0, dropped: 0, lacking: tick_words }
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
        let excess = (self.used + self.tick_words).saturating_sub(self.words.len());
        self.words.copy_within(excess..self.used, 0);
        self.dropped += (excess / self.moment_words) as u64;
        (self.used, self.lacking) = (self.used - excess, self.tick_words);
    }

    /// The whole moments so far.
    pub fn now(&self) -> u64 {
        self.dropped + (self.used / self.moment_words) as u64
    }

    /// Those of `moments` that are held.
    pub fn window(&self, moments: Moments) -> &[u32] {
        let word = |moment: u64| {
            (moment.clamp(self.dropped, self.now()) - self.dropped) as usize * self.moment_words
        };
        self.words.get(word(moments.start)..word(moments.end)).unwrap_or_default()
    }
}
