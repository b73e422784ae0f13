// SPDX-License-Identifier: GPL-2.0-only

//! Captures: their settings, what triggers a sample, and the rings that samples go into.

mod bus;
pub(crate) mod cpu_set;
mod names;
mod overflow;
pub(crate) mod plan;
mod probes;
mod recorder;
pub(crate) mod ring;
pub(crate) mod session;
pub(crate) mod settings;
mod stations;
pub(crate) mod stream;
mod ticker;
mod triggers;

use crate::os::irq_work;

/// The layer's share of loading and unloading. No capture may be running when it is dropped.
pub(crate) struct Service {
    _probes: probes::Service,
    _wake: irq_work::Registration<ring::Wake>,
}

impl Service {
    /// # Safety
    ///
    /// Call this once, before anything else in this layer.
    pub(crate) unsafe fn new() -> Self {
        // SAFETY: The caller's promise.
        let (_probes, _wake) = unsafe { (probes::Service::new(), ring::init()) };
        Self { _probes, _wake }
    }
}
