// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Names the functions that a capture's program counters fall in, on the board and while it is
//! recorded, so that a report needs nothing but the file.

mod elf;
mod kernel;
mod maps;
mod processes;
mod sideband;
mod table;

use gharial_capture::abi::{Header, Kind};
use gharial_capture::{Function, Record, Walker};
use rustc_hash::FxHashMap;

use self::kernel::Kernel;
use self::processes::{Processes, Thread};
use self::sideband::Sideband;

/// How long a process that has gone may still have samples in a ring.
const LINGER_NS: u64 = 5_000_000_000;

/// Watches the streams of a capture. What it cannot name, it leaves out.
pub struct Collector {
    kernel: Kernel,
    processes: Processes,
    sideband: Sideband,
    streams: FxHashMap<u32, Stream>,
    words: Vec<u32>,
    new: Vec<Function>,
    now_ns: u64,
}

#[derive(Default)]
struct Stream {
    walker: Walker,
    threads: FxHashMap<u32, Thread>,
    /// The thread on the CPU; during an interrupt, the one that was hit.
    running: u32,
    layout_ns: u64,
}

impl Collector {
    /// Call it before the capture and its command start.
    pub fn new() -> Self {
        Self {
            kernel: Kernel::new(),
            processes: Processes::default(),
            sideband: Sideband::open(),
            streams: FxHashMap::default(),
            words: Vec::new(),
            new: Vec::new(),
            now_ns: 0,
        }
    }

    /// Takes the whole records that were drained from a ring.
    pub fn observe(&mut self, stream: u32, parts: [&[u32]; 2]) {
        for event in self.sideband.drain() {
            self.processes.apply(event);
        }
        self.words.clear();
        self.words.extend_from_slice(parts[0]);
        self.words.extend_from_slice(parts[1]);
        let mut words = &self.words[..];
        let stream = self.streams.entry(stream).or_default();
        while let Ok(Some(record)) = stream.walker.next(&mut words) {
            match record {
                Record::Sample(sample) => {
                    if !sample.header.has(Header::IRQ) {
                        stream.running = sample.header.id();
                    }
                    let Some(pc) = sample
                        .pc()
                        .filter(|_| matches!(sample.kind, Kind::Tick | Kind::Overflow))
                    else {
                        continue;
                    };
                    let step = sample.time.wrapping_sub(stream.layout_ns as u32) as i32;
                    let time_ns = stream.layout_ns.saturating_add_signed(step.into());
                    self.new.extend(if pc.user {
                        let thread = stream.threads.get(&stream.running);
                        thread.and_then(|thread| self.processes.find(thread, time_ns, pc.address))
                    } else {
                        self.kernel.find(time_ns, pc.address)
                    });
                }
                Record::Name(name, text) if !name.owner.has(Header::IRQ) => {
                    let thread = Thread::new(name.pid, name.owner.id(), text);
                    stream.threads.insert(name.owner.id(), thread);
                }
                Record::Layout(layout, ..) => {
                    // The others are named again when they next run.
                    let keep = [layout.owner.id(), stream.running];
                    stream.threads.retain(|tid, _| keep.contains(tid));
                    stream.layout_ns = layout.time_ns;
                    self.now_ns = self.now_ns.max(layout.time_ns);
                }
                _ => {}
            }
        }
    }

    /// The functions first hit since the last call, for a file that is written as it goes.
    pub fn take_new(&mut self) -> Vec<Function> {
        self.processes
            .forget_before(self.now_ns.saturating_sub(LINGER_NS));
        std::mem::take(&mut self.new)
    }

    /// For a flight recorder: drops what only samples before this time needed.
    pub fn forget_before(&mut self, time_ns: u64) {
        self.new.clear();
        self.processes
            .forget_before(time_ns.saturating_sub(LINGER_NS));
    }

    /// For a flight recorder: every function that was hit and is not forgotten.
    pub fn all(&self) -> Vec<Function> {
        let all = self.kernel.found().chain(self.processes.found());
        all.cloned().collect()
    }
}
