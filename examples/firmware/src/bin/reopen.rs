//! Opens the model file that `learn` wrote, usually on another machine, and shows it a triangle.
#![cfg_attr(target_os = "none", no_std)]
#![no_main]

use firmware::board::File;
use firmware::camera::triangle;
use firmware::model::Digits;
use firmware::{Fault, Result, say};
use ventral::format::Header;

firmware::program!(reopen);

/// A model is used in place, so it must start on a word.
#[repr(align(4))]
struct Page([u8; 128 << 10]);

fn reopen() -> Result {
    let (mut file, mut page) = (File::open(c"model.out")?, Page([0; _]));
    file.read(&mut page.0[..Header::BYTES]).then_some(()).ok_or(Fault::File)?;
    let rest = Header::BYTES..Header::read(&page.0)?.file_bytes;
    page.0.get_mut(rest).is_some_and(|rest| file.read(rest)).then_some(()).ok_or(Fault::File)?;

    let digits = Digits::open(&page.0)?;
    let best = digits.classify(&triangle(22), &mut [0; Digits::SCRATCH_BYTES])?.best();
    let best = best.filter(|best| best.label == "triangle").ok_or(Fault::NotRecognised)?;
    say!("the saved model finds a", best.label);
    Ok(())
}
