// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What a report shows.

mod moments;
mod owners;
mod shown;
mod streams;

use std::io::{self, Write};
use std::time::{Duration, UNIX_EPOCH};

use gharial_capture::abi::flags;
use gharial_capture::Owners;
use serde::Serialize;

use super::summary::{Stream, Summary};
use super::table::{duration, moment, Table};
use super::Options;
use crate::number::grouped;

#[derive(Serialize)]
pub struct Report {
    facts: Vec<(&'static str, String)>,
    warnings: Vec<String>,
    tables: Vec<Table>,
    legend: Vec<&'static str>,
}

/// What the tables are made from.
struct Source<'a> {
    summary: &'a Summary,
    owners: &'a Owners,
    rows: usize,
}

impl Source<'_> {
    fn stream_name(&self, stream: u32) -> String {
        match self.summary.info.bus_stream == Some(stream) {
            true => "bus".into(),
            false => stream.to_string(),
        }
    }

    fn total(&self, number: impl Fn(&Stream) -> u64) -> u64 {
        self.summary
            .streams
            .iter()
            .map(number)
            .fold(0, u64::saturating_add)
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let Summary {
            info,
            first_ns,
            last_ns,
            ..
        } = self.summary;
        let hz = format!("{:.0} Hz", 1e9 / f64::from(info.tick_ns));
        let mut triggers: Vec<_> = [
            (info.tick_ns != 0, hz.as_str()),
            (info.has(flags::ON_SWITCH), "switches"),
            (info.has(flags::ON_IRQ), "interrupts"),
            (info.counters.iter().any(|c| c.period != 0), "overflows"),
        ]
        .into_iter()
        .filter_map(|(on, name)| on.then_some(name))
        .collect();
        if triggers.is_empty() {
            triggers.push("checks only");
        }
        let samples = grouped(self.total(|stream| stream.samples));
        let date = UNIX_EPOCH + Duration::from_nanos(info.clocks.realtime_ns);
        let date = humantime::format_rfc3339_seconds(date);
        let span = match last_ns.checked_sub(*first_ns) {
            Some(ns) => format!(
                "{}, from {} to {}",
                duration(ns),
                moment(*first_ns),
                moment(*last_ns)
            ),
            None => "nothing was recorded in the time asked for".into(),
        };
        vec![
            ("Command", info.command.join(" ")),
            (
                "Machine",
                format!("{}, Linux {}, {date}", info.arch, info.kernel),
            ),
            ("Time", span),
            ("Samples", format!("{samples} ({})", triggers.join(", "))),
        ]
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings: Vec<_> = [
            (
                self.total(|s| s.lost),
                "samples were lost: the ring was full",
            ),
            (self.total(|s| s.skipped), "ticks were skipped"),
            (
                self.total(|s| s.throttled),
                "overflows were not sampled: there was an interrupt storm, or no interrupt",
            ),
        ]
        .into_iter()
        .filter(|&(number, _)| number != 0)
        .map(|(number, what)| format!("{} {what}", grouped(number)))
        .collect();
        let ticks = self.summary.streams.iter().map(|s| s.slowest_tick_ns);
        if let Some(slowest) = ticks.max().filter(|&ns| ns > self.summary.info.tick_ns) {
            let hz = 1e9 / f64::from(slowest);
            warnings.push(format!("the timer backed off, to as low as {hz:.0} Hz"));
        }
        warnings
    }
}

impl Report {
    pub fn new(
        summary: &Summary,
        owners: &Owners,
        options: &Options,
        caveat: Option<String>,
    ) -> Self {
        let source = Source {
            summary,
            owners,
            rows: options.rows,
        };
        let mut tables = vec![
            source.cpus(),
            source.bus(),
            source.tasks(),
            source.functions(),
            source.interrupts(),
            source.runs(),
            source.markers(),
            source.gaps(),
        ];
        tables.retain(|table| !table.is_empty());
        let legend = [
            ('~', "~ marks an estimate."),
            (
                '>',
                "> marks a lower bound: some of the count is missing, or may be in lost samples.",
            ),
        ];
        let legend = legend
            .into_iter()
            .filter(|&(mark, _)| tables.iter().any(|t| t.has_mark(mark)));
        Self {
            facts: source.facts(),
            warnings: caveat.into_iter().chain(source.warnings()).collect(),
            legend: legend.map(|(_, meaning)| meaning).collect(),
            tables,
        }
    }

    pub fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        for (name, fact) in &self.facts {
            writeln!(out, "{name:<8} {fact}")?;
        }
        for warning in &self.warnings {
            writeln!(out, "Warning  {warning}")?;
        }
        for table in &self.tables {
            table.write_text(out)?;
        }
        if !self.legend.is_empty() {
            writeln!(out, "\n{}", self.legend.join("\n"))?;
        }
        Ok(())
    }
}
