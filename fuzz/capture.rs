// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Runs `report` and every export on damaged captures.

#![no_main]

/// The command's own modules. Their option parsing goes unused.
#[allow(dead_code)]
#[path = "../tools/gharial/src"]
mod command {
    pub mod export;
    pub mod files;
    pub mod number;
    pub mod options;
    pub mod report;
}

use std::io::sink;

use command::export::Format;
use command::{export, files, number, options, report};
use gharial_capture::Reader;

fn say(_: String) {}

/// A checksum would stop nearly all damage at the door, so this damages a capture's parts and
/// then frames them properly. Every six bytes are a place and a change.
fn edited(edits: &[u8]) -> Vec<u8> {
    let (mut info, mut functions, mut streams) = gharial_synthetic::eventful_parts();
    for edit in edits.chunks_exact(6) {
        let value = u32::from_le_bytes([edit[2], edit[3], edit[4], edit[5]]);
        let place = usize::from(u16::from_le_bytes([edit[0], edit[1]]));
        let (words, wide) = (&mut streams[place % 2], u64::from(value).rotate_left(value));
        let index = (place >> 4) % words.len();
        match ((place >> 1) % 8, index % 12) {
            (0..4, _) => words[index] = value,
            (4, _) => words.insert(index, value),
            (5, _) if words.len() > 1 => drop(words.remove(index)),
            (_, 0) => info.flags = value,
            (_, 1) => info.tick_ns = value,
            (_, 2) => info.start_ns = wide,
            (_, 3) => info.window ^= true,
            (_, 4) => info.bus_stream = info.cpus.pop(),
            (_, 5) => info.cpus.push(value),
            (_, 6) => info.clocks.realtime_ns = wide,
            (_, 7) => info.counters[place % 2].cpus = (0..value % 3).collect(),
            (_, 8) => info.counters[place % 2].event = info.counters[0].event.clone(),
            (_, 9) => info.counters[place % 2].key = value as u16,
            (_, 10) => functions[place % 2].start = wide,
            _ => functions[place % 2].end = wide,
        }
    }
    gharial_synthetic::file(&info, &functions, &streams)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for capture in [input, &edited(input)] {
        let reader = || Reader::new(capture).ok();
        for (format, reader) in [Format::Csv, Format::Json, Format::Perfetto]
            .into_iter()
            .zip(std::iter::from_fn(reader))
        {
            export::export(reader, format, sink()).unwrap().ok();
        }
        for (html, reader) in [false, true].into_iter().zip(std::iter::from_fn(reader)) {
            let options = report::Options {
                html,
                rows: 3,
                range: 0..u64::MAX,
            };
            report::report(reader, &options, sink()).unwrap().ok();
        }
    }
});
