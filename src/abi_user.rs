// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What crosses `/dev/gharial-user`: its ioctls, and the page that says how to read the counters.
//!
//! The module and the user library both compile this file. Every structure has one layout on all
//! architectures.

use zerocopy_derive::{
    FromBytes,
    Immutable,
    IntoBytes, //
};

/// The version of everything in this file.
pub const VERSION: u32 = 1;
/// The most events in a claim.
pub const MAX_EVENTS: usize = 10;

/// An event to count.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Event {
    /// Its name, padded with zeroes. Each type of core looks it up for itself.
    pub name: [u8; 60],
    /// Its code, if the name is empty.
    pub code: u32,
}

/// The argument of [`CLAIM`].
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Request {
    /// [`VERSION`].
    pub version: u32,
    /// 0 to count everywhere, 1 in user mode only, and 2 in the kernel only.
    pub mode: u32,
    /// How many of `events` are in use.
    pub count: u32,
    /// Written back: how many [`Slot`]s there are to map, one for each CPU number.
    pub slots: u32,
    /// What to count.
    pub events: [Event; MAX_EVENTS],
    /// Written back: the reason for a refusal, padded with zeroes.
    pub error: [u8; 256],
}

/// Where one event is counted on one CPU.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Entry {
    /// The events counted when the low half of the hardware counter held `raw`.
    pub total: u64,
    /// See `total`. It is renewed long before the counter comes round to it again.
    pub raw: u32,
    /// The hardware counter.
    pub counter: u32,
    /// What the counter's type register should hold, if `setup` is [`SETUP_WITH_TYPE`].
    pub type_value: u32,
    /// How much of the counter's set-up a program can read, and so should check.
    pub setup: u32,
}

/// [`Entry::setup`]: nothing.
pub const SETUP_HIDDEN: u32 = 0;
/// [`Entry::setup`]: `PMCR` and the enable bit.
pub const SETUP_VISIBLE: u32 = 1;
/// [`Entry::setup`]: those and the type register.
pub const SETUP_WITH_TYPE: u32 = 2;

/// One CPU's part of the page. Only that CPU writes to it, with interrupts off.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Slot {
    /// Changes whenever anything else here does.
    pub sequence: u32,
    /// Counts context switches, on kernels whose rseq does not report them all.
    pub switches: u32,
    /// Changes when totals from before cannot be compared with those from after.
    pub epoch: u32,
    /// [`MISSING`], [`COUNTING`] or [`ENDED`].
    pub state: u32,
    /// In the order of the request.
    pub entries: [Entry; MAX_EVENTS],
}

/// [`Slot::state`]: this CPU lacks one of the counters, for now.
pub const MISSING: u32 = 0;
/// [`Slot::state`]: the entries hold.
pub const COUNTING: u32 = 1;
/// [`Slot::state`]: `user_access` was turned off.
pub const ENDED: u32 = 2;

/// Claims counters on every CPU, until the last close. It works once on each open file.
pub const CLAIM: u32 = (3 << 30) | ((size_of::<Request>() as u32) << 16) | (0xe7 << 8) | 0x40;
/// Checks the caller's CPU, renews its slot and grants access there again. Fails with `EACCES` if
/// the claim has ended.
pub const RENEW: u32 = (0xe7 << 8) | 0x41;
