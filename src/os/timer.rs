// SPDX-License-Identifier: GPL-2.0-only

//! A timer for each CPU, pinned there and run in hard-interrupt context.
//!
//! The `kernel` crate's `HrTimer` moves a timer on by reading the clock again and dividing, which
//! would cost as much as the rest of a sample.

use core::marker::PhantomData;

use kernel::{
    bindings,
    types::Opaque, //
};

use super::{
    compat,
    cpu::{
        per_cpu,
        Here,
        PerCpu, //
    }, //
};

/// `CLOCK_MONOTONIC` in nanoseconds. It works in any context, and during suspend.
#[inline(always)]
pub(crate) fn now() -> u64 {
    // SAFETY: This can be called anywhere.
    unsafe { bindings::ktime_get_mono_fast_ns() }
}

/// What a [`Timers`] does.
pub(crate) trait Expiry: 'static {
    /// Called when the time `due` has come. It returns the next time, if any, and does not call
    /// [`Timers::start`].
    fn expired(here: &Here, due: u64) -> Option<u64>;
}

struct Timer(Opaque<bindings::hrtimer>);

// SAFETY: An `hrtimer` is tied to no thread.
unsafe impl Send for Timer {}

/// Each CPU's timer must be stopped before that CPU goes offline, and before unloading.
pub(crate) struct Timers<E>(PerCpu<Timer>, PhantomData<fn(E)>);

const MODE: bindings::hrtimer_mode = bindings::hrtimer_mode_HRTIMER_MODE_ABS_PINNED_HARD;

impl<E: Expiry> Timers<E> {
    pub(crate) const fn new() -> Self {
        Self(per_cpu!(Timer(Opaque::zeroed())), PhantomData)
    }

    /// Sets this CPU's timer.
    pub(crate) fn start(&'static self, here: &Here, due: u64) {
        let timer = self.0.get(here).0.get();
        // SAFETY: The timer is static, is set up once before use, and is touched only by this CPU.
        unsafe {
            if (*timer).function.is_none() {
                bindings::hrtimer_setup(
                    timer,
                    Some(Self::fire),
                    bindings::CLOCK_MONOTONIC as bindings::clockid_t,
                    MODE,
                );
            }
            bindings::hrtimer_start_range_ns(timer, due as i64, 0, MODE);
        }
    }

    /// Stops this CPU's timer. Its handler cannot be running, as this CPU is here instead.
    pub(crate) fn stop(&'static self, here: &Here) {
        let timer = self.0.get(here).0.get();
        // SAFETY: The timer is static, and is cancelled only if it was set up.
        unsafe {
            if (*timer).function.is_some() {
                bindings::hrtimer_try_to_cancel(timer);
            }
        }
    }

    /// # Safety
    ///
    /// Only the timer core may call this, for one of our timers.
    unsafe extern "C" fn fire(timer: *mut bindings::hrtimer) -> bindings::hrtimer_restart {
        // SAFETY: A hard timer runs with interrupts off. It is off its queue meanwhile, so its
        // expiry may be changed; no `Expiry` starts its own timer.
        unsafe {
            match E::expired(Here::assume(), (*timer)._softexpires as u64) {
                Some(next) => {
                    (*timer)._softexpires = next as i64;
                    (*timer).node.expires = next as i64;
                    compat::HRTIMER_RESTART
                }
                None => compat::HRTIMER_NORESTART,
            }
        }
    }
}
