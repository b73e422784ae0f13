// SPDX-License-Identifier: GPL-2.0-only

//! Undoing something a second after its last use, as the next use may be close behind.
//!
//! The `kernel` crate's `DelayedWork` can be neither put off nor flushed.

use core::marker::PhantomData;

use kernel::{
    bindings,
    types::Opaque, //
};

use super::glue;

/// What a [`Linger`] does, in a task.
pub(crate) trait Job {
    fn run();
}

pub(crate) struct Linger<J>(Opaque<bindings::delayed_work>, PhantomData<fn(J)>);

// SAFETY: A `delayed_work` may be queued and flushed from any thread.
unsafe impl<J> Sync for Linger<J> {}

impl<J: Job> Linger<J> {
    pub(crate) const fn new() -> Self {
        Self(Opaque::zeroed(), PhantomData)
    }

    /// Has the job run in a second, and no sooner for an earlier call.
    pub(crate) fn schedule(&'static self) {
        // SAFETY: The work is static, and `register` has set it up if it has a function.
        unsafe {
            if (*self.0.get()).work.func.is_some() {
                glue::gharial_delay_work_a_second(self.0.get());
            }
        }
    }

    /// Makes [`Self::schedule`] work. Dropping the result runs a job that is waiting.
    ///
    /// # Safety
    ///
    /// Call this once. Nothing may schedule the job before, or after the result is dropped.
    pub(crate) unsafe fn register(&'static self) -> Registration<J> {
        extern "C" fn enter<J: Job>(_: *mut bindings::work_struct) {
            J::run();
        }

        // SAFETY: By the caller's promise, nothing else uses the work.
        unsafe { glue::gharial_init_delayed_work(self.0.get(), Some(enter::<J>)) };
        Registration(self)
    }
}

/// See [`Linger::register`].
pub(crate) struct Registration<J: 'static>(&'static Linger<J>);

impl<J> Drop for Registration<J> {
    fn drop(&mut self) {
        // SAFETY: `register` set the work up.
        unsafe { bindings::flush_delayed_work(self.0 .0.get()) };
    }
}
