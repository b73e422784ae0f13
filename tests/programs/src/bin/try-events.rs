// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `try-events perf` and `try-events PMU` count each line's events on CPU 0 of a modelled board,
//! through Linux's driver or through Gharial's files, for one unit of work.
//!
//! Each line in gives one out: `refused: WHY`, or `COUNTS | REGISTERS | REGISTERS AFTERWARDS`.
//! An event may end in `:user` or `:kernel`.

use std::fs::{self, File};
use std::io::{self, Read};

use gharial_perf_event::flags::{EXCLUDE_KERNEL, EXCLUDE_USER, PINNED};
use gharial_perf_event::{kind, Attributes};
use gharial_test_programs::board;

type Outcome = Result<(Vec<String>, String), String>;

fn work() -> String {
    board::ask("work 1").unwrap();
    board::ask("registers").unwrap()
}

fn open(code: &str, mode: &str) -> io::Result<File> {
    let attributes = Attributes {
        kind: kind::RAW,
        config: u64::from_str_radix(code.trim_start_matches("0x"), 16).unwrap(),
        flags: match mode {
            "user" => PINNED | EXCLUDE_KERNEL,
            "kernel" => PINNED | EXCLUDE_USER,
            _ => PINNED,
        },
        ..Default::default()
    };
    attributes.open(0, None)
}

fn with_perf(events: &[(&str, &str)]) -> Outcome {
    let files: io::Result<Vec<_>> = events.iter().map(|(code, mode)| open(code, mode)).collect();
    let files = files.map_err(|error| error.to_string())?;
    let registers = work();
    let counts = files.iter().map(|mut file| {
        // A pinned event that got no counter reads as empty.
        let mut count = [0; 8];
        file.read_exact(&mut count).map_err(|_| "not scheduled")?;
        Ok(u64::from_ne_bytes(count).to_string())
    });
    Ok((counts.collect::<Result<_, String>>()?, registers))
}

fn with_gharial(pmu: &str, events: &[(&str, &str)]) -> Outcome {
    let path = |file: &str| format!("/sys/kernel/gharial/{file}");
    let why = |_| fs::read_to_string(path("error")).unwrap().trim().to_owned();
    let put = |file: &str, text: &str| fs::write(path(file), text).map_err(why);
    let counter = |n: usize, file: &str| format!("events/{pmu}_cnt{n}/{file}");

    put("reset", "1").unwrap();
    for (n, (event, mode)) in events.iter().enumerate() {
        put(&counter(n, "event"), event)?;
        if *mode != "all" {
            put(&counter(n, "mode"), mode)?;
        }
        put(&counter(n, "enabled"), "1")?;
    }
    put("enable", "1")?;
    let registers = work();
    put("enable", "0").unwrap();
    let value = |n| {
        fs::read_to_string(path(&counter(n, "value")))
            .map_err(why)
            .unwrap()
    };
    let counts = (0..events.len()).map(|n| value(n).trim().to_owned());
    Ok((counts.collect(), registers))
}

fn main() {
    let driver = std::env::args().nth(1).expect("perf, or a PMU's name");
    for line in io::stdin().lines().map(Result::unwrap) {
        let events: Vec<_> = line
            .split_whitespace()
            .map(|word| word.split_once(':').unwrap_or((word, "all")))
            .collect();
        let outcome = match driver.as_str() {
            "perf" => with_perf(&events),
            pmu => with_gharial(pmu, &events),
        };
        let after = board::ask("registers").unwrap();
        match outcome {
            Ok((counts, registers)) => println!("{} | {registers} | {after}", counts.join(" ")),
            Err(why) => println!("refused: {why}"),
        }
    }
}
