// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The paths that are measured, each through Gharial and through perf.

use std::fs;
use std::time::Duration;

use anyhow::{ensure, Result};

use crate::commands::{gharial_record, perf_record, take_output, OUTPUT};
use crate::measure::{self, parameter, shell, Cost, Meter, Run, Runner, Yield};
use crate::rings::{self, Trigger, PERIOD};
use crate::session::Options;
use crate::table::Table;
use crate::workload::{Load, SWITCHES};

/// How often a start is timed.
const STARTS: u32 = 4;

pub struct Bench<'a> {
    pub options: &'a Options,
    pub meter: Meter,
    pub table: Table,
    /// `direct` or `leased`.
    pub holding: String,
    pub has_perf: bool,
    pub counters: u32,
}

pub fn per_switch(run: Run, size: u64) -> (Run, Yield) {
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

    pub fn note(&mut self, path: &str, tool: &str, figure: f64) {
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
                _ => rings::gharial(trigger, counters, run),
            })?;
        }
        if let Some(floor) = self
            .options
            .floor
            .as_ref()
            .filter(|_| trigger != Trigger::Overflow && self.wants(&path))
        {
            let period = if trigger == Trigger::Timer { PERIOD } else { 0 };
            shell(&format!("insmod {} period_ns={period}", floor.display()))?;
            let cost = self.meter.cost(load, |run, _| {
                let before = parameter("floor", "calls")?;
                let run = run("")?;
                let samples = parameter("floor", "calls")? - before;
                Ok((run, Yield { samples, bytes: 0 }))
            })?;
            self.note(&path, "floor", cost.ns);
            shell("rmmod floor")?;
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

    pub fn all(&mut self) -> Result<()> {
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
}
