// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Made-up streams and captures, for what a real kernel is slow or unable to produce on demand.

mod busy;
mod eventful;
mod stream;

use gharial_capture::{Clocks, CounterInfo, Function, Info, Writer};

pub use busy::{busy, Load, BUSY_EVENTS};
pub use eventful::{eventful, eventful_parts, HOSTILE_NAMES};
pub use stream::{Stream, Who};

/// When every capture here begins.
pub const START_NS: u64 = 100_000_000_000;

/// Describes a capture whose events have the keys 1, 2 and so on.
pub fn info(cpus: u32, flags: u32, events: &[&str]) -> Info {
    let counter = |(key, event): (u16, &&str)| CounterInfo {
        key,
        pmu: "ARMv8_Cortex_A53".into(),
        cpus: (0..cpus).collect(),
        event: event.to_string(),
        mode: "all".into(),
        ..CounterInfo::default()
    };
    Info {
        arch: "aarch64".into(),
        kernel: "7.3.0".into(),
        command: vec!["synthetic".into()],
        cpus: (0..cpus).collect(),
        flags,
        tick_ns: 1_000_000,
        start_ns: START_NS,
        clocks: Clocks {
            monotonic_ns: START_NS,
            realtime_ns: 1_800_000_000_000_000_000,
            boottime_ns: START_NS + 7,
        },
        counters: (1..).zip(events).map(counter).collect(),
        ..Info::default()
    }
}

/// A whole file of these streams, in small blocks.
pub fn file(info: &Info, functions: &[Function], streams: &[Vec<u32>]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), info).unwrap();
    writer.symbols(functions).unwrap();
    for (stream, words) in (0..).zip(streams) {
        for block in words.chunks(100) {
            writer.data(stream, [block, &[]]).unwrap();
        }
    }
    writer.finish().unwrap()
}
