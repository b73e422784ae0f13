// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Counts events around a region of a program, with no system call.
//!
//! ```no_run
//! use gharial_region::{Counters, Mode};
//!
//! let counters = Counters::open(&["instructions", "cycles"], Mode::User)?;
//! let region = counters.begin()?;
//! // The code to measure.
//! let counts = region.counts()?;
//! println!("{} instructions in {} cycles", counts[0], counts[1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! It needs gharial.ko, with `user_access` on. `Documentation/user-api.md` is the manual.

#[allow(dead_code)] // The module uses the rest.
#[path = "../../../src/abi_user.rs"]
mod abi;
mod c;
mod counters;
mod error;
mod fault;
#[cfg_attr(target_arch = "aarch64", path = "isa/aarch64.rs")]
#[cfg_attr(target_arch = "arm", path = "isa/aarch32.rs")]
#[cfg_attr(
    not(any(target_arch = "aarch64", target_arch = "arm")),
    path = "isa/other.rs"
)]
mod isa;
mod region;
mod rseq;

pub use abi::MAX_EVENTS;
pub use counters::{Counters, Mode};
pub use error::{Error, Refusal};
pub use region::{Counts, Region};
