// SPDX-License-Identifier: GPL-2.0-only

//! Who holds which counter on each CPU, and how: driven directly, or leased from perf.
//!
//! A [`Client`] keeps a [`Group`] of counters on each CPU that it wants, and is told when those
//! CPUs come, go and lose power.

pub(crate) mod access;
mod alarm;
mod bank;
pub(crate) mod bus;
pub(crate) mod clients;
mod direct;
pub(crate) mod group;
mod interrupt;
mod leased;
pub(crate) mod permit;
mod read;
pub(crate) mod relay;
pub(crate) mod single;
pub(crate) mod throttle;
pub(crate) mod total;
pub(crate) mod units;

use kernel::{
    driver,
    platform,
    prelude::*, //
};

use crate::os::{
    cpu_pm,
    hotplug,
    irq_work, //
};
use units::Discovery;

/// The layer's share of loading and unloading. Every client must be gone before it is dropped.
pub(crate) struct Service<D: Discovery> {
    _buses: Pin<KBox<driver::Registration<platform::Adapter<bus::Driver<D>>>>>,
    _hotplug: hotplug::Registration,
    _power: cpu_pm::Service,
    _held: Held,
    _attention: irq_work::Registration<relay::Attention>,
}

/// Frees what the layer's statics hold.
struct Held;

impl Drop for Held {
    fn drop(&mut self) {
        interrupt::release();
        bus::release();
        clients::release();
    }
}

impl<D: Discovery> Service<D> {
    /// Finds the PMUs. `gic_id` is the `irq` parameter.
    ///
    /// # Safety
    ///
    /// Call this once, before anything else in this layer.
    pub(crate) unsafe fn new(module: &'static ThisModule, gic_id: u32) -> Result<Self> {
        // SAFETY: The caller's promise.
        let (_power, _attention) = unsafe {
            clients::init();
            units::init();
            bus::init();
            interrupt::init(gic_id);
            (cpu_pm::Service::new::<relay::Everyone>(), relay::init())
        };
        let _held = Held;
        let _hotplug = hotplug::Registration::new::<clients::Hotplug<D>>()?;
        let _buses = KBox::pin_init(driver::Registration::new(c"gharial", module), GFP_KERNEL)?;
        if units::all().next().is_none() {
            pr_err!("no PMU: the ID registers of the online CPUs show none. A hypervisor may be hiding it.\n");
            return Err(ENODEV);
        }
        Ok(Self {
            _buses,
            _hotplug,
            _power,
            _held,
            _attention,
        })
    }
}
