//! A dictionary as the tables that count its words.

use std::collections::HashMap;
use std::vec::Vec;

use bytemuck::pod_collect_to_vec;

use super::dictionary::{Code, Dictionary};
use crate::error::Result;
use crate::sequence::vocabulary::{ABSENT, Word};

const FREE: [Word; 2] = [ABSENT; 2];
/// How far back from the end a word's continuations look for gaps to lie in.
const SEARCHED_SLOTS: usize = 4096;

/// What a `Vocabulary` is taken from, and the length of each of its words.
#[cfg_attr(on_demand, inline)]
pub(super) fn pack(dictionary: &Dictionary) -> Result<(Vec<u32>, Vec<usize>)> {
    let (mut words, mut lengths) = (HashMap::<&[Code], Word>::new(), Vec::new());
    let mut continuations = Vec::<Vec<(usize, Word)>>::new();
    for length in 1..=dictionary.architecture().levels.len() {
        for codes in dictionary.coded_words(length)? {
            let (word, (start, last)) = (lengths.len() as Word, codes.split_at(length - 1));
            if let (Some(&start), Some(&last)) = (words.get(start), words.get(last)) {
                continuations.resize(continuations.len().max(usize::from(start) + 1), Vec::new());
                continuations[usize::from(start)].push((last.into(), word));
            } else if length > 1 {
                // Its start was too rare to be mined, so no search would reach it.
                continue;
            }
            words.insert(codes, word);
            lengths.push(length);
        }
    }
    let alphabet = dictionary.alphabet();
    let letter = |symbol: char| {
        let word = alphabet.index(symbol).and_then(|index| words.get(&[index as Code + 1][..]));
        word.copied().unwrap_or(ABSENT)
    };
    let ascii: Vec<_> = ('\0'..='\x7f').map(letter).collect();
    let others = alphabet.letters().iter().filter(|symbol| !symbol.is_ascii());
    let others: Vec<_> =
        others.flat_map(|&symbol| [symbol.into(), letter(symbol).into()]).collect();
    let (offsets, slots) = interleave(&continuations);

    let head = [dictionary.script() as usize, others.len() / 2, offsets.len(), slots.len()];
    let parts = [
        head.map(|size| size as u32).into(),
        pod_collect_to_vec(&ascii),
        others,
        offsets,
        pod_collect_to_vec(&slots),
    ];
    Ok((parts.concat(), lengths))
}

/// Each word's offset, the first at which all of its continuations find free slots, and the slots.
fn interleave(continuations: &[Vec<(usize, Word)>]) -> (Vec<u32>, Vec<[Word; 2]>) {
    let (mut offsets, mut slots) = (Vec::new(), Vec::new());
    for (start, row) in (0..).zip(continuations) {
        let is_free = |slot: usize| slots.get(slot).is_none_or(|held| *held == FREE);
        let offset = (slots.len().saturating_sub(SEARCHED_SLOTS)..slots.len())
            .find(|offset| row.iter().all(|(letter, _)| is_free(offset + letter)))
            .unwrap_or(slots.len());
        for &(letter, word) in row {
            slots.resize(slots.len().max(offset + letter + 1), FREE);
            slots[offset + letter] = [start, word];
        }
        offsets.push(offset as u32);
    }
    (offsets, slots)
}
