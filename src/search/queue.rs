//! A priority queue of zones in the caller's scratch.

/// What is known about one zone of one pattern: none of its placements comes before this.
///
/// Entries are ordered as matches are: by key, then from the top, from the left, and by pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub key: u64,
    /// The placement's index among the frame's pixels.
    pub place: u32,
    pub pattern: u16,
    /// How many of the pattern's bounds have been tried, or [`Entry::SCORED`].
    pub stage: u16,
}

/// An entry as a `u128` that orders as it does, with no more alignment than scratch has.
pub(super) type Words = [u32; 4];

impl Entry {
    /// The entry is the zone's best placement, not a bound.
    pub const SCORED: u16 = u16::MAX;
    /// No bound is left to try.
    pub const BOUNDED: u16 = u16::MAX - 1;

    pub fn words(self) -> Words {
        let low =
            u64::from(self.place) << 32 | u64::from(self.pattern) << 16 | u64::from(self.stage);
        bytemuck::cast([low, self.key])
    }

    fn from_words(words: Words) -> Self {
        let [low, key]: [u64; 2] = bytemuck::cast(words);
        Self { key, place: (low >> 32) as u32, pattern: (low >> 16) as u16, stage: low as u16 }
    }
}

/// A binary heap with the least entry first. `heapless` has none on borrowed memory.
pub(super) struct Queue<'a> {
    heap: &'a mut [Words],
}

impl<'a> Queue<'a> {
    pub fn new(heap: &'a mut [Words]) -> Self {
        let mut queue = Self { heap };
        (0..queue.heap.len() / 2).rev().for_each(|index| queue.sink(index));
        queue
    }

    pub fn first(&self) -> Option<Entry> {
        self.heap.first().copied().map(Entry::from_words)
    }

    /// Puts `entry` in the place of the first, or just removes that.
    pub fn replace_first(&mut self, entry: Option<Entry>) {
        let Some(words) =
            entry.map(Entry::words).or_else(|| self.heap.split_off_last_mut().copied())
        else {
            return;
        };
        if let Some(first) = self.heap.first_mut() {
            *first = words;
            self.sink(0);
        }
    }

    fn sink(&mut self, mut index: usize) {
        let (heap, rank) = (&mut *self.heap, bytemuck::cast::<Words, u128>);
        let sinking = heap[index];
        while 2 * index + 1 < heap.len() {
            let (left, right) = (2 * index + 1, (2 * index + 2).min(heap.len() - 1));
            let child = left + usize::from(rank(heap[right]) < rank(heap[left]));
            if rank(sinking) <= rank(heap[child]) {
                break;
            }
            (heap[index], index) = (heap[child], child);
        }
        heap[index] = sinking;
    }
}
