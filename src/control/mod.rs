// SPDX-License-Identifier: GPL-2.0-only

//! What users touch: `/sys/kernel/gharial` and `/dev/gharial`.

mod counter_files;
mod device;
mod files;
mod input;
mod parse;
mod state;
pub(crate) mod tree;

use kernel::prelude::*;

use crate::os::chardev;

/// Opens the module to users. Dropping it shuts them out, and then stops any capture.
pub(crate) struct Service {
    _device: chardev::Registration,
    _open: state::Open,
}

impl Service {
    pub(crate) fn new(module: &'static ThisModule) -> Result<Self> {
        let _open = state::Open::new();
        Ok(Self {
            _device: chardev::Registration::new::<device::File>(module, c"gharial", 0o600)?,
            _open,
        })
    }
}
