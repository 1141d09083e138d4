//! The accuracy of a preset on sets of pictures, each a folder with one sub-folder per class.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use image::{RgbImage, imageops};
use ventral::prepare::{Format, Frame};
use ventral::recognise::{AnyAngle, Photo, Preset};
use ventral::{Random, Recogniser, Standard};

const DRAWS: usize = 10;

/// Prints percentages, as means of ten draws. With n examples a class, draw d teaches each class's
/// files d * n to (d + 1) * n, in name order and wrapping around, and tests on all the others.
#[derive(Parser)]
struct Options {
    #[arg(value_name = "DIR")]
    sets: Vec<PathBuf>,
    #[arg(long, value_enum, value_delimiter = ',', default_value = "one,five,unknown")]
    trials: Vec<Trial>,
    /// Uses only the second half of each class's files, or of the classes if they have under 20
    #[arg(long)]
    second_half: bool,
    /// Uses the standard preset instead of the photo preset
    #[arg(long)]
    standard: bool,
    /// Cargo adds this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Trial {
    /// Right, from one example a class
    One,
    /// Right, from five
    Five,
    /// Kept and rejected, with every second class taught from five
    Unknown,
    /// The same, with each example taught 20 times, with noise and a pixel of shake
    Bursts,
    /// Kept and rejected, with one class taught from five
    Alone,
    /// Recall of a class of one example: beside classes of one, and beside classes of half their files
    Uneven,
    /// Right, from five upright examples at any angle, on pictures turned at random
    Turned,
}

/// The pictures of each class.
type Set = Vec<Vec<RgbImage>>;

fn read(folder: &Path, second_half: bool) -> Result<Set> {
    let entries = |folder: &Path| -> Result<Vec<PathBuf>> {
        let mut paths =
            folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.sort();
        Ok(paths)
    };
    let class = |folder: &PathBuf| {
        entries(folder)?.iter().map(|path| Ok(image::open(path)?.into_rgb8())).collect()
    };
    let mut set: Set =
        entries(folder)?.iter().filter(|path| path.is_dir()).map(class).collect::<Result<_>>()?;
    ensure!(
        set.len() > 1 && set.iter().all(|class| class.len() > 5),
        "{} needs classes of six pictures or more",
        folder.display()
    );
    match second_half {
        true if set.iter().any(|class| class.len() < 20) => drop(set.drain(..set.len() / 2)),
        true => set.iter_mut().for_each(|class| drop(class.drain(..class.len() / 2))),
        false => {}
    }
    Ok(set)
}

fn frame(picture: &RgbImage) -> Result<Frame<'_>> {
    Ok(Frame::new(picture, picture.width() as usize, picture.height() as usize, Format::Rgb888)?)
}

fn shaken(picture: &RgbImage, random: &mut Random) -> RgbImage {
    let (width, height, [dx, dy]) =
        (picture.width(), picture.height(), [(); 2].map(|()| random.below(2) as u32));
    RgbImage::from_fn(width, height, |x, y| {
        let (pixel, noise) =
            (picture[((x + dx).min(width - 1), (y + dy).min(height - 1))], 2.0 * random.normal());
        pixel.0.map(|level| (f32::from(level) + noise).round() as u8).into()
    })
}

/// About its centre, with black corners.
fn turned(picture: &RgbImage, random: &mut Random) -> RgbImage {
    let (sine, cosine) = (std::f32::consts::TAU * random.uniform()).sin_cos();
    let [x0, y0] = [picture.width(), picture.height()].map(|side| (side - 1) as f32 / 2.0);
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let (u, v) = (x as f32 - x0, y as f32 - y0);
        imageops::interpolate_bilinear(
            picture,
            x0 + cosine * u - sine * v,
            y0 + sine * u + cosine * v,
        )
        .unwrap_or([0; 3].into())
    })
}

