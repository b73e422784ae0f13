// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The one pass over a capture.

use std::collections::HashMap;
use std::ops::Range;

use gharial_capture::abi::Kind;
use gharial_capture::{Attribution, Check, End, Events, Function, Info, Interval};
use gharial_capture::{Mark, OwnerId, Owners, Sink};

use super::incidents::{Incidents, Run};
use super::profile::Profile;
use super::tally::{Columns, Tally};
use super::timeline::Timeline;
use super::Options;

/// Deeper than any kernel nests its handlers.
const MAX_NESTING: usize = 8;

#[derive(Default)]
pub struct Stream {
    pub tally: Tally,
    /// The time whose owner is known, and the idle task's part of it.
    pub owned_ns: u64,
    pub idle_ns: u64,
    pub samples: u64,
    pub lost: u64,
    pub skipped: u64,
    pub throttled: u64,
    /// The longest time between ticks; above the capture's after a back-off.
    pub slowest_tick_ns: u32,
    columns: Columns,
    columns_hold: bool,
    /// When each handler that is running began.
    handlers: Vec<u64>,
    since_pc: Tally,
}

/// A task or an interrupt.
#[derive(Clone, Default)]
pub struct Owned {
    pub tally: Tally,
    pub preempted: u64,
    pub blocked: u64,
    pub runs: u64,
    pub longest_ns: u64,
    pub is_idle: bool,
    /// The first owner of the same name.
    pub namesake: OwnerId,
}

pub struct Summary {
    pub info: Info,
    pub events: Events,
    /// By number.
    pub streams: Vec<Stream>,
    /// By [`OwnerId::index`].
    pub owned: Vec<Owned>,
    pub lost: Tally,
    pub joined: Tally,
    pub profile: Profile,
    pub incidents: Incidents,
    pub timeline: Option<Timeline>,
    /// The time that the streams' records cover.
    pub first_ns: u64,
    pub last_ns: u64,
    range: Range<u64>,
    namesakes: HashMap<String, OwnerId>,
}

impl Summary {
    pub fn new(info: &Info, options: &Options) -> Self {
        let events = Events::new(info);
        let streams = info.streams().max().map_or(0, |last| last as usize + 1);
        Self {
            info: info.clone(),
            streams: (0..streams).map(|_| Stream::default()).collect(),
            owned: Vec::new(),
            lost: Tally::default(),
            joined: Tally::default(),
            profile: Profile::new(),
            incidents: Incidents::new(options.rows),
            timeline: options
                .html
                .then(|| Timeline::new(streams, events.all().len())),
            events,
            first_ns: u64::MAX,
            last_ns: 0,
            range: options.range.clone(),
            namesakes: HashMap::new(),
        }
    }

    /// Puts an interval on the time axis.
    #[inline(always)]
    fn place(&mut self, interval: &Interval<'_>) {
        self.first_ns = self.first_ns.min(interval.start_ns);
        self.last_ns = self.last_ns.max(interval.end_ns);
        if let Some(timeline) = &mut self.timeline {
            timeline.add(interval, &self.streams[interval.stream as usize].columns);
        }
    }

    #[cold]
    fn meet(&mut self, owners: &Owners) {
        for (index, owner) in owners.all().iter().enumerate().skip(self.owned.len()) {
            let name = if owner.is_idle() { "" } else { &owner.name };
            let first = self
                .namesakes
                .entry(name.into())
                .or_insert(OwnerId(index as u32));
            self.owned.push(Owned {
                is_idle: owner.is_idle(),
                namesake: *first,
                ..Owned::default()
            });
        }
    }
}

impl Sink for Summary {
    #[inline(always)]
    fn interval(&mut self, interval: &Interval<'_>, owners: &Owners) {
        if interval.end_ns < self.range.start || interval.start_ns >= self.range.end {
            return;
        }
        if self.owned.len() != owners.all().len() {
            self.meet(owners);
        }
        let stream = &mut self.streams[interval.stream as usize];
        if !stream.columns_hold || stream.columns.present.len() != interval.keys.len() {
            stream.columns = Columns::new(interval.stream, interval.keys, &self.events);
            stream.columns_hold = true;
        }
        stream.samples += u64::from(matches!(interval.end, End::Sample(_)));
        if !interval.complete || interval.attribution == Attribution::Lost {
            self.incidents.flawed(interval, &self.events);
        }

        let Some(id) = interval.owner() else {
            let joined = interval.attribution == Attribution::Joined;
            Tally::add([&mut stream.tally], interval, &stream.columns);
            if self.info.bus_stream != Some(interval.stream) {
                let unowned = if joined {
                    &mut self.joined
                } else {
                    &mut self.lost
                };
                Tally::add([unowned], interval, &stream.columns);
                stream.handlers.clear();
            }
            if !joined {
                self.place(interval);
            }
            return;
        };
        let (owned, end, duration_ns) = (
            &mut self.owned[id.index()],
            interval.end,
            interval.duration_ns(),
        );
        let tallies = [&mut stream.tally, &mut owned.tally, &mut stream.since_pc];
        Tally::add(tallies, interval, &stream.columns);
        stream.owned_ns += duration_ns;
        // Owners and kinds come in no order, so a branch on them is costly.
        stream.idle_ns += u64::from(owned.is_idle) * duration_ns;
        let is = |kind| end == End::Sample(kind);
        owned.preempted += u64::from(is(Kind::Preempted));
        owned.blocked += u64::from(is(Kind::Blocked));
        if is(Kind::Interrupted) && stream.handlers.len() < MAX_NESTING {
            stream.handlers.push(interval.end_ns);
        } else if is(Kind::Handled) {
            let start_ns = stream.handlers.pop().unwrap_or(interval.start_ns);
            let run = Run {
                duration_ns: interval.end_ns - start_ns,
                start_ns,
                stream: interval.stream,
                irq: id,
                hit: interval.hit,
            };
            owned.runs += 1;
            owned.longest_ns = owned.longest_ns.max(run.duration_ns);
            self.incidents.run(run);
        }
        if let Some(pc) = interval.pc {
            let task = interval.task(owners);
            let location = self.profile.functions.locate(pc, task, owners);
            let task = task.map(|id| self.owned[id.index()].namesake);
            self.profile.add(task, location, &mut stream.since_pc);
        }
        self.place(interval);
    }

    fn marker(&mut self, marker: &Mark<'_>) {
        if self.range.contains(&marker.time_ns) {
            self.incidents.marker(marker);
        }
    }

    fn check(&mut self, check: &Check) {
        let stream = &mut self.streams[check.stream as usize];
        stream.columns_hold = false;
        if self.range.contains(&check.time_ns) {
            stream.lost += u64::from(check.lost);
            stream.skipped += u64::from(check.skipped);
            stream.throttled += u64::from(check.throttled);
            stream.slowest_tick_ns = stream.slowest_tick_ns.max(check.tick_ns);
        }
        self.incidents.check(check);
    }

    fn function(&mut self, function: Function) {
        self.profile.settle();
        self.profile.functions.add(function);
    }
}
