//! Finding taught classes in a whole frame.

use ventral::recognise::Candidate;
use ventral::scene::{self, Finder, Thing};

use crate::any::{Any, Room, VentralRecogniser};
use crate::flash::Sectors;
use crate::inputs::{VentralFrame, items_mut};
use crate::recogniser::{VentralAnswer, put};
use crate::status::{VentralStatus, status};

/// Room for a finder, which `ventral_finder_start` fills.
#[repr(C)]
pub struct VentralFinder {
    opaque: [usize; 32],
}

/// Zeroed room is closed.
#[repr(u32)]
pub enum Looking {
    Closed = 0,
    #[cfg(feature = "photo")]
    Photo(Finder<'static, Sectors>),
}

// SAFETY: zeros are `Closed`.
unsafe impl Room for VentralFinder {
    type Held = Looking;
}

/// One instance of a class. Places and sizes are in the frame's pixels.
#[repr(C)]
pub struct VentralThing {
    pub answer: VentralAnswer,
    /// How clearly something is there; above 1.
    pub presence: f32,
    /// Its centre. The middle of the frame's first pixel is at 0, 0.
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

/// Fits a template to a `photo` recogniser's examples, which takes as long as searching several frames.
/// It is kept in `storage`, which needs `VENTRAL_FINDER_BYTES`. Things are sought at the examples' size
/// times any factor from `least_scale` to `most_scale`; 1 and 1 is fastest. The scratch is that of
/// `ventral_find`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_finder_start(
    finder: *mut VentralFinder,
    recogniser: *const VentralRecogniser,
    least_scale: f32,
    most_scale: f32,
    storage: *mut u8,
    storage_len: usize,
    scratch: *mut u8,
    scratch_len: usize,
) -> VentralStatus {
    // SAFETY: the header's rules.
    status(|| unsafe {
        Room::fill(finder, || {
            let storage = items_mut(storage, storage_len)?;
            among!([Photo "photo"], Room::get(recogniser)?, it => {
                let fitted = Finder::new(it, storage, items_mut(scratch, scratch_len)?)?;
                Ok(Looking::Photo(fitted.scales(least_scale..=most_scale)))
            })
        })
    })
}

/// Finds the clearest things in a frame, up to `room` of them, and puts them in reading order. `count`
/// gets how many there are. For the scratch, see `VENTRAL_FIND_SCRATCH_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ventral_find(
    finder: *const VentralFinder,
    frame: VentralFrame,
    things: *mut VentralThing,
    room: usize,
    count: *mut usize,
    scratch: *mut u8,
    scratch_len: usize,
) -> VentralStatus {
    const {
        assert!(size_of::<Thing>() <= size_of::<VentralThing>());
        assert!(align_of::<Thing>() <= align_of::<VentralThing>());
    }
    // SAFETY: the header's rules. The caller's array first holds Rust's things, which are no larger, and
    // they are converted from the last, so that none is overwritten before it is read.
    status(|| unsafe {
        put(count, 0);
        let finder: &Finder<Sectors> = match Room::get(finder)? {
            #[cfg(feature = "photo")]
            Looking::Photo(finder) => finder,
            Looking::Closed => return Err(VentralStatus::BadModel),
        };
        let places = items_mut(things.cast::<core::mem::MaybeUninit<Thing>>(), room)?;
        places.iter_mut().for_each(|place| _ = place.write(Thing::default()));
        let places = items_mut(things.cast::<Thing>(), room)?;
        let found = finder.find(&frame.view()?, places, items_mut(scratch, scratch_len)?)?;
        scene::sort_in_reading_order(found);
        put(count, found.len());
        for at in (0..found.len()).rev() {
            let Thing { label, confidence, is_known, presence, x, y, width, height, .. } =
                things.cast::<Thing>().add(at).read();
            let answer = VentralAnswer::new(Candidate { label, confidence }, is_known);
            things.add(at).write(VentralThing { answer, presence, x, y, width, height });
        }
        Ok(())
    })
}
