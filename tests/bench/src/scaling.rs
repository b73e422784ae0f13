// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The cost of a sample on the last CPU, while all are captured.
//!
//! Emulated CPUs take turns on one clock, so a long time holds the others' work as well. Most single
//! handlers and switches do not, and so the typical one is what counts here.

use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::measure::{parameter, shell};
use crate::paths::Bench;
use crate::rings::{self, Trigger, PERIOD};
use crate::workload;

const SAMPLES: u32 = 1000;

/// The mean of the middle half, in nanoseconds. It is finer than the clock's step.
fn typical(times: &mut [Duration]) -> f64 {
    times.sort();
    let middle = &times[times.len() / 4..times.len() * 3 / 4];
    middle.iter().sum::<Duration>().as_nanos() as f64 / middle.len() as f64
}

/// How long the timer's handler takes, with the probes that time it.
fn handler(module: &Path, counters: u32, cpus: u32) -> Result<f64> {
    let capture = rings::start_gharial(Trigger::Timer, counters, cpus)?;
    shell(&format!("insmod {} cpu={}", module.display(), cpus - 1))?;
    std::thread::sleep(Duration::from_nanos((PERIOD * cpus).into()) * SAMPLES);
    drop(capture);
    let cost = parameter("handler", "total_ns")? as f64 / parameter("handler", "calls")? as f64;
    shell("rmmod handler")?;
    Ok(cost)
}

/// How long it takes to pass a byte to another process.
fn switch() -> Result<f64> {
    let mut echo = workload::start_echo()?;
    let (mut from, mut to) = (echo.stdout.take().unwrap(), echo.stdin.take().unwrap());
    let round_trip = |_| {
        let start = Instant::now();
        to.write_all(&[0])?;
        from.read_exact(&mut [0])?;
        Ok(start.elapsed())
    };
    let mut times: Vec<_> = (0..SAMPLES).map(round_trip).collect::<Result<_>>()?;
    drop(to);
    echo.wait()?;
    Ok(typical(&mut times) / 2.0)
}

pub fn measure(bench: &mut Bench, cpus: usize) -> Result<()> {
    workload::pin(cpus - 1)?;
    workload::become_real_time()?;
    let (counters, cpus) = (bench.counters, cpus as u32);
    let row = |name| format!("{name}, CPUs captured: {cpus}");

    if let Some(module) = &bench.options.handler {
        let cost = handler(module, counters, cpus)?;
        bench.note(&row("Timer handler"), "gharial", cost);
    }
    let baseline = switch()?;
    let _capture = rings::start_gharial(Trigger::Switch, counters, cpus)?;
    bench.note(&row("Switch sample"), "gharial", switch()? - baseline);
    Ok(())
}
