//! From symbols to channels.

use crate::error::{Error, Result, ensure};

/// The letters that get a channel each. Upper and lower case are one letter.
///
/// ```
/// use ventral::sequence::Alphabet;
///
/// let vowels = Alphabet::new(&['a', 'e', 'i', 'o', 'u'])?;
/// assert_eq!((vowels.index('E'), vowels.index('x')), (Some(1), None));
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alphabet<'a> {
    letters: &'a [char],
    nucleotides: bool,
}

impl<'a> Alphabet<'a> {
    /// A, C, G and T. U counts as T, and an IUPAC ambiguity code such as N is shared evenly among
    /// the bases that it stands for.
    pub const DNA: Self = Self { letters: &['a', 'c', 'g', 't'], nucleotides: true };

    /// These letters, which must be in lower case and in ascending order.
    ///
    /// # Errors
    /// If they are not, or there are none.
    pub fn new(letters: &'a [char]) -> Result<Self> {
        ensure!(!letters.is_empty(), Error::Empty);
        ensure!(
            letters.is_sorted_by(|a, b| a < b)
                && letters.iter().all(|letter| Self::fold(*letter) == *letter),
            Error::Parameter("an alphabet's letters must be in lower case and ascending")
        );
        Ok(Self { letters, nucleotides: false })
    }

    #[cfg(feature = "std")]
    pub(crate) const fn assemble(letters: &'a [char], nucleotides: bool) -> Self {
        Self { letters, nucleotides }
    }

    /// The letters, in the order of their channels.
    pub const fn letters(&self) -> &'a [char] {
        self.letters
    }

    /// The channel of `symbol`, if it is exactly one letter.
    pub fn index(&self, symbol: char) -> Option<usize> {
        if self.nucleotides {
            let bases = bases(symbol);
            return bases.is_power_of_two().then(|| bases.ilog2() as usize);
        }
        self.letters.binary_search(&Self::fold(symbol)).ok()
    }

    /// Writes the cell of `symbol`, one element per letter. A foreign symbol is all zeros.
    pub(crate) fn write(&self, symbol: char, cell: &mut [u8]) {
        cell.fill(0);
        if let Some(index) = self.index(symbol) {
            cell[index] = u8::MAX;
        } else if self.nucleotides {
            let bases = bases(symbol);
            for (_, share) in cell.iter_mut().enumerate().filter(|(base, _)| bases >> base & 1 == 1)
            {
                *share = u8::MAX / bases.count_ones() as u8;
            }
        }
    }

    /// Through upper case, so that letters with two lower-case forms, such as sigma, get one.
    pub(crate) fn fold(symbol: char) -> char {
        if symbol.is_ascii() {
            return symbol.to_ascii_lowercase();
        }
        let mut upper = symbol.to_uppercase();
        let upper = if upper.len() == 1 { upper.next() } else { None };
        upper.unwrap_or(symbol).to_lowercase().next().unwrap_or(symbol)
    }
}

/// The bases that an IUPAC code stands for, one bit each.
fn bases(code: char) -> u8 {
    const A: u8 = 1;
    const C: u8 = 2;
    const G: u8 = 4;
    const T: u8 = 8;
    match code.to_ascii_uppercase() {
        'A' => A,
        'C' => C,
        'G' => G,
        'T' | 'U' => T,
        'R' => A | G,
        'Y' => C | T,
        'S' => C | G,
        'W' => A | T,
        'K' => G | T,
        'M' => A | C,
        'B' => C | G | T,
        'D' => A | G | T,
        'H' => A | C | T,
        'V' => A | C | G,
        'N' => A | C | G | T,
        _ => 0,
    }
}
