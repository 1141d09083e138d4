//! Counting a sequence's letters, pairs and triples, by tables that are used in place.
//!
//! A longer word is a shorter one and a letter. Each word's continuations are a sparse row by letter,
//! and the rows are interleaved in one array, each at its own offset. So a search is two loads and a
//! comparison, with none of a hash table's collisions for a CPU to mispredict.

use bytemuck::cast_slice;

use super::Alphabet;

/// A word's number. Letters come first, the most frequent first.
pub(crate) type Word = u16;

/// A word or symbol that is not in the vocabulary.
pub(crate) const ABSENT: Word = Word::MAX;
/// The most letters, pairs and triples.
pub(crate) const MOST_WORDS: [usize; 3] = [4096, 8192, 16384];

/// What the examples mostly consisted of, which decides what counts as a letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Script {
    Symbols,
    Alphabetic,
    Nucleotides,
}

impl Script {
    /// Whether sharing this symbol says anything. A space does not, nor does punctuation in prose.
    pub fn tells(self, symbol: char) -> bool {
        if self == Self::Symbols { !symbol.is_whitespace() } else { symbol.is_alphabetic() }
    }
}

/// No contents can make a search panic or go on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vocabulary<'a> {
    pub script: Script,
    ascii: &'a [Word],
    /// The other letters in ascending order, each with its word.
    others: &'a [[u32; 2]],
    offsets: &'a [u32],
    /// A word, and what it becomes with the letter that leads here from its offset.
    slots: &'a [[Word; 2]],
}

impl<'a> Vocabulary<'a> {
    /// The one at the start of `words`, which move past it.
    #[inline]
    pub fn take(words: &mut &'a [u32]) -> Option<Self> {
        let [script, others, offsets, slots] =
            words.split_off(..4)?.first_chunk()?.map(|size| size as usize);
        Some(Self {
            script: *[Script::Symbols, Script::Alphabetic, Script::Nucleotides].get(script)?,
            ascii: cast_slice(words.split_off(..128 / 2)?),
            others: words.split_off(..others.checked_mul(2)?)?.as_chunks().0,
            offsets: words.split_off(..offsets)?,
            slots: cast_slice(words.split_off(..slots)?),
        })
    }

    #[inline]
    fn letter(&self, symbol: char) -> Word {
        self.ascii.get(symbol as usize).copied().unwrap_or_else(|| self.other_letter(symbol))
    }

    fn other_letter(&self, symbol: char) -> Word {
        let symbol = Alphabet::fold(symbol) as u32;
        let found = self.others.binary_search_by_key(&symbol, |[letter, _]| *letter);
        // A few letters, such as the Kelvin sign, fold to ASCII.
        let ascii = self.ascii.get(symbol as usize).copied();
        found.map_or(ascii.unwrap_or(ABSENT), |index| self.others[index][1] as Word)
    }

    #[inline]
    fn longer(&self, start: Word, letter: Word) -> Word {
        let Some(offset) = self.offsets.get(usize::from(start)) else { return ABSENT };
        match self.slots.get((*offset as usize).wrapping_add(letter.into())) {
            Some(&[owner, word]) if owner == start => word,
            _ => ABSENT,
        }
    }

    /// Adds each word's occurrences to `counts`, and hands `take` each symbol's letter. Returns
    /// whether any letter [tells](Script::tells).
    #[inline]
    pub fn count(&self, text: &str, counts: &mut [u32], mut take: impl FnMut(Word)) -> bool {
        let (mut last, mut pair, mut tells) = (ABSENT, ABSENT, false);
        for symbol in text.chars() {
            let letter = self.letter(symbol);
            let words = [letter, self.longer(last, letter), self.longer(pair, letter)];
            for word in words {
                if let Some(count) = counts.get_mut(usize::from(word)) {
                    *count = count.saturating_add(1);
                }
            }
            tells = tells || letter != ABSENT && self.script.tells(symbol);
            [last, pair, _] = words;
            take(letter);
        }
        tells
    }
}
