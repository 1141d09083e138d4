//! Opens the model file that `learn` wrote, usually on another machine, and names the test inputs.
#![cfg_attr(target_os = "none", no_std)]
#![no_main]

use firmware::board::File;
use firmware::model::{self, Model};
use firmware::{Fault, Result};
use ventral::format::Header;

firmware::program!(reopen);

/// A model is used in place, so it must start on a word.
#[repr(align(4))]
struct Page([u8; 192 << 10]);

fn reopen() -> Result {
    let (mut file, mut page) = (File::open(c"model.out")?, Page([0; _]));
    file.read(&mut page.0[..Header::BYTES]).then_some(()).ok_or(Fault::File)?;
    let rest = Header::BYTES..Header::read(&page.0)?.file_bytes;
    page.0.get_mut(rest).is_some_and(|rest| file.read(rest)).then_some(()).ok_or(Fault::File)?;

    let (mut input, mut scratch) = (model::BLANK, [0; model::SCRATCH_BYTES]);
    model::name_tests(&Model::open(&page.0)?, &mut input, &mut scratch)
}
