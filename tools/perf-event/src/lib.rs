// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The part of `<linux/perf_event.h>` that the command and its tests use.
//!
//! `perf-event-open-sys` has no bindings for 32-bit ARM.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};

/// [`Attributes::kind`].
pub mod kind {
    pub const HARDWARE: u32 = 0;
    pub const SOFTWARE: u32 = 1;
    pub const RAW: u32 = 4;
}

/// [`Attributes::config`]: a hardware event, and then software ones.
pub mod config {
    pub const CPU_CYCLES: u64 = 0;
    pub const CPU_CLOCK: u64 = 0;
    pub const CONTEXT_SWITCHES: u64 = 3;
    pub const DUMMY: u64 = 9;
}

/// The bits of [`Attributes::sample_type`].
pub mod sample {
    pub const IP: u64 = 1 << 0;
    pub const TID: u64 = 1 << 1;
    pub const TIME: u64 = 1 << 2;
    pub const READ: u64 = 1 << 4;
}

/// The bits of [`Attributes::flags`].
pub mod flags {
    pub const PINNED: u64 = 1 << 2;
    pub const EXCLUDE_USER: u64 = 1 << 4;
    pub const EXCLUDE_KERNEL: u64 = 1 << 5;
    pub const MMAP: u64 = 1 << 8;
    pub const COMM: u64 = 1 << 9;
    pub const TASK: u64 = 1 << 13;
    pub const SAMPLE_ID_ALL: u64 = 1 << 18;
    pub const MMAP2: u64 = 1 << 23;
    pub const USE_CLOCKID: u64 = 1 << 25;
}

/// The types of a ring's records, and a bit of their `misc`.
pub mod record {
    pub const COMM: u32 = 3;
    pub const EXIT: u32 = 4;
    pub const FORK: u32 = 7;
    pub const MMAP2: u32 = 10;
    pub const MISC_COMM_EXEC: u16 = 1 << 13;
}

/// A bit of [`Attributes::read_format`].
pub const FORMAT_GROUP: u64 = 1 << 3;

/// The offsets of a ring's positions in its first page.
pub const DATA_HEAD: usize = 1024;
pub const DATA_TAIL: usize = 1032;

const FLAG_FD_CLOEXEC: libc::c_ulong = 8;

/// `perf_event_attr`, as far as `clockid`.
#[derive(Default)]
#[repr(C)]
pub struct Attributes {
    pub kind: u32,
    /// [`Attributes::open`] sets it.
    pub size: u32,
    pub config: u64,
    pub sample_period: u64,
    pub sample_type: u64,
    pub read_format: u64,
    pub flags: u64,
    pub unused: [u32; 11],
    pub clockid: libc::clockid_t,
}

/// `PERF_ATTR_SIZE_VER3`.
const _: () = assert!(size_of::<Attributes>() == 96);

impl Attributes {
    /// Opens the event for all that runs on a CPU, perhaps in a leader's group.
    pub fn open(mut self, cpu: u32, leader: Option<&File>) -> io::Result<File> {
        self.size = size_of::<Self>() as u32;
        let (any_task, leader) = (-1, leader.map_or(-1, File::as_raw_fd));
        let (number, attributes) = (libc::SYS_perf_event_open, &raw mut self);
        // SAFETY: The kernel reads no more of `self` than its `size` says, and writes only that
        // field.
        match unsafe { libc::syscall(number, attributes, any_task, cpu, leader, FLAG_FD_CLOEXEC) } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: The descriptor is new, so nothing else owns it.
            fd => Ok(unsafe { File::from_raw_fd(fd as RawFd) }),
        }
    }
}
