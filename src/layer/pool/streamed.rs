//! Any pooling of a map, a few rows at a time, as a layer pools its responses.

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Task, write};
use crate::element::{Element, Kind, Pixel};
use crate::error::Result;
use crate::kernels::scan;
use crate::layer::pooler::{Folders, History, Pooler, check_sum};
use crate::layer::pooling::{Pooling, Statistic};
use crate::map::{AsMapMut, MapMut, MapView};
use crate::memory::{Arena, larger, room_for, smaller};
use crate::simd::{Backend, CHIP};

/// The input that is checked and pooled at a time, while it is in cache.
const BATCH_BYTES: usize = if CHIP { 0 } else { 16 << 10 };

/// Buffers are counted in bytes.
#[derive(Clone, Copy)]
pub(super) struct Streamed {
    batch_rows: usize,
    /// Not 0 if `u8` rows are pooled as floats.
    widened: usize,
    history: History,
    pooled: usize,
}

impl Streamed {
    pub const fn new<T: Pixel>(Task { pooling, region, input, output }: &Task) -> Self {
        let widens = matches!((T::KIND, pooling), (Kind::U8, Pooling::Mean | Pooling::Soft(_)));
        let member_bytes = if widens { 4 } else { size_of::<T>() };
        let batch_rows =
            smaller(input.height, larger(1, BATCH_BYTES / (input.row_len() * member_bytes)));
        let widened = if widens { 4 * input.row_len() * batch_rows } else { 0 };
        let (row_bytes, soft) =
            (output.row_len() * member_bytes, matches!(pooling, Pooling::Soft(_)));
        let history =
            History::new(*region, [input.height, batch_rows], row_bytes, 1, soft, BATCH_BYTES);
        Self { batch_rows, widened, history, pooled: history.most_ready(*region) * row_bytes }
    }

    pub const fn scratch(&self) -> usize {
        room_for(&[self.widened, self.history.bytes(), self.pooled])
    }

    pub fn run<T: Pixel, O: Element, K: Statistic>(
        &self,
        task: &Task,
        input: MapView<T>,
        mut output: MapMut<O>,
        mut arena: Arena,
    ) -> Result<()> {
        let (backend, shape) = (Backend::current(), task.input);
        let (pooling, member_bytes) = match task.pooling {
            // Widened bytes run to 255, where beta is meant for values that run to 1.
            Pooling::Soft(beta) if T::KIND == Kind::U8 => (Pooling::Soft(beta / 255.0), 4),
            pooling => (pooling, if self.widened > 0 { 4 } else { size_of::<T>() }),
        };
        let widened = arena.take::<f32>(self.widened / 4);
        let layout = [1, shape.channels * member_bytes, task.output.width];
        let (folders, slots) =
            (Folders::of_map::<T, K>(pooling)?, arena.take(self.history.bytes()));
        let mut pooler = Pooler::new(backend, folders, task.region, layout, self.history, slots);
        let pooled = arena.take::<u32>(self.pooled.div_ceil(4));

        for y in (0..shape.height).step_by(self.batch_rows) {
            let rows = self.batch_rows.min(shape.height - y);
            let batch = input.crop(y, 0, rows, shape.width)?;
            check_sum(pooling, batch.magnitude(backend)?, task.members())?;
            if widened.is_empty() {
                let row_bytes = batch.row_stride() * size_of::<T>();
                pooler.absorb(0, (rows, row_bytes), cast_slice(batch.span()));
            } else {
                match batch.as_slice() {
                    Some(all) => scan::widen::<u8>(backend, cast_slice(all), widened),
                    None => batch.rows().zip(widened.chunks_exact_mut(shape.row_len())).for_each(
                        |(row, floats)| scan::widen::<u8>(backend, cast_slice(row), floats),
                    ),
                }
                pooler.absorb(0, (rows, 4 * shape.row_len()), cast_slice(widened));
            }
            let next = self.batch_rows.min(shape.height - y - rows);
            let Some(ready) = pooler.advance(rows, next) else { continue };
            if !ready.is_empty() {
                pooler.drain(0, ready.len(), cast_slice_mut(pooled));
                let target =
                    output.view_mut().crop(ready.start, 0, ready.len(), task.output.width)?;
                write::<T, O>(backend, task, pooled, target);
            }
            if next > 0 {
                pooler.release(ready.len());
            }
        }
        Ok(())
    }
}
