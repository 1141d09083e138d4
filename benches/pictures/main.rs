//! The accuracy of a preset on sets of pictures, each a folder with one sub-folder per class.

mod presets;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use image::{RgbImage, imageops};
use presets::{Choice, Exam};
use ventral::Random;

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
    #[arg(long, value_enum, default_value = "photo")]
    preset: Choice,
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
    /// The same, with three counter-examples from each class that is not taught
    Others,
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
fn answers(
    (set, choice): (&Set, Choice),
    (trial, draw): (Trial, usize),
    shots: impl Fn(usize) -> usize,
    is_asked: impl Fn(usize, usize) -> bool,
) -> Result<Vec<(usize, bool, bool)>> {
    let (random, mut classes) = (&mut Random::new(draw as u64), Vec::new());
    let mut exam = Exam { any_angle: matches!(trial, Trial::Turned), ..Exam::default() };
    for (class, pictures) in set.iter().enumerate() {
        let others = if matches!(trial, Trial::Others) && shots(class) == 0 { 3 } else { 0 };
        let first = draw * (shots(class) + others);
        let mut pictures = pictures.iter().cycle().skip(first).take(pictures.len());
        exam.others.extend(pictures.by_ref().take(others).cloned());
        for picture in pictures.by_ref().take(shots(class)) {
            let burst = (1..if let Trial::Bursts = trial { 20 } else { 1 })
                .map(|_| shaken(picture, random));
            let frames = [picture.clone()].into_iter().chain(burst);
            exam.examples.extend(frames.map(|frame| (frame, class.to_string())));
        }
        for (_, picture) in pictures.enumerate().filter(|(index, _)| is_asked(class, *index)) {
            exam.queries.push(if exam.any_angle {
                turned(picture, random)
            } else {
                picture.clone()
            });
            classes.push(class);
        }
    }
    let answers = classes.into_iter().zip(exam.answers(choice)?);
    Ok(answers
        .map(|(class, (best, known))| (class, best == Some(class.to_string()), known))
        .collect())
}

fn percent(outcomes: impl Iterator<Item = bool>) -> f64 {
    let (count, hits) =
        outcomes.fold((0, 0), |(count, hits), hit| (count + 1, hits + u32::from(hit)));
    100.0 * f64::from(hits) / f64::from(count.max(1))
}

fn figures(set: &Set, choice: Choice, trial: Trial, draw: usize) -> Result<Vec<f64>> {
    let right = |shots: &dyn Fn(usize) -> usize, is_asked: &dyn Fn(usize, usize) -> bool| {
        anyhow::Ok(percent(
            answers((set, choice), (trial, draw), shots, is_asked)?.iter().map(|answer| answer.1),
        ))
    };
    let kept_and_rejected = |is_taught: &dyn Fn(usize) -> bool| {
        let answers = answers(
            (set, choice),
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
        Trial::Unknown | Trial::Bursts | Trial::Others => {
            kept_and_rejected(&|class| class % 2 == draw % 2)
        }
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
    let names =
        options.sets.iter().map(|set| set.file_name().unwrap_or_default().to_string_lossy());
    println!(
        "{:8}{}",
        "",
        String::from_iter(names.chain(["mean".into()]).map(|name| format!("{name:>14}")))
    );
    for &trial in &options.trials {
        let over_draws = |set| {
            Ok(means(
                &(0..DRAWS)
                    .map(|draw| figures(set, options.preset, trial, draw))
                    .collect::<Result<Vec<_>>>()?,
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
