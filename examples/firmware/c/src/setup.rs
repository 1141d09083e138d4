//! Starting a recogniser: a new one or a model file, with its examples in RAM or in flash.

use ventral::format::Header;
use ventral::prepare::Ink;
use ventral::recognise::{AnyAngle, Large, Literal, NeedsMemory, Photo, Preset, Turned};
use ventral::{Error, ModelError, Recogniser, Sound, Standard, Tiny};

use crate::any::{Any, Kept, Room, Sensors, VentralRecogniser, Words};
use crate::flash::{Sectors, VentralFlash};
use crate::inputs::{items, items_mut};
use crate::status::{Result, VentralStatus, status};

/// The presets that need no model file. `large`, `paper` and `text` are fitted on a PC.
#[repr(i32)]
pub enum VentralPreset {
    /// Symbols on a plain background.
    Standard = 1,
    /// Crops of photographs.
    Photo,
    /// Gestures and vibrations.
    Signal,
    /// Words and other sounds.
    Sound,
    /// Symbols, in integers alone.
    Tiny,
}

/// Which way round a symbol and its background are.
#[repr(i32)]
pub enum VentralInk {
    /// Decided for each frame.
    Either = 0,
    Dark,
    Light,
}

/// What a recogniser starts from, and where it keeps what it learns. Leave the unused fields zero.
#[repr(C)]
pub struct VentralSetup {
    /// A model file at a multiple of four bytes, which is used in place.
    pub model: *const u8,
    pub model_len: usize,
    /// Or a `VentralPreset`, for a recogniser that knows nothing yet.
    pub preset: i32,
    /// For a new `signal`, the number of sensors, up to `VENTRAL_CHANNELS`.
    pub channels: usize,
    /// For a new `standard` or `tiny`, a `VentralInk`.
    pub ink: i32,
    /// For a new preset for pictures, whether to ignore rotation.
    pub any_angle: bool,
    /// RAM to learn in; see `VENTRAL_MEMORY_BYTES`.
    pub memory: *mut u8,
    pub memory_len: usize,
    /// Or flash to learn in; see `VENTRAL_FLASH_BYTES`. If it holds examples from before, the
    /// recogniser goes on with those alone.
    pub flash: VentralFlash,
}

/// A setup whose pointers have been checked.
struct Start {
    memory: Option<&'static mut [u8]>,
    flash: Option<Sectors>,
    scratch_bytes: usize,
}

