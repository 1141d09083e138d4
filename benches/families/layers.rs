//! Layers and poolings with run-time shapes.

use serde_json::{Value, json};
use ventral::host::{BankBuf, MapBuf};
use ventral::*;

use super::{Calls, Case, Work, encodings, pick, places, sizes};
use crate::support::workloads::{random_bank, weights};

/// What a layer may have beyond a distance or a dot product.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extra {
    Cosine,
    Sigmoids,
    Moments,
    Soft,
    Orbits,
    Padding,
    Weighted,
}

#[derive(Clone, Copy)]
pub struct LayerCase {
    input: Shape,
    /// `None` for pooling alone.
    bank: Option<BankShape>,
    /// `None` for dot products.
    p: Option<f32>,
    stride: usize,
    pooling: Pooling,
    region: Region,
    denormal: bool,
    /// With its number of cells or frames.
    extra: Option<(Extra, usize)>,
}

impl LayerCase {
    pub fn new(
        input: Shape,
        bank: Option<BankShape>,
        p: Option<f32>,
        pooling: Pooling,
        region: Region,
    ) -> Self {
        Self { input, bank, p, stride: 1, pooling, region, denormal: false, extra: None }
    }

    /// `None` if the shapes do not fit, or the slowest peers would take too long.
    pub fn draw(random: &mut Random) -> Option<Self> {
        let (height, width) = pick(
            random,
            &[(8, 8), (14, 14), (28, 28), (37, 53), (64, 64), (120, 160), (480, 640), (1080, 1920)],
        );
        let channels = pick(random, &[1, 1, 1, 3, 3, 8, 17, 64, 512]);
        let (rows, columns) = pick(
            random,
            &[
                (1, 1),
                (2, 2),
                (3, 3),
                (3, 3),
                (1, 7),
                (5, 5),
                (5, 3),
                (7, 7),
                (8, 8),
                (11, 16),
                (32, 32),
            ],
        );
        let count = pick(random, &[1, 3, 6, 16, 17, 32, 64, 100, 2000]);
        let bank = (random.below(6) > 0)
            .then_some(BankShape::new(count, Shape::new(rows, columns, channels)));
        let p = pick(random, &[0.0, 0.0, 0.0, 2.0, 2.0, 2.0, 1.0, 1.0, f32::INFINITY, 3.0, 2.5]);
        let regions = [
            Region::new(2, 2, 2),
            Region::new(3, 3, 1),
            Region::new(7, 7, 3),
            Region::GLOBAL,
            Region::SINGLE,
            Region::SINGLE,
        ];
        let region = pick(random, &regions[..if bank.is_some() { 6 } else { 4 }]);
        let pooling = match bank {
            None => pick(random, &[Pooling::Max, Pooling::Mean]),
            Some(_) if p > 0.0 => Pooling::Min,
            Some(_) => Pooling::Max,
        };
        let (stride, denormal) = (pick(random, &[1, 1, 1, 2, 3]), random.below(12) == 0);
        let (input, p) = (Shape::new(height, width, channels), (p > 0.0).then_some(p));
        Self { stride, denormal, ..Self::new(input, bank, p, pooling, region) }.within(1)
    }

    /// One of the same draws, changed to have `extra`.
    pub fn draw_with(extra: Extra, random: &mut Random) -> Option<Self> {
        let (mut case, mut number) = (Self::draw(random)?, 1);
        (case.bank.is_some() || extra == Extra::Soft).then_some(())?;
        match extra {
            Extra::Cosine => (case.p, case.pooling) = (None, Pooling::Max),
            Extra::Sigmoids | Extra::Moments => {
                let counts = if extra == Extra::Sigmoids { [1, 4, 16] } else { [2, 3, 4] };
                (case.p, case.pooling, number) = (None, Pooling::Mean, pick(random, &counts));
            }
            Extra::Soft => {
                (case.region != Region::SINGLE).then_some(())?;
                case.bank = case.bank.filter(|_| random.below(2) == 0);
                case.pooling = Pooling::Soft(8.0);
            }
            Extra::Orbits => {
                number = pick(random, &[2, 8, 36]);
                case.bank = case.bank.map(|bank| bank.with_frames(number));
            }
            Extra::Padding => (case.bank?.window.width > 1).then_some(())?,
            Extra::Weighted => _ = case.p?,
        }
        Self { denormal: false, extra: Some((extra, number)), ..case }.within(4)
    }

    /// This case, if it fits and takes at most one `part` of the largest sizes.
    fn within(self, part: usize) -> Option<Self> {
        let ([down, across], _) = self.placements()?;
        let (templates, len) =
            self.bank.map_or((0, 0), |bank| (bank.count * bank.frames, bank.window.len()));
        let responses = part * down * across * templates;
        let most = if matches!(self.p, None | Some(2.0)) { 1 << 30 } else { 1 << 25 };
        (part * self.input.len() <= 8 << 20
            && responses * len <= most
            && responses * self.cells() <= 8 << 20
            && templates * len <= 4 << 20)
            .then_some(self)
    }

    fn has(&self, extra: Extra) -> bool {
        self.extra.is_some_and(|(own, _)| own == extra)
    }

