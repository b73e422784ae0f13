// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! One run of the benchmark: setting the machine up, and putting it back.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::measure::{self, shell, Meter};
use crate::paths::{per_switch, Bench};
use crate::rings;
use crate::scaling;
use crate::table::Table;
use crate::workload::{self, Load};

const IDLE: &str = "Loaded but not counting, per switch";

#[derive(clap::Args)]
pub struct Options {
    /// gharial.ko, to be loaded for the run; and its parameters, such as irq=23
    module: Vec<String>,
    /// How many counters to read, the cycle counter included [default: all]
    #[arg(long)]
    pub counters: Option<u32>,
    /// The module that measures the floors
    #[arg(long)]
    pub floor: Option<PathBuf>,
    /// Only the paths whose names hold this text
    #[arg(long, default_value = "")]
    pub only: String,
    /// Instead, sample on all CPUs at once
    #[arg(long)]
    scaling: bool,
    /// The module that times the timer's handler there
    #[arg(long, requires = "scaling")]
    pub handler: Option<PathBuf>,
    /// Print lines for `table`
    #[arg(long)]
    raw: bool,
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

pub fn run(options: &Options) -> Result<()> {
    let cpus = std::thread::available_parallelism()?.get();
    workload::pin(0)?;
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
        scaling::measure(&mut bench, cpus)?;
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
