//! The frequent letters, pairs and longer runs of some sequences.

use core::cmp::Reverse;
use core::hash::Hash;
use std::collections::HashMap;
use std::string::String;
use std::vec::Vec;

use crate::error::{Error, Result, ensure, fits, within};
use crate::host::{BankBuf, MapBuf, zeroed};
use crate::map::Shape;
use crate::metric::Metric;
use crate::models::{Architecture, DerivedDistance, Level};
use crate::sequence::Alphabet;
use crate::sequence::vocabulary::Script;

/// A letter's channel plus one; 0 is any symbol that is not a letter.
pub(super) type Code = u16;

/// Mining reads about this many symbols, an equal share from the start of each sequence.
const MINED_SYMBOLS: usize = 1 << 22;

/// Templates for sequences: letters at level 1, frequent pairs at level 2, and so on.
///
/// If nine in ten symbols are A, C, G, T, U or N, the alphabet is [`Alphabet::DNA`].
///
/// ```
/// use ventral::host::{Dictionary, MapBuf, Run};
/// use ventral::{L2, distance};
///
/// let dictionary = Dictionary::mine(&["the cat", "then the hat"], &[16, 8, 4])?;
/// assert_eq!(dictionary.words(2)?[..2], ["he", "th"]);
///
/// let mut storage = Vec::new();
/// let model = dictionary.derived_distance(L2, &mut storage)?;
/// let features = |text| model.run::<f32>(&dictionary.spell(text)?);
/// let query = features("the hen")?;
/// assert!(distance(&query, &features("Then")?, L2)? < distance(&query, &features("a cat")?, L2)?);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dictionary {
    letters: Vec<char>,
    script: Script,
    levels: Vec<Level>,
    /// Each level's words back to back, the most frequent first.
    words: Vec<Vec<Code>>,
}

impl Dictionary {
    /// Mines up to `sizes[0]` letters, `sizes[1]` pairs and so on; among equally frequent words,
    /// the first in the alphabet. Levels end where no sequence is long enough.
    ///
    /// # Errors
    /// If there are no letters or no sizes, a size is 0, or `sizes[0]` is above 65,535.
    pub fn mine(sequences: &[impl AsRef<str>], sizes: &[usize]) -> Result<Self> {
        ensure!(!sizes.is_empty() && !sizes.contains(&0), Error::Empty);
        within("the number of letters", sizes[0], Code::MAX.into())?;
        let share = (MINED_SYMBOLS / sequences.len().max(1)).max(sizes.len());
        let samples = || sequences.iter().map(|text| text.as_ref().chars().take(share));

        let bases = samples().flatten().filter(|symbol| "ACGTUNacgtun".contains(*symbol)).count();
        let nucleotides = 10 * bases >= 9 * samples().flatten().count();
        let mut letters = if nucleotides {
            Alphabet::DNA.letters().to_vec()
        } else {
            most_frequent(samples().flatten().map(Alphabet::fold), sizes[0])
        };
        letters.sort_unstable();

        let visible = || samples().flatten().filter(|symbol| !symbol.is_whitespace());
        let script = match visible().filter(|symbol| symbol.is_alphabetic()).count() {
            _ if nucleotides => Script::Nucleotides,
            alphabetic if 2 * alphabetic > visible().count() => Script::Alphabetic,
            _ => Script::Symbols,
        };

        let mut dictionary = Self { letters, script, levels: Vec::new(), words: Vec::new() };
        let coded: Vec<Vec<_>> = samples().map(|text| dictionary.codes(text).collect()).collect();
        for (length, size) in (1..).zip(sizes) {
            let runs = coded.iter().flat_map(|codes| codes.windows(length));
            let words = most_frequent(runs.filter(|run| !run.contains(&0)), *size);
            if words.is_empty() {
                break;
            }
            dictionary.levels.push(Level::new(words.len(), 1, length));
            dictionary.words.push(words.concat());
        }
        ensure!(!dictionary.levels.is_empty(), Error::NoLetters);
        Ok(dictionary)
    }

