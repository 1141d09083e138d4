//! How the examples report to the terminal.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

/// A line on standard error. Unlike `eprintln!`, it survives a closed pipe.
pub fn note(line: impl Display) {
    if !cfg!(test) {
        let _ = writeln!(io::stderr(), "{line}");
    }
}

/// Names an error with its causes. A reader that has left, as `head` does, is none.
pub fn code(outcome: anyhow::Result<()>) -> ExitCode {
    let is_closed_pipe = |cause: &io::Error| cause.kind() == ErrorKind::BrokenPipe;
    match outcome {
        Err(error) if !error.downcast_ref().is_some_and(is_closed_pipe) => {
            note(format!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
