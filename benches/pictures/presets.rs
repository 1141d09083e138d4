//! Teaching each preset, and asking it.

use anyhow::Result;
use clap::ValueEnum;
use image::{DynamicImage, RgbImage, imageops};
use ventral::host::{MapBuf, fit_large, fit_tiny};
use ventral::models::Paper;
use ventral::prepare::{Format, Frame};
use ventral::recognise::{AnyAngle, Large, Literal, Photo, Preset, Turned};
use ventral::{Error, L2, Recogniser, Shape, Standard, Tiny};

#[derive(Clone, Copy, ValueEnum)]
pub enum Choice {
    Photo,
    Standard,
    Tiny,
    /// With a readout that is fitted to the examples, as by `teach learn --preset tiny`
    FittedTiny,
    /// With parts that are drawn from the pictures asked about, without their labels
    Large,
    /// The same, with a fitted readout
    FittedLarge,
    /// With templates that are drawn likewise; for square pictures of 14, 28, 42... pixels
    Paper,
}

/// One draw of a trial.
#[derive(Default)]
pub struct Exam {
    pub examples: Vec<(RgbImage, String)>,
    pub others: Vec<RgbImage>,
    pub queries: Vec<RgbImage>,
    pub any_angle: bool,
}

/// The best label, and whether it is known.
pub type Answer = (Option<String>, bool);

impl Exam {
    pub fn answers(&self, choice: Choice) -> Result<Vec<Answer>> {
        let (images, labels): (Vec<_>, Vec<_>) =
            self.examples.iter().map(|(picture, label)| (grey(picture), label)).unzip();
        let unlabelled = || Vec::from_iter(self.queries.iter().map(grey));
        match choice {
            Choice::Photo => self.by_vote::<Photo>(true),
            Choice::Standard => self.by_vote::<Standard>(false),
            Choice::Tiny => self.by_nearest(Tiny::default()),
            Choice::FittedTiny => self.by_readout::<Tiny>(&fit_tiny(&images, &labels)?),
            Choice::Large => {
                // One class is not fitted, which leaves only the parts.
                let file = fit_large(&images[..1], &labels[..1], &unlabelled(), 1)?;
                self.by_nearest(*Recogniser::<Large>::open(&file)?.preset())
            }
            Choice::FittedLarge => {
                self.by_readout::<Large>(&fit_large(&images, &labels, &unlabelled(), 1)?)
            }
            Choice::Paper => {
                let retina = |picture| grey(&imageops::thumbnail(picture, 14, 14));
                let retinas = Vec::from_iter(self.queries.iter().map(retina));
                let mut storage = vec![0; Paper::<u8>::STORAGE_BYTES];
                let scratch = &mut vec![0; Paper::<u8>::SCRATCH_BYTES];
                self.by_nearest(Literal(Paper::<u8>::draw(L2, &retinas, 1, &mut storage, scratch)?))
            }
        }
    }

    fn by_vote<P: Preset<'static> + AnyAngle + Default>(
        &self,
        colour: bool,
    ) -> Result<Vec<Answer>> {
        let new = Recogniser::<P>::new();
        let new = if self.any_angle { new.at_any_angle() } else { new };
        self.take(new.on_heap(), &self.examples, colour)
    }

    fn by_nearest<'a>(&self, preset: impl Preset<'a>) -> Result<Vec<Answer>> {
        if self.any_angle {
            self.take(Recogniser::from_preset(Turned::new(preset)).on_heap(), &self.examples, false)
        } else {
            self.take(Recogniser::from_preset(preset).on_heap(), &self.examples, false)
        }
    }

    fn by_readout<'a, P: Preset<'a> + Copy>(&self, file: &'a [u8]) -> Result<Vec<Answer>> {
        let fitted = Recogniser::<P>::open(file)?.on_heap();
        if self.any_angle {
            self.take(Recogniser::from_preset(Turned::new(*fitted.preset())).on_heap(), &[], false)
        } else {
            self.take(fitted, &[], false)
        }
    }

    fn take<'a, P: Preset<'a>>(
        &self,
        mut recogniser: Recogniser<'a, P>,
        examples: &[(RgbImage, String)],
        colour: bool,
    ) -> Result<Vec<Answer>> {
        let scratch = &mut vec![0; Recogniser::<P>::SCRATCH_BYTES];
        let examples = examples.iter().map(|(picture, label)| (picture, Some(label)));
        for (picture, label) in examples.chain(self.others.iter().map(|other| (other, None))) {
            with_frame(picture, colour, |frame| {
                let learnt = match label {
                    Some(label) => recogniser.learn(frame, label, scratch),
                    None => recogniser.learn_other(frame, scratch),
                };
                if learnt == Err(Error::Blank) { Ok(()) } else { learnt }
            })?;
        }
        let answer = |picture| {
            let ranking = with_frame(picture, colour, |frame| recogniser.classify(frame, scratch))?;
            Ok((ranking.best().map(|best| best.label.to_owned()), ranking.known().is_some()))
        };
        self.queries.iter().map(answer).collect()
    }
}

fn grey(picture: &RgbImage) -> MapBuf<u8> {
    let shape = Shape::new(picture.height() as usize, picture.width() as usize, 1);
    let levels = DynamicImage::from(picture.clone()).into_luma8().into_raw();
    MapBuf::from_vec(levels, shape).expect("a picture has a level for each pixel")
}

fn with_frame<R>(
    picture: &RgbImage,
    colour: bool,
    work: impl FnOnce(&Frame) -> ventral::Result<R>,
) -> ventral::Result<R> {
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    if colour {
        work(&Frame::new(picture, width, height, Format::Rgb888)?)
    } else {
        work(&Frame::new(grey(picture).as_slice(), width, height, Format::Grey)?)
    }
}
