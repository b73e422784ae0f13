// SPDX-License-Identifier: GPL-2.0-only

//! Safe wrappers for what the `kernel` crate lacks.

pub(crate) mod chardev;
pub(crate) mod compat;
pub(crate) mod cpu;
pub(crate) mod cpu_pm;
mod glue;
pub(crate) mod hotplug;
pub(crate) mod irq;
pub(crate) mod irq_work;
pub(crate) mod linger;
pub(crate) mod mmio;
pub(crate) mod module;
pub(crate) mod on_cpu;
pub(crate) mod perf;
pub(crate) mod probe;
pub(crate) mod shared;
pub(crate) mod slots;
pub(crate) mod sysfs;
pub(crate) mod task;
pub(crate) mod tid_set;
pub(crate) mod timer;
pub(crate) mod wait;
