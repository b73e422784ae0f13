// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What `top` knows: the last period's counts, and each CPU's history.

use std::collections::{HashMap, VecDeque};

use anyhow::Result;
use gharial_capture::{Attribution, Interval, Owner, OwnerId, Owners};

use crate::counts::{Consumer, Counting, Figures, Line, Metric, Split, Tally};
use crate::events::{Rotation, Selection};

/// Wider than any terminal.
const HISTORY: usize = 400;

/// The period that is under way.
pub struct Gathering {
    /// A clear tally for each lane.
    blank: Vec<Tally>,
    all: Vec<Tally>,
    by_owner: HashMap<OwnerId, Vec<Tally>>,
    /// The lanes whose ring was full.
    lost: Vec<bool>,
}

impl Consumer for Gathering {
    fn interval(&mut self, lane: usize, interval: &Interval, rotation: &Rotation) {
        let event = rotation.events();
        self.all[lane].add(interval, event);
        self.lost[lane] |= interval.attribution == Attribution::Lost;
        if let Some(owner) = interval.owner() {
            let tallies = self
                .by_owner
                .entry(owner)
                .or_insert_with(|| self.blank.clone());
            tallies[lane].add(interval, event);
        }
    }
}

pub struct Cpu {
    /// `None` for the bus.
    pub number: Option<u32>,
    /// 0 while it is offline.
    pub time_ns: u64,
    /// The share of time not idle, if that is known.
    pub busy: Option<f64>,
    /// One for each event; `None` where this CPU does not count it.
    pub figures: Vec<Option<Figures>>,
    /// For each period, newest first, each event's count a second.
    pub history: VecDeque<Vec<Option<u64>>>,
}

pub struct Task {
    pub owner: Owner,
    pub time_ns: u64,
    /// One for each event.
    pub figures: Vec<Figures>,
}

pub struct Model {
    pub gathering: Gathering,
    /// Each event over all CPUs.
    pub totals: Vec<Line>,
    per_cpu: Vec<Line>,
    pub cpus: Vec<Cpu>,
    /// The busiest first.
    pub tasks: Vec<Task>,
    pub period_ns: u64,
    /// Some of the period has no owner, so the tasks' counts are short.
    pub lost: bool,
    /// The event that is drawn and sorted by.
    pub chosen: usize,
    pub paused: bool,
}

impl Model {
    pub fn new(selection: &Selection, counting: &Counting) -> Result<Self> {
        let streams = counting.cpus();
        let metrics = Metric::choose(selection)?;
        let blank = vec![Tally::new(selection.events.len()); streams.len()];
        let cpu = |&number| Cpu {
            number,
            time_ns: 0,
            busy: None,
            figures: Vec::new(),
            history: VecDeque::new(),
        };
        Ok(Self {
            gathering: Gathering {
                all: blank.clone(),
                blank,
                by_owner: HashMap::new(),
                lost: vec![false; streams.len()],
            },
            totals: Line::all(selection, &metrics, &streams, Split::Not),
            per_cpu: Line::all(selection, &metrics, &streams, Split::ByCpu),
            cpus: streams.iter().map(cpu).collect(),
            tasks: Vec::new(),
            period_ns: 0,
            lost: false,
            chosen: 0,
            paused: false,
        })
    }

    pub fn choose(&mut self, step: isize) {
        self.chosen = (self.chosen as isize + step).rem_euclid(self.totals.len() as isize) as usize;
        self.sort();
    }

    fn sort(&mut self) {
        self.tasks.sort_by_key(|task| {
            let count = task.figures[self.chosen].reading.count.ok();
            std::cmp::Reverse((count, task.time_ns))
        });
    }

    /// Ends the period.
    pub fn update(&mut self, owners: &Owners) {
        let all = std::mem::replace(&mut self.gathering.all, self.gathering.blank.clone());
        let by_owner = std::mem::take(&mut self.gathering.by_owner);
        let lost = std::mem::replace(&mut self.gathering.lost, vec![false; all.len()]);
        if self.paused {
            return;
        }
        let (idle, busy): (Vec<_>, Vec<_>) =
            by_owner.iter().partition(|(&id, _)| owners[id].is_idle());
        for (lane, cpu) in self.cpus.iter_mut().enumerate() {
            cpu.time_ns = all[lane].time_ns;
            let idle_ns: u64 = idle.iter().map(|(_, tallies)| tallies[lane].time_ns).sum();
            let known = cpu.number.is_some() && cpu.time_ns != 0 && !lost[lane];
            cpu.busy = known.then(|| 1.0 - idle_ns as f64 / cpu.time_ns as f64);
            cpu.figures = Vec::from_iter(self.totals.iter().map(|_| None));
            for line in self
                .per_cpu
                .iter()
                .filter(|line| line.lanes == [lane] && cpu.time_ns != 0)
            {
                cpu.figures[line.event] = Some(line.read::<false>(&all));
            }
            let rates = cpu.figures.iter().map(|figures| {
                let count = figures.as_ref()?.reading.count.ok()?;
                Some((count as f64 * 1e9 / cpu.time_ns as f64) as u64)
            });
            cpu.history.push_front(rates.collect());
            cpu.history.truncate(HISTORY);
        }
        self.period_ns = all.iter().map(|tally| tally.time_ns).max().unwrap_or(0);
        self.lost = lost.contains(&true);
        self.tasks = Vec::from_iter(busy.into_iter().map(|(&id, tallies)| {
            Task {
                owner: owners[id].clone(),
                time_ns: tallies.iter().map(|tally| tally.time_ns).sum(),
                figures: self
                    .totals
                    .iter()
                    .map(|line| line.read::<false>(tallies))
                    .collect(),
            }
        }));
        self.sort();
    }
}
