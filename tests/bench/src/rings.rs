// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Each profiler at its leanest: a ring that the kernel fills and nobody drains.

use std::fs::File;
use std::io::Error;
use std::os::fd::{AsRawFd, RawFd};

use anyhow::{ensure, Context, Result};
use gharial_capture::abi;
use gharial_perf_event::config::{CONTEXT_SWITCHES, CPU_CLOCK, CPU_CYCLES};
use gharial_perf_event::kind::{HARDWARE, RAW, SOFTWARE};
use gharial_perf_event::{sample, Attributes, DATA_HEAD, FORMAT_GROUP};
use zerocopy::FromZeros;

use crate::measure::{Run, Runner, Yield};

/// The time between timer samples, and the cycles between overflow samples.
pub const PERIOD: u32 = 100_000;
const INST_RETIRED: u32 = 0x08;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    Timer,
    Switch,
    Overflow,
}

struct Mapping(*mut libc::c_void, usize);

impl Mapping {
    fn new(fd: RawFd, bytes: usize) -> Result<Self> {
        // SAFETY: This makes a new mapping.
        let base = unsafe {
            libc::mmap(
                std::ptr::null_mut(),
                bytes,
                libc::PROT_READ,
                libc::MAP_SHARED,
                fd,
                0,
            )
        };
        ensure!(base != libc::MAP_FAILED, "mmap: {}", Error::last_os_error());
        Ok(Self(base, bytes))
    }

    fn word(&self, offset: usize) -> u64 {
        assert!(offset % 4 == 0 && offset < self.1);
        // SAFETY: The word is aligned and mapped.
        unsafe { self.0.byte_add(offset).cast::<u32>().read_volatile() }.into()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: `new` made the mapping.
        unsafe { libc::munmap(self.0, self.1) };
    }
}

/// A figure of the module's `stats` file.
pub fn gharial_stat(name: &str) -> Result<u64> {
    let stats = std::fs::read_to_string("/sys/kernel/gharial/stats")?;
    Ok(stats
        .lines()
        .find_map(|line| line.strip_prefix(name))
        .unwrap_or_default()
        .trim()
        .parse()?)
}

/// Samples cycles, and instructions on the other counters, on the first `cpus` CPUs, for as long as
/// the file is open.
pub fn start_gharial(trigger: Trigger, counters: u32, cpus: u32) -> Result<File> {
    let mut request = abi::Request::new_zeroed();
    request.version = abi::VERSION;
    request.ring_bytes = 4 << 20;
    request.cpus[0] = (1 << cpus) - 1;
    request.counters_len = counters;
    for (place, counter) in (0..counters).zip(&mut request.counters) {
        counter.counter = place.checked_sub(1).unwrap_or(abi::CYCLE_COUNTER);
        (counter.key, counter.event) = (place + 1, INST_RETIRED);
    }
    match trigger {
        Trigger::Timer => request.tick_ns = PERIOD * cpus,
        Trigger::Switch => request.flags = abi::flags::ON_SWITCH,
        Trigger::Overflow => request.counters[0].period = PERIOD,
    }
    let device = File::open("/dev/gharial")?;
    // SAFETY: The argument is of the ioctl's type.
    let result =
        unsafe { libc::ioctl(device.as_raw_fd(), abi::ioctl::START as _, &raw mut request) };
    ensure!(
        result == 0,
        "{}",
        std::fs::read_to_string("/sys/kernel/gharial/error")?.trim()
    );
    Ok(device)
}

/// Samples a run on CPU 0.
pub fn gharial(trigger: Trigger, counters: u32, run: Runner) -> Result<(Run, Yield)> {
    let device = start_gharial(trigger, counters, 1)?;
    let ring = Mapping::new(device.as_raw_fd(), abi::ring::DATA)?;

    let before = gharial_stat("samples")?;
    let run = run("")?;
    let made = Yield {
        samples: gharial_stat("samples")? - before,
        bytes: ring.word(abi::ring::HEAD) * 4,
    };
    ensure!(
        gharial_stat("lost")? + gharial_stat("gaps")? == 0,
        "samples or counts were lost"
    );
    Ok((run, made))
}

fn perf_event(attributes: Attributes, leader: Option<&File>) -> Result<File> {
    attributes.open(0, leader).context("perf_event_open")
}

/// Whether perf can count cycles here.
pub fn perf_has_pmu() -> bool {
    perf_event(Attributes::default(), None).is_ok()
}

/// The same job on CPU 0, with as few fields as will do it. The ring overwrites itself.
pub fn perf(trigger: Trigger, counters: u32, run: Runner) -> Result<(Run, Yield)> {
    let (kind, config, period, fields) = match trigger {
        Trigger::Timer => (SOFTWARE, CPU_CLOCK, PERIOD, 0),
        Trigger::Switch => (SOFTWARE, CONTEXT_SWITCHES, 1, sample::TID),
        Trigger::Overflow => (HARDWARE, CPU_CYCLES, PERIOD, sample::TID | sample::IP),
    };
    let sample_type = sample::TIME | sample::READ | fields;
    let leading = Attributes {
        kind,
        config,
        sample_period: period.into(),
        sample_type,
        read_format: FORMAT_GROUP,
        ..Attributes::default()
    };
    let mut group = vec![perf_event(leading, None)?];
    for place in u32::from(kind == HARDWARE)..counters {
        let (kind, config) = if place == 0 {
            (HARDWARE, CPU_CYCLES)
        } else {
            (RAW, INST_RETIRED.into())
        };
        group.push(perf_event(
            Attributes {
                kind,
                config,
                ..Attributes::default()
            },
            group.first(),
        )?);
    }
    // SAFETY: This only asks.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let ring = Mapping::new(group[0].as_raw_fd(), page + (4 << 20))?;

    let before = ring.word(DATA_HEAD);
    let run = run("")?;
    let bytes = ring.word(DATA_HEAD) - before;
    // A header, a word for each field, the time, the group's size and its values.
    let sample_bytes = 8 * (1 + u64::from(fields.count_ones()) + 2 + group.len() as u64);
    Ok((
        run,
        Yield {
            samples: bytes / sample_bytes,
            bytes,
        },
    ))
}
