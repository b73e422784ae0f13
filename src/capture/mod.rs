// SPDX-License-Identifier: GPL-2.0-only

//! Captures: their settings, what triggers a sample, and the rings that samples go into.

pub(crate) mod cpu_set;
mod names;
mod overflow;
pub(crate) mod plan;
mod recorder;
pub(crate) mod ring;
pub(crate) mod session;
pub(crate) mod settings;
mod stations;
pub(crate) mod stream;
mod ticker;
mod triggers;

use crate::os::{
    irq_work,
    probe, //
};

/// The layer's share of loading and unloading. No capture may be running when it is dropped.
pub(crate) struct Service {
    _wake: irq_work::Registration<ring::Wake>,
}

impl Service {
    /// # Safety
    ///
    /// Call this once, before anything else in this layer.
    pub(crate) unsafe fn new() -> Self {
        // SAFETY: The caller's promise.
        let _wake = unsafe { ring::init() };
        Self { _wake }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        probe::wait_for_dropped();
        // SAFETY: No capture runs, and the last probe has returned.
        unsafe { triggers::FOLLOWED.free() };
    }
}
