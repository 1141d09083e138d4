//! The elastic matcher, for presets of your own.

use crate::error::{Error, Result, ensure, same};
use crate::kernels::elastic::{FULL_SCALE, Match, Total};
use crate::memory::{Arena, room_for};
use crate::simd::sqrt;

/// The derived distance between maps of `HEIGHT` x `WIDTH` x `CHANNELS` bytes, with each map's own
/// patches as templates.
///
/// Every patch of `PATCH` x `PATCH` cells, of either map, finds its best match in the other within
/// `REACH` cells of its place, by the root of their mean squared difference. The distance is the power
/// mean of those matches at `p = 4`, so that the worst count most. In a map of height 1, such as a
/// recording, a patch is `PATCH` steps.
///
/// Features run from 0 to [`FULL_SCALE`](Self::FULL_SCALE), and larger ones count as that. `CHANNELS`
/// is a multiple of four. Results have the same bits on every backend, and 16 examples take about
/// as long as one with AVX-512.
///
/// ```
/// use ventral::{Map, recognise::Elastic};
///
/// type Matcher = Elastic<8, 8, 4, 3, 1>;
/// let dot = |y, x| Map::<u8, 8, 8, 4>::from_fn(|v, u, _| if (v, u) == (y, x) { 100 } else { 0 });
/// let (query, near, far) = (dot(3, 3), dot(4, 4), dot(3, 6));
///
/// let (mut distances, mut scratch) = ([0.0; 2], [0; Matcher::SCRATCH_BYTES]);
/// Matcher::new().distances(query.as_slice(), &[near.as_slice(), far.as_slice()], &mut distances, &mut scratch)?;
/// assert!(distances[0] == 0.0 && distances[1] > 0.0);
/// # Ok::<(), ventral::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Elastic<
    const HEIGHT: usize,
    const WIDTH: usize,
    const CHANNELS: usize,
    const PATCH: usize,
    const REACH: usize,
> {
    move_cost: u32,
    focus: f32,
}

type Kernel<const H: usize, const W: usize, const C: usize, const P: usize, const R: usize> =
    Match<H, W, C, P, R, false, false>;

impl<const H: usize, const W: usize, const C: usize, const P: usize, const R: usize>
    Elastic<H, W, C, P, R>
{
    /// The largest feature.
    pub const FULL_SCALE: u8 = FULL_SCALE;
    /// The length of a map.
    pub const MAP_BYTES: usize = H * W * C;
    /// The scratch that [`distances`](Self::distances) needs on this target, at any address.
    pub const SCRATCH_BYTES: usize = room_for(&[4 * Kernel::<H, W, C, P, R>::SCRATCH_WORDS]);

    const PATCH_FEATURES: usize = Kernel::<H, W, C, P, R>::PATCH_HEIGHT * P * C;
    const MOST_COST: usize = Kernel::<H, W, C, P, R>::MOST_COST;

    /// A matcher whose patches move for free and count alike.
    pub const fn new() -> Self {
        Self { move_cost: 0, focus: 0.0 }
    }

    /// Adds this to a patch's sum of squared differences, for each squared cell that it moves.
    #[must_use]
    pub const fn move_cost(self, move_cost: u32) -> Self {
        Self { move_cost, ..self }
    }

    /// Makes the patches near the border count less: along each axis, by about `exp(-focus * u^2)`,
    /// where `u` runs from -1 to 1.
    #[must_use]
    pub const fn focus(self, focus: f32) -> Self {
        Self { focus, ..self }
    }

    /// Writes the distance from `query` to each example, on the scale where 255 is 1.
    ///
    /// # Errors
    /// If a map has not [`MAP_BYTES`](Self::MAP_BYTES), there is not one distance for each example,
    /// the scratch is too small, the focus is not 0 to 16, or the longest move costs more than 2^28.
    pub fn distances(
        &self,
        query: &[u8],
        examples: &[&[u8]],
        distances: &mut [f32],
        scratch: &mut [u8],
    ) -> Result<()> {
        const {
            assert!(
                H > 0 && C > 0 && C.is_multiple_of(4),
                "a map needs rows, and channels in fours"
            );
            assert!(P > 0 && P <= W, "a patch must fit the map's width");
            let most = Self::PATCH_FEATURES * (FULL_SCALE as usize).pow(2);
            assert!(most <= Self::MOST_COST, "a patch may have 16,643 features at most");
        }
        same("the number of distances", examples.len(), distances.len())?;
        for map in examples.iter().chain([&query]) {
            same("the length of a map", Self::MAP_BYTES, map.len())?;
        }
        ensure!((0.0..=16.0).contains(&self.focus), Error::Parameter("a focus must be 0 to 16"));
        ensure!(
            (self.move_cost as usize).saturating_mul(2 * R * R) <= Self::MOST_COST,
            Error::Parameter("the longest move may cost 2^28 at most")
        );
        let scratch = Arena::scratch(scratch, Self::SCRATCH_BYTES)?
            .take(Kernel::<H, W, C, P, R>::SCRATCH_WORDS);
        let (mut rows, mut columns) = ([0.0; H], [0.0; W]);
        let weights = self.weigh(&mut rows[..Kernel::<H, W, C, P, R>::ROWS])
            * self.weigh(&mut columns[..Kernel::<H, W, C, P, R>::COLUMNS]);
        let rule = (self.move_cost, Total::Weighted(&rows, &columns));
        let totals = bytemuck::cast_slice_mut(distances);
        Kernel::<H, W, C, P, R>::totals(query, examples, rule, totals, scratch);
        let most = Self::PATCH_FEATURES as f32 * 255.0 * 255.0;
        let scale = 1.0 / (2.0 * weights * most * most);
        distances.iter_mut().for_each(|total| *total = sqrt(sqrt(*total * scale)));
        Ok(())
    }

    /// Fills the weights along one axis, and returns their sum.
    fn weigh(&self, weights: &mut [f32]) -> f32 {
        let last = (weights.len() - 1) as f32;
        for (place, weight) in weights.iter_mut().enumerate() {
            let offset = (2.0 * place as f32 - last) / last.max(1.0);
            *weight = super::lesson::decay(self.focus * offset * offset);
        }
        weights.iter().sum()
    }
}
