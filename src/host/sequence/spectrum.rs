//! How often each word of a dictionary occurs, by one histogram cell per word.

use std::vec::Vec;

use bytemuck::cast_slice;

use super::dictionary::{Code, Dictionary};
use crate::error::Result;
use crate::host::{BankBuf, Run};
use crate::kernels::activate::Activation;
use crate::layer::{Cells, Global, Layer, Mean};
use crate::map::{MapView, Shape};
use crate::metric::L2;
use crate::templates::AsBank;

/// Windows that are counted at once, so that scratch does not grow with the sequence.
const STRETCH: usize = 512;
/// Words on a page.
const PAGE: usize = 256;

/// Fires on any distance but 0. The least between two words is far above this threshold.
const DIFFERS: Cells = Cells { first_offset: -1e-6, ..Cells::single(Activation::Step) };

/// Each level's words in alphabetical order, page by page. A window can only equal a word on one
/// page, so it is compared with no other.
#[derive(Clone, Debug)]
pub(super) struct Spectrum {
    levels: Vec<Vec<Page>>,
    len: usize,
}

#[derive(Clone, Debug)]
struct Page {
    /// Its first word, and that word's index among all.
    heading: Vec<Code>,
    start: usize,
    words: BankBuf<u8>,
}

/// One cell per word. Counting asks only whether a distance is 0, so a symbol can be the two bytes
/// of its code, where a spelled one takes a byte for every letter of the alphabet.
fn as_map(words: &[Code], length: usize) -> MapView<'_, u8> {
    MapView::packed(
        cast_slice(words),
        Shape::new(1, words.len() / length, length * size_of::<Code>()),
    )
}

impl Spectrum {
    pub fn new(dictionary: &Dictionary) -> Result<Self> {
        let (mut levels, mut len) = (Vec::new(), 0);
        for length in 1..=dictionary.architecture().levels.len() {
            let mut words: Vec<_> = dictionary.coded_words(length)?.collect();
            words.sort_unstable();
            let pages = words.chunks(PAGE).zip((len..).step_by(PAGE)).map(|(words, start)| {
                let maps: Vec<_> = words.iter().map(|word| as_map(word, length)).collect();
                Ok(Page { heading: words[0].to_vec(), start, words: BankBuf::pack(&maps)? })
            });
            levels.push(pages.collect::<Result<_>>()?);
            len += words.len();
        }
        Ok(Self { levels, len })
    }

    /// The words of all levels.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Each word's length.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        let pages = self.levels.iter().flatten();
        pages.flat_map(|page| {
            core::iter::repeat_n(page.heading.len(), page.words.bank().shape().count)
        })
    }

    /// Adds the occurrences in `codes` to `counts`, which has an element per word.
    pub fn count(&self, codes: &[Code], counts: &mut [f32]) -> Result<()> {
        let (mut routed, mut gathered) = (Vec::new(), Vec::new());
        for (length, pages) in (1..=codes.len()).zip(&self.levels) {
            let page_of =
                |window: &[Code]| pages[1..].partition_point(|page| *page.heading <= *window);
            for first in (0..=codes.len() - length).step_by(STRETCH) {
                routed.clear();
                routed.extend(
                    codes[first..]
                        .windows(length)
                        .take(STRETCH)
                        .map(|window| (page_of(window), window)),
                );
                routed.sort_unstable_by_key(|(page, _)| *page);
                for windows in routed.chunk_by(|a, b| a.0 == b.0) {
                    gathered.clear();
                    gathered.extend(windows.iter().flat_map(|(_, window)| *window));
                    let page = &pages[windows[0].0];
                    let layer = Layer::new(&page.words, L2).cells(DIFFERS).pool(Mean, Global);
                    let shares = layer.run::<f32>(&as_map(&gathered, length))?;
                    for (count, differing) in counts[page.start..].iter_mut().zip(shares.as_slice())
                    {
                        *count += ((1.0 - differing) * windows.len() as f32 + ROUNDER) - ROUNDER;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Adding this and taking it off again rounds to a whole number, on vectors.
const ROUNDER: f32 = (1 << 23) as f32;

#[cfg(test)]
mod tests {
    use std::string::String;

    use super::*;
    use crate::Random;

    #[test]
    fn counts_are_exact_across_pages_and_stretches() {
        let random = &mut Random::new(0);
        let mut text = |letters: usize| -> String {
            (0..3000).map(|_| char::from(b'a' + random.below(letters) as u8)).collect()
        };
        let dictionary = Dictionary::mine(&[text(18)], &[18, 300, 700]).unwrap();
        let codes: Vec<_> = dictionary.codes(text(20).chars()).collect();
        let expected = (1..=3).flat_map(|length| {
            let mut words: Vec<_> = dictionary.coded_words(length).unwrap().collect();
            words.sort_unstable();
            words
        });
        let expected = expected
            .map(|word| codes.windows(word.len()).filter(|run| *run == word).count() as f32);

        let spectrum = Spectrum::new(&dictionary).unwrap();
        let mut counts = std::vec![0.0; spectrum.len()];
        spectrum.count(&codes, &mut counts).unwrap();
        assert_eq!(counts, expected.collect::<Vec<_>>());
    }
}
