//! From a frame's bytes to a transform's lines, and from its results to *floors*: for each placement,
//! a number that its score is not below.

use bytemuck::{must_cast_slice, must_cast_slice_mut};

use crate::kernels::math::clamp;
use crate::simd::{Backend, MAX_LANES, Simd, dispatch};

/// Some rows of a frame, from the first element of a pixel.
#[derive(Clone, Copy)]
pub struct Pixels<'a> {
    pub bytes: &'a [u8],
    pub rows: usize,
    pub row_stride: usize,
    pub columns: usize,
    /// What is taken from each channel.
    pub centre: &'a [u8],
}

/// One number for each pixel.
#[derive(Clone, Copy)]
pub enum Plane {
    Channel(usize),
    /// The sum of the channels' squares.
    Squares,
}

impl Pixels<'_> {
    /// Writes a plane of one row to `values`. With a constant number of channels, this is vectorised.
    #[inline(always)]
    fn read(&self, channels: usize, plane: Plane, row: usize, values: &mut [i32]) {
        let bytes = &self.bytes[row * self.row_stride..][..values.len() * channels];
        let centre = &self.centre[..channels];
        let pixels = values.iter_mut().zip(bytes.chunks_exact(channels));
        match plane {
            // Picking by masks reads every byte, which makes whole loads.
            Plane::Channel(wanted) => {
                let centre = i32::from(centre[wanted]);
                for (value, pixel) in pixels {
                    let mut picked = 0;
                    for channel in 0..channels {
                        picked |= pixel[channel]
                            & u8::from(channels == 1 || channel == wanted).wrapping_neg();
                    }
                    *value = i32::from(picked) - centre;
                }
            }
            Plane::Squares => {
                for (value, pixel) in pixels {
                    let mut sum = 0;
                    for channel in 0..channels {
                        sum += (i32::from(pixel[channel]) - i32::from(centre[channel])).pow(2);
                    }
                    *value = sum;
                }
            }
        }
    }

    /// Fills every other vector of `line` with a plane's rows, which are at most a vector wide, and
    /// then with zeros. Returns the sum of their squares.
    #[cfg_attr(on_demand, inline)]
    pub fn load(self, backend: Backend, plane: Plane, line: &mut [f32]) -> f32 {
        dispatch!(backend, s => {
            let (lanes, mut squares) = (s.lanes(), s.zero());
            for row in 0..line.len().div_ceil(2 * lanes) {
                let vector = s.i32_to_f32(match (self.columns == lanes, self.centre.len()) {
                    _ if row >= self.rows => s.zero(),
                    (true, 1) => self.vector::<_, 1>(s, plane, row),
                    (true, 3) => self.vector::<_, 3>(s, plane, row),
                    _ => {
                        let mut values = [0; MAX_LANES];
                        self.read_any(plane, row, &mut values[..self.columns]);
                        s.load(must_cast_slice(&values))
                    }
                });
                squares = s.add_f32(squares, s.mul_f32(vector, vector));
                s.store(vector, must_cast_slice_mut(&mut line[2 * lanes * row..][..lanes]));
            }
            let mut sums = [0f32; MAX_LANES];
            s.store(squares, must_cast_slice_mut(&mut sums));
            sums.iter().sum()
        })
    }

    /// As [`read`](Self::read) for one vector, in a form that stays in registers.
    #[inline(always)]
    fn vector<S: Simd, const CHANNELS: usize>(&self, s: S, plane: Plane, row: usize) -> S::Vector {
        let Plane::Channel(channel) = plane else {
            let mut sum = s.zero();
            for channel in 0..CHANNELS {
                let centred = self.centred::<S, CHANNELS>(s, channel, row);
                sum = s.add_i32(sum, s.mul_i32(centred, centred));
            }
            return sum;
        };
        self.centred::<S, CHANNELS>(s, channel, row)
    }

    #[inline(always)]
    fn centred<S: Simd, const CHANNELS: usize>(
        &self,
        s: S,
        channel: usize,
        row: usize,
    ) -> S::Vector {
        let bytes = &self.bytes[row * self.row_stride + channel..][..CHANNELS * (S::LANES - 1) + 1];
        let mut levels = [0; MAX_LANES];
        for lane in 0..S::LANES {
            levels[lane] = bytes[lane * CHANNELS].into();
        }
        s.sub_i32(s.load_words(&levels), s.splat(self.centre[channel].into()))
    }

    #[inline(never)]
    fn read_any(&self, plane: Plane, row: usize, values: &mut [i32]) {
        self.read(self.centre.len(), plane, row, values);
    }

    /// Writes the sum of [`Plane::Squares`] under each placement of a `window` of rows and columns,
    /// or with `VARIATION`, the pixels' number times their squared deviations from their means.
    /// Only that last number is rounded. `spare` has [`spare_len`] words.
    #[cfg_attr(on_demand, inline)]
    pub fn spreads<const VARIATION: bool>(
        self,
        backend: Backend,
        [height, width]: [usize; 2],
        spare: &mut [i64],
        (spreads, stride): (&mut [f32], usize),
    ) {
        let (channels, len) = (self.centre.len(), self.columns);
        let (totals, spare) = spare.split_at_mut(len + 1);
        let (sums, spare) = spare.split_at_mut(len + 1 - width);
        let (entering, spare) = must_cast_slice_mut::<i64, i32>(spare).split_at_mut(len);
        let (leaving, columns) = spare.split_at_mut(len);
        leaving.fill(0);
        columns.fill(0);
        let pixels = (height * width) as u32;
        for row in 0..self.rows {
            let planes = (0..channels).take_while(|_| VARIATION).map(Plane::Channel);
            let planes = [Plane::Squares].into_iter().chain(planes);
            for (plane, columns) in planes.zip(columns.chunks_exact_mut(len)) {
                self.read_row(backend, plane, row, entering);
                if let Some(row) = row.checked_sub(height) {
                    self.read_row(backend, plane, row, leaving);
                }
                let (entering, leaving, totals, sums) =
                    (&*entering, &*leaving, &mut *totals, &mut *sums);
                dispatch!(backend, _s => {
                    for (column, (new, old)) in columns.iter_mut().zip(entering.iter().zip(leaving)) {
                        *column += new - old;
                    }
                    if row + 1 >= height {
                        accumulate(columns, totals);
                        let windows = sums.iter_mut().zip(totals[width..].iter().zip(&*totals));
                        match plane {
                            Plane::Squares if !VARIATION => for (sum, (end, start)) in windows {
                                *sum = end - start;
                            },
                            Plane::Squares => for (sum, (end, start)) in windows {
                                *sum = (end - start) * i64::from(pixels);
                            },
                            Plane::Channel(_) => for (sum, (end, start)) in windows {
                                *sum -= i64::from((end - start) as i32).pow(2);
                            },
                        }
                    }
                });
            }
            if let Some(row) = (row + 1).checked_sub(height) {
                let (sums, spreads) = (&*sums, &mut spreads[row * stride..]);
                dispatch!(backend, _s => for (spread, sum) in spreads.iter_mut().zip(sums) {
                    // Only AVX-512 converts vectors of `i64`.
                    let [high, low] = [(sum >> 31) as i32, *sum as i32 & i32::MAX];
                    *spread = high as f32 * (1u32 << 31) as f32 + low as f32;
                });
            }
        }
    }

    #[cfg_attr(on_demand, inline)]
    fn read_row(&self, backend: Backend, plane: Plane, row: usize, values: &mut [i32]) {
        dispatch!(backend, _s => match self.centre.len() {
            1 => self.read(1, plane, row, values),
            3 => self.read(3, plane, row, values),
            _ => self.read_any(plane, row, values),
        });
    }
}

