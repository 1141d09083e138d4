//! What a detector is fitted to: each stored example as it is, and altered.
//!
//! An example that is moved a little is still nearly centred. One that is moved by a third of its
//! size, or mirrored about its diagonal, has the same strokes in the wrong places: that makes
//! counter-examples where none were taught.

use super::{FEATURES, SIDE};
use crate::recognise::Example;
use crate::recognise::photo_cells::CHANNELS;

/// The most examples, and the most counter-examples, that are used. They are spread over all.
const MOST: usize = 128;

type Map = [[[u8; CHANNELS]; SIDE]; SIDE];

#[derive(Clone, Copy)]
enum Change {
    /// By so many sites in each of the first so many [`DIRECTIONS`].
    Moved(isize, usize),
    Transposed,
}

const DIRECTIONS: [[isize; 2]; 8] =
    [[0, 1], [1, 0], [0, -1], [-1, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]];
const UNCHANGED: Change = Change::Moved(0, 1);

/// Each change, the response that is wanted to its result, and that sample's weight.
const OF_EXAMPLES: [(Change, f32, f32); 4] = [
    (UNCHANGED, 1.0, 1.0),
    (Change::Moved(1, 4), 0.6, 0.5),
    (Change::Moved(4, 8), 0.0, 1.0),
    (Change::Transposed, 0.0, 0.25),
];
const OF_OTHERS: [(Change, f32, f32); 2] = [(UNCHANGED, 0.0, 3.0), (Change::Moved(3, 4), 0.0, 3.0)];
/// The weight of a blank picture, for each example.
const BLANK: f32 = 0.3;

/// Hands `take` each sample's features, the response that is wanted, and its weight.
pub(super) fn for_each<'e>(
    stored: impl Iterator<Item = Example<'e>> + Clone,
    buffer: &mut [u8; FEATURES],
    take: &mut dyn FnMut(&[u8; FEATURES], f32, f32),
) {
    let mut examples = 0.0;
    for (is_example, changes) in [(true, &OF_EXAMPLES[..]), (false, &OF_OTHERS)] {
        let kind =
            stored.clone().filter(|each| !each.is_repeat && each.label.is_some() == is_example);
        let step = kind.clone().count().div_ceil(MOST).max(1);
        for example in kind.step_by(step) {
            examples += f32::from(u8::from(is_example));
            let maps: &[Map] = bytemuck::cast_slice(&example.features[..FEATURES]);
            for &(change, wanted, weight) in changes {
                let count = if let Change::Moved(_, count) = change { count } else { 1 };
                for direction in &DIRECTIONS[..count] {
                    for (map, changed) in maps.iter().zip(bytemuck::cast_slice_mut(buffer)) {
                        change.apply(*direction, map, changed);
                    }
                    take(buffer, wanted, weight);
                }
            }
        }
    }
    buffer.fill(0);
    take(buffer, 0.0, BLANK * examples);
}

impl Change {
    fn apply(self, [down, right]: [isize; 2], map: &Map, changed: &mut Map) {
        let Self::Moved(sites, _) = self else {
            for (y, x) in (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| (y, x))) {
                // The upright and the level strokes change places.
                changed[y][x] = [2, 1, 0, 3, 6, 5, 4, 7].map(|channel| map[x][y][channel]);
            }
            return;
        };
        // What is moved in is the map's mirror image.
        let source = |at: usize, step: isize| {
            SIDE - 1 - (at as isize - sites * step).unsigned_abs().abs_diff(SIDE - 1)
        };
        let columns: [usize; SIDE] = core::array::from_fn(|x| source(x, right));
        for (y, row) in changed.iter_mut().enumerate() {
            let from = &map[source(y, down)];
            row.iter_mut().zip(columns).for_each(|(site, x)| *site = from[x]);
        }
    }
}
