//! What a command tells: progress, tables on the terminal, one HTML page and `results.json`.

mod bars;
#[path = "../../support/chart.rs"]
mod chart;
mod picture;
mod table;

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use maud::{DOCTYPE, Markup, PreEscaped, Render, html};
use serde_json::{Map, Value, json};
use ventral::Backend;

pub use bars::bars;
pub use chart::{Axis, Chart};
pub use picture::{Palette, Picture, gallery};
pub use table::{Table, percent};

pub use crate::exit::note;
use crate::options::Setup;
use crate::statistics::Estimate;

impl From<Estimate> for chart::Height {
    fn from(Estimate { mean, margin }: Estimate) -> Self {
        Self { value: mean, margin }
    }
}

/// The test runner captures only what `println!` prints, so tests stay silent.
fn say(mut stream: impl Write, text: impl Display) -> io::Result<()> {
    if cfg!(test) { Ok(()) } else { writeln!(stream, "{text}") }
}

/// A bar on standard error that vanishes when it is dropped.
pub fn progress(what: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {bar:40} {pos}/{len}, {eta} left");
    ProgressBar::new(steps as u64)
        .with_style(style.expect("a valid template"))
        .with_message(what)
        .with_finish(ProgressFinish::AndClear)
}

/// A page, built from top to bottom.
pub struct Report<'a> {
    setup: &'a Setup,
    title: &'static str,
    body: Vec<Markup>,
    terminal: String,
    results: Map<String, Value>,
}

impl<'a> Report<'a> {
    pub fn new(setup: &'a Setup, title: &'static str) -> Self {
        Self { setup, title, body: Vec::new(), terminal: String::new(), results: Map::new() }
    }

    pub fn heading(&mut self, heading: &str) {
        self.terminal += &format!("\n## {heading}\n");
        self.body.push(html! { h2 { (heading) } });
    }

    pub fn paragraph(&mut self, text: impl Render) {
        self.body.push(html! { p { (text) } });
    }

    /// A paragraph that says what came out. It is also printed.
    pub fn finding(&mut self, text: &str) {
        self.terminal += &format!("\n{text}\n");
        self.body.push(html! { p.finding { (text) } });
    }

    /// Panels side by side, above a caption that starts with `name`.
    pub fn figure(&mut self, name: &str, caption: &str, panels: &[Markup]) {
        self.body.push(html! {
            figure {
                div.panels { @for panel in panels { (panel) } }
                figcaption { b { (name) "." } " " (caption) }
            }
        });
    }

    /// A table that is also printed.
    pub fn table(&mut self, table: &Table) {
        self.terminal += &format!("\n{table}\n");
        self.body.push(table.render());
    }

    /// An entry of `results.json`.
    pub fn result(&mut self, key: &str, value: impl Into<Value>) {
        self.results.insert(key.to_owned(), value.into());
    }

    /// Prints the tables, and writes `index.html` and `results.json`.
    pub fn finish(mut self) -> Result<()> {
        let Setup { data, seed, precision, .. } = self.setup;
        let (backend, precision) = (Backend::current().name(), precision.name());
        let run = format!("backend {backend}, precision {precision}, seed {seed}");
        let printed = say(io::stdout(), format!("{}: {run}\n{}", self.title, self.terminal));

        self.result("backend", backend);
        self.result("precision", precision);
        self.result("seed", *seed);
        let sizes = json!({"name": data.name, "train": data.train.len(), "test": data.test.len()});
        self.result("data", sizes);
        self.setup.write("results.json", serde_json::to_string_pretty(&self.results)? + "\n")?;
        self.setup.write("index.html", self.page(&run).into_string())?;
        match printed {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            printed => printed.context("cannot print the results"),
        }
    }

    fn page(&self, run: &str) -> Markup {
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("style.css"))) (PreEscaped(chart::STYLE)) }
                }
                body {
                    h1 { (self.title) }
                    p.run { "On " (self.setup.data) "; " (run) "." }
                    @for part in &self.body { (part) }
                    footer {
                        "Made by ventral " (env!("CARGO_PKG_VERSION")) ". MNIST is by Yann LeCun, "
                        "Corinna Cortes and Christopher Burges, from NIST's data (CC BY-SA 3.0)."
                    }
                }
            }
        }
    }
}
