// SPDX-License-Identifier: GPL-2.0-only

//! The functions of `include/gharial.h`, which says what each does and asks of its caller.
//!
//! A null pointer arrives as `None`, and is refused.

use core::mem::MaybeUninit;

use kernel::prelude::*;

use super::{
    claim::{
        self,
        Claim, //
    },
    console::{
        Console,
        Stopwatch, //
    },
    tally::Tally, //
};
use crate::{
    abi::Mode,
    counters::units,
    os::{
        compat::ENODATA,
        cpu::{
            self,
            Here, //
        },
        module::Loaded, //
    }, //
};

const WITH_CYCLES: u32 = 1 << 0;
/// The other flags are a [`Mode`].
const MODE_SHIFT: u32 = 1;

/// `struct gharial_claim`.
struct Handle {
    claim: Claim,
    _loaded: Loaded,
}

type Claimed<'a> = Option<&'a Handle>;
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// A client's overflow function, with its argument.
///
/// # Invariants
///
/// It may be called on its claim's CPU with interrupts off, for as long as the claim has it.
#[derive(Clone, Copy)]
pub(super) struct Callback {
    function: unsafe extern "C" fn(*mut c_void, u32),
    data: *mut c_void,
}

// SAFETY: The pointer is only handed back to its owner.
unsafe impl Send for Callback {}

impl Callback {
    pub(super) fn call(self, flags: u32) {
        // SAFETY: By the invariant.
        unsafe { (self.function)(self.data, flags) };
    }
}

#[inline(always)]
fn call(handle: Claimed<'_>, f: impl FnOnce(&Claim) -> Result) -> c_int {
    let result = handle.ok_or(EINVAL).and_then(|handle| f(&handle.claim));
    result.map_or_else(Error::to_errno, |()| 0)
}

/// Stores what `f` returns, if it succeeds.
#[inline(always)]
fn fetch<T>(
    handle: Claimed<'_>,
    out: Out<'_, T>,
    f: impl FnOnce(&mut Console, &Here) -> Result<T>,
) -> c_int {
    call(handle, |claim| {
        let out = out.ok_or(EINVAL)?;
        claim.with(|console, here| f(console, here).map(|value| _ = out.write(value)))
    })
}

fn act(handle: Claimed<'_>, f: impl FnOnce(&mut Console, &Here) -> Result) -> c_int {
    call(handle, |claim| claim.with(f))
}

fn edit(handle: Claimed<'_>, id: u32, f: impl FnOnce(&mut Tally)) -> c_int {
    act(handle, |console, here| {
        console.edit(here, id, |tally| {
            f(tally);
            Ok(())
        })
    })
}

#[no_mangle]
extern "C" fn gharial_num_counters(cpu: c_uint) -> c_int {
    units::of_cpu(cpu).map_or(ENODEV.to_errno(), |unit| unit.pmu.counters as c_int)
}

/// # Safety
///
/// `name` must be null or a C string.
#[no_mangle]
unsafe extern "C" fn gharial_find_event(cpu: c_uint, name: *const c_char) -> c_int {
    if name.is_null() {
        return EINVAL.to_errno();
    }
    // SAFETY: The caller's promise.
    let name = unsafe { CStr::from_char_ptr(name) }.to_bytes().trim_ascii();
    let event = units::of_cpu(cpu)
        .ok_or(ENODEV)
        .and_then(|unit| unit.pmu.event_named(name).map_err(units::errno_of));
    event.map_or_else(Error::to_errno, |event| event.code as c_int)
}

#[no_mangle]
extern "C" fn gharial_claim(cpu: c_uint, counters: c_uint, flags: c_uint) -> *mut Handle {
    let claim = || -> Result<_> {
        let mode = Mode::from_raw(flags >> MODE_SHIFT).ok_or(EINVAL)?;
        let claim = Claim::new(cpu, counters, flags & WITH_CYCLES != 0, mode)
            .inspect_err(claim::log)
            .map_err(|refusal| refusal.errno)?;
        // SAFETY: A module that calls this one keeps it loaded.
        let _loaded = unsafe { Loaded::new() };
        Ok(KBox::new(Handle { claim, _loaded }, GFP_KERNEL)?)
    };
    claim().map_or_else(Error::to_ptr, KBox::into_raw)
}

/// # Safety
///
/// `handle` must be null, or from [`gharial_claim`] and not used again.
#[no_mangle]
unsafe extern "C" fn gharial_release(handle: *mut Handle) {
    if !handle.is_null() && kernel::error::from_err_ptr(handle).is_ok() {
        // SAFETY: The caller's promise.
        drop(unsafe { KBox::from_raw(handle) });
    }
}

type Errand = Option<unsafe extern "C" fn(*mut c_void)>;

