//! Classifying, learning, forgetting and saving.

use core::ffi::{c_char, c_void};

use ventral::recognise::{Candidate, Describe, Preset};
use ventral::{Audio, Recogniser};

use crate::any::{Any, Kept, Room, VentralRecogniser};
use crate::inputs::{VentralFrame, VentralRecording, items, items_mut, text, with_samples};
use crate::status::{Result, VentralStatus, status};

/// The best label for an input.
#[repr(C)]
pub struct VentralAnswer {
    /// UTF-8 with no terminating zero. It lasts until the recogniser learns or forgets.
    pub label: *const c_char,
    pub label_len: usize,
    /// From 0 to 1000.
    pub confidence: u16,
    /// False if the input is unlike everything taught.
    pub known: bool,
}

impl VentralAnswer {
    const NONE: Self = Self { label: c"".as_ptr(), label_len: 0, confidence: 0, known: false };

    pub(crate) fn new(Candidate { label, confidence }: Candidate, known: bool) -> Self {
        let confidence = confidence.thousandths();
        Self { label: label.as_ptr().cast(), label_len: label.len(), confidence, known }
    }
}

/// Writes a result to a pointer, unless that is null.
///
/// # Safety
/// Any other may be written.
pub(crate) unsafe fn put<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: the caller's promise.
        unsafe { place.write(value) }
    }
}

/// # Safety
/// The header's rules, for `scratch` and `answer`.
unsafe fn classify<P: Preset<'static> + Describe<I>, I: ?Sized>(
    recogniser: &Kept<P>,
    input: &I,
    (scratch, answer): (*mut u8, *mut VentralAnswer),
) -> Result<()> {
    // SAFETY: the caller's promise, and starting has checked the scratch's length.
    unsafe {
        put(answer, VentralAnswer::NONE);
        let scratch = items_mut(scratch, Recogniser::<P>::SCRATCH_BYTES)?;
        let ranking = recogniser.classify(input, scratch)?;
        let best = ranking.best().ok_or(VentralStatus::Blank)?;
        put(answer, VentralAnswer::new(best, ranking.known().is_some()));
    }
    Ok(())
}

/// # Safety
/// The header's rules, for `label` and `scratch`.
unsafe fn learn<P: Preset<'static> + Describe<I>, I: ?Sized>(
    recogniser: &mut Kept<P>,
    input: &I,
    (label, scratch): (*const c_char, *mut u8),
) -> Result<()> {
    // SAFETY: as in `classify`.
    let (label, scratch) =
        unsafe { (text(label)?, items_mut(scratch, Recogniser::<P>::SCRATCH_BYTES)?) };
    Ok(match label {
        Some(label) => recogniser.learn(input, label, scratch),
        None => recogniser.learn_other(input, scratch),
    }?)
}

/// Hands a recording to `classify` or `learn`, in the form that the preset takes.
macro_rules! on_recording {
    ($any:expr, $recording:expr, $call:ident, $rest:expr) => {
        match $any {
            #[cfg(feature = "sound")]
            Any::Sound(sound) => with_samples!($recording, samples =>
                $call(sound, &Audio::new(samples, $recording.rate), $rest)),
            other => among!([Signal "signal"], other, signal =>
                with_samples!($recording, samples => $call(signal, samples, $rest))),
        }
    };
}

/// Names the thing in a frame. A frame with nothing in it gives `VENTRAL_STATUS_BLANK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_classify(
    recogniser: *const VentralRecogniser,
    frame: VentralFrame,
    scratch: *mut u8,
    answer: *mut VentralAnswer,
) -> VentralStatus {
    // SAFETY: the header's rules.
    status(|| unsafe {
        among!(pictures, Room::get(recogniser)?, it => classify(it, &frame.view()?, (scratch, answer)))
    })
}

/// The same for a whole gesture, window of a signal, or sound.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_classify_recording(
    recogniser: *const VentralRecogniser,
    recording: VentralRecording,
    scratch: *mut u8,
    answer: *mut VentralAnswer,
) -> VentralStatus {
    // SAFETY: the header's rules.
    status(|| unsafe {
        on_recording!(Room::get(recogniser)?, recording, classify, (scratch, answer))
    })
}

