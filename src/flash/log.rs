//! Changing what a region holds, so that a power cut at any moment leaves one half whole.

use bytemuck::cast_slice;

use super::Flash;
use super::entry::{self, Sink, Source, entry_at, span, words_of};
use super::survey::{HEADER_WORDS, Half};
use crate::error::{Error, FlashError, Result, ensure};
use crate::format::{Contents, MAX_WRITE_SIZE};

/// Hands a sink the record at a place, given the live records, and returns the next place; or
/// returns `None` after the last. It may hand over nothing, which leaves that record out.
pub type Copier<'c, Place> = dyn Fn(&[u32], Place, &mut Sink) -> Option<Place> + 'c;

/// What is known of a region.
pub struct Log {
    /// Before the first write it is an empty second half, so that the first half comes next.
    live: Half,
    /// Whether the next record may follow the last. It may not after any failure, as the flash may
    /// then hold half an entry, or a newer half that only seemed to fail.
    can_append: bool,
}

const fn common_multiple(a: usize, b: usize) -> usize {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    a / divisor * b
}

const fn unit_words(write_size: usize) -> usize {
    common_multiple(write_size, 4) / 4
}

impl Log {
    /// The bytes of a region for a model file of `model_bytes` and `records` of `record_words` in all.
    pub const fn region_bytes(
        [model_bytes, records, record_words]: [usize; 3],
        write_size: usize,
        erase_size: usize,
    ) -> usize {
        let unit = unit_words(write_size);
        let fixed = span(HEADER_WORDS, unit) + span(model_bytes / 4, unit);
        let framing = records.saturating_mul(span(0, 1) + unit - 1);
        let half = fixed.saturating_add(framing).saturating_add(record_words).saturating_mul(4);
        let sector = common_multiple(erase_size, 4 * unit);
        half.div_ceil(sector).saturating_mul(2 * sector)
    }

    /// Reads the region, and writes nothing.
    #[cfg_attr(chip, inline)]
    pub fn open(flash: &dyn Flash) -> Result<Self> {
        let (words, write_size, erase_size) =
            (words_of(flash), flash.write_size(), flash.erase_size());
        let is_usable = (1..=MAX_WRITE_SIZE).contains(&write_size) && erase_size > 0;
        ensure!(is_usable, Error::Flash(FlashError::Geometry));
        let unit_words = unit_words(write_size);
        let sector_words = common_multiple(erase_size, 4 * unit_words) / 4;
        let half = words.len() / 2 / sector_words * sector_words;
        ensure!(half > 0, Error::Flash(FlashError::Geometry));
        let Some(live) = Half::live(words)? else {
            let live = Half { start: half, words: half, unit_words, generation: 0, records: 0..0 };
            return Ok(Self { live, can_append: false });
        };
        let is_in_place = live.start == 0 || live.start == half;
        let is_same = is_in_place && (live.words, live.unit_words) == (half, unit_words);
        ensure!(is_same, Error::Flash(FlashError::Moved));
        Ok(Self { can_append: live.has_clean_tail(words), live })
    }

    /// The model file that the records belong to, if anything was ever written.
    pub fn model<'f>(&self, flash: &'f dyn Flash) -> Option<&'f [u8]> {
        (self.live.records.end > 0).then(|| self.live.model(words_of(flash)))
    }

    /// The records' entries.
    #[inline]
    pub fn records<'f>(&self, flash: &'f impl Flash) -> &'f [u32] {
        words_of(flash).get(self.live.records.clone()).unwrap_or_default()
    }

    #[inline]
    pub const fn unit_words(&self) -> usize {
        self.live.unit_words
    }

    /// Makes the next change write the model file anew.
    pub const fn outdate_model(&mut self) {
        self.can_append = false;
    }

    /// Adds a record, or returns false if there is no room for it.
    #[cfg_attr(chip, inline)]
    pub fn append(
        &mut self,
        flash: &mut dyn Flash,
        model: &Contents,
        record: &dyn Fn(&mut Sink),
    ) -> Result<bool> {
        let Half { start, words, unit_words, ref records, .. } = self.live.clone();
        let source: &Source = &|_, sink| record(sink);
        if core::mem::take(&mut self.can_append) {
            if records.end + span(entry::len_of(flash, source), unit_words) > start + words {
                self.can_append = true;
                return Ok(false);
            }
            // After a failure the other half may still do.
            if let Ok(end) = entry::write(flash, (records.end, unit_words), source) {
                (self.live.records.end, self.can_append) = (end, true);
                return Ok(true);
            }
        }
        self.rewrite(flash, model, 0, &|records, at, sink| {
            match entry_at(records, at, unit_words) {
                Some((earlier, next)) => {
                    sink(cast_slice(earlier));
                    return Some(next);
                }
                None if at == records.len() => record(sink),
                None => return None,
            }
            Some(at + 1)
        })
    }

    /// Replaces all records by those that `copy` gives from `first` on, or returns false with the
    /// flash untouched if there is no room for them.
    pub fn rewrite<Place: Copy>(
        &mut self,
        flash: &mut dyn Flash,
        model: &Contents,
        first: Place,
        copy: &Copier<Place>,
    ) -> Result<bool> {
        let (old, seal) = (self.live.clone(), model.seal());
        let (start, unit) = (old.words - old.start, old.unit_words);
        let model_at = start + span(HEADER_WORDS, unit);
        let records_at = model_at + span(seal.file_bytes / 4, unit);
        // The words of the record at a place, and the next place.
        let measure = |flash: &dyn Flash, place| {
            let mut bytes = 0;
            let records = &words_of(flash)[old.records.clone()];
            copy(records, place, &mut |piece| bytes += piece.len()).map(|next| (bytes / 4, next))
        };
        let (mut place, mut end) = (first, records_at);
        while let Some((len, next)) = measure(flash, place) {
            (place, end) = (next, end + if len > 0 { span(len, unit) } else { 0 });
        }
        if end > start + old.words {
            return Ok(false);
        }

        self.can_append = false;
        flash.erase(4 * start..4 * (start + old.words)).map_err(Error::Flash)?;
        entry::write(flash, (model_at, unit), &|_, sink| model.write(seal, sink))?;
        let (mut place, mut at) = (first, records_at);
        while let Some((len, next)) = measure(flash, place) {
            if len > 0 {
                let source: &Source =
                    &|words, sink| _ = copy(&words[old.records.clone()], place, sink);
                at = entry::write(flash, (at, unit), source)?;
            }
            place = next;
        }
        let generation = old.generation.wrapping_add(1);
        let new = Half { start, generation, records: records_at..end, ..old };
        entry::write(flash, (start, unit), &|_, sink| sink(cast_slice(&new.header())))?;
        self.can_append = new.has_clean_tail(words_of(flash));
        self.live = new;

        // Otherwise damage to the new half would bring back the old one unnoticed, with what was
        // forgotten. The change holds even if this fails.
        if old.records.end > 0 {
            let header_bytes = (4 * span(HEADER_WORDS, unit)).next_multiple_of(flash.erase_size());
            let _ = flash.erase(4 * old.start..4 * old.start + header_bytes);
        }
        Ok(true)
    }
}
