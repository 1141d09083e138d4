//! How the examples report to the terminal.

use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

/// A line on standard error. Unlike `eprintln!`, it survives a closed pipe.
#[cfg(not(test))]
pub fn note(line: impl Display) {
    let _ = io::Write::write_fmt(&mut io::stderr(), format_args!("{line}\n"));
}

#[cfg(test)]
thread_local!(static NOTES: std::cell::RefCell<String> = Default::default());

#[cfg(test)]
pub fn note(line: impl Display) {
    NOTES.with_borrow_mut(|notes| *notes += &format!("{line}\n"));
}

/// This thread's notes since the last call.
#[cfg(test)]
#[allow(dead_code, reason = "not every example tests its notes")]
pub fn take_notes() -> String {
    NOTES.take()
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
