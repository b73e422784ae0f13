// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What gharial.ko offers: its control files, its device and its rings.

mod capture;
mod cpus;
mod device;
pub mod files;
mod ring;

use std::time::Duration;

use nix::time::ClockId;
use nix::unistd::{sysconf, SysconfVar};

pub use capture::{request, Capture};
pub use cpus::CpuList;
pub use device::{errno, Device};
pub use files::{KnownEvent, Pmu};

pub fn read_clock_ns(clock: ClockId) -> u64 {
    Duration::from(clock.now().expect("Linux has its standard clocks")).as_nanos() as u64
}

/// `CLOCK_MONOTONIC`, the clock of the stream.
pub fn now_ns() -> u64 {
    read_clock_ns(ClockId::CLOCK_MONOTONIC)
}

pub fn page_bytes() -> usize {
    let bytes = sysconf(SysconfVar::PAGE_SIZE).ok().flatten();
    bytes.expect("Linux has pages") as usize
}
