// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `gharial stat`: totals and ratios.

mod args;
mod output;
mod pen;
mod style;
mod timeline;

use std::collections::HashSet;
use std::fs::File;
use std::io::ErrorKind;
use std::time::Duration;

use anyhow::{bail, Context, Result};
use gharial_capture::abi::{flags, GUARD_NS};
use gharial_capture::{Check, Interval};

use crate::counts::{spread, Consumer, Counting, Line, Metric, Tally};
use crate::events::{Rotation, Selection};
use crate::kernel::{errno, now_ns, Device};
use crate::process::{self, Priority, Wake, Watch};
pub use args::Args;
use output::Output;
use timeline::Timeline;

/// In order of use, since a core with few counters gets only the first few.
const DEFAULT_EVENTS: [&str; 6] = [
    "cycles",
    "instructions",
    "branches",
    "branch-misses",
    "cache-misses",
    "cache-references",
];

impl Consumer for Timeline {
    #[inline(always)]
    fn interval(&mut self, lane: usize, interval: &Interval, rotation: &Rotation) {
        self.add(lane, interval, rotation.events());
    }

    fn check(&mut self, lane: usize, check: &Check) {
        self.check(lane, check);
    }
}

/// What one run counted, a tally for each stream.
struct Run {
    tallies: Vec<Tally>,
    elapsed_ns: u64,
}

struct Stat<'a> {
    args: &'a Args,
    selection: &'a Selection,
    metrics: Vec<Metric>,
    watch: Watch,
    file: File,
    /// The first run makes it, once it knows the streams.
    output: Option<Box<dyn Output>>,
}

/// Returns the command's exit status.
pub fn run(args: Args) -> Result<u8> {
    let mut device = Device::reader()?;
    let selection = Selection::new(&device, &args.events, &DEFAULT_EVENTS, args.cpus.as_ref())?;
    let bus_event = selection
        .events
        .iter()
        .find(|event| selection.is_bus(event));
    if let Some(event) = bus_event.filter(|_| args.follows()) {
        bail!(
            "{} is a bus event, which belongs to no task; add -a to count the whole machine",
            event.label
        );
    }
    let mut stat = Stat {
        file: args.open_output()?,
        watch: Watch::new()?,
        args: &args,
        selection: &selection,
        metrics: Metric::choose(&selection)?,
        output: None,
    };
    for &pid in &args.pids {
        stat.watch.until_exit(pid)?;
    }
    let (mut runs, mut status) = (Vec::new(), 0);
    loop {
        runs.push(stat.count(device)?);
        let last = runs.len() == args.repeat as usize || stat.watch.interrupted;
        if last {
            stat.print(&runs)?;
        }
        match stat.watch.exit_status()? {
            0 => {}
            failure => status = failure,
        }
        if last {
            return Ok(status);
        }
        device = Device::reader()?;
    }
}

