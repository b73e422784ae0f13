// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The paths that are measured, each through Gharial and through perf.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{ensure, Context, Result};

use crate::measure::{self, Cost, Meter, Run, Runner, Yield};
use crate::rings::{self, Trigger, PERIOD};
use crate::table::Table;
use crate::workload::{self, Load, SWITCHES};

const IDLE: &str = "Loaded but not counting, per switch";
/// How often a start is timed.
const STARTS: u32 = 4;
/// Where the tools write.
const OUTPUT: &str = "/tmp/gharial-bench.out";
/// perf at its best: no build ids or task scan, a ring like Gharial's, and a priority as high.
const PERF_RECORD: &str = "perf record -C 0 -B -N --synth no --no-bpf-event -m 256 -r 99";

#[derive(clap::Args)]
pub struct Options {
    /// gharial.ko, to be loaded for the run; and its parameters, such as irq=23
    module: Vec<String>,
    /// How many counters to read, the cycle counter included [default: all]
    #[arg(long)]
    counters: Option<u32>,
    /// The module that measures the floors
    #[arg(long)]
    floor: Option<PathBuf>,
    /// Only the paths whose names hold this text
    #[arg(long, default_value = "")]
    only: String,
    /// Instead, sample on all CPUs at once
    #[arg(long)]
    scaling: bool,
    /// Print lines for `table`
    #[arg(long)]
    raw: bool,
}

struct Bench<'a> {
    options: &'a Options,
    meter: Meter,
    table: Table,
    /// `direct` or `leased`.
    holding: String,
    has_perf: bool,
    counters: u32,
}

fn shell(line: &str) -> Result<Run> {
    measure::run(line, &[], false)
}

fn first_pmu(file: &str) -> Result<String> {
    for folder in fs::read_dir("/sys/kernel/gharial/pmus").context("name gharial.ko, or load it")? {
        let folder = folder?.path();
        if fs::read_to_string(folder.join("id"))?.trim() == "0" {
            return Ok(fs::read_to_string(folder.join(file))?.trim().into());
        }
    }
    anyhow::bail!("no PMU")
}

/// The size of the tools' output, which is then removed.
fn take_output() -> Result<u64> {
    let bytes = fs::metadata(OUTPUT)?.len();
    fs::remove_file(OUTPUT)?;
    Ok(bytes)
}

fn gharial_record(options: &str, run: Runner) -> Result<(Run, Yield)> {
    let run = run(&format!("gharial record -q -C 0 {options} -o {OUTPUT} --"))?;
    Ok((
        run,
        Yield {
            samples: rings::gharial_stat("samples")? - rings::gharial_stat("lost")?,
            bytes: take_output()?,
        },
    ))
}

