//! The `tiny` recogniser as a static library for C. For another preset, change `Symbols`; the
//! assertions then say which constants to raise.
#![cfg_attr(target_os = "none", no_std)]

use core::ffi::{CStr, c_char, c_void};
use core::slice;

use ventral::{Error, MapView, Recogniser, SaveError, Shape, Tiny};

type Symbols = Recogniser<'static, Tiny<'static>>;

/// The scratch that classifying and learning need.
pub const VENTRAL_SCRATCH_BYTES: usize = 1664;
/// The memory that one example needs, with a label of up to 15 bytes.
pub const VENTRAL_EXAMPLE_BYTES: usize = 896;

/// Room for a recogniser, which `ventral_open` fills. It needs no closing.
#[repr(C)]
pub struct VentralRecogniser {
    opaque: [usize; 48],
}

const _: () = {
    assert!(Symbols::SCRATCH_BYTES <= VENTRAL_SCRATCH_BYTES);
    assert!(Symbols::memory_bytes(1, 15) <= VENTRAL_EXAMPLE_BYTES);
    assert!(size_of::<Option<Symbols>>() <= size_of::<VentralRecogniser>());
    assert!(align_of::<Option<Symbols>>() <= align_of::<VentralRecogniser>());
};

/// How a call ended.
#[repr(i32)]
pub enum VentralStatus {
    Ok = 0,
    /// The model file is damaged, misaligned or of another preset, or was not opened.
    BadModel,
    /// The scratch, the memory or the frame's pixels are too few.
    TooSmall,
    /// There is no room for another example; nothing was lost.
    Full,
    /// The frame shows nothing, or nothing has been taught.
    Blank,
    /// A size or a label is invalid, or there is no memory to learn in.
    BadArgument,
    /// The sink returned false, and was not called again.
    WriteFailed,
    /// The file that the recogniser was opened from has been overwritten.
    SourceChanged,
}

/// A grey frame, whose rows start `stride` bytes apart.
#[repr(C)]
pub struct VentralFrame {
    pub pixels: *const u8,
    pub height: usize,
    pub width: usize,
    pub stride: usize,
}

/// The best label for a frame.
#[repr(C)]
pub struct VentralAnswer {
    /// UTF-8 with no terminating zero, in the model or the memory.
    pub label: *const c_char,
    pub label_len: usize,
    /// From 0 to 1000.
    pub confidence: u16,
    /// False if the frame is unlike everything taught.
    pub known: bool,
}

fn status(call: impl FnOnce() -> ventral::Result<()>) -> VentralStatus {
    match call() {
        Ok(()) => VentralStatus::Ok,
        Err(Error::Model(_)) => VentralStatus::BadModel,
        Err(Error::BufferTooSmall { .. }) => VentralStatus::TooSmall,
        Err(Error::Full { .. }) => VentralStatus::Full,
        Err(Error::Blank) => VentralStatus::Blank,
        Err(_) => VentralStatus::BadArgument,
    }
}

const NOT_OPEN: Error = Error::Model(ventral::ModelError::NotAModel);

impl VentralFrame {
    /// # Safety
    /// `pixels` must be null or hold the frame.
    unsafe fn view(&self) -> ventral::Result<MapView<'_, u8>> {
        let last_row = self.height.checked_sub(1).and_then(|last| last.checked_mul(self.stride));
        let len = last_row.and_then(|start| start.checked_add(self.width));
        let len = len.filter(|_| !self.pixels.is_null()).ok_or(Error::Empty)?;
        // SAFETY: the caller's promise.
        let pixels = unsafe { slice::from_raw_parts(self.pixels, len) };
        MapView::strided(pixels, Shape::new(self.height, self.width, 1), self.stride)
    }
}