impl Stat<'_> {
    fn count(&mut self, device: Device) -> Result<Run> {
        let args = self.args;
        let priority = Priority::raise();
        let period = args.period();
        let round_time = period.map_or(Duration::MAX, |period| {
            Duration::from_nanos(period.total_ns)
        });
        let mut counting = Counting::start(&device, self.selection, round_time, |request| {
            request.flags = if args.follows() { flags::FOLLOW } else { 0 };
            request.tick_ns = period.map_or(0, |period| period.tick_ns);
            request.cpus = args.cpus.clone().unwrap_or_default().mask();
        })?;
        for &pid in &args.pids {
            follow_threads(&device, pid)?;
        }
        if let Some(command) = process::command(&args.command) {
            let follow = (args.follows() && args.pids.is_empty()).then_some(&device);
            self.watch.spawn(command, &priority, follow)?;
        }

        let streams = counting.cpus();
        let output = self.output.get_or_insert_with(|| {
            let lines = Line::all(self.selection, &self.metrics, &streams, args.split());
            output::new(args.form(), lines)
        });
        let start_ns = counting.capture.request.start_ns;
        let events = self.selection.events.len();
        let period_ns = period.map(|period| period.total_ns);
        let mut timeline =
            Timeline::new(streams.len(), events, start_ns, period_ns, args.follows());
        let mut is_read = true;
        loop {
            // A row can be printed once the guard read after it has vouched for it.
            let due = timeline
                .due_ns()
                .saturating_sub(now_ns())
                .min(60_000_000_000);
            let sleep = Duration::from_nanos(due + GUARD_NS).min(counting.rotation.time_left());
            let ended = !is_read || self.watch.wait(&[counting.fd()], sleep)? == Wake::End;
            match ended {
                true => counting.capture.device.finish()?,
                false => counting.rotate()?,
            }
            let now_ns = now_ns();
            counting.drain(&mut timeline)?;
            let until_ns = if ended { timeline.end_ns } else { now_ns };
            timeline.rows(until_ns, |time_ns, row| output.row(time_ns, row));
            is_read = send(output.as_mut(), &mut self.file)?;
            if !is_read {
                self.watch.interrupt();
            }
            if ended {
                return Ok(Run {
                    elapsed_ns: timeline.end_ns - start_ns,
                    tallies: timeline.rest(),
                });
            }
        }
    }

    fn print(&mut self, runs: &[Run]) -> Result<()> {
        let output = self.output.as_deref_mut().expect("there has been a run");
        match self.args.interval {
            Some(_) => output.row(runs[0].elapsed_ns, &runs[0].tallies),
            None => print_totals(output, self.args, runs),
        }
        output.notes();
        send(output, &mut self.file).map(drop)
    }
}

/// Returns whether the output has a reader. If that has gone, as `head` does, the exit status must
/// still be the command's.
fn send(output: &mut dyn Output, file: &mut File) -> Result<bool> {
    match output.flush(file) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        result => result.map(|()| true).context("cannot write the counts"),
    }
}

fn print_totals(output: &mut dyn Output, args: &Args, runs: &[Run]) {
    let times = match runs.len() {
        1 => String::new(),
        several => format!(" (mean of {several} runs)"),
    };
    output.prose(&format!("\n Counts for {}{times}:\n\n", args.subject()));
    output.totals(&Vec::from_iter(runs.iter().map(|run| &run.tallies[..])));
    output.prose("\n");
    let mut seconds = |what: &str, of: fn(&Run) -> u64| {
        let values = Vec::from_iter(runs.iter().map(of));
        let mean = values.iter().sum::<u64>() as f64 / 1e9 / values.len() as f64;
        output.prose(&format!("{mean:18.9}  seconds {what}"));
        if runs.len() > 1 {
            output.prose(&format!("  ( +-{:6.2}% )", spread(&values)));
        }
        output.prose("\n");
    };
    seconds("elapsed", |run| run.elapsed_ns);
    let mut tallies = runs.iter().flat_map(|run| &run.tallies);
    if args.follows() && !tallies.any(Tally::is_spoilt) {
        seconds("on a CPU", |run| {
            run.tallies.iter().map(|tally| tally.time_ns).sum()
        });
    }
    output.prose("\n");
}

/// Follows every thread of a process. A thread that is not yet followed can start another at any
/// moment, so it looks again until there is no new one.
fn follow_threads(device: &Device, pid: u32) -> Result<()> {
    let mut seen = HashSet::new();
    loop {
        let before = seen.len();
        let threads = std::fs::read_dir(format!("/proc/{pid}/task"));
        let threads =
            threads.with_context(|| format!("cannot list the threads of process {pid}"))?;
        for tid in threads
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        {
            match seen.insert(tid).then(|| device.follow(tid)) {
                Some(Err(error)) if errno(&error) != Some(libc::ESRCH) => return Err(error),
                _ => {}
            }
        }
        if seen.len() == before {
            return Ok(());
        }
    }
}