/// What [`Pixels::spreads`] needs.
pub const fn spare_len(columns: usize, channels: usize) -> usize {
    2 * (columns + 1) + (columns * (channels + 3)).div_ceil(2)
}

/// Writes the sum of none of `values`, of the first, of the first two, and so on.
#[inline(always)]
fn accumulate(values: &[i32], totals: &mut [i64]) {
    let mut sum = 0;
    totals[0] = 0;
    for (total, value) in totals[1..].iter_mut().zip(values) {
        sum += i64::from(*value);
        *total = sum;
    }
}

/// How a placement's number `x` changes with its product `p`, which is within an error of the truth.
#[derive(Clone, Copy)]
pub enum Update {
    /// The least that this multiple of `p` may be.
    Start(f32),
    /// `x` less the most that the square of `p` may be.
    LessSquare,
    /// From the patch's squares to the floor of a sum of squared differences, given the template's.
    Distance(f32),
    /// From the patch's variation to the floor of a correlation's distance, given the template's.
    /// Unless `x` is exact, it tells neither that a patch is flat nor how negative a coefficient is.
    Correlation { variation: f32, is_exact: bool },
}

/// More than the relative error of the few operations from exact sums to a floor or a score.
const ROUNDING: f32 = 16.0 * f32::EPSILON;

