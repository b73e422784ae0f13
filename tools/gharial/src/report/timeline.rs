// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Every stream's intervals, within a fixed budget.
//!
//! A small capture keeps each interval. A large one has its short intervals merged into segments
//! no longer than the resolution, so a long one, which is what people look for, stays as it was.

use gharial_capture::{Interval, OwnerId};

use super::tally::Columns;

/// About 10 MB of page.
const BUDGET_NUMBERS: usize = 1_500_000;
/// The numbers of a segment, beside its counts.
const SEGMENT_NUMBERS: usize = 5;
/// The count of an event that is missing, or was not counted.
pub const NO_COUNT: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub struct Segment {
    pub start_ns: u64,
    pub end_ns: u64,
    /// Of several owners, the one that has most of the time, if any has.
    pub owner: Option<OwnerId>,
    /// The owner's margin over all others, in a running vote.
    lead_ns: u64,
    /// Whether there were others.
    pub mixed: bool,
    /// Whether some event has [`NO_COUNT`].
    lacks_counts: bool,
    /// The task that an interrupt hit.
    pub hit: Option<OwnerId>,
}

impl Segment {
    /// Whether the owner is sure to have half of the time.
    pub fn has_majority(&self) -> bool {
        self.lead_ns >= (self.end_ns - self.start_ns) / 2
    }

    /// Owners come in no order, so this avoids branches on them.
    #[inline(always)]
    fn extend(&mut self, next: &Self) {
        let same = self.owner == next.owner;
        self.end_ns = next.end_ns;
        self.mixed |= next.mixed | !same;
        self.lacks_counts |= next.lacks_counts;
        self.hit = self.hit.filter(|_| self.hit == next.hit);
        let (Some(owner), Some(rival)) = (self.owner, next.owner) else {
            self.owner = None;
            return;
        };
        self.owner = Some([owner, rival][usize::from(next.lead_ns > self.lead_ns)]);
        let leads = [
            self.lead_ns.abs_diff(next.lead_ns),
            self.lead_ns + next.lead_ns,
        ];
        self.lead_ns = leads[usize::from(same)];
    }
}

#[derive(Clone, Default)]
pub struct Lane {
    pub segments: Vec<Segment>,
    /// For each segment, a count for each event.
    pub counts: Vec<u64>,
}

impl Lane {
    /// Returns whether the lane grew.
    #[inline(always)]
    fn push(&mut self, segment: Segment, counts: &[u64], grain: Grain) -> bool {
        if let Some(last) = self.segments.last_mut() {
            let first = self.counts.len() - counts.len();
            let sums = &mut self.counts[first..];
            let gaps_differ = |sums: &[u64]| {
                let mut pairs = sums.iter().zip(counts);
                (last.lacks_counts | segment.lacks_counts)
                    && pairs.any(|(&a, &b)| (a == NO_COUNT) != (b == NO_COUNT))
            };
            if segment.end_ns - last.start_ns <= grain.resolution_ns
                && (grain.widens_gaps
                    || (last.end_ns == segment.start_ns
                        && last.owner.is_some() == segment.owner.is_some()
                        && !gaps_differ(sums)))
            {
                for (sum, &count) in sums.iter_mut().zip(counts) {
                    *sum = sum.saturating_add(count);
                }
                last.extend(&segment);
                return false;
            }
        }
        self.segments.push(segment);
        self.counts.extend_from_slice(counts);
        true
    }
}

/// What may be merged.
#[derive(Clone, Copy, Default)]
pub struct Grain {
    /// 0 while every interval is kept.
    pub resolution_ns: u64,
    /// There are so many gaps that they cannot all keep their edges.
    widens_gaps: bool,
}

pub struct Timeline {
    /// By stream.
    pub lanes: Vec<Lane>,
    pub grain: Grain,
    segments: usize,
    budget: usize,
    row: Vec<u64>,
}

impl Timeline {
    pub fn new(streams: usize, events: usize) -> Self {
        Self {
            lanes: vec![Lane::default(); streams],
            grain: Grain::default(),
            segments: 0,
            budget: (BUDGET_NUMBERS / (events + SEGMENT_NUMBERS)).max(2 * streams),
            row: vec![0; events],
        }
    }

    #[inline(always)]
    pub fn add(&mut self, interval: &Interval<'_>, columns: &Columns) {
        let lacks_counts = !interval.complete || !columns.has_every_event;
        if lacks_counts {
            self.row.fill(NO_COUNT);
        }
        for (&event, (_, count)) in columns.present.iter().zip(interval.counts()) {
            self.row[event] = count.unwrap_or(NO_COUNT);
        }
        let segment = Segment {
            start_ns: interval.start_ns,
            end_ns: interval.end_ns,
            owner: interval.owner(),
            lead_ns: interval.duration_ns(),
            mixed: false,
            lacks_counts,
            hit: interval.hit,
        };
        let lane = &mut self.lanes[interval.stream as usize];
        self.segments += usize::from(lane.push(segment, &self.row, self.grain));
        while self.segments > self.budget {
            self.coarsen();
        }
    }

    #[cold]
    fn coarsen(&mut self) {
        let length = |lane: &Lane| Some(lane.segments.last()?.end_ns - lane.segments[0].start_ns);
        let total_ns = self
            .lanes
            .iter()
            .filter_map(length)
            .fold(0, u64::saturating_add);
        let resolution_ns = self.grain.resolution_ns.saturating_mul(2).max(1000);
        self.grain = Grain {
            resolution_ns,
            // But for gaps, half of this resolution would have been within the budget.
            widens_gaps: resolution_ns / 8 > total_ns / self.budget as u64
                || resolution_ns == u64::MAX,
        };
        let width = self.row.len();
        for lane in &mut self.lanes {
            let old = std::mem::take(lane);
            for (index, &segment) in old.segments.iter().enumerate() {
                lane.push(segment, &old.counts[index * width..][..width], self.grain);
            }
        }
        self.segments = self.lanes.iter().map(|lane| lane.segments.len()).sum();
    }
}
