// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Sums of intervals, which know how far they can be trusted.

use std::fmt;

use gharial_capture::{Events, Interval, Missing};

use crate::number::{grouped, scaled};

/// Where a stream's columns go among the capture's events.
#[derive(Default)]
pub struct Columns {
    pub present: Vec<usize>,
    /// Events of this stream that are rotated out.
    absent: Vec<usize>,
    pub has_every_event: bool,
    /// How many the capture has.
    events: usize,
}

impl Columns {
    pub fn new(stream: u32, keys: &[u16], events: &Events) -> Self {
        let present: Vec<_> = keys.iter().map(|&key| events.index(key)).collect();
        let is_absent = |index: &usize| {
            let streams = &events.all()[*index].streams;
            !present.contains(index) && streams.binary_search(&stream).is_ok()
        };
        Self {
            absent: (0..events.all().len()).filter(is_absent).collect(),
            has_every_event: (0..events.all().len()).all(|event| present.contains(&event)),
            present,
            events: events.all().len(),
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
    /// Adds an interval to each of some tallies, in one walk over its columns.
    #[inline(always)]
    pub fn add<const N: usize>(
        mut tallies: [&mut Self; N],
        interval: &Interval<'_>,
        columns: &Columns,
    ) {
        let (duration_ns, events) = (interval.duration_ns(), columns.events);
        for tally in &mut tallies {
            tally.time_ns = tally.time_ns.saturating_add(duration_ns);
            tally.intervals += 1;
        }
        if !interval.complete || !columns.absent.is_empty() {
            for tally in &mut tallies {
                tally.fall_short(interval.missing, duration_ns, columns);
            }
        }
        // `map` would be a call.
        let mut counts: [&mut [u64]; N] = std::array::from_fn(|_| Default::default());
        for (counts, tally) in counts.iter_mut().zip(tallies) {
            *counts = tally.counts(events);
        }
        for (&event, &delta) in columns.present.iter().zip(interval.deltas) {
            for counts in &mut counts {
                counts[event] = counts[event].wrapping_add(delta);
            }
        }
    }

    #[inline(always)]
    fn counts(&mut self, events: usize) -> &mut [u64] {
        match self.counts.len() < events {
            true => &mut self.widen(events)[..events],
            false => &mut self.counts[..events],
        }
    }

    #[cold]
    fn widen(&mut self, events: usize) -> &mut [u64] {
        self.counts.resize(events, 0);
        &mut self.counts
    }

    #[cold]
    fn fall_short(&mut self, missing: &[Option<Missing>], duration_ns: u64, columns: &Columns) {
        self.shortfalls.resize(columns.events, Shortfall::default());
        for (&event, missing) in columns.present.iter().zip(missing) {
            self.shortfalls[event].missing |= missing.is_some();
        }
        for &event in &columns.absent {
            let absent_ns = &mut self.shortfalls[event].absent_ns;
            *absent_ns = absent_ns.saturating_add(duration_ns);
        }
    }

    /// Brings it into the cache.
    #[inline]
    pub fn fetch(&self) {
        std::hint::black_box((
            self.time_ns,
            self.counts.first().copied(),
            self.counts.last().copied(),
        ));
    }

    #[inline(always)]
    pub fn merge(&mut self, other: &Self) {
        self.time_ns = self.time_ns.saturating_add(other.time_ns);
        self.intervals += other.intervals;
        let counts = self.counts(other.counts.len());
        for (count, more) in counts.iter_mut().zip(&other.counts) {
            *count = count.wrapping_add(*more);
        }
        if !other.shortfalls.is_empty() {
            self.shortfalls
                .resize(self.counts.len(), Shortfall::default());
            for (shortfall, more) in self.shortfalls.iter_mut().zip(&other.shortfalls) {
                shortfall.missing |= more.missing;
                shortfall.absent_ns = shortfall.absent_ns.saturating_add(more.absent_ns);
            }
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        (self.time_ns, self.intervals) = (0, 0);
        self.counts.fill(0);
        self.shortfalls.clear();
    }

    /// An event's total, scaled up for the time that it was rotated out.
    pub fn count(&self, event: usize) -> Count {
        let sum = self.counts.get(event).copied().unwrap_or(0);
        let Shortfall { missing, absent_ns } =
            self.shortfalls.get(event).copied().unwrap_or_default();
        let counted_ns = self.time_ns - absent_ns;
        let estimate = absent_ns != 0 && counted_ns != 0;
        Count {
            value: match estimate {
                true => scaled(sum, counted_ns, self.time_ns),
                false => sum,
            },
            estimate,
            partial: missing || (absent_ns != 0 && !estimate),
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

    /// No part of it is known.
    pub fn is_missing(self) -> bool {
        self.partial && self.value == 0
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
        match self.is_missing() {
            true => f.write_str("missing"),
            false => write!(f, "{}{}", self.mark(), grouped(self.value)),
        }
    }
}
