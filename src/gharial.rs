// SPDX-License-Identifier: GPL-2.0-only

//! Gharial drives ARM performance counters directly.

use kernel::prelude::*;

module! {
    type: Gharial,
    name: "gharial",
    description: "ARM performance counters, sampled per CPU",
    license: "GPL",
}

struct Gharial;

impl kernel::Module for Gharial {
    fn init(_module: &'static ThisModule) -> Result<Self> {
        Ok(Self)
    }
}
