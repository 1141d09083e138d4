//! The recogniser as a WebAssembly module, for `page/recogniser.js`.
//!
//! A call takes its bytes from the [`inbox`], and replies with any number of fields. One that
//! returns `false` has changed nothing, and its last field says why.

mod model;
mod picture;

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hasher};

use ventral::recognise::Example;
use ventral::{Error, Result};

use model::{Model, Opened};
use picture::Picture;

#[link(wasm_import_module = "reply")]
unsafe extern "C" {
    #[link_name = "number"]
    safe fn reply_number(number: u32);
    /// The page checks the range against the module's memory.
    #[link_name = "bytes"]
    safe fn reply_range(start: *const u8, len: usize);
}

fn reply_bytes(bytes: impl AsRef<[u8]>) {
    reply_range(bytes.as_ref().as_ptr(), bytes.as_ref().len());
}

/// Its label, and a fingerprint that stays the same while other examples come and go.
fn reply_example(example: Example) {
    let mut hasher = DefaultHasher::new();
    hasher.write(example.features);
    reply_bytes(example.label.unwrap_or_default());
    reply_bytes(hasher.finish().to_le_bytes());
}

#[derive(Default)]
struct State {
    inbox: Vec<u8>,
    picture: Picture,
    opened: Option<Opened>,
}

thread_local!(static STATE: RefCell<State> = RefCell::default());

fn attempt(work: &mut dyn FnMut(&mut State) -> Result<()>) -> bool {
    STATE.with_borrow_mut(work).map_err(|error| reply_bytes(error.to_string())).is_ok()
}

/// Lends `work` the model, the picture, and the inbox as a label.
fn with_model(work: &mut dyn FnMut(&mut dyn Model, &Picture, &str) -> Result<()>) -> bool {
    attempt(&mut |State { inbox, picture, opened }| {
        let label = str::from_utf8(inbox).or(Err(Error::Parameter("a label must be UTF-8")))?;
        let opened = opened.as_mut().ok_or(Error::Parameter("no model is open"))?;
        opened.with_dependent_mut(|_, model| work(&mut **model, picture, label))
    })
}

/// Where to put `len` bytes for the next call.
#[unsafe(no_mangle)]
extern "C" fn inbox(len: usize) -> *mut u8 {
    STATE.with_borrow_mut(|state| {
        state.inbox.resize(len, 0);
        state.inbox.as_mut_ptr()
    })
}

/// Takes the inbox as the picture, in RGBA.
#[unsafe(no_mangle)]
extern "C" fn show(width: usize, height: usize) -> bool {
    attempt(&mut |state| {
        state.picture = Picture::of_rgba(state.inbox.as_chunks().0, width, height)?;
        Ok(())
    })
}

/// Replies 1 if the picture shows one symbol on a plain background.
#[unsafe(no_mangle)]
extern "C" fn shows_a_symbol() -> bool {
    attempt(&mut |state| {
        reply_number(ventral::prepare::shows_a_symbol(state.picture.symbol()?).into());
        Ok(())
    })
}

/// Replies with the file of a model that knows nothing.
#[unsafe(no_mangle)]
extern "C" fn empty(is_photo: bool) -> bool {
    reply_bytes(model::empty_file(is_photo));
    true
}

/// Replies with the preset's tag, the bytes of a pixel and those of the file that starts in the inbox.
#[unsafe(no_mangle)]
extern "C" fn header() -> bool {
    attempt(&mut |state| {
        let header = ventral::format::Header::read(&state.inbox)?;
        reply_bytes(header.preset);
        reply_number(header.pixel_bytes as u32);
        reply_number(header.file_bytes as u32);
        Ok(())
    })
}

/// Opens the inbox as the model, with room for `more` examples.
#[unsafe(no_mangle)]
extern "C" fn open(more: usize) -> bool {
    attempt(&mut |state| {
        state.opened = Some(Opened::of(&state.inbox, more)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn learn() -> bool {
    with_model(&mut |model, picture, label| model.learn(picture, label))
}

#[unsafe(no_mangle)]
extern "C" fn forget() -> bool {
    with_model(&mut |model, _, label| model.forget(label))
}

#[unsafe(no_mangle)]
extern "C" fn forget_example(index: usize) -> bool {
    with_model(&mut |model, _, _| model.forget_example(index))
}

/// Replies, unless the picture is blank, with whether it is known, whether the counter-examples
/// win, the bar, the nearest example, and each candidate's label and confidence.
#[unsafe(no_mangle)]
extern "C" fn classify() -> bool {
    with_model(&mut |model, picture, _| {
        let (ranking, Some(nearest)) = model.classify(picture)? else { return Ok(()) };
        reply_number(ranking.known().is_some().into());
        reply_number(ranking.other_wins().into());
        reply_number(ranking.bar().thousandths().into());
        reply_example(nearest);
        for candidate in ranking.candidates() {
            reply_bytes(candidate.label);
            reply_number(candidate.confidence.thousandths().into());
        }
        Ok(())
    })
}

/// Replies with each example, and a square of grey pixels that shows it.
#[unsafe(no_mangle)]
extern "C" fn examples() -> bool {
    with_model(&mut |model, _, _| {
        for example in model.examples() {
            let mut drawing = [0; _];
            let side = model.draw(example, &mut drawing);
            reply_example(example);
            reply_bytes(&drawing[..side * side]);
        }
        Ok(())
    })
}

/// Replies with the model's file.
#[unsafe(no_mangle)]
extern "C" fn save() -> bool {
    with_model(&mut |model, _, _| {
        reply_bytes(model.file());
        Ok(())
    })
}
