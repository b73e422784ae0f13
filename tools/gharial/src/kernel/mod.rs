// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What gharial.ko offers: its control files, its device and its rings.

mod capture;
mod cpus;
mod device;
pub mod files;
mod ring;

pub use capture::{request, Capture};
pub use cpus::CpuList;
pub use device::{errno, Device};
pub use files::{KnownEvent, Pmu};

/// `CLOCK_MONOTONIC`, the clock of the stream.
pub fn now_ns() -> u64 {
    let now = nix::time::ClockId::CLOCK_MONOTONIC.now();
    std::time::Duration::from(now.expect("Linux has a monotonic clock")).as_nanos() as u64
}
