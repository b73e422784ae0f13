// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The tables of the CPUs and of the bus.

use super::shown::Shown;
use super::Source;
use crate::number::grouped;
use crate::report::summary::Stream;
use crate::report::table::{duration, percent, Table};
use crate::report::tally::Count;

impl Source<'_> {
    /// A stream, if anything was recorded on it.
    fn recorded(&self, stream: u32) -> Option<&Stream> {
        Some(&self.summary.streams[stream as usize]).filter(|stream| stream.tally.intervals != 0)
    }

    /// The time, its busy share and the samples of some CPUs together.
    fn activity(&self, streams: &[&Stream]) -> [String; 3] {
        let sum = |number: fn(&Stream) -> u64| {
            streams
                .iter()
                .copied()
                .map(number)
                .fold(0, u64::saturating_add)
        };
        let exact = self.summary.info.owners_are_exact() && self.summary.lost.intervals == 0;
        let (mark, owned_ns) = (if exact { "" } else { "~" }, sum(|s| s.owned_ns));
        [
            duration(sum(|s| s.tally.time_ns)),
            format!("{mark}{}", percent(owned_ns - sum(|s| s.idle_ns), owned_ns)),
            grouped(sum(|s| s.samples)),
        ]
    }

    pub fn cpus(&self) -> Table {
        let (info, events) = (&self.summary.info, &self.summary.events);
        let shown = Shown::new(events, false);
        let core = |cpu| {
            let counter = info.counters.iter().find(|c| c.cpus.contains(cpu));
            counter.map(|counter| &counter.pmu)
        };
        let mixed = info.cpus.iter().any(|cpu| core(cpu) != core(&info.cpus[0]));
        let mut table = Table::new("CPUs")
            .numbers(["CPU"])
            .texts(mixed.then_some("core"))
            .numbers(["time", "busy", "samples"])
            .numbers(&shown.headings);
        let mut row = |name: String, core: Option<&String>, streams: &[&Stream], cells| {
            let core = mixed.then(|| core.cloned().unwrap_or_default());
            let start = [name].into_iter().chain(core);
            table.row(start.chain(self.activity(streams)).chain(cells));
        };
        let (mut all, mut totals) = (Vec::new(), vec![Count::default(); shown.events.len()]);
        for cpu in &info.cpus {
            let Some(stream) = self.recorded(*cpu) else {
                continue;
            };
            let counts = shown.counts(&stream.tally, Count::default());
            let mut cells = shown.cells(&counts);
            for (place, &event) in shown.events.iter().enumerate() {
                totals[place] = totals[place].plus(counts[place]);
                if counts[place] == Count::default() && !events.all()[event].streams.contains(cpu) {
                    cells[place] = "-".into();
                }
            }
            row(cpu.to_string(), core(cpu), &[stream], cells);
            all.push(stream);
        }
        if all.len() > 1 {
            row("all".into(), None, &all, shown.cells(&totals));
        }
        table
    }

    pub fn bus(&self) -> Table {
        let shown = Shown::new(&self.summary.events, true);
        let mut table = Table::new("Bus")
            .numbers(["time", "samples"])
            .numbers(&shown.headings);
        if let Some(bus) = self
            .summary
            .info
            .bus_stream
            .and_then(|bus| self.recorded(bus))
        {
            let start = [duration(bus.tally.time_ns), grouped(bus.samples)];
            table.row(
                start
                    .into_iter()
                    .chain(shown.cells_of(&bus.tally, Count::default())),
            );
        }
        table
    }
}