/// Checks a model file and uses it in place. To learn, also lend `VENTRAL_EXAMPLE_BYTES` of `memory`
/// per example; otherwise pass NULL.
///
/// # Safety
/// `file` starts at a multiple of four bytes. It and `memory` outlive the recogniser, and nothing
/// else changes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_open(
    recogniser: *mut VentralRecogniser,
    file: *const u8,
    file_len: usize,
    memory: *mut u8,
    memory_len: usize,
) -> VentralStatus {
    let place = recogniser.cast::<Option<Symbols>>();
    // SAFETY: the caller's promises; the assertions above show that `place` has room.
    status(|| unsafe {
        place.write(None);
        let file = if file.is_null() { &[] } else { slice::from_raw_parts(file, file_len) };
        let mut symbols = Symbols::open(file)?;
        if !memory.is_null() {
            symbols = symbols.with_memory(slice::from_raw_parts_mut(memory, memory_len))?;
        }
        place.write(Some(symbols));
        Ok(())
    })
}

/// Names the symbol in a frame.
///
/// # Safety
/// `ventral_open` has had the recogniser, and `scratch` has `VENTRAL_SCRATCH_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_classify(
    recogniser: *const VentralRecogniser,
    frame: VentralFrame,
    scratch: *mut u8,
    answer: *mut VentralAnswer,
) -> VentralStatus {
    // SAFETY: the caller's promises.
    status(|| unsafe {
        let symbols = (*recogniser.cast::<Option<Symbols>>()).as_ref().ok_or(NOT_OPEN)?;
        let scratch = slice::from_raw_parts_mut(scratch, VENTRAL_SCRATCH_BYTES);
        let ranking = symbols.classify(&frame.view()?, scratch)?;
        let best = ranking.best().ok_or(Error::Blank)?;
        answer.write(VentralAnswer {
            label: best.label.as_ptr().cast(),
            label_len: best.label.len(),
            confidence: best.confidence.thousandths(),
            known: ranking.known().is_some(),
        });
        Ok(())
    })
}

/// Stores one example of `label`, which has 1 to 255 bytes of UTF-8 and ends with a zero.
///
/// # Safety
/// As `ventral_classify`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_learn(
    recogniser: *mut VentralRecogniser,
    frame: VentralFrame,
    label: *const c_char,
    scratch: *mut u8,
) -> VentralStatus {
    // SAFETY: the caller's promises.
    status(|| unsafe {
        let symbols = (*recogniser.cast::<Option<Symbols>>()).as_mut().ok_or(NOT_OPEN)?;
        let label = CStr::from_ptr(label).to_str().or(Err(Error::Parameter("not UTF-8")))?;
        symbols.learn(
            &frame.view()?,
            label,
            slice::from_raw_parts_mut(scratch, VENTRAL_SCRATCH_BYTES),
        )
    })
}

/// Hands `sink` the model file in order, in blocks of up to 256 bytes. Their offsets and lengths
/// are multiples of `write_size`, which is 1 to 256, and the last is padded with 0xFF. `sink`
/// returns whether it wrote the block. Never write over the file that the recogniser was opened from.
///
/// # Safety
/// `ventral_open` has had the recogniser.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_save(
    recogniser: *const VentralRecogniser,
    write_size: usize,
    sink: extern "C" fn(context: *mut c_void, offset: usize, bytes: *const u8, len: usize) -> bool,
    context: *mut c_void,
) -> VentralStatus {
    // SAFETY: the caller's promise.
    let Some(symbols) = (unsafe { &*recogniser.cast::<Option<Symbols>>() }) else {
        return VentralStatus::BadModel;
    };
    let write = |offset, block: &[u8]| {
        sink(context, offset, block.as_ptr(), block.len()).then_some(()).ok_or(())
    };
    match symbols.save_blocks(write_size, write) {
        Ok(_) => VentralStatus::Ok,
        Err(SaveError::Device(())) => VentralStatus::WriteFailed,
        Err(SaveError::SourceChanged) => VentralStatus::SourceChanged,
        Err(_) => VentralStatus::BadArgument,
    }
}

#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
