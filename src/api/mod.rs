// SPDX-License-Identifier: GPL-2.0-only

//! Counters for code that measures itself: other modules, and user programs.

pub(crate) mod access;
mod claim;
mod console;
mod device;
mod exports;
mod program;
mod tally;

use kernel::prelude::*;

use crate::os::chardev;

/// Opens `/dev/gharial-user`. Dropping it turns `user_access` off.
pub(crate) struct Service {
    _device: chardev::Registration,
    _open: access::Open,
}

impl Service {
    /// The counters must be in service for as long as this is.
    pub(crate) fn new(module: &'static ThisModule) -> Result<Self> {
        let _open = access::Open::new();
        Ok(Self {
            _device: chardev::Registration::new::<device::File>(module, c"gharial-user", 0o666)?,
            _open,
        })
    }
}
