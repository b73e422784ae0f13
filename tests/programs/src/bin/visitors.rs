// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The slow program of `Documentation/tutorial.md`: it counts the distinct visitors in a made-up
//! log, with one thread for each stage.

use std::sync::mpsc::sync_channel;
use std::thread::Builder;

const BATCHES: u32 = 50;
const BATCH: usize = 400;

#[inline(never)]
fn read_batch(seed: &mut u32) -> Vec<String> {
    let line = |_| {
        *seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        format!("GET /index.html visitor={}", *seed >> 19)
    };
    (0..BATCH).map(line).collect()
}

#[inline(never)]
fn parse_visitor(line: &str) -> u32 {
    line.rsplit('=')
        .next()
        .and_then(|id| id.parse().ok())
        .unwrap_or(0)
}

/// The fault: a search through all of the list, where a set would do.
#[inline(never)]
fn already_seen(seen: &[u32], visitor: u32) -> bool {
    seen.iter()
        .any(|&other| std::hint::black_box(other) == visitor)
}

fn main() -> std::io::Result<()> {
    let (to_parser, lines) = sync_channel::<Vec<String>>(2);
    let (to_counter, visitors) = sync_channel::<Vec<u32>>(2);
    Builder::new().name("parser".into()).spawn(move || {
        for batch in lines {
            to_counter
                .send(batch.iter().map(|line| parse_visitor(line)).collect())
                .unwrap();
        }
    })?;
    let counter = Builder::new().name("counter".into()).spawn(move || {
        let mut seen = Vec::new();
        for visitor in visitors.into_iter().flatten() {
            if !already_seen(&seen, visitor) {
                seen.push(visitor);
            }
        }
        seen.len()
    })?;
    let mut seed = 1;
    for _ in 0..BATCHES {
        to_parser.send(read_batch(&mut seed)).unwrap();
    }
    drop(to_parser);
    println!("{} visitors", counter.join().unwrap());
    Ok(())
}