fn perf_record(leader: &str, events: &str, run: Runner) -> Result<(Run, Yield)> {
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

fn per_switch(run: Run, size: u64) -> (Run, Yield) {
    (
        run,
        Yield {
            samples: size * SWITCHES,
            bytes: 0,
        },
    )
}

impl Bench<'_> {
    fn wants(&self, path: &str) -> bool {
        path.contains(&self.options.only)
    }

    fn note(&mut self, path: &str, tool: &str, figure: f64) {
        let tool = if tool == "gharial" {
            &self.holding
        } else {
            tool
        };
        eprintln!("{path}, {tool}: {figure:.1}");
        self.table.add(path, tool, figure);
    }

    /// The tools with which to measure a path.
    fn tools(&self, path: &str) -> &'static [&'static str] {
        match (self.wants(path), self.has_perf) {
            (false, _) => &[],
            (true, false) => &["gharial"],
            (true, true) => &["gharial", "perf"],
        }
    }

    fn events(counters: u32) -> String {
        format!("cycles{}", ",r08".repeat(counters as usize - 1))
    }

    /// Measures a path with each tool. `bytes` names a second row, for the size of a sample.
    fn compare(
        &mut self,
        path: &str,
        bytes: Option<&str>,
        load: Load,
        profile: impl Fn(&str, Runner, u64) -> Result<(Run, Yield)>,
    ) -> Result<()> {
        for tool in self.tools(path) {
            let Cost { ns, bytes: size } = self
                .meter
                .cost(load, |run, size| profile(tool, run, size))?;
            self.note(path, tool, ns);
            bytes.inspect(|row| self.note(row, tool, size));
        }
        Ok(())
    }

    fn in_kernel(&mut self, name: &str, trigger: Trigger, load: Load) -> Result<()> {
        let (path, bytes) = (
            format!("{name} sample, in the kernel"),
            format!("{name} sample, bytes in the ring"),
        );
        for (path, bytes, counters) in [
            (path.clone(), Some(&*bytes), self.counters),
            (format!("{path}, 1 counter"), None, 1),
        ] {
            self.compare(&path, bytes, load, |tool, run, _| match tool {
                "perf" => rings::perf(trigger, counters, run),
                _ => rings::gharial(trigger, counters, 1, run),
            })?;
        }
        if let Some(floor) = self
            .options
            .floor
            .as_ref()
            .filter(|_| trigger != Trigger::Overflow && self.wants(&path))
        {
            let period = if trigger == Trigger::Timer { PERIOD } else { 0 };
            shell(&format!("insmod {} period_ns={period}", floor.display()))
                .map(drop)
                .and_then(|()| {
                    let calls = || -> Result<u64> {
                        Ok(fs::read_to_string("/sys/module/floor/parameters/calls")?
                            .trim()
                            .parse()?)
                    };
                    let cost = self.meter.cost(load, |run, _| {
                        let before = calls()?;
                        Ok((
                            run("")?,
                            Yield {
                                samples: calls()? - before,
                                bytes: 0,
                            },
                        ))
                    })?;
                    self.note(&path, "floor", cost.ns);
                    shell("rmmod floor")
                })?;
        }
        Ok(())
    }

    /// Samples at `hz`, or without it at each switch.
    fn record(
        &mut self,
        path: &str,
        bytes: Option<&str>,
        hz: Option<u32>,
        load: Load,
    ) -> Result<()> {
        let events = Self::events(self.counters);
        let (ours, theirs) = match hz {
            Some(hz) => (
                format!("-F {hz}"),
                format!("cpu-clock/period={}/", 1_000_000_000 / hz),
            ),
            None => ("--switch".into(), "context-switches/period=1/".into()),
        };
        self.compare(path, bytes, load, |tool, run, _| match tool {
            "perf" => perf_record(&theirs, &events, run),
            _ => gharial_record(&format!("{ours} -e {events}"), run),
        })
    }

    fn stat(&mut self) -> Result<()> {
        let (events, counters) = (Self::events(self.counters), self.counters as usize);
        self.compare(
            "`stat -a -I 1`, per interval",
            None,
            Load::Spin,
            |tool, run, _| {
                let run = run(&format!(
                    "{tool} stat -C 0 -I 1 -x, -e {events} -o {OUTPUT} --"
                ))?;
                let samples = (fs::read_to_string(OUTPUT)?.lines().count() / counters) as u64;
                Ok((
                    run,
                    Yield {
                        samples,
                        bytes: take_output()?,
                    },
                ))
            },
        )?;
        for (place, load) in [
            ("inside the command", Load::Pipe),
            ("into or out of it", Load::Ping),
        ] {
            self.compare(
                &format!("`stat -- COMMAND`, per switch {place}"),
                None,
                load,
                |tool, run, size| {
                    Ok(per_switch(
                        run(&format!("{tool} stat -e {events} --"))?,
                        size,
                    ))
                },
            )?;
        }
        // Straight after a run, each tool finds the kernel still undoing it, for better or worse.
        for (when, pause) in [("alone", 2), ("back to back", 0)] {
            let path = format!("`stat -- true` {when}, start to exit, thousands");
            for tool in self.tools(&path) {
                let mut total_ns = 0.0;
                for _ in 0..STARTS {
                    std::thread::sleep(Duration::from_secs(pause));
                    total_ns += shell(&format!("{tool} stat -e {events} -- true"))?.wall_ns;
                }
                self.note(&path, tool, total_ns / f64::from(STARTS) / 1e3);
            }
        }
        Ok(())
    }

    /// The highest of some rates at which `record` keeps every tick.
    fn highest_rate(&mut self) -> Result<()> {
        const PATH: &str = "Highest rate with no loss, kHz";
        let (events, line) = (Self::events(self.counters), Load::Spin.command(1)?);
        let run: Runner = &|prefix| measure::run(prefix, &line, false);
        for tool in self.tools(PATH) {
            for khz in [200, 150, 100, 50, 20, 10] {
                let held = if *tool == "perf" {
                    // perf's timer does not go below 10 us.
                    let period = 1_000_000 / khz;
                    period >= 10_000
                        && !perf_record(&format!("cpu-clock/period={period}/"), &events, run)?
                            .0
                            .stderr
                            .contains("lost")
                } else {
                    let (_, made) = gharial_record(&format!("-F {khz}000 -e {events}"), run)?;
                    // The kernel itself keeps interrupts off for longer than a tick now and then.
                    rings::gharial_stat("lost")? == 0
                        && rings::gharial_stat("skipped")? * 100 < made.samples
                };
                if held {
                    self.note(PATH, tool, khz.into());
                    break;
                }
            }
        }
        Ok(())
    }

    fn all(&mut self) -> Result<()> {
        self.in_kernel("Timer", Trigger::Timer, Load::Spin)?;
        self.in_kernel("Switch", Trigger::Switch, Load::Pipe)?;
        if let Err(error) = self.in_kernel("Overflow", Trigger::Overflow, Load::Spin) {
            ensure!(error.to_string().contains("overflow interrupt"), error);
            eprintln!("Overflow samples are left out: {error}");
        }
        let hz = 1_000_000_000 / PERIOD;
        self.record(
            "`record`, timer, all told",
            Some("`record`, bytes on disk"),
            Some(hz),
            Load::Spin,
        )?;
        self.record("`record --switch`, all told", None, None, Load::Pipe)?;
        self.record(
            "`record --switch`, stress-ng switch",
            None,
            None,
            Load::StressSwitch,
        )?;
        // These vary from run to run, so they need more samples to stand out from that.
        self.record(
            "`record`, timer, stress-ng fork",
            None,
            Some(5 * hz),
            Load::StressFork,
        )?;
        self.record(
            "`record`, timer, stress-ng memcpy",
            None,
            Some(5 * hz),
            Load::StressMemory,
        )?;
        self.stat()?;
        self.highest_rate()
    }

    fn scaling(&mut self) -> Result<()> {
        let (cpus, counters) = (
            std::thread::available_parallelism()?.get() as u32,
            self.counters,
        );
        for (name, trigger, load) in [
            ("Timer", Trigger::Timer, Load::Spin),
            ("Switch", Trigger::Switch, Load::Pipe),
        ] {
            if !self.wants(name) {
                continue;
            }
            self.meter.by_wall_clock = load == Load::Spin;
            let cost = self
                .meter
                .cost(load, |run, _| rings::gharial(trigger, counters, cpus, run))?;
            self.note(
                &format!("{name} sample, CPUs captured: {cpus}"),
                "gharial",
                cost.ns,
            );
        }
        Ok(())
    }
}

