// SPDX-License-Identifier: GPL-2.0-only

//! Performance counters for kernel modules: safe wrappers of `gharial.h`, which says what each call
//! does and how it fails.
//!
//! Take it in with `#[path = ".../include/gharial.rs"] mod gharial;`.

// A module uses only some of it.
#![allow(dead_code)]

use core::cell::Cell;

use kernel::{
    error::{
        from_err_ptr,
        to_result, //
    },
    prelude::*, //
};

/// The id of the cycle counter. Event counters have ids from 0 up.
pub(crate) const CYCLES: u32 = 31;
/// The event that counts [`Local::increment`].
pub(crate) const SW_INCR: u32 = 0;

/// A flag of [`Claim::new`]: claim the cycle counter too.
pub(crate) const WITH_CYCLES: u32 = 0x1;
/// A flag of [`Claim::new`]: count in user mode only.
pub(crate) const USER_ONLY: u32 = 0x2;
/// A flag of [`Claim::new`]: count in the kernel only.
pub(crate) const KERNEL_ONLY: u32 = 0x4;

type Raw = *mut c_void;
type Errand = unsafe extern "C" fn(*mut c_void);

extern "C" {
    fn gharial_num_counters(cpu: c_uint) -> c_int;
    fn gharial_find_event(cpu: c_uint, name: *const c_char) -> c_int;
    fn gharial_claim(cpu: c_uint, counters: c_uint, flags: c_uint) -> Raw;
    fn gharial_release(claim: Raw);
    fn gharial_run(claim: Raw, errand: Errand, data: *mut c_void) -> c_int;
    fn gharial_run_here(claim: Raw, errand: Errand, data: *mut c_void) -> c_int;
    fn gharial_set_callback(
        claim: Raw,
        callback: Option<unsafe extern "C" fn(*mut c_void, u32)>,
        data: *mut c_void,
    ) -> c_int;
}

fn number(result: c_int) -> Result<u32> {
    to_result(result).map(|()| result as u32)
}

/// How many event counters a CPU has, free or not.
pub(crate) fn num_counters(cpu: u32) -> Result<u32> {
    // SAFETY: Any CPU may be asked about.
    number(unsafe { gharial_num_counters(cpu) })
}

/// The code of a named event on a CPU.
pub(crate) fn find_event(cpu: u32, name: &CStr) -> Result<u32> {
    // SAFETY: The name is a C string.
    number(unsafe { gharial_find_event(cpu, name.as_char_ptr()) })
}

/// Counters on one CPU, and a `T` for their callback. Making and dropping one may sleep.
///
/// The counters are reached through a [`Local`], which exists only on their CPU.
pub(crate) struct Claim<T: Send + Sync + 'static = ()>(KBox<Local<T>>);

// SAFETY: Any task may release a claim. Its `Local` is lent only on its CPU with interrupts off,
// and so to one thread at a time.
unsafe impl<T: Send + Sync> Send for Claim<T> {}
// SAFETY: As above.
unsafe impl<T: Send + Sync> Sync for Claim<T> {}

impl<T: Send + Sync> Claim<T> {
    /// Claims event counters, which begin stopped, at 0, with their interrupts off.
    pub(crate) fn new(cpu: u32, counters: u32, flags: u32, data: T) -> Result<Self> {
        let place = KBox::new_uninit(GFP_KERNEL)?;
        // SAFETY: The arguments are checked.
        let raw = from_err_ptr(unsafe { gharial_claim(cpu, counters, flags) })?;
        let local = Local {
            raw,
            callback: Cell::new(None),
            data,
        };
        Ok(Self(KBox::write(place, local)))
    }

    pub(crate) fn data(&self) -> &T {
        &self.0.data
    }

    /// Runs `f` on the claim's CPU with interrupts off, and waits. Call it from a task.
    pub(crate) fn run<R: Send>(&self, f: impl FnOnce(&Local<T>) -> Result<R> + Send) -> Result<R> {
        // SAFETY: See `lend`. The closure and its result may pass between threads.
        self.lend(f, |enter, errand| unsafe {
            gharial_run(self.0.raw, enter, errand)
        })
    }

    /// Runs `f` with interrupts off, or fails with `EXDEV` on another CPU. It never sleeps.
    pub(crate) fn run_here<R>(&self, f: impl FnOnce(&Local<T>) -> Result<R>) -> Result<R> {
        // SAFETY: See `lend`.
        self.lend(f, |enter, errand| unsafe {
            gharial_run_here(self.0.raw, enter, errand)
        })
    }

