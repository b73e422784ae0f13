// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What a capture file says about itself, and about its program counters.

use serde::{Deserialize, Serialize};

use crate::abi::{self, flags};
use crate::Error;

/// How a capture was made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Info {
    /// As `uname -m` prints it.
    pub arch: String,
    /// As `uname -r` prints it.
    pub kernel: String,
    /// The recorder's command line.
    pub command: Vec<String>,
    /// The CPUs that were captured. CPU `n` has stream `n`.
    pub cpus: Vec<u32>,
    /// The stream of the bus PMUs, if one counts.
    pub bus_stream: Option<u32>,
    /// See [`abi::flags`].
    pub flags: u32,
    /// The time between timer samples; 0 is off.
    pub tick_ns: u32,
    /// When the capture began, in `CLOCK_MONOTONIC`.
    pub start_ns: u64,
    /// The streams' beginnings were dropped, so each one's first layout is only a baseline.
    pub window: bool,
    pub clocks: Clocks,
    pub counters: Vec<CounterInfo>,
}

/// Three clocks, read at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clocks {
    pub monotonic_ns: u64,
    pub realtime_ns: u64,
    pub boottime_ns: u64,
}

/// What a key of the streams stands for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CounterInfo {
    pub key: u16,
    pub pmu: String,
    /// The PMU's CPUs; none for a bus PMU.
    pub cpus: Vec<u32>,
    /// The name to show, such as `instructions:u`. Reports add up counters of one name on
    /// different PMUs.
    pub event: String,
    pub code: u32,
    /// An [`abi::Mode::name`].
    pub mode: String,
    /// A sample is taken every so many events; 0 is off.
    pub period: u32,
}

impl Info {
    /// Tests one of [`abi::flags`].
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// Whether all of an interval belongs to its owner, and not just its last moment.
    pub fn owners_are_exact(&self) -> bool {
        self.has(flags::ON_SWITCH)
    }

    /// Every stream's number.
    pub fn streams(&self) -> impl Iterator<Item = u32> + '_ {
        self.cpus.iter().copied().chain(self.bus_stream)
    }

    pub(crate) fn make_printable(&mut self) {
        let counters = self.counters.iter_mut();
        let texts = counters.flat_map(|c| [&mut c.pmu, &mut c.event, &mut c.mode]);
        for text in texts
            .chain([&mut self.arch, &mut self.kernel])
            .chain(&mut self.command)
        {
            *text = crate::printable(text.as_bytes());
        }
    }

    /// Readers size their tables from these numbers.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        fn distinct(mut numbers: Vec<u32>) -> bool {
            numbers.sort_unstable();
            numbers.windows(2).all(|pair| pair[0] != pair[1])
        }
        if self.streams().any(|stream| stream as usize > abi::MAX_CPUS)
            || !distinct(self.streams().collect())
        {
            return Err(Error::damaged("its list of CPUs is impossible"));
        }
        let keys: Vec<u32> = self.counters.iter().map(|c| c.key.into()).collect();
        if keys.len() > MAX_KEYS || !distinct(keys) {
            return Err(Error::damaged("its list of counters is impossible"));
        }
        Ok(())
    }
}

/// Rotation lets a capture have more keys than [`abi::MAX_COUNTERS`].
const MAX_KEYS: usize = 256;

/// A range of addresses that a program counter fell in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// Whose addresses they are; `None` for the kernel's.
    pub process: Option<Process>,
    pub start: u64,
    /// The first address past it.
    pub end: u64,
    /// Demangled. Empty where the object has no symbol.
    pub name: String,
    /// A file's path, `[kernel]`, or a module's name in brackets.
    pub object: String,
}

/// An address space. `execve` keeps the id, so the name of the sampled thread is part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    /// As [`crate::printable`] spells it.
    pub comm: String,
}
