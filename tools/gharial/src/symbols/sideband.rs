// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Forks, execs and mappings as they happen, from perf's core, which needs no PMU for it.
//!
//! By the time that its samples are drained, a short-lived process has left /proc.

use std::ffi::OsStr;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::{MmapOptions, MmapRaw};
use zerocopy::FromBytes;

use super::processes::{Change, Event, Mapping};

const RING_BYTES: usize = 256 << 10;

// From <linux/perf_event.h>.
const TYPE_SOFTWARE: u32 = 1;
const COUNT_SW_DUMMY: u64 = 9;
const SAMPLE_TIME: u64 = 1 << 2;
const MMAP: u64 = 1 << 8;
const COMM: u64 = 1 << 9;
const TASK: u64 = 1 << 13;
const SAMPLE_ID_ALL: u64 = 1 << 18;
const MMAP2: u64 = 1 << 23;
const USE_CLOCKID: u64 = 1 << 25;
const FLAG_FD_CLOEXEC: libc::c_ulong = 8;
const RECORD_COMM: u32 = 3;
const RECORD_EXIT: u32 = 4;
const RECORD_FORK: u32 = 7;
const RECORD_MMAP2: u32 = 10;
const MISC_COMM_EXEC: u16 = 1 << 13;
const DATA_HEAD: usize = 1024;
const DATA_TAIL: usize = 1032;

/// `perf_event_attr`, as far as `clockid`.
#[derive(Default)]
#[repr(C)]
struct Attributes {
    kind: u32,
    size: u32,
    config: u64,
    sample_period: u64,
    sample_type: u64,
    read_format: u64,
    flags: u64,
    unused: [u32; 11],
    clockid: libc::clockid_t,
}

/// A ring for each online CPU; none on a kernel without perf.
pub struct Sideband(Vec<Ring>);

impl Sideband {
    /// It watches CPUs outside the capture too, as a process may start on any.
    pub fn open() -> Self {
        Self(
            (0..sysconf(libc::_SC_NPROCESSORS_CONF))
                .filter_map(Ring::open)
                .collect(),
        )
    }

    /// What has happened since the last call, in order.
    pub fn drain(&mut self) -> Vec<Event> {
        let mut events = Vec::new();
        // A second round finds the fork that another CPU's exec, just read, came after.
        for _ in 0..2 {
            self.0.iter_mut().for_each(|ring| ring.drain(&mut events));
        }
        events.sort_by_key(|event| event.time_ns);
        events
    }
}

fn sysconf(name: libc::c_int) -> usize {
    // SAFETY: `sysconf` takes any number, and touches no memory of ours.
    usize::try_from(unsafe { libc::sysconf(name) }).unwrap_or(0)
}

/// A page of positions and then [`RING_BYTES`] of records. The mapping keeps the event open.
struct Ring(MmapRaw);

impl Ring {
    fn open(cpu: usize) -> Option<Self> {
        let attributes = Attributes {
            kind: TYPE_SOFTWARE,
            size: size_of::<Attributes>() as u32,
            config: COUNT_SW_DUMMY,
            sample_type: SAMPLE_TIME,
            flags: MMAP | MMAP2 | COMM | TASK | SAMPLE_ID_ALL | USE_CLOCKID,
            clockid: libc::CLOCK_MONOTONIC,
            ..Attributes::default()
        };
        let (attributes, cpu) = (&raw const attributes, cpu as libc::c_int);
        // SAFETY: `attributes` points to as many bytes as its `size` says, and with a size that
        // it knows, the kernel only reads them.
        let fd = unsafe {
            libc::syscall(
                libc::SYS_perf_event_open,
                attributes,
                -1,
                cpu,
                -1,
                FLAG_FD_CLOEXEC,
            )
        };
        // SAFETY: The descriptor is new, so nothing else owns it.
        let fd = (fd >= 0).then(|| unsafe { OwnedFd::from_raw_fd(fd as i32) })?;
        let bytes = sysconf(libc::_SC_PAGESIZE) + RING_BYTES;
        MmapOptions::new().len(bytes).map_raw(&fd).ok().map(Self)
    }

    fn position(&self, offset: usize) -> &AtomicU64 {
        // SAFETY: Both positions are aligned and in the first page, which is writable and lives
        // as long as `self`. This process uses them only through here.
        unsafe { AtomicU64::from_ptr(self.0.as_mut_ptr().add(offset).cast()) }
    }

    fn drain(&mut self, events: &mut Vec<Event>) {
        let head = self.position(DATA_HEAD).load(Ordering::Acquire);
        let tail = self.position(DATA_TAIL).load(Ordering::Relaxed);
        // A 32-bit kernel's positions wrap at 2^32.
        let length = (head.wrapping_sub(tail) as u32 as usize).min(RING_BYTES);
        let start = tail as usize % RING_BYTES;
        let first = length.min(RING_BYTES - start);
        let bytes = [(start, first), (0, length - first)]
            .map(|(offset, length)| {
                let offset = self.0.len() - RING_BYTES + offset;
                // SAFETY: The part is inside the mapping and between tail and head, where the
                // kernel does not write until the tail moves.
                unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(offset), length) }
            })
            .concat();
        self.position(DATA_TAIL).store(head, Ordering::Release);

        let mut rest = &bytes[..];
        while let Some((record, after)) =
            field::<u16>(rest, 6).and_then(|size| rest.split_at_checked(size.max(8).into()))
        {
            events.extend(parse(record));
            rest = after;
        }
    }
}

fn field<T: FromBytes>(record: &[u8], offset: usize) -> Option<T> {
    Some(T::read_from_prefix(record.get(offset..)?).ok()?.0)
}

fn parse(record: &[u8]) -> Option<Event> {
    let text = |offset| record.get(offset..)?.split(|&byte| byte == 0).next();
    let change = match field(record, 0)? {
        RECORD_FORK => Change::Forked {
            parent: field(record, 12)?,
        },
        RECORD_COMM if field::<u16>(record, 4)? & MISC_COMM_EXEC != 0 => {
            Change::Executed(gharial_capture::printable(text(16)?))
        }
        RECORD_COMM => Change::Renamed(gharial_capture::printable(text(16)?)),
        RECORD_MMAP2 => {
            let [start, length, offset, _device, inode] = field::<[u64; 5]>(record, 16)?;
            Change::Mapped(Mapping {
                range: start..start.checked_add(length)?,
                offset,
                inode,
                path: std::path::Path::new(OsStr::from_bytes(text(72)?)).into(),
            })
        }
        RECORD_EXIT => Change::Exited,
        _ => return None,
    };
    Some(Event {
        pid: field(record, 8)?,
        time_ns: field(record, record.len().checked_sub(8)?)?,
        change,
    })
}
