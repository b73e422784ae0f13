// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Sums of intervals, which know how far they can be trusted.

use std::fmt;

use gharial_capture::{Events, Interval};

use super::table::grouped;

/// Where a stream's columns go among the capture's events.
#[derive(Default)]
pub struct Columns {
    pub present: Vec<usize>,
    /// Events of this stream that are rotated out.
    pub absent: Vec<usize>,
}

impl Columns {
    pub fn new(interval: &Interval<'_>, events: &Events) -> Self {
        let present: Vec<_> = interval.keys.iter().map(|&key| events.index(key)).collect();
        let is_absent = |index: &usize| {
            let streams = &events.all()[*index].streams;
            !present.contains(index) && streams.binary_search(&interval.stream).is_ok()
        };
        Self {
            absent: (0..events.all().len()).filter(is_absent).collect(),
            present,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Shortfall {
    missing: bool,
    absent_ns: u64,
}

#[derive(Clone, Default)]
pub struct Tally {
    pub time_ns: u64,
    pub intervals: u64,
    /// By event. Both stay empty until they are needed.
    counts: Vec<u64>,
    shortfalls: Vec<Shortfall>,
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, interval: &Interval<'_>, columns: &Columns, events: usize) {
        self.time_ns = self.time_ns.saturating_add(interval.duration_ns());
        self.intervals += 1;
        if self.counts.is_empty() {
            self.counts = vec![0; events];
        }
        for (&event, &delta) in columns.present.iter().zip(interval.deltas) {
            self.counts[event] = self.counts[event].wrapping_add(delta);
        }
        if !interval.complete || !columns.absent.is_empty() {
            self.fall_short(interval, columns);
        }
    }

    #[cold]
    fn fall_short(&mut self, interval: &Interval<'_>, columns: &Columns) {
        self.shortfalls
            .resize(self.counts.len(), Shortfall::default());
        for (&event, missing) in columns.present.iter().zip(interval.missing) {
            self.shortfalls[event].missing |= missing.is_some();
        }
        for &event in &columns.absent {
            let absent_ns = &mut self.shortfalls[event].absent_ns;
            *absent_ns = absent_ns.saturating_add(interval.duration_ns());
        }
    }

    /// Adds another tally, and empties it.
    #[inline]
    pub fn absorb(&mut self, other: &mut Self) {
        self.time_ns = self
            .time_ns
            .saturating_add(std::mem::take(&mut other.time_ns));
        self.intervals += std::mem::take(&mut other.intervals);
        self.counts
            .resize(self.counts.len().max(other.counts.len()), 0);
        for (count, more) in self.counts.iter_mut().zip(&mut other.counts) {
            *count = count.wrapping_add(std::mem::take(more));
        }
        if !other.shortfalls.is_empty() {
            self.shortfalls
                .resize(self.counts.len(), Shortfall::default());
            for (shortfall, more) in self.shortfalls.iter_mut().zip(other.shortfalls.drain(..)) {
                shortfall.missing |= more.missing;
                shortfall.absent_ns = shortfall.absent_ns.saturating_add(more.absent_ns);
            }
        }
    }

    /// An event's total, scaled up for the time that it was rotated out.
    pub fn count(&self, event: usize) -> Count {
        let sum = self.counts.get(event).copied().unwrap_or(0);
        let Shortfall { missing, absent_ns } =
            self.shortfalls.get(event).copied().unwrap_or_default();
        let counted_ns = self.time_ns - absent_ns;
        let scaled = absent_ns != 0 && counted_ns != 0;
        Count {
            value: match scaled {
                true => (sum as f64 * self.time_ns as f64 / counted_ns as f64).round() as u64,
                false => sum,
            },
            estimate: scaled,
            partial: missing || (absent_ns != 0 && !scaled),
        }
    }
}

/// A number in a table.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Count {
    pub value: u64,
    pub estimate: bool,
    /// Some of it is missing.
    pub partial: bool,
}

impl Count {
    pub fn plus(self, other: Self) -> Self {
        Self {
            value: self.value.saturating_add(other.value),
            estimate: self.estimate || other.estimate,
            partial: self.partial || other.partial,
        }
    }

    /// Adds the doubts of another count, but not its value.
    pub fn doubted(self, doubts: Self) -> Self {
        self.plus(Self { value: 0, ..doubts })
    }

    /// What goes before the number.
    pub fn mark(self) -> &'static str {
        match (self.estimate, self.partial) {
            (false, false) => "",
            (true, false) => "~",
            (false, true) => ">",
            (true, true) => "~>",
        }
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value {
            0 if self.partial => f.write_str("missing"),
            value => write!(f, "{}{}", self.mark(), grouped(value)),
        }
    }
}
