//! One page that shows what the recogniser saw.

#[path = "../../support/chart.rs"]
mod chart;
mod trade;

use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use image::{DynamicImage, ImageFormat};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use ventral::recognise::Ranking;

use crate::confusions::Confusions;
use crate::folders::Labelled;
use crate::input::Input;
use crate::labels::{UNKNOWN, normal};
use crate::model::Model;
use crate::note;
use crate::output::Output;
use trade::{Answer, Trade};

const MOST_MISTAKES: usize = 200;
const NEAREST: usize = 5;
const THUMBNAIL_SIDE: u32 = 224;
/// It tells a page that may be replaced from someone's own.
const GENERATOR: &str = "ventral teach";

pub struct Report {
    path: PathBuf,
    output: Output,
    answers: Vec<Answer>,
    /// The first few, drawn, and how many there are.
    drawn: Vec<Markup>,
    mistakes: usize,
}

impl Report {
    /// Creates the folder, so that a refusal comes before the work.
    pub fn new(folder: &Path, model: &Path) -> Result<Self> {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let path = folder.join("index.html");
        let output = Output::new(&path, [model])?;
        let old = fs::read(&path).unwrap_or_default();
        ensure!(
            old.is_empty() || memchr::memmem::find(&old, GENERATOR.as_bytes()).is_some(),
            "{} is not a report; move it, or name another folder",
            path.display()
        );
        Ok(Self { path, output, answers: Vec::new(), drawn: Vec::new(), mistakes: 0 })
    }

    /// `named` is the answer that counts, and `is_taught` whether the model has the file's class.
    pub fn record(
        &mut self,
        model: &dyn Model,
        (file, input): (&Labelled, &Input),
        (ranking, named): (&Ranking, Option<&str>),
        is_taught: bool,
    ) -> Result<()> {
        let confidence = ranking.best().map(|best| best.confidence).unwrap_or_default();
        self.answers.push(Answer {
            confidence: confidence.fraction(),
            is_known: ranking.known().is_some(),
            is_right: ranking.best().is_some_and(|best| normal(best.label) == file.label),
            is_taught,
        });
        if named == is_taught.then_some(&*file.label) {
            return Ok(());
        }
        self.mistakes += 1;
        if self.drawn.len() == MOST_MISTAKES {
            return Ok(());
        }
        self.drawn.push(html! {
            .mistake {
                p {
                    b { (file.label) } " was named " b { (named.unwrap_or(UNKNOWN)) } ", with confidence " (confidence) " "
                    span.note { (file.path.display()) }
                }
                div {
                    figure { (embedded(&input.thumbnail(THUMBNAIL_SIDE))?) figcaption { "as given" } }
                    @if let Some(prepared) = model.prepared(input) {
                        figure { (embedded(&prepared)?) figcaption { "as prepared" } }
                    }
                    @for (label, drawing) in model.nearest(input, NEAREST)? {
                        figure.nearest {
                            @if let Some(drawing) = drawing { (embedded(&drawing)?) }
                            figcaption { @if let Some(label) = label { "example of " (label) } @else { "counter-example" } }
                        }
                    }
                }
            }
        });
        Ok(())
    }

    pub fn write(self, subject: &str, confusions: &Confusions, may_reject: bool) -> Result<()> {
        let (trade, (rows, remark)) = (Trade::of(&self.answers), confusions.rows(may_reject));
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="generator" content=(GENERATOR);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (subject) }
                    style { (PreEscaped(include_str!("style.css"))) (PreEscaped(chart::STYLE)) }
                }
                body {
                    h1 { (confusions.accuracy()) }
                    p.note { (subject) }
                    h2 { "Confusions" }
                    .scrolls { table {
                        @for (place, row) in rows.iter().enumerate() {
                            tr { @for cell in row { @if place == 0 { th { (cell) } } @else { td { (cell) } } } }
                        }
                    } }
                    p.note { (remark) }
                    h2 { "Kept and rejected" }
                    p { (trade.summary()) }
                    (trade.chart()?)
                    h2 { "Mistakes" }
                    p {
                        @if self.mistakes == 0 { "There are none." }
                        @else { "Each stands beside its nearest examples, nearest first, as the model stores them." }
                        @if self.mistakes > MOST_MISTAKES { " These are the first " (MOST_MISTAKES) " of " (self.mistakes) "." }
                    }
                    @for mistake in &self.drawn { (mistake) }
                }
            }
        };
        self.output.write(page.0.as_bytes())?;
        note(format!("Wrote {}", self.path.display()));
        Ok(())
    }
}

fn embedded(image: &DynamicImage) -> Result<Markup> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, ImageFormat::Png)?;
    Ok(
        html! { img alt="" src={ "data:image/png;base64," (BASE64_STANDARD.encode(file.get_ref())) }; },
    )
}
