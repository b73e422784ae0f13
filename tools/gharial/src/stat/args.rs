// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `stat`'s options.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use gharial_capture::printable;

use super::output::Form;
use crate::counts::Split;
use crate::kernel::CpuList;
use crate::{files, options};

#[derive(clap::Args)]
pub struct Args {
    /// Events between commas, such as cycles:u,r11,{branches,branch-misses} [default: a useful
    /// set that this core has]
    #[arg(short, long = "event", value_name = "EVENTS")]
    pub events: Vec<String>,
    /// Count the whole machine, not just the command
    #[arg(short, long = "all-cpus")]
    all: bool,
    /// Show each CPU by itself
    #[arg(short = 'A', long = "no-aggr")]
    per_cpu: bool,
    /// Count all that runs on these CPUs, such as 0-2,5
    #[arg(short = 'C', long = "cpu", value_name = "CPUS")]
    pub cpus: Option<CpuList>,
    /// Count running processes, until they or the command end
    #[arg(short, long = "pid", value_name = "PIDS", value_delimiter = ',', value_parser = options::pid,
        conflicts_with_all = ["all", "cpus", "repeat"])]
    pub pids: Vec<u32>,
    /// Print the counts every so many milliseconds; 0.1, 100us and 2s work too
    #[arg(short = 'I', long = "interval-print", value_name = "TIME", value_parser = options::interval,
        conflicts_with = "repeat")]
    pub interval: Option<Duration>,
    /// Run the command so many times, and show the mean and its spread
    #[arg(short, long, value_name = "N", default_value_t = 1, requires = "command",
        value_parser = options::number(1..=100_000))]
    pub repeat: u32,
    /// Print fields with this between them, as perf does
    #[arg(short = 'x', long = "field-separator", value_name = "SEPARATOR",
        value_parser = clap::builder::NonEmptyStringValueParser::new())]
    separator: Option<String>,
    /// Print a JSON object a line, as perf does
    #[arg(short, long = "json-output", conflicts_with = "separator")]
    json: bool,
    /// Write to this file, or - for standard output [default: standard error]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The command to count, with its threads and children. With none, count until Ctrl-C
    #[arg(trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

/// The time between rows, as a whole number of the module's ticks.
#[derive(Clone, Copy)]
pub struct Period {
    pub total_ns: u64,
    pub tick_ns: u32,
}

impl Args {
    /// Whether only some tasks count.
    pub fn follows(&self) -> bool {
        !self.pids.is_empty() || !(self.all || self.cpus.is_some() || self.command.is_empty())
    }

    pub fn split(&self) -> Split {
        match self.per_cpu {
            true => Split::ByCpu,
            false => Split::ByCoreType,
        }
    }

    pub fn period(&self) -> Option<Period> {
        let wanted_ns = self.interval?.as_nanos() as u64;
        let ticks = wanted_ns.div_ceil(1_000_000_000);
        let tick_ns = wanted_ns / ticks;
        Some(Period {
            total_ns: tick_ns * ticks,
            tick_ns: tick_ns as u32,
        })
    }

    /// What is counted, in words.
    pub fn subject(&self) -> String {
        if let Some(cpus) = &self.cpus {
            format!("CPU {cpus}")
        } else if !self.follows() {
            "the whole machine".into()
        } else if self.pids.is_empty() {
            format!(
                "'{}'",
                printable(self.command.join(" ".as_ref()).as_encoded_bytes())
            )
        } else {
            format!(
                "process {}",
                Vec::from_iter(self.pids.iter().map(u32::to_string)).join(",")
            )
        }
    }

    pub fn form(&self) -> Form {
        match &self.separator {
            // perf takes this spelling of a tab.
            Some(separator) => Form::Separated(separator.replace("\\t", "\t")),
            None if self.json => Form::Json,
            None => Form::Table,
        }
    }

    pub fn open_output(&self) -> Result<File> {
        match &self.output {
            None => Ok(files::unbuffered(std::io::stderr())?),
            Some(path) => files::create(Some(path)),
        }
    }
}
