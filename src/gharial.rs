// SPDX-License-Identifier: GPL-2.0-only

//! Gharial drives ARM performance counters directly, and samples them per CPU.
//!
//! `Documentation/architecture.md` has the layers and the concurrency rules.

// The tools use parts of it that the module does not.
#[allow(dead_code, unreachable_pub)]
mod abi;
#[allow(dead_code, unreachable_pub)]
mod abi_user;
mod api;
mod arithmetic;
mod capture;
mod control;
mod counters;
mod os;
mod pmu;
mod refusal;

use kernel::prelude::*;

use control::tree::Tree;

module! {
    type: Gharial,
    name: "gharial",
    description: "ARM performance counters, sampled per CPU",
    license: "GPL",
    params: {
        irq: u32 {
            default: 0,
            description: "GIC id of the overflow interrupt, if the device tree has none: a per-CPU line (16 to 31), or the first of one line per core",
        },
    },
}

/// The parts, in the order in which they are taken down.
struct Gharial {
    _control: control::Service,
    _api: api::Service,
    _capture: capture::Service,
    _counters: counters::Service<Tree>,
    _tree: Tree,
}

impl kernel::Module for Gharial {
    fn init(module: &'static ThisModule) -> Result<Self> {
        let irq = module_parameters::irq.value();
        #[cfg(linux_7_2)]
        let irq = *irq;
        // SAFETY: This runs once, before the files that use it exist.
        unsafe { api::access::init() };
        // SAFETY: This runs once, and each part is made before those that use it.
        let (_tree, _counters, _capture, _api) = unsafe {
            (
                Tree::new()?,
                counters::Service::new(module, irq)?,
                capture::Service::new(),
                api::Service::new(module)?,
            )
        };
        Ok(Self {
            _control: control::Service::new(module)?,
            _api,
            _capture,
            _counters,
            _tree,
        })
    }
}