    /// Gives `runner` a function and its argument, to call on the claim's CPU before it returns.
    fn lend<R>(
        &self,
        f: impl FnOnce(&Local<T>) -> Result<R>,
        runner: impl FnOnce(Errand, *mut c_void) -> c_int,
    ) -> Result<R> {
        /// # Safety
        ///
        /// `errand` must be the one that `lend` made, and `lend` must still be waiting.
        unsafe extern "C" fn enter(errand: *mut c_void) {
            // SAFETY: The caller's promise.
            unsafe { (*errand.cast::<&mut dyn FnMut()>())() };
        }

        let (mut f, mut result) = (Some(f), Err(EINVAL));
        let mut errand: &mut dyn FnMut() = &mut || {
            if let Some(f) = f.take() {
                result = f(&self.0);
            }
        };
        to_result(runner(enter, (&raw mut errand).cast()))?;
        result
    }
}

impl<T: Send + Sync> Drop for Claim<T> {
    fn drop(&mut self) {
        // SAFETY: The claim is live and is not used again. This waits for the callback.
        unsafe { gharial_release(self.0.raw) };
    }
}

/// Hears of overflows. Bit `id` of its flags is set for each counter that has one.
pub(crate) type Callback<T> = fn(&Local<T>, u32);

/// A claim, on its own CPU with interrupts off. It is neither `Send` nor `Sync`, and is only ever
/// lent, so it cannot leave that CPU.
///
/// # Invariants
///
/// `raw` is a live claim, and this stays where it is until that is released.
pub(crate) struct Local<T = ()> {
    raw: Raw,
    callback: Cell<Option<Callback<T>>>,
    data: T,
}

/// A moment to count cycles from. Read it with the claim that started it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Stopwatch([u64; 2]);

/// Declares C functions, and a method for each. `-> T` is a last argument that the C fills in.
macro_rules! calls {
    ($($(#[$doc:meta])* $method:ident = $function:ident($($name:ident: $type:ty),*) $(-> $out:ty)?;)*) => {
        extern "C" {
            $(fn $function(claim: Raw $(, $name: $type)* $(, out: &mut $out)?) -> c_int;)*
        }

        impl<T> Local<T> {$(
            $(#[$doc])*
            #[inline]
            #[allow(unused_mut, unused_parens, clippy::double_parens)]
            pub(crate) fn $method(&self $(, $name: $type)*) -> Result<($($out)?)> {
                let mut out = ($(<$out>::default())?);
                // SAFETY: By the invariant, the claim is live. The other arguments are checked.
                to_result(unsafe { $function(self.raw $(, $name)* $(, &mut out as &mut $out)?) })?;
                Ok(out)
            }
        )*}
    };
}

calls! {
    /// Sets a counter's event and interrupt. It keeps its count, and runs on if it was running.
    configure = gharial_configure(id: u32, event: u32, interrupt: bool);
    start = gharial_start(id: u32);
    stop = gharial_stop(id: u32);
    set_count = gharial_set_count(id: u32, count: u64);
    /// Fails with `ENODATA` if the count has a gap.
    count = gharial_get_count(id: u32) -> u64;
    /// Makes one [`SW_INCR`] event.
    increment = gharial_increment(id: u32);
    /// Bit `id` is set for each counter that is started.
    enabled = gharial_get_enabled() -> u32;
    enable_interrupt = gharial_enable_interrupt(id: u32);
    disable_interrupt = gharial_disable_interrupt(id: u32);
    /// Whether the count has passed a multiple of 2^32.
    overflowed = gharial_get_overflow(id: u32) -> bool;
    clear_overflow = gharial_clear_overflow(id: u32);
    reset_all = gharial_reset_all();
    /// Lets the started counters count again.
    enable_all = gharial_enable_all();
    /// Holds every counter of the claim still.
    disable_all = gharial_disable_all();
    /// No other call affects a stopwatch, so any number can nest.
    stopwatch = gharial_stopwatch_start() -> Stopwatch;
    cycles_since = gharial_stopwatch_read(watch: &Stopwatch) -> u64;
}

impl<T> Local<T> {
    pub(crate) fn data(&self) -> &T {
        &self.data
    }

    pub(crate) fn reset(&self, id: u32) -> Result {
        self.set_count(id, 0)
    }

    /// Replaces the callback, or removes it.
    pub(crate) fn set_callback(&self, callback: Option<Callback<T>>) -> Result {
        /// # Safety
        ///
        /// `local` must be a live claim's, and this its CPU with interrupts off.
        unsafe extern "C" fn enter<T>(local: *mut c_void, flags: u32) {
            // SAFETY: The caller's promise.
            let local = unsafe { &*local.cast::<Local<T>>() };
            if let Some(callback) = local.callback.get() {
                callback(local, flags);
            }
        }

        let enter: unsafe extern "C" fn(*mut c_void, u32) = enter::<T>;
        let (enter, local) = (callback.and(Some(enter)), &raw const *self);
        // SAFETY: By the invariant, the claim is live, and `local` lasts as long.
        to_result(unsafe { gharial_set_callback(self.raw, enter, local.cast_mut().cast()) })?;
        self.callback.set(callback);
        Ok(())
    }
}