    fn cells(&self) -> usize {
        if let Some((Extra::Sigmoids | Extra::Moments, count)) = self.extra { count } else { 1 }
    }

    /// Pooling alone takes each cell by itself.
    fn window_and_stride(&self) -> ([usize; 2], usize) {
        self.bank.map_or(([1, 1], 1), |bank| ([bank.window.height, bank.window.width], self.stride))
    }

    fn padding(&self) -> [usize; 2] {
        self.window_and_stride().0.map(|side| if self.has(Extra::Padding) { side / 2 } else { 0 })
    }

    /// The window's placements down and across, and the pooling region's.
    fn placements(&self) -> Option<([usize; 2], [usize; 2])> {
        let (window, stride) = self.window_and_stride();
        let along = |axis: usize| {
            let extent = sizes(self.input)[axis] + 2 * self.padding()[axis];
            let windows = places(extent, window[axis], stride)?;
            let side = if self.region == Region::GLOBAL { windows } else { self.region.height };
            Some((windows, places(windows, side, self.region.stride)?))
        };
        let (down, across) = (along(0)?, along(1)?);
        Some(([down.0, across.0], [down.1, across.1]))
    }

    fn batch(&self) -> Option<usize> {
        let Work { products, input, output, .. } = self.work();
        self.extra.map(|_| if products < 1 << 23 && input + output < 1 << 16 { 32 } else { 2 })
    }

    fn layer<B, M, C>(
        &self,
        layer: Layer<B, M, Pool<Min, Square<1>>, C>,
    ) -> Layer<B, M, Pool, C, false> {
        let [rows, columns] = self.padding();
        layer.stride(self.stride).padding(rows, columns).pool(self.pooling, self.region)
    }
}

impl Case for LayerCase {
    fn json(&self) -> Value {
        let mut line = json!({
            "input": sizes(self.input),
            "window": self.bank.map(|bank| sizes(bank.window)),
            "count": self.bank.map(|bank| bank.count),
            "p": self.p.map(|p| p.to_string()),
            "stride": self.stride,
            "pooling": format!("{:?}", self.pooling).to_lowercase(),
            "region": (self.region != Region::GLOBAL).then_some([self.region.height, self.region.stride]),
            "denormal": self.denormal,
        });
        if let Some((extra, number)) = self.extra {
            line["extra"] = json!({format!("{extra:?}").to_lowercase(): number});
            line["batch"] = self.batch().into();
        }
        line
    }

    /// Leaves out the placements that no region pools, and the rows that no window then covers.
    fn work(&self) -> Work {
        let covered =
            |count: usize, size: usize, stride: usize| (count - 1) * stride.min(size) + size;
        let ((windows, regions), (window, stride)) =
            (self.placements().unwrap(), self.window_and_stride());
        let [down, across] = [0, 1].map(|axis| {
            covered(regions[axis], self.region.height.min(windows[axis]), self.region.stride)
        });
        let stored = self.bank.map_or(0, |bank| bank.count * bank.frames * bank.window.len());
        let channels = self.bank.map_or(self.input.channels, |bank| bank.count * self.cells());
        Work {
            products: down * across * stored,
            input: covered(down, window[0], stride).min(self.input.height) * self.input.row_len(),
            stored,
            output: regions[0] * regions[1] * channels,
        }
    }

    fn calls<T: Pixel>(&self, random: &mut Random) -> Calls {
        let scale = if self.denormal && size_of::<T>() == 4 { 1e-40 } else { 1.0 };
        let input =
            MapBuf::from_fn(self.input, |_, _, _| T::from_real(scale * random.uniform())).unwrap();
        let batch = self.batch();
        let Some(shape) = self.bank else {
            return encodings::<T, _>(Pool::new(self.pooling, self.region).of::<T>(), input, batch);
        };
        if let Some(p) = self.p.map(|p| Lp::new(p).unwrap()) {
            let bank: BankBuf<T> = random_bank(shape, |value| value, random);
            if !self.has(Extra::Weighted) {
                return encodings::<T, _>(self.layer(Layer::new(bank, p)), input, batch);
            }
            // Weights from a half to 1, so that a window of one element has a positive one.
            let measure =
                (0..shape.window.len()).map(|_| T::from_real(0.5 + random.uniform() / 2.0));
            let metric = Weighted::new(p, measure.collect::<Vec<_>>().leak()).unwrap();
            return encodings::<T, _>(self.layer(Layer::new(bank, metric)), input, batch);
        }
        let bank = weights::<T::Weight>(shape, 0.1, random);
        let cells = match self.extra {
            Some((Extra::Cosine, _)) => {
                return encodings::<T, _>(self.layer(Layer::new(bank, Cosine)), input, batch);
            }
            Some((Extra::Sigmoids, count)) => {
                Cells::spanning(Activation::Sigmoid { gain: 1.0 }, -2.0..=2.0, count)
            }
            Some((Extra::Moments, count)) => Cells::moments(count),
            _ => return encodings::<T, _>(self.layer(Layer::new(bank, Dot)), input, batch),
        };
        encodings::<T, _>(self.layer(Layer::new(bank, Dot).cells(cells)), input, batch)
    }
}
