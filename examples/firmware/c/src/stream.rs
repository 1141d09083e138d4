//! Events from samples as they arrive.

use core::ffi::{c_char, c_void};

use ventral::stream::Event;
use ventral::{Sound, Stream};

use crate::any::{Any, Room, Sensors, VentralRecogniser};
use crate::flash::Sectors;
use crate::inputs::{VentralRecording, items, items_mut, with_samples};
use crate::recogniser::put;
use crate::status::{Result, VentralStatus, status};

/// Room for a stream, which `ventral_stream_start` fills.
#[repr(C)]
pub struct VentralStream {
    opaque: [u64; 72],
}

/// Zeroed room is closed.
#[repr(u32)]
pub enum Listening {
    Closed = 0,
    #[cfg(feature = "signal")]
    Signal(Stream<'static, Sensors, Sectors>),
    #[cfg(feature = "sound")]
    Sound(Stream<'static, Sound, Sectors>),
}

// SAFETY: zeros are `Closed`.
unsafe impl Room for VentralStream {
    type Held = Listening;
}

macro_rules! either {
    ($listening:expr, $stream:ident => $body:expr) => {
        match $listening {
            #[cfg(feature = "signal")]
            Listening::Signal($stream) => $body,
            #[cfg(feature = "sound")]
            Listening::Sound($stream) => $body,
            Listening::Closed => Err(VentralStatus::BadModel),
        }
    };
}

/// A gesture, a word or the start of a state.
#[repr(C)]
pub struct VentralEvent {
    /// UTF-8 with no terminating zero.
    pub label: *const c_char,
    pub label_len: usize,
    /// From 0 to 1000.
    pub confidence: u16,
    /// Its first reading, counted from 0 at the start of the stream, and the one after its last.
    pub start: u64,
    pub end: u64,
}

impl From<Event<'_>> for VentralEvent {
    fn from(Event { label, confidence, start, end }: Event) -> Self {
        let confidence = confidence.thousandths();
        Self { label: label.as_ptr().cast(), label_len: label.len(), confidence, start, end }
    }
}

/// Takes an event, which lasts for the call.
pub type VentralReport = Option<extern "C" fn(context: *mut c_void, event: *const VentralEvent)>;

fn reporter(report: VentralReport, context: *mut c_void) -> impl FnMut(Event) {
    move |event| report.map_or((), |report| report(context, &event.into()))
}

/// Starts listening for what a `signal` or `sound` recogniser knows. `rate` is the samples a second of
/// sound. With `strict`, only what is known is reported. `memory` includes the scratch; see
/// `VENTRAL_SIGNAL_STREAM_BYTES` and `VENTRAL_SOUND_STREAM_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_stream_start(
    stream: *mut VentralStream,
    recogniser: *const VentralRecogniser,
    rate: u32,
    strict: bool,
    memory: *mut u8,
    memory_len: usize,
) -> VentralStatus {
    macro_rules! judging {
        ($stream:expr) => {
            Ok($stream.map(|stream| if strict { stream.strict() } else { stream })?)
        };
    }
    // SAFETY: the header's rules.
    status(|| unsafe {
        Room::fill(stream, || {
            let memory = items_mut(memory, memory_len)?;
            match Room::get(recogniser)? {
                #[cfg(feature = "sound")]
                Any::Sound(it) => {
                    judging!(Stream::of_sound(it, rate, memory)).map(Listening::Sound)
                }
                other => among!([Signal "signal"], other, it =>
                    judging!(Stream::of_signal(it, memory)).map(Listening::Signal)),
            }
        })
    })
}

/// Takes the next samples, in a block of any size, and hands `report` each event that they complete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_stream_push(
    stream: *mut VentralStream,
    block: VentralRecording,
    report: VentralReport,
    context: *mut c_void,
) -> VentralStatus {
    // SAFETY: the header's rules.
    status(|| unsafe {
        either!(Room::get_mut(stream)?, it =>
            with_samples!(block, samples => it.push(samples, reporter(report, context))))
    })
}

/// The state that a steady signal is in. At rest or in one that was never taught it is
/// `VENTRAL_STATUS_BLANK`, as it always is for gestures and words.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_stream_state(
    stream: *const VentralStream,
    state: *mut VentralEvent,
) -> VentralStatus {
    // SAFETY: the header's rules.
    status(|| unsafe {
        let found: Result<Event> =
            either!(Room::get(stream)?, it => it.state().ok_or(VentralStatus::Blank));
        found.map(|event| put(state, event.into()))
    })
}

/// Ends the stream, and reports what was waiting for rest to follow it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_stream_finish(
    stream: *mut VentralStream,
    report: VentralReport,
    context: *mut c_void,
) -> VentralStatus {
    status(|| {
        // SAFETY: the header's rules.
        let ended = core::mem::replace(unsafe { Room::get_mut(stream) }?, Listening::Closed);
        either!(ended, it => Ok(it.finish(reporter(report, context))?))
    })
}
