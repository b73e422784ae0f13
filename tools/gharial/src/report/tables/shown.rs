// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The columns of counts that several tables have.

use gharial_capture::Events;

use crate::report::tally::{Count, Tally};

/// The events that a table has columns for.
pub struct Shown {
    pub events: Vec<usize>,
    pub headings: Vec<String>,
    /// The places in `events` of instructions and cycles.
    ipc: Option<(usize, usize)>,
}

impl Shown {
    /// Those of the bus, or those of the CPUs.
    pub fn new(all: &Events, on_bus: bool) -> Self {
        let all = all.all();
        let events: Vec<_> = (0..all.len())
            .filter(|&e| all[e].on_bus == on_bus)
            .collect();
        let mut headings: Vec<_> = events.iter().map(|&e| all[e].name.clone()).collect();
        // A ratio makes sense only between counts of the same modes and CPUs.
        let scope = |place: usize, names: [&str; 2]| {
            let (name, mode) = headings[place]
                .split_once(':')
                .unwrap_or((&headings[place], ""));
            let matches = names.iter().any(|known| name.eq_ignore_ascii_case(known));
            matches.then_some((mode, &all[events[place]].streams))
        };
        let ipc = (0..events.len()).find_map(|instructions| {
            let wanted = Some(scope(instructions, ["instructions", "inst_retired"])?);
            let cycles = (0..events.len()).find(|&c| scope(c, ["cycles", "cpu_cycles"]) == wanted);
            Some((instructions, cycles?))
        });
        headings.extend(ipc.map(|_| "IPC".into()));
        Self {
            events,
            headings,
            ipc,
        }
    }

    /// One for each event.
    pub fn counts(&self, tally: &Tally, doubts: Count) -> Vec<Count> {
        let count = |&event: &usize| tally.count(event).doubted(doubts);
        self.events.iter().map(count).collect()
    }

    /// One for each heading.
    pub fn cells(&self, counts: &[Count]) -> Vec<String> {
        let ipc = self
            .ipc
            .map(|(instructions, cycles)| ratio(counts[instructions], counts[cycles]));
        counts.iter().map(Count::to_string).chain(ipc).collect()
    }

    pub fn cells_of(&self, tally: &Tally, doubts: Count) -> Vec<String> {
        self.cells(&self.counts(tally, doubts))
    }
}

fn ratio(count: Count, divisor: Count) -> String {
    if divisor.value == 0 || count.is_missing() {
        return "-".into();
    }
    let is_exact = count.plus(divisor).mark().is_empty();
    let mark = if is_exact { "" } else { "~" };
    format!("{mark}{:.2}", count.value as f64 / divisor.value as f64)
}
