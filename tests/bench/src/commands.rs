// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Recording with each tool's command, and finding out what came of it.

use std::fs;

use anyhow::Result;

use crate::measure::{Run, Runner, Yield};
use crate::rings;

/// Where the tools write.
pub const OUTPUT: &str = "/tmp/gharial-bench.out";
/// perf at its best: no build ids or task scan, a ring like Gharial's, and a priority as high.
const PERF_RECORD: &str = "perf record -C 0 -B -N --synth no --no-bpf-event -m 256 -r 99";

/// The size of the tools' output, which is then removed.
pub fn take_output() -> Result<u64> {
    let bytes = fs::metadata(OUTPUT)?.len();
    fs::remove_file(OUTPUT)?;
    Ok(bytes)
}

pub fn gharial_record(options: &str, run: Runner) -> Result<(Run, Yield)> {
    let run = run(&format!("gharial record -q -C 0 {options} -o {OUTPUT} --"))?;
    Ok((
        run,
        Yield {
            samples: rings::gharial_stat("samples")? - rings::gharial_stat("lost")?,
            bytes: take_output()?,
        },
    ))
}

pub fn perf_record(leader: &str, events: &str, run: Runner) -> Result<(Run, Yield)> {
    let run = run(&format!(
        "{PERF_RECORD} -e {{{leader},{events}}}:S -o {OUTPUT} --"
    ))?;
    // perf names no number of samples unless it reads its file again.
    let file = fs::read(OUTPUT)?;
    let number = |at: usize, bytes: usize| {
        file[at..at + bytes]
            .iter()
            .rev()
            .fold(0, |sum, &byte| (sum << 8) | usize::from(byte))
    };
    let (mut at, mut samples) = (number(40, 8), 0);
    let end = at + number(48, 8);
    while at < end {
        const SAMPLE: usize = 9;
        samples += u64::from(number(at, 4) == SAMPLE);
        at += number(at + 6, 2).max(8);
    }
    Ok((
        run,
        Yield {
            samples,
            bytes: take_output()?,
        },
    ))
}