pub fn run(options: &Options) -> Result<()> {
    if !options.scaling {
        workload::pin(0)?;
    }
    // Otherwise perf throttles itself, and takes fewer samples than it was asked for.
    const THROTTLE: &str = "/proc/sys/kernel/perf_cpu_time_max_percent";
    let throttle = fs::read(THROTTLE)
        .ok()
        .filter(|_| fs::write(THROTTLE, "0").is_ok());
    let mut meter = Meter::default();
    let (mut table, mut loading) = (Table::default(), None);
    let loads = !options.module.is_empty();
    if loads {
        // The baseline comes first, so that whatever loading adds is charged to Gharial.
        let measures = IDLE.contains(&options.only) && !options.scaling;
        measures.then(|| meter.baseline(Load::Pipe)).transpose()?;
        measure::run("insmod", &options.module, false)?;
        let idle = || meter.cost(Load::Pipe, |run, size| Ok(per_switch(run("")?, size)));
        loading = measures.then(idle).transpose()?;
    }
    let holding = first_pmu("holding")?;
    loading.inspect(|cost| table.add(IDLE, &holding, cost.ns));
    let counters = options.counters.map_or_else(
        || anyhow::Ok(first_pmu("counters")?.parse::<u32>()? + 1),
        Ok,
    )?;
    let has_perf = rings::perf_has_pmu() && shell("perf --version").is_ok();
    let mut bench = Bench {
        options,
        meter,
        table,
        holding,
        has_perf,
        counters,
    };

    if options.scaling {
        bench.scaling()?;
    } else {
        bench.all()?;
    }
    if loads {
        shell("rmmod gharial")?;
    }
    throttle
        .map(|found| fs::write(THROTTLE, found))
        .transpose()?;
    print!(
        "{}",
        if options.raw {
            bench.table.lines()
        } else {
            bench.table.to_string()
        }
    );
    Ok(())
}
