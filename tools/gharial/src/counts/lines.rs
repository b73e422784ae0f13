// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Events over sets of CPUs, and their figures.

use super::{Metric, Reading, Tally, Value};
use crate::events::Selection;

/// How an event is divided into lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Split {
    Not,
    /// Where there are several, with their sum.
    ByCoreType,
    ByCpu,
}

/// One event over some CPUs.
pub struct Line {
    pub label: String,
    pub cpu: Option<u32>,
    pub event: usize,
    pub metric: Metric,
    pub lanes: Vec<usize>,
    /// On the sum over core types, the lanes of each type.
    parts: Vec<Vec<usize>>,
}

impl Line {
    pub fn new(label: &str, event: usize, metric: Metric, lanes: Vec<usize>) -> Self {
        Self {
            label: label.into(),
            cpu: None,
            event,
            metric,
            lanes,
            parts: Vec::new(),
        }
    }

    /// `streams` has each lane's CPU, or `None` for the bus.
    pub fn all(
        selection: &Selection,
        metrics: &[Metric],
        streams: &[Option<u32>],
        split: Split,
    ) -> Vec<Self> {
        let pmus = &selection.pmus;
        let core_types = pmus.iter().filter(|pmu| !pmu.is_bus).count();
        let lanes_where = |keep: &dyn Fn(Option<u32>) -> bool| {
            Vec::from_iter((0..streams.len()).filter(|&lane| keep(streams[lane])))
        };
        let lanes_of = |pmu: usize| {
            lanes_where(&|cpu| match cpu {
                Some(cpu) => {
                    !pmus[pmu].is_bus && (core_types == 1 || pmus[pmu].cpus.0.contains(&cpu))
                }
                None => pmus[pmu].is_bus,
            })
        };
        let mut lines = Vec::new();
        for (index, (event, &metric)) in selection.events.iter().zip(metrics).enumerate() {
            let line = |label: &str, cpu, lanes| Self {
                cpu,
                ..Self::new(label, index, metric, lanes)
            };
            let parts = Vec::from_iter(event.sources.iter().map(|source| lanes_of(source.pmu)));
            if split == Split::ByCpu {
                let mut lanes = parts.concat();
                lanes.sort_unstable();
                lines.extend(
                    lanes
                        .into_iter()
                        .map(|lane| line(&event.label, streams[lane], vec![lane])),
                );
            } else if split == Split::Not
                || core_types == 1
                || selection.is_bus(event)
                || event.names_pmu
            {
                lines.push(line(&event.label, None, parts.concat()));
            } else {
                for (source, lanes) in event.sources.iter().zip(&parts) {
                    let label = format!("{}/{}/", pmus[source.pmu].name, event.label);
                    lines.push(line(&label, None, lanes.clone()));
                }
                if parts.len() == core_types {
                    // With the CPUs of no known type, whose time then makes the sum an estimate.
                    let lanes = lanes_where(&|cpu| cpu.is_some());
                    lines.push(Self {
                        parts,
                        ..line(&event.label, None, lanes)
                    });
                }
            }
        }
        lines
    }

    #[inline(always)]
    fn read_event<const WHOLE: bool>(
        &self,
        lanes: &[usize],
        event: usize,
        row: &[Tally],
    ) -> Reading {
        let mut reading = Reading::of::<WHOLE>(event, lanes.iter().map(|&lane| &row[lane]));
        if reading.is_estimate() && !self.parts.is_empty() {
            reading.count = self
                .add_parts(event, row, reading.time_ns)
                .map_or(reading.count, Ok);
        }
        reading
    }

    /// Core types run at different rates, so each is scaled by its own share of time.
    #[cold]
    fn add_parts(&self, event: usize, row: &[Tally], time_ns: u64) -> Option<u64> {
        let parts = || {
            self.parts
                .iter()
                .map(|lanes| Reading::of::<false>(event, lanes.iter().map(|&lane| &row[lane])))
        };
        let whole = parts().map(|part| part.time_ns).sum::<u64>() == time_ns;
        parts().map(|part| part.count.ok().filter(|_| whole)).sum()
    }

    /// `row` has a tally for each lane. See [`Reading::of`] for `WHOLE`.
    #[inline(always)]
    pub fn read<const WHOLE: bool>(&self, row: &[Tally]) -> Figures {
        match self.lanes[..] {
            // A length that the compiler knows saves the loops.
            [lane] => self.read_lanes::<WHOLE>(&[lane], row),
            _ => self.read_lanes::<WHOLE>(&self.lanes, row),
        }
    }

    #[inline(always)]
    fn read_lanes<const WHOLE: bool>(&self, lanes: &[usize], row: &[Tally]) -> Figures {
        let reading = self.read_event::<WHOLE>(lanes, self.event, row);
        let metric = self.metric.value(
            &reading,
            #[inline(always)]
            |other| self.read_event::<WHOLE>(lanes, other, row),
        );
        Figures {
            reading,
            metric,
            spread: None,
        }
    }

    /// The mean of several runs.
    pub fn read_runs(&self, runs: &[&[Tally]]) -> Figures {
        let mean = |event| {
            Reading::mean(&Vec::from_iter(
                runs.iter()
                    .map(|row| self.read_event::<false>(&self.lanes, event, row)),
            ))
        };
        let (reading, spread) = mean(self.event);
        Figures {
            metric: self.metric.value(&reading, |other| mean(other).0),
            spread: (runs.len() > 1).then_some(spread),
            reading,
        }
    }
}

/// What a line says.
pub struct Figures {
    pub reading: Reading,
    pub metric: Option<Value>,
    /// In percent.
    pub spread: Option<f64>,
}
