// SPDX-License-Identifier: GPL-2.0-only

//! The hardware: what each PMU can count, and how it is programmed.
//!
//! All but the two instruction-set files use only `core`, and are unit-tested on the host.

mod architected;
pub(crate) mod driver;
pub(crate) mod event;
mod events;
pub(crate) mod identity;
mod krait;
mod pj4;
pub(crate) mod psycho;
pub(crate) mod regions;
pub(crate) mod registers;
mod scorpion;

#[cfg(all(MODULE, target_arch = "arm"))]
#[path = "aarch32.rs"]
pub(crate) mod isa;
#[cfg(all(MODULE, target_arch = "aarch64"))]
#[path = "aarch64.rs"]
pub(crate) mod isa;
