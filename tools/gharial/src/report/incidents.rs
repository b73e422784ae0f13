// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Single moments that a report points at: long interrupts, markers, losses and gaps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use gharial_capture::{Attribution, Check, Events, Interval, Mark, Missing, OwnerId};
use rustc_hash::FxHashMap;

/// How many of each kind are kept. The others are only counted.
const MOST: usize = 100_000;

/// One run of an interrupt handler.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub duration_ns: u64,
    pub start_ns: u64,
    pub stream: u32,
    pub irq: OwnerId,
    pub hit: Option<OwnerId>,
}

pub struct Marker {
    pub time_ns: u64,
    pub stream: u32,
    pub tid: u32,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cause {
    Lost,
    Missing(Missing),
}

/// A stretch of one stream without owners, or without some counts.
pub struct Gap {
    pub start_ns: u64,
    pub end_ns: u64,
    pub stream: u32,
    pub cause: Cause,
    /// The events that are missing in some of it.
    pub events: Vec<usize>,
    pub lost: u64,
}

#[derive(Default)]
pub struct Incidents {
    runs: BinaryHeap<Reverse<Run>>,
    most_runs: usize,
    pub markers: Vec<Marker>,
    pub more_markers: usize,
    pub gaps: Vec<Gap>,
    pub more_gaps: usize,
    /// For each stream and cause, where the last gap ended, and its place if it was kept.
    open: FxHashMap<(u32, Cause), (u64, usize)>,
}

impl Incidents {
    pub fn new(rows: usize) -> Self {
        Self {
            most_runs: rows.min(MOST),
            ..Self::default()
        }
    }

    #[inline]
    pub fn run(&mut self, run: Run) {
        if self.runs.len() < self.most_runs {
            self.runs.push(Reverse(run));
        } else if let Some(mut shortest) = self.runs.peek_mut() {
            if run.duration_ns > shortest.0.duration_ns {
                *shortest = Reverse(run);
            }
        }
    }

    /// The longest first.
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        self.runs
            .clone()
            .into_sorted_vec()
            .into_iter()
            .map(|run| run.0)
    }

    pub fn marker(&mut self, marker: &Mark<'_>) {
        if self.markers.len() == MOST {
            self.more_markers += 1;
            return;
        }
        self.markers.push(Marker {
            time_ns: marker.time_ns,
            stream: marker.stream,
            tid: marker.tid,
            text: marker.text.into(),
        });
    }

    #[cold]
    pub fn flawed(&mut self, interval: &Interval<'_>, events: &Events) {
        if interval.attribution == Attribution::Lost {
            self.gap(interval, Cause::Lost);
        }
        for (key, count) in interval.counts() {
            let gap = count
                .err()
                .and_then(|why| self.gap(interval, Cause::Missing(why)));
            if let Some(gap) = gap.filter(|gap| !gap.events.contains(&events.index(key))) {
                gap.events.push(events.index(key));
            }
        }
    }

    pub fn check(&mut self, check: &Check) {
        let open = self.open.get(&(check.stream, Cause::Lost));
        let open = open.filter(|&&(end_ns, _)| end_ns == check.time_ns);
        if let Some(gap) = open.and_then(|&(_, place)| self.gaps.get_mut(place)) {
            gap.lost += u64::from(check.lost);
        }
    }

    fn gap(&mut self, interval: &Interval<'_>, cause: Cause) -> Option<&mut Gap> {
        let key = (interval.stream, cause);
        let place = match self.open.get(&key) {
            Some(&(end_ns, place)) if end_ns >= interval.start_ns => place,
            _ if self.gaps.len() == MOST => {
                self.more_gaps += 1;
                MOST
            }
            _ => {
                self.gaps.push(Gap {
                    start_ns: interval.start_ns,
                    end_ns: interval.end_ns,
                    stream: interval.stream,
                    cause,
                    events: Vec::new(),
                    lost: 0,
                });
                self.gaps.len() - 1
            }
        };
        self.open.insert(key, (interval.end_ns, place));
        let gap = self.gaps.get_mut(place)?;
        gap.end_ns = interval.end_ns;
        Some(gap)
    }
}