/// The same for text or DNA, in UTF-8 that ends with a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_classify_text(
    recogniser: *const VentralRecogniser,
    sequence: *const c_char,
    scratch: *mut u8,
    answer: *mut VentralAnswer,
) -> VentralStatus {
    // SAFETY: the header's rules.
    status(|| unsafe {
        let sequence = text(sequence)?.ok_or(VentralStatus::BadArgument)?;
        among!([Text "text"], Room::get(recogniser)?, it => classify(it, sequence, (scratch, answer)))
    })
}

/// Stores one example of `label`, which has 1 to 255 bytes of UTF-8 and ends with a zero. With NULL
/// it is a counter-example: something that is none of the classes. After an error nothing is lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_learn(
    recogniser: *mut VentralRecogniser,
    frame: VentralFrame,
    label: *const c_char,
    scratch: *mut u8,
) -> VentralStatus {
    // SAFETY: the header's rules.
    status(|| unsafe {
        among!(pictures, Room::get_mut(recogniser)?, it => learn(it, &frame.view()?, (label, scratch)))
    })
}

/// The same for a recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_learn_recording(
    recogniser: *mut VentralRecogniser,
    recording: VentralRecording,
    label: *const c_char,
    scratch: *mut u8,
) -> VentralStatus {
    // SAFETY: the header's rules.
    status(|| unsafe {
        on_recording!(Room::get_mut(recogniser)?, recording, learn, (label, scratch))
    })
}

/// The same for text or DNA.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_learn_text(
    recogniser: *mut VentralRecogniser,
    sequence: *const c_char,
    label: *const c_char,
    scratch: *mut u8,
) -> VentralStatus {
    // SAFETY: the header's rules.
    status(|| unsafe {
        let sequence = text(sequence)?.ok_or(VentralStatus::BadArgument)?;
        among!([Text "text"], Room::get_mut(recogniser)?, it => learn(it, sequence, (label, scratch)))
    })
}

/// Removes the examples of `label`, or with NULL the counter-examples, and frees their room. `count`
/// gets how many they were.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_forget(
    recogniser: *mut VentralRecogniser,
    label: *const c_char,
    count: *mut usize,
) -> VentralStatus {
    // SAFETY: the header's rules.
    status(|| unsafe {
        let forgotten = among!(all, Room::get_mut(recogniser)?, it => Ok(match text(label)? {
            Some(label) => it.forget(label),
            None => it.forget_others(),
        }?));
        forgotten.map(|forgotten: usize| put(count, forgotten))
    })
}

/// The label of a stored example, counted from 0, with no terminating zero; `len` gets its length.
/// It is NULL after the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_example_label(
    recogniser: *const VentralRecogniser,
    example: usize,
    len: *mut usize,
) -> *const c_char {
    // SAFETY: the header's rules.
    unsafe {
        let label: Result<Option<&str>> = Room::get(recogniser)
            .and_then(|any| among!(all, any, it => Ok(it.example_labels().nth(example))));
        let label = label.ok().flatten();
        put(len, label.map_or(0, str::len));
        label.map_or(core::ptr::null(), |label| label.as_ptr().cast())
    }
}

/// Hands `sink` the model file in order, in blocks of up to 256 bytes. Their offsets and lengths
/// are multiples of `write_size`, which is 1 to 256, and the last is padded with 0xFF. `sink`
/// returns whether it wrote the block. Never write over the file that the recogniser was opened from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_save(
    recogniser: *const VentralRecogniser,
    write_size: usize,
    sink: Option<
        extern "C" fn(context: *mut c_void, offset: usize, bytes: *const u8, len: usize) -> bool,
    >,
    context: *mut c_void,
) -> VentralStatus {
    status(|| {
        let sink = sink.ok_or(VentralStatus::BadArgument)?;
        let write = |offset, block: &[u8]| {
            sink(context, offset, block.as_ptr(), block.len()).then_some(()).ok_or(())
        };
        // SAFETY: the header's rules.
        let any = unsafe { Room::get(recogniser) }?;
        among!(all, any, it => Ok(it.save_blocks(write_size, write).map(drop)?))
    })
}