impl Start {
    fn check_scratch<P: Preset<'static>>(&self) -> Result<()> {
        let is_enough = Recogniser::<P>::SCRATCH_BYTES <= self.scratch_bytes;
        is_enough.then_some(()).ok_or(VentralStatus::TooSmall)
    }

    fn open<P: Preset<'static>>(self, file: &'static [u8]) -> Result<Kept<P>> {
        self.check_scratch::<P>()?;
        let opened = Recogniser::<P>::open(file).map_err(|error| match error {
            Error::Model(ModelError::Other(_)) | Error::DoesNotFit { .. } => {
                VentralStatus::NotBuilt
            }
            error => error.into(),
        })?;
        match (self.memory, self.flash) {
            (None, None) => Ok(opened.without_flash()),
            (Some(memory), None) => Ok(opened.with_memory(memory)?.without_flash()),
            (None, Some(flash)) => opened.in_flash(flash).map_err(of_flash),
            (Some(_), Some(_)) => Err(VentralStatus::BadArgument),
        }
    }

    fn make<P: Preset<'static>>(self, new: NeedsMemory<'static, P>) -> Result<Kept<P>> {
        self.check_scratch::<P>()?;
        match (self.memory, self.flash) {
            (Some(memory), None) => Ok(new.with_memory(memory)?.without_flash()),
            (None, Some(flash)) => new.in_flash(flash).map_err(of_flash),
            _ => Err(VentralStatus::BadArgument),
        }
    }

    fn open_any(self, file: &'static [u8]) -> Result<Any> {
        match Header::read(file)?.preset {
            #[cfg(feature = "tiny")]
            Tiny::TAG => self.open(file).map(Any::Tiny),
            #[cfg(feature = "large")]
            Large::TAG => self.open(file).map(Any::Large),
            #[cfg(feature = "paper")]
            <Literal>::TAG => self.open(file).map(Any::Paper),
            #[cfg(feature = "standard")]
            <Standard>::TAG => self.open(file).map(Any::Standard),
            #[cfg(feature = "photo")]
            Photo::TAG => self.open(file).map(Any::Photo),
            #[cfg(feature = "signal")]
            Sensors::TAG => self.open(file).map(Any::Signal),
            #[cfg(feature = "sound")]
            <Sound>::TAG => self.open(file).map(Any::Sound),
            #[cfg(feature = "text")]
            Words::TAG => self.open(file).map(Any::Text),
            #[cfg(all(feature = "tiny", feature = "turned"))]
            Turned::<Tiny>::TAG => self.open(file).map(Any::TurnedTiny),
            #[cfg(all(feature = "large", feature = "turned"))]
            Turned::<Large>::TAG => self.open(file).map(Any::TurnedLarge),
            #[cfg(all(feature = "paper", feature = "turned"))]
            Turned::<Literal>::TAG => self.open(file).map(Any::TurnedPaper),
            _ => Err(VentralStatus::NotBuilt),
        }
    }

    fn make_any(self, setup: &VentralSetup) -> Result<Any> {
        use VentralPreset as Named;
        const INKS: [Ink; VentralInk::Light as usize + 1] = [Ink::Either, Ink::Dark, Ink::Light];
        const PRESETS: [Named; 5] =
            [Named::Standard, Named::Photo, Named::Signal, Named::Sound, Named::Tiny];
        let ink = *INKS.get(setup.ink as usize).ok_or(VentralStatus::BadArgument)?;
        let preset = PRESETS.get((setup.preset as usize).wrapping_sub(1));
        match (preset.ok_or(VentralStatus::BadArgument)?, setup.any_angle) {
            #[cfg(feature = "standard")]
            (Named::Standard, turns) => self.make(seeing(ink, turns)).map(Any::Standard),
            #[cfg(feature = "photo")]
            (Named::Photo, turns) => self.make(seeing(ink, turns)).map(Any::Photo),
            #[cfg(feature = "signal")]
            (Named::Signal, _) => {
                let sensors = Sensors::with_channels(setup.channels)?;
                self.make(Recogniser::from_preset(sensors)).map(Any::Signal)
            }
            #[cfg(feature = "sound")]
            (Named::Sound, _) => self.make(Recogniser::new()).map(Any::Sound),
            #[cfg(feature = "tiny")]
            (Named::Tiny, false) => self.make(Recogniser::new().with_ink(ink)).map(Any::Tiny),
            #[cfg(all(feature = "tiny", feature = "turned"))]
            (Named::Tiny, true) => self.make(Recogniser::new().with_ink(ink)).map(Any::TurnedTiny),
            #[cfg(not(feature = "all"))]
            _ => Err(VentralStatus::NotBuilt),
        }
    }
}

fn seeing<P: Preset<'static> + AnyAngle + Default>(
    ink: Ink,
    turns: bool,
) -> NeedsMemory<'static, P> {
    let new = Recogniser::new().with_ink(ink);
    if turns { new.at_any_angle() } else { new }
}

fn of_flash(error: Error) -> VentralStatus {
    match error {
        Error::Model(ModelError::Other(_)) => VentralStatus::OtherExamples,
        error => error.into(),
    }
}

/// What `ventral_start` calls. It refuses to need more than these sizes, so nothing is overrun if the
/// header and the library were given different presets or CPUs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_start_within(
    recogniser: *mut VentralRecogniser,
    setup: *const VentralSetup,
    recogniser_bytes: usize,
    scratch_bytes: usize,
) -> VentralStatus {
    if recogniser_bytes < size_of::<Any>() {
        return VentralStatus::TooSmall;
    }
    // SAFETY: the header's rules.
    status(|| unsafe {
        VentralRecogniser::fill(recogniser, || {
            let setup = &items(setup, 1)?[0];
            let memory = items_mut(setup.memory, setup.memory_len).ok();
            let start = Start { memory, flash: Sectors::new(setup.flash), scratch_bytes };
            match setup.preset {
                0 => start.open_any(items(setup.model, setup.model_len).unwrap_or_default()),
                _ if setup.model.is_null() => start.make_any(setup),
                _ => Err(VentralStatus::BadArgument),
            }
        })
    })
}
