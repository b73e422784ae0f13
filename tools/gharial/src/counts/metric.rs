// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The figure that goes beside a count: a ratio to another count, or a rate.

use anyhow::Result;
use gharial_capture::abi::Mode;

use super::Reading;
use crate::events::{fold, Selection};
use crate::number::float;

/// Generic names of an event and of its divisor, and perf's words for their ratio.
const RATIOS: [(&str, &str, &str); 13] = [
    ("instructions", "cycles", "insn per cycle"),
    ("branch-misses", "branches", "% of all branches"),
    ("branch-misses", "branch-loads", "% of all branches"),
    ("branch-load-misses", "branch-loads", "% of all branches"),
    ("cache-misses", "cache-references", "% of all cache refs"),
    (
        "l1-dcache-load-misses",
        "l1-dcache-loads",
        "% of all L1-dcache accesses",
    ),
    (
        "l1-dcache-store-misses",
        "l1-dcache-stores",
        "% of all L1-dcache stores",
    ),
    (
        "l1-icache-load-misses",
        "l1-icache-loads",
        "% of all L1-icache accesses",
    ),
    ("llc-load-misses", "llc-loads", "% of all LL-cache accesses"),
    (
        "dtlb-load-misses",
        "dtlb-loads",
        "% of all dTLB cache accesses",
    ),
    (
        "itlb-load-misses",
        "itlb-loads",
        "% of all iTLB cache accesses",
    ),
    (
        "stalled-cycles-frontend",
        "cycles",
        "% frontend cycles idle",
    ),
    ("stalled-cycles-backend", "cycles", "% backend cycles idle"),
];

/// What to show beside an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Metric {
    Rate,
    Frequency,
    /// `divisor` is an index into [`Selection::events`].
    Ratio {
        divisor: usize,
        unit: &'static str,
    },
}

/// A metric's value. A unit that starts with `%` is that of a percentage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    pub number: f64,
    pub unit: &'static str,
}

impl Metric {
    /// One for each event.
    pub fn choose(selection: &Selection) -> Result<Vec<Self>> {
        let tables = selection
            .pmus
            .iter()
            .map(|pmu| pmu.events())
            .collect::<Result<Vec<_>>>()?;
        let events = &selection.events;
        // By code, so that `r08` has its ratio as `instructions` does.
        let names = Vec::from_iter(events.iter().map(|event| {
            let source = event.sources[0];
            let known = tables[source.pmu]
                .iter()
                .filter(|known| known.code == source.code);
            let names = known
                .flat_map(|known| &known.generic_names)
                .map(|name| fold(name));
            Vec::from_iter(names.chain(source.is_cycles.then(|| "cycles".into())))
        }));
        let is = |event: usize, name: &str| names[event].iter().any(|known| known == name);
        let covers = |a: usize, b: usize| {
            let on_a = |pmu| events[a].sources.iter().any(|source| source.pmu == pmu);
            events[a].mode == events[b].mode
                && events[b].sources.iter().all(|source| on_a(source.pmu))
        };
        let metric = |event: usize| {
            let mut ratios = RATIOS.iter().filter(|ratio| is(event, ratio.0));
            let ratio = ratios.find_map(|&(_, name, unit)| {
                let divisor =
                    (0..events.len()).find(|&other| is(other, name) && covers(other, event))?;
                Some(Self::Ratio { divisor, unit })
            });
            ratio.unwrap_or(
                match is(event, "cycles") && events[event].mode == Mode::All {
                    true => Self::Frequency,
                    false => Self::Rate,
                },
            )
        };
        Ok((0..events.len()).map(metric).collect())
    }

    /// `other` reads another event over the same time.
    #[inline(always)]
    pub fn value(self, reading: &Reading, other: impl FnOnce(usize) -> Reading) -> Option<Value> {
        let count = float(reading.count.ok().filter(|_| reading.time_ns != 0)?);
        let per_ns = count / float(reading.time_ns);
        let (number, unit) = match self {
            Self::Frequency => (per_ns, "GHz"),
            Self::Ratio { divisor, unit } => {
                // An exact count must not carry an unmarked estimate.
                let divisor =
                    Some(other(divisor)).filter(|d| reading.is_estimate() || !d.is_estimate())?;
                let ratio = count / float(divisor.count.ok().filter(|&count| count != 0)?);
                match unit.starts_with('%') {
                    true => (ratio * 100.0, unit),
                    false => (ratio, unit),
                }
            }
            Self::Rate if per_ns >= 1.0 => (per_ns, "G/sec"),
            Self::Rate if per_ns >= 1e-3 => (per_ns * 1e3, "M/sec"),
            Self::Rate if per_ns >= 1e-6 => (per_ns * 1e6, "K/sec"),
            Self::Rate => (per_ns * 1e9, "/sec"),
        };
        Some(Value { number, unit })
    }
}
