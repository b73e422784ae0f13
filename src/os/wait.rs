// SPDX-License-Identifier: GPL-2.0-only

//! A static wait queue for `poll`.
//!
//! The `kernel` crate's `PollCondVar` cannot be static, and waits for RCU each time one is dropped.

use kernel::{
    bindings,
    prelude::*,
    static_lock_class,
    types::Opaque, //
};

pub(crate) struct WaitQueue(Opaque<bindings::wait_queue_head>);

// SAFETY: A wait queue has its own lock.
unsafe impl Sync for WaitQueue {}

/// A task in `poll`.
///
/// # Invariants
///
/// The pointers are the arguments of a `poll` call that is under way.
pub(crate) struct Poller<'a> {
    pub(super) file: &'a *mut bindings::file,
    pub(super) table: *mut bindings::poll_table_struct,
}

impl WaitQueue {
    /// # Safety
    ///
    /// [`Self::init`] must be called before any other method.
    pub(crate) const unsafe fn new() -> Self {
        Self(Opaque::zeroed())
    }

    /// # Safety
    ///
    /// Call this once.
    pub(crate) unsafe fn init(&'static self) {
        let class = static_lock_class!();
        // SAFETY: The queue is static, and not in use yet.
        unsafe {
            bindings::__init_waitqueue_head(self.0.get(), c"gharial".as_char_ptr(), class.as_ptr())
        };
    }

    pub(crate) fn enlist(&'static self, poller: Poller<'_>) {
        // SAFETY: By the invariant of `Poller`. The file holds the module, and so this queue.
        unsafe { bindings::poll_wait(*poller.file, self.0.get(), poller.table) };
    }

    pub(crate) fn wake_all(&'static self) {
        // SAFETY: The queue is initialised.
        unsafe {
            bindings::__wake_up(
                self.0.get(),
                bindings::TASK_NORMAL,
                0,
                core::ptr::null_mut(),
            )
        };
    }
}
