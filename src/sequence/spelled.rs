//! A sequence held in place.

use super::Alphabet;
use crate::error::{Error, Result, ensure, same};
use crate::map::{AsMap, MapView, Shape};

/// Up to `CAPACITY` symbols of an alphabet of `LETTERS`, as a map of 1 x length x `LETTERS`.
///
/// ```
/// use ventral::AsMap;
/// use ventral::sequence::{Alphabet, Sequence};
///
/// let mut read = Sequence::<4, 100>::spell(Alphabet::DNA, "Ac")?;
/// read.push('R')?;
/// assert_eq!(read.view().row(0), [255, 0, 0, 0, 0, 255, 0, 0, 127, 0, 127, 0]);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sequence<'a, const LETTERS: usize, const CAPACITY: usize> {
    alphabet: Alphabet<'a>,
    cells: heapless::Vec<[u8; LETTERS], CAPACITY>,
}

impl<'a, const LETTERS: usize, const CAPACITY: usize> Sequence<'a, LETTERS, CAPACITY> {
    /// The longest such sequence, for sizing scratch.
    pub const LONGEST: Shape = Shape::new(1, CAPACITY, LETTERS);

    /// The symbols of `text`, which may be empty.
    ///
    /// # Errors
    /// If the alphabet has not `LETTERS` letters, or the text is too long.
    pub fn spell(alphabet: Alphabet<'a>, text: &str) -> Result<Self> {
        same("the number of letters in the alphabet", LETTERS, alphabet.letters().len())?;
        let mut sequence = Self { alphabet, cells: heapless::Vec::new() };
        text.chars().try_for_each(|symbol| sequence.push(symbol))?;
        Ok(sequence)
    }

    /// Adds a symbol at the end.
    ///
    /// # Errors
    /// [`Error::Full`]; the sequence is then unchanged.
    pub fn push(&mut self, symbol: char) -> Result<()> {
        let mut cell = [0; LETTERS];
        self.alphabet.write(symbol, &mut cell);
        ensure!(self.cells.push(cell).is_ok(), Error::Full { capacity: CAPACITY });
        Ok(())
    }

    /// Removes every symbol.
    pub fn clear(&mut self) {
        self.cells.clear();
    }

    /// How many symbols it holds.
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }
}

impl<const LETTERS: usize, const CAPACITY: usize> AsMap for Sequence<'_, LETTERS, CAPACITY> {
    type Element = u8;

    #[inline]
    fn view(&self) -> MapView<'_, u8> {
        MapView::packed(self.cells.as_flattened(), Shape::new(1, self.len(), LETTERS))
    }
}