impl Update {
    /// The products are every other vector of `line`, times `scale`. Each is for one of `rows` of
    /// `numbers`, which start a stride apart.
    #[cfg_attr(on_demand, inline)]
    pub fn apply(
        self,
        backend: Backend,
        line: &[f32],
        [scale, error]: [f32; 2],
        rows: usize,
        (numbers, stride): (&mut [f32], usize),
    ) {
        dispatch!(backend, s => for row in 0..rows {
            let (lanes, one, error) = (s.lanes(), s.splat_f32(1.0), s.splat_f32(error));
            let product = s.load(must_cast_slice(&line[2 * lanes * row..][..lanes]));
            let product = s.mul_f32(product, s.splat_f32(scale));
            let number: &mut [u8] = must_cast_slice_mut(&mut numbers[row * stride..][..lanes]);
            let (x, most) = (s.load(number), s.add_f32(product, error));
            let updated = match self {
                Self::Start(factor) => s.mul_f32(s.sub_f32(product, error), s.splat_f32(factor)),
                Self::LessSquare => {
                    let most = s.add_f32(s.abs_f32(product), error);
                    s.sub_f32(x, s.mul_f32(most, most))
                }
                Self::Distance(squares) => {
                    let both = s.add_f32(x, s.splat_f32(squares));
                    let both = s.mul_f32(both, s.splat_f32(1.0 - ROUNDING));
                    s.max_f32(s.sub_f32(both, s.add_f32(most, most)), s.zero())
                }
                Self::Correlation { variation, is_exact } => {
                    let most = if is_exact { most } else { s.max_f32(most, s.zero()) };
                    let both = s.mul_f32(s.max_f32(x, one), s.splat_f32(variation));
                    let coefficient = s.div_f32(most, s.sqrt_f32(both));
                    let floor = clamp(s, s.sub_f32(s.splat_f32(1.0 - ROUNDING), coefficient), 0.0, 2.0);
                    if is_exact { s.if_less_i32(x, one, one, floor) } else { floor }
                }
            };
            s.store(updated, number);
        });
    }
}

/// The least of `rows` of floors, each of `columns`, that start a stride apart.
#[cfg_attr(on_demand, inline)]
pub fn least(
    backend: Backend,
    (floors, stride): (&[f32], usize),
    [rows, columns]: [usize; 2],
) -> f32 {
    // Floats that are not negative order as their bits do.
    let floors: &[i32] = must_cast_slice(floors);
    let mut least = [i32::MAX; 64];
    let least = dispatch!(backend, _s => {
        for row in 0..rows {
            let (whole, rest) = floors[row * stride..][..columns].as_chunks::<64>();
            for floors in whole {
                for index in 0..64 {
                    least[index] = least[index].min(floors[index]);
                }
            }
            for (least, floor) in least.iter_mut().zip(rest) {
                *least = (*least).min(*floor);
            }
        }
        least.into_iter().fold(i32::MAX, i32::min)
    });
    f32::from_bits(least as u32)
}
