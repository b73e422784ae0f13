// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Forks, execs and mappings as they happen, from perf's core, which needs no PMU for it.
//!
//! By the time that its samples are drained, a short-lived process has left /proc.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicU64, Ordering};

use gharial_capture::{printable, unpadded};
use gharial_perf_event::flags::{COMM, MMAP, MMAP2, SAMPLE_ID_ALL, TASK, USE_CLOCKID};
use gharial_perf_event::{config, kind, record, sample, Attributes, DATA_HEAD, DATA_TAIL};
use memmap2::{MmapOptions, MmapRaw};
use nix::unistd::{sysconf, SysconfVar};
use zerocopy::FromBytes;

use super::maps::Mapping;
use super::processes::{Change, Event};
use crate::kernel::page_bytes;

const RING_BYTES: usize = 256 << 10;

/// A ring for each online CPU; none on a kernel without perf.
pub struct Sideband(Vec<Ring>);

impl Sideband {
    /// It watches CPUs outside the capture too, as a process may start on any.
    pub fn open() -> Self {
        let cpus = sysconf(SysconfVar::_NPROCESSORS_CONF).ok().flatten();
        Self(
            (0..cpus.unwrap_or(0) as u32)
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

/// A page of positions and then [`RING_BYTES`] of records. The mapping keeps the event open.
struct Ring(MmapRaw);

impl Ring {
    fn open(cpu: u32) -> Option<Self> {
        let attributes = Attributes {
            kind: kind::SOFTWARE,
            config: config::DUMMY,
            sample_type: sample::TIME,
            flags: MMAP | MMAP2 | COMM | TASK | SAMPLE_ID_ALL | USE_CLOCKID,
            clockid: libc::CLOCK_MONOTONIC,
            ..Attributes::default()
        };
        let event = attributes.open(cpu, None).ok()?;
        let bytes = page_bytes() + RING_BYTES;
        MmapOptions::new().len(bytes).map_raw(&event).ok().map(Self)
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
    let text = |offset| record.get(offset..).map(unpadded);
    let change = match field(record, 0)? {
        record::FORK => Change::Forked {
            parent: field(record, 12)?,
        },
        record::COMM if field::<u16>(record, 4)? & record::MISC_COMM_EXEC != 0 => {
            Change::Executed(printable(text(16)?))
        }
        record::COMM => Change::Renamed(printable(text(16)?)),
        record::MMAP2 => {
            let [start, length, offset, _device, inode] = field::<[u64; 5]>(record, 16)?;
            Change::Mapped(Mapping {
                range: start..start.checked_add(length)?,
                offset,
                inode,
                path: std::path::Path::new(OsStr::from_bytes(text(72)?)).into(),
            })
        }
        record::EXIT => Change::Exited,
        _ => return None,
    };
    Some(Event {
        pid: field(record, 8)?,
        time_ns: field(record, record.len().checked_sub(8)?)?,
        change,
    })
}
