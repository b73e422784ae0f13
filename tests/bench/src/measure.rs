// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The cost of one sample: the extra time that more work takes, over the extra samples.
//!
//! Taking the slope between two sizes leaves out starting and stopping, and leaves in all the
//! draining and writing, whenever a tool does it.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{ensure, Context, Result};

use crate::workload::{self, Load};

const SMALL: u64 = 1;
const LARGE: u64 = 6;

/// What one run of a command took.
pub struct Run {
    /// The CPU time of the command and all its children, the interrupts that hit them included.
    pub cpu_ns: f64,
    pub wall_ns: f64,
    pub stderr: String,
}

/// What a profiler made of one run.
#[derive(Clone, Copy, Default)]
pub struct Yield {
    pub samples: u64,
    pub bytes: u64,
}

/// Per sample.
pub struct Cost {
    pub ns: f64,
    pub bytes: f64,
}

fn children_cpu_ns() -> f64 {
    // SAFETY: All zeros is a valid `rusage`, and the pointer is valid for the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|it| it.tv_sec as f64 * 1e9 + it.tv_usec as f64 * 1e3)
        .sum()
}

/// Runs `prefix`, which is split at spaces, and then `line`. With `echo`, the command's input and
/// output lead to a process outside it.
pub fn run(prefix: &str, line: &[String], echo: bool) -> Result<Run> {
    let words: Vec<_> = prefix
        .split_whitespace()
        .chain(line.iter().map(String::as_str))
        .collect();
    // SAFETY: This only makes orphans our children.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
    let (cpu, wall) = (children_cpu_ns(), Instant::now());
    let mut echo = echo.then(workload::start_echo).transpose()?;
    let (input, output) = match &mut echo {
        Some(echo) => (
            echo.stdout.take().unwrap().into(),
            echo.stdin.take().unwrap().into(),
        ),
        None => (Stdio::null(), Stdio::null()),
    };
    let output = Command::new(words[0])
        .args(&words[1..])
        .stdin(input)
        .stdout(output)
        .output();
    let output = output.with_context(|| format!("cannot run {}", words[0]))?;
    echo.map(|mut echo| echo.wait()).transpose()?;
    // `perf stat -I` does not wait for its command, whose time would then go uncounted.
    // SAFETY: The status is not asked for.
    while unsafe { libc::wait(std::ptr::null_mut()) } > 0 {}
    let stderr = String::from_utf8_lossy(&output.stderr).into();
    ensure!(
        output.status.success(),
        "{} failed: {stderr}",
        words.join(" ")
    );
    Ok(Run {
        cpu_ns: children_cpu_ns() - cpu,
        wall_ns: wall.elapsed().as_nanos() as f64,
        stderr,
    })
}

/// Runs a command line, which is split at spaces.
pub fn shell(line: &str) -> Result<Run> {
    run(line, &[], false)
}

/// A figure that a module has taken.
pub fn parameter(module: &str, name: &str) -> Result<u64> {
    let text = std::fs::read_to_string(format!("/sys/module/{module}/parameters/{name}"))?;
    Ok(text.trim().parse()?)
}

/// Runs one size of a workload under a command prefix.
pub type Runner<'a> = &'a dyn Fn(&str) -> Result<Run>;

#[derive(Default)]
pub struct Meter {
    baselines: HashMap<Load, f64>,
}

impl Meter {
    /// The extra time, samples and bytes of the large size over the small.
    fn slope(
        &self,
        load: Load,
        profile: impl Fn(Runner, u64) -> Result<(Run, Yield)>,
    ) -> Result<[f64; 3]> {
        let at = |size| -> Result<_> {
            // What the kernel frees after the last run must not be charged to this one.
            std::thread::sleep(Duration::from_secs(2));
            let line = load.command(size)?;
            let (run, made) = profile(&|prefix| run(prefix, &line, load == Load::Ping), size)?;
            Ok([run.cpu_ns, made.samples as f64, made.bytes as f64])
        };
        // The first run pays for cold caches, in the kernel as well.
        let (_, small, large) = (at(SMALL)?, at(SMALL)?, at(LARGE)?);
        Ok([0, 1, 2].map(|part| large[part] - small[part]))
    }

    /// The extra time of the large size with no profiler. The first answer is kept.
    pub fn baseline(&mut self, load: Load) -> Result<f64> {
        if let Some(&known) = self.baselines.get(&load) {
            return Ok(known);
        }
        let [time, ..] = self.slope(load, |run, _| Ok((run("")?, Yield::default())))?;
        self.baselines.insert(load, time);
        Ok(time)
    }

    /// `profile` is given a way to run the workload, and its size.
    pub fn cost(
        &mut self,
        load: Load,
        profile: impl Fn(Runner, u64) -> Result<(Run, Yield)>,
    ) -> Result<Cost> {
        let baseline = self.baseline(load)?;
        let [time, samples, bytes] = self.slope(load, profile)?;
        ensure!(samples > 0.0, "no samples were taken");
        Ok(Cost {
            ns: (time - baseline) / samples,
            bytes: bytes / samples,
        })
    }
}