/// Teaches `shots(class)` examples of each class. Returns for each other picture its class, the best
/// one, and whether that is known.
fn answers<P: Preset<'static> + AnyAngle + Default>(
    set: &Set,
    (trial, draw): (Trial, usize),
    shots: impl Fn(usize) -> usize,
    is_asked: impl Fn(usize, usize) -> bool,
) -> Result<Vec<(usize, bool, bool)>> {
    let (new, random) = (Recogniser::<P>::new(), &mut Random::new(draw as u64));
    let mut recogniser = if let Trial::Turned = trial { new.at_any_angle() } else { new }.on_heap();
    let (mut scratch, mut queries) = (vec![0; Recogniser::<P>::SCRATCH_BYTES], Vec::new());
    for (class, pictures) in set.iter().enumerate() {
        let mut pictures = pictures.iter().cycle().skip(draw * shots(class)).take(pictures.len());
        for picture in pictures.by_ref().take(shots(class)) {
            let burst = (1..if let Trial::Bursts = trial { 20 } else { 1 })
                .map(|_| shaken(picture, random));
            for picture in [picture.clone()].into_iter().chain(burst) {
                match recogniser.learn(&frame(&picture)?, &class.to_string(), &mut scratch) {
                    Err(ventral::Error::Blank) => {}
                    outcome => outcome?,
                }
            }
        }
        queries.extend(
            pictures
                .enumerate()
                .filter(|(index, _)| is_asked(class, *index))
                .map(|(_, picture)| (class, picture)),
        );
    }
    let answer = |(class, picture): (usize, &RgbImage)| {
        let picture = if let Trial::Turned = trial { &turned(picture, random) } else { picture };
        let ranking = recogniser.classify(&frame(picture)?, &mut scratch)?;
        Ok((
            class,
            ranking.best().is_some_and(|best| best.label == class.to_string()),
            ranking.known().is_some(),
        ))
    };
    queries.into_iter().map(answer).collect()
}

fn percent(outcomes: impl Iterator<Item = bool>) -> f64 {
    let (count, hits) =
        outcomes.fold((0, 0), |(count, hits), hit| (count + 1, hits + u32::from(hit)));
    100.0 * f64::from(hits) / f64::from(count.max(1))
}

fn figures<P: Preset<'static> + AnyAngle + Default>(
    set: &Set,
    trial: Trial,
    draw: usize,
) -> Result<Vec<f64>> {
    let right = |shots: &dyn Fn(usize) -> usize, is_asked: &dyn Fn(usize, usize) -> bool| {
        anyhow::Ok(percent(
            answers::<P>(set, (trial, draw), shots, is_asked)?.iter().map(|answer| answer.1),
        ))
    };
    let kept_and_rejected = |is_taught: &dyn Fn(usize) -> bool| {
        let answers = answers::<P>(
            set,
            (trial, draw),
            |class| 5 * usize::from(is_taught(class)),
            |_, _| true,
        )?;
        let agree = |taught| {
            answers
                .iter()
                .filter(move |answer| is_taught(answer.0) == taught)
                .map(move |answer| answer.2 == taught)
        };
        Ok(vec![percent(agree(true)), percent(agree(false))])
    };
    let chosen = draw % set.len();
    match trial {
        Trial::One => Ok(vec![right(&|_| 1, &|_, _| true)?]),
        Trial::Five => Ok(vec![right(&|_| 5, &|_, _| true)?]),
        // It is 24 times as slow, so each draw asks about every fifth picture.
        Trial::Turned => Ok(vec![right(&|_| 5, &|_, index| index % 5 == draw % 5)?]),
        Trial::Unknown | Trial::Bursts => kept_and_rejected(&|class| class % 2 == draw % 2),
        Trial::Alone => kept_and_rejected(&|class| class == chosen),
        Trial::Uneven => {
            let uneven = |class: usize| if class == chosen { 1 } else { set[class].len() / 2 };
            Ok(vec![
                right(&|_| 1, &|class, _| class == chosen)?,
                right(&uneven, &|class, _| class == chosen)?,
            ])
        }
    }
}

/// The mean of each column.
fn means(rows: &[Vec<f64>]) -> Vec<f64> {
    (0..rows[0].len())
        .map(|column| rows.iter().map(|row| row[column]).sum::<f64>() / rows.len() as f64)
        .collect()
}

fn main() -> Result<()> {
    let options = Options::parse();
    if options.sets.is_empty() {
        eprintln!("name the folders of the sets to measure; see --help");
        return Ok(());
    }
    let sets: Vec<Set> =
        options.sets.iter().map(|set| read(set, options.second_half)).collect::<Result<_>>()?;
    let figures = if options.standard { figures::<Standard> } else { figures::<Photo> };
    let names =
        options.sets.iter().map(|set| set.file_name().unwrap_or_default().to_string_lossy());
    println!(
        "{:8}{}",
        "",
        String::from_iter(names.chain(["mean".into()]).map(|name| format!("{name:>14}")))
    );
    for trial in options.trials {
        let over_draws = |set| {
            Ok(means(
                &(0..DRAWS).map(|draw| figures(set, trial, draw)).collect::<Result<Vec<_>>>()?,
            ))
        };
        let mut columns = sets.iter().map(over_draws).collect::<Result<Vec<_>>>()?;
        columns.push(means(&columns));
        let cell = |figures: &Vec<f64>| {
            Vec::from_iter(figures.iter().map(|figure| format!("{figure:.1}"))).join(" / ")
        };
        println!(
            "{:8}{}",
            format!("{trial:?}"),
            String::from_iter(columns.iter().map(|column| format!("{:>14}", cell(column))))
        );
    }
    Ok(())
}
