//! Giving sketches to the records of a file that has none, once it has learnt something.

use core::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::memory::Memory;
use super::preset::Preset;
use super::recogniser::Recogniser;
use super::records::{Layout, Place};
use crate::error::Result;
use crate::flash::Flash;
use crate::format::VERSION;

/// The first version whose records have sketches.
pub const SKETCHED: u32 = 4;

impl<'a, P: Preset<'a>, F: Flash> Recogniser<'a, P, F> {
    /// Without the room, or if flash fails, the records stay as they are. `sketch` is room for one.
    #[cold]
    pub(super) fn add_sketches(&mut self, sketch: &mut [u8]) -> Result<()> {
        let (old, used) = (self.layout(), self.memory.words().len());
        let new = Layout { feature_words: old.feature_words, ..Self::LAYOUT };
        let (slack, preset) = (self.records().count() * new.sketch_words, &self.preset);
        if let Memory::Flash(flash, log) = &mut self.memory {
            let sketch = core::cell::RefCell::new(sketch);
            let outcome = Self::with_bare_model(preset, VERSION, |model| {
                log.rewrite(flash, model, Place::START, &|words, place, sink| {
                    let ([head, rest], next) = halves([old, new], words, place)?;
                    let (rest, sketch) = (cast_slice(&words[rest]), &mut sketch.borrow_mut());
                    preset.sketch(&rest[..4 * new.feature_words], 0, sketch);
                    [cast_slice(&words[head]), sketch, rest].into_iter().for_each(sink);
                    Some(next)
                })
            });
            if outcome != Ok(true) {
                return Ok(());
            }
        } else {
            let Ok(Some(words)) = self.memory.resize(used + slack) else { return Ok(()) };
            // The old records move to the end, so that the new ones never catch up with them.
            move_words(words, 0..used, slack);
            let (mut place, mut end) = (Place { word: slack, originals: 0 }, 0);
            while let Some(([head, rest], next)) = halves([old, new], words, place) {
                let sketch_at = end + head.len();
                move_words(words, head, end);
                (place, end) = (next, sketch_at + new.sketch_words + rest.len());
                move_words(words, rest, sketch_at + new.sketch_words);
                let (sketch, rest) = words[sketch_at..].split_at_mut(new.sketch_words);
                preset.sketch(cast_slice(&rest[..new.feature_words]), 0, cast_slice_mut(sketch));
            }
            self.memory.resize(end)?;
        }
        self.version = VERSION;
        self.recount()
    }
}

/// The words of a record that come before its sketch and after it, and the next place.
#[inline]
fn halves([old, new]: [Layout; 2], words: &[u32], at: Place) -> Option<([Range<usize>; 2], Place)> {
    let (record, next) = old.read(words, at)?;
    let links = if record.is_repeat { 0 } else { new.link_words(record.index) };
    let (spot, rest) = (old.spot(words, &record), new.feature_words + links);
    let head = record.words_in(new, record.index) - new.sketch_words - rest;
    Some(([spot - head..spot, spot..spot + rest], next))
}

/// `copy_within` would link 1.5 KB of `memmove` into firmware.
#[inline]
fn move_words(words: &mut [u32], from: Range<usize>, to: usize) {
    for done in 0..from.len() {
        let at = if to < from.start { done } else { from.len() - 1 - done };
        words[to + at] = words[from.start + at];
    }
}
