//! The papers' experiments on MNIST, or on any data set in its format.

mod data;
#[path = "../support/exit.rs"]
mod exit;
mod features;
mod few_shot;
mod invariance;
mod models;
mod options;
#[path = "../support/output.rs"]
mod output;
mod paper;
mod parallel;
mod report;
mod statistics;
#[cfg(test)]
mod tests;
mod trial;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Experiments on handwritten digits. Without a command it runs `paper`.
#[derive(Parser)]
#[command(name = "mnist", args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    paper: paper::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// The derived-distance paper's experiment: threes against eights, under shifts
    Paper(paper::Arguments),
    /// The paper's model on the first test images, as NumPy files
    Features(features::Arguments),
    /// Seven experiments on i-theory's signatures
    Invariance(invariance::Arguments),
    /// The default recogniser's accuracy from a few examples, and on classes never taught
    FewShot(few_shot::Arguments),
    /// Model files for firmware and programs, with their accuracy
    Models(models::Arguments),
}

impl Cli {
    fn run(self) -> Result<()> {
        match self.command.unwrap_or(Command::Paper(self.paper)) {
            Command::Paper(arguments) => paper::run(&arguments),
            Command::Features(arguments) => features::run(&arguments),
            Command::Invariance(arguments) => invariance::run(&arguments),
            Command::FewShot(arguments) => few_shot::run(&arguments),
            Command::Models(arguments) => models::run(&arguments),
        }
    }
}

fn main() -> ExitCode {
    exit::code(Cli::parse().run())
}
