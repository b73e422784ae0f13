// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `compare-rust [EVENT,...]` counts events in two ways of writing one function.

use std::error::Error;
use std::hint::black_box;
use std::process::ExitCode;

use gharial_region::{Counters, Mode};

fn by_loop(bytes: &[u8]) -> u32 {
    let bit = |byte: u8, n: u8| u32::from((black_box(byte) >> n) & 1);
    let ones = |&byte: &u8| (0..8).map(|n| bit(byte, n)).sum::<u32>();
    bytes.iter().map(ones).sum()
}

fn by_count_ones(bytes: &[u8]) -> u32 {
    bytes.iter().map(|byte| byte.count_ones()).sum()
}

fn compare(events: &[&str]) -> Result<(), Box<dyn Error>> {
    // The oldest cores cannot leave the kernel out.
    let counters =
        Counters::open(events, Mode::User).or_else(|_| Counters::open(events, Mode::All))?;
    let bytes = [0x5a; 4096];
    for (name, function) in [
        ("loop", by_loop as fn(&[u8]) -> u32),
        ("count_ones", by_count_ones),
    ] {
        function(&bytes); // Warms the caches.
        let counts = counters.measure(|| function(black_box(&bytes)))?;
        for (event, count) in events.iter().zip(&*counts) {
            println!("{name} {event} {count}");
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let events = std::env::args()
        .nth(1)
        .unwrap_or("instructions,cycles".into());
    match compare(&events.split(',').collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("compare-rust: {error}");
            ExitCode::FAILURE
        }
    }
}