/// # Safety
///
/// `errand` must be fit to call with `data`, on the claim's CPU with interrupts off.
#[no_mangle]
unsafe extern "C" fn gharial_run(handle: Claimed<'_>, errand: Errand, data: *mut c_void) -> c_int {
    call(handle, |claim| {
        let (errand, data) = (errand.ok_or(EINVAL)?, data as usize);
        // SAFETY: The caller's promise.
        cpu::run_on(claim.cpu(), |_| unsafe { errand(data as *mut c_void) }).or(Err(ENODEV))
    })
}

/// # Safety
///
/// As for [`gharial_run`].
#[no_mangle]
unsafe extern "C" fn gharial_run_here(
    handle: Claimed<'_>,
    errand: Errand,
    data: *mut c_void,
) -> c_int {
    call(handle, |claim| {
        let errand = errand.ok_or(EINVAL)?;
        // SAFETY: The caller's promise.
        let ran = Here::with(|here| (here.cpu() == claim.cpu()).then(|| unsafe { errand(data) }));
        ran.ok_or(EPERM)?.ok_or(EXDEV)
    })
}

#[no_mangle]
extern "C" fn gharial_configure(handle: Claimed<'_>, id: u32, code: u32, interrupt: bool) -> c_int {
    call(handle, |claim| {
        let event = claim.unit().pmu.event(code).map_err(units::errno_of)?;
        if interrupt {
            claim.need_interrupt()?;
        }
        claim.with(|console, here| console.configure(here, id, event, interrupt))
    })
}

#[no_mangle]
extern "C" fn gharial_start(handle: Claimed<'_>, id: u32) -> c_int {
    act(handle, |console, here| console.set_started(here, id, true))
}

#[no_mangle]
extern "C" fn gharial_stop(handle: Claimed<'_>, id: u32) -> c_int {
    act(handle, |console, here| console.set_started(here, id, false))
}

#[no_mangle]
extern "C" fn gharial_set_count(handle: Claimed<'_>, id: u32, count: u64) -> c_int {
    edit(handle, id, |tally| tally.set(count))
}

#[no_mangle]
extern "C" fn gharial_get_count(handle: Claimed<'_>, id: u32, count: Out<'_, u64>) -> c_int {
    fetch(handle, count, |console, here| console.count(here, id))
}

#[no_mangle]
extern "C" fn gharial_increment(handle: Claimed<'_>, id: u32) -> c_int {
    act(handle, |console, here| console.increment(here, id))
}

#[no_mangle]
extern "C" fn gharial_get_enabled(handle: Claimed<'_>, mask: Out<'_, u32>) -> c_int {
    fetch(handle, mask, |console, _| Ok(console.started()))
}

#[no_mangle]
extern "C" fn gharial_enable_interrupt(handle: Claimed<'_>, id: u32) -> c_int {
    match call(handle, Claim::need_interrupt) {
        0 => edit(handle, id, |tally| tally.set_interrupt(true)),
        error => error,
    }
}

#[no_mangle]
extern "C" fn gharial_disable_interrupt(handle: Claimed<'_>, id: u32) -> c_int {
    edit(handle, id, |tally| tally.set_interrupt(false))
}

#[no_mangle]
extern "C" fn gharial_get_overflow(handle: Claimed<'_>, id: u32, flag: Out<'_, bool>) -> c_int {
    fetch(handle, flag, |console, here| {
        console.edit(here, id, |tally| {
            tally.exact(tally.overflowed).ok_or(ENODATA)
        })
    })
}

#[no_mangle]
extern "C" fn gharial_clear_overflow(handle: Claimed<'_>, id: u32) -> c_int {
    edit(handle, id, Tally::clear_overflow)
}

/// # Safety
///
/// `function` and `data` must meet the invariant of [`Callback`].
#[no_mangle]
unsafe extern "C" fn gharial_set_callback(
    handle: Claimed<'_>,
    function: Option<unsafe extern "C" fn(*mut c_void, u32)>,
    data: *mut c_void,
) -> c_int {
    // INVARIANT: The caller's promise.
    let callback = function.map(|function| Callback { function, data });
    call(handle, |claim| claim.set_callback(callback))
}

#[no_mangle]
extern "C" fn gharial_reset_all(handle: Claimed<'_>) -> c_int {
    act(handle, Console::reset_all)
}

#[no_mangle]
extern "C" fn gharial_enable_all(handle: Claimed<'_>) -> c_int {
    act(handle, |console, here| console.set_enabled(here, true))
}

#[no_mangle]
extern "C" fn gharial_disable_all(handle: Claimed<'_>) -> c_int {
    act(handle, |console, here| console.set_enabled(here, false))
}

#[no_mangle]
extern "C" fn gharial_stopwatch_start(handle: Claimed<'_>, watch: Out<'_, Stopwatch>) -> c_int {
    fetch(handle, watch, Console::stopwatch)
}

#[no_mangle]
extern "C" fn gharial_stopwatch_read(
    handle: Claimed<'_>,
    watch: Option<&Stopwatch>,
    cycles: Out<'_, u64>,
) -> c_int {
    fetch(handle, cycles, |console, here| {
        console.elapsed(here, *watch.ok_or(EINVAL)?)
    })
}
