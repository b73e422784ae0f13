// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The functions of `include/gharial_region.h`, which says what each asks of its caller.

use std::ffi::{c_char, c_int, CStr};
use std::mem::MaybeUninit;

use crate::{Counters, Counts, Error, Mode, Refusal, Region};

/// The header's `struct gharial_region` has this much room.
const _: () = assert!(size_of::<Region>() <= 64 * 8 && align_of::<Region>() <= 8);

fn status(result: Result<(), Error>) -> c_int {
    result.map_or_else(|error| error as c_int, |()| 0)
}

fn open(events: &str, mode: c_int) -> Result<Counters, Refusal> {
    let mode = [Mode::All, Mode::User, Mode::Kernel]
        .into_iter()
        .find(|&known| known as c_int == mode)
        .ok_or_else(|| Refusal::new(libc::EINVAL, format_args!("there is no mode {mode}")))?;
    Counters::open(&events.split(',').collect::<Vec<_>>(), mode)
}

/// # Safety
///
/// `events` must be a C string, and `why` have room for `size` bytes.
#[no_mangle]
unsafe extern "C" fn gharial_open(
    events: *const c_char,
    mode: c_int,
    why: *mut c_char,
    size: usize,
) -> Option<Box<Counters>> {
    // SAFETY: The caller's promise.
    let events = unsafe { CStr::from_ptr(events) }.to_string_lossy();
    let report = |refusal: &Refusal| {
        let text = refusal.to_string();
        // SAFETY: The caller's promise, and the precision keeps the read inside the text.
        unsafe {
            libc::snprintf(
                why,
                size,
                c"%.*s".as_ptr(),
                text.len() as c_int,
                text.as_ptr(),
            );
            *libc::__errno_location() = refusal.errno;
        }
    };
    open(&events, mode).inspect_err(report).ok().map(Box::new)
}

#[no_mangle]
extern "C" fn gharial_close(_counters: Option<Box<Counters>>) {}

#[no_mangle]
extern "C" fn gharial_begin<'a>(
    counters: &'a Counters,
    region: &mut MaybeUninit<Region<'a>>,
) -> c_int {
    status(region.write(Region::unstarted(counters)).start())
}

#[no_mangle]
extern "C" fn gharial_count(region: &Region, event: usize, count: &mut MaybeUninit<u64>) -> c_int {
    status(region.count(event).map(|value| _ = count.write(value)))
}

/// # Safety
///
/// `counts` must have room for a count of each event.
#[no_mangle]
unsafe extern "C" fn gharial_counts(region: &Region, counts: *mut u64) -> c_int {
    // SAFETY: The caller's promise.
    let store = |all: Counts| unsafe { counts.copy_from(all.as_ptr(), all.len()) };
    status(region.counts().map(store))
}

#[no_mangle]
extern "C" fn gharial_strerror(status: c_int) -> *const c_char {
    use Error::*;
    let mut errors = [Preempted, Migrated, Gap, AccessOff, NoSuchEvent].into_iter();
    let error = errors.find(|&error| error as c_int == status);
    error.map_or(c"no error", Error::sentence).as_ptr()
}
