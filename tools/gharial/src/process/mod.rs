// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The command's own process: its signals, its priority, and what it waits for.

mod child;
mod priority;
mod watch;

pub use child::{command, NotRun};
pub use priority::Priority;
pub use watch::{Wake, Watch};