    /// The letters.
    pub fn alphabet(&self) -> Alphabet<'_> {
        Alphabet::assemble(&self.letters, self.script == Script::Nucleotides)
    }

    /// Whether `text` has anything to be judged by. A space is no evidence, and where the sequences
    /// were mostly alphabetic, nor is a digit or a punctuation mark.
    pub fn has_a_letter_of(&self, text: &str) -> bool {
        text.chars()
            .any(|symbol| self.script.tells(symbol) && self.alphabet().index(symbol).is_some())
    }

    /// The sizes of the [derived distance](Self::derived_distance) on these words.
    pub fn architecture(&self) -> Architecture<'_> {
        Architecture { levels: &self.levels, channels: self.letters.len() }
    }

    /// The words of `length` letters, the most frequent first.
    ///
    /// # Errors
    /// If there is no such level.
    pub fn words(&self, length: usize) -> Result<Vec<String>> {
        Ok(self.coded_words(length)?.map(|word| self.decode(word)).collect())
    }

    /// `text` as a map of 1 x length x letters. Blanks make it as long as the longest word.
    ///
    /// # Errors
    /// If the map would be oversized.
    pub fn spell(&self, text: &str) -> Result<MapBuf<u8>> {
        self.spell_within(text, text.chars().count().max(self.levels.len()))
    }

    /// The words of `length` letters as templates, for a [`Layer`](crate::Layer) on
    /// [spelled](Self::spell) sequences.
    ///
    /// # Errors
    /// If there is no such level, or the bank would be oversized.
    pub fn templates(&self, length: usize) -> Result<BankBuf<u8>> {
        let maps = self.coded_words(length)?.map(|word| self.spell_word(word));
        BankBuf::pack(&maps.collect::<Result<Vec<_>>>()?)
    }

    /// The paper's model on these words, kept in `storage`: each level is compared through the
    /// features of the level below, and the last is pooled over the whole sequence. Firmware opens
    /// its [`words`](DerivedDistance::words) with the same [architecture](Self::architecture).
    ///
    /// # Errors
    /// If a level would be oversized.
    pub fn derived_distance<'a, M: Metric<u8>>(
        &'a self,
        metric: M,
        storage: &'a mut Vec<u8>,
    ) -> Result<DerivedDistance<'a, u8, M>> {
        let architecture = self.architecture();
        let longest = Shape::new(1, self.levels.len(), self.letters.len());
        let mut scratch = zeroed(architecture.checked_scratch::<u8>(longest, usize::MAX)?)?;
        *storage = zeroed(architecture.storage_bytes::<u8>())?;
        let patch = |below: usize, index: usize| {
            let length = below + 1;
            self.spell_word(&self.words[below][index * length..][..length])
        };
        DerivedDistance::from_patches(architecture, metric, storage, &mut scratch, patch)
    }

    pub(super) fn script(&self) -> Script {
        self.script
    }

    pub(super) fn letter(&self, code: Code) -> char {
        self.letters[usize::from(code) - 1]
    }

    fn codes(&self, text: impl Iterator<Item = char>) -> impl Iterator<Item = Code> {
        let alphabet = self.alphabet();
        text.map(move |symbol| alphabet.index(symbol).map_or(0, |index| index as Code + 1))
    }

    pub(super) fn coded_words(&self, length: usize) -> Result<core::slice::Chunks<'_, Code>> {
        ensure!(length > 0, Error::Empty);
        fits("the words' length", length, self.words.len())?;
        Ok(self.words[length - 1].chunks(length))
    }

    fn decode(&self, word: &[Code]) -> String {
        word.iter().map(|code| self.letter(*code)).collect()
    }

    fn spell_word(&self, word: &[Code]) -> Result<MapBuf<u8>> {
        self.spell_within(&self.decode(word), word.len())
    }

    fn spell_within(&self, text: &str, length: usize) -> Result<MapBuf<u8>> {
        let mut map = MapBuf::zeros(Shape::new(1, length, self.letters.len()))?;
        for (symbol, cell) in text.chars().zip(map.as_mut_slice().chunks_mut(self.letters.len())) {
            self.alphabet().write(symbol, cell);
        }
        Ok(map)
    }
}

fn most_frequent<T: Copy + Ord + Hash>(items: impl Iterator<Item = T>, most: usize) -> Vec<T> {
    let mut counts = HashMap::<T, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let mut ranked: Vec<_> =
        counts.into_iter().map(|(item, count)| (Reverse(count), item)).collect();
    ranked.sort_unstable();
    ranked.into_iter().take(most).map(|(_, item)| item).collect()
}
