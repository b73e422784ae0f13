// SPDX-License-Identifier: GPL-2.0-only

//! What a kernel claim does on its CPU.
//!
//! Every change follows a check of the group, so a gap spoils just the counts that ran through it.

use kernel::prelude::*;

use super::tally::Tally;
use crate::{
    abi::{
        CYCLE_COUNTER,
        GUARD_NS, //
    },
    counters::{
        group::{
            Group,
            Spec, //
        },
        permit::{
            Obstacle,
            Permit, //
        },
        relay,
        single::Gauge,
        throttle::Throttle, //
    },
    os::{
        compat::ENODATA,
        cpu::Here,
        timer, //
    },
    pmu::{
        event::Event,
        identity::Pmu, //
    }, //
};

const IDS: usize = CYCLE_COUNTER as usize + 1;

/// A moment on the cycle counter: `struct gharial_stopwatch`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Stopwatch {
    cycles: u64,
    epoch: u64,
}

#[derive(Clone, Copy, Default)]
struct Counter {
    tally: Tally,
    /// The client's id for it.
    id: u32,
    started: bool,
    /// The alarm that the group has.
    alarm: Option<u64>,
}

pub(super) struct Console {
    /// The event counters in the order of their ids, and then the cycle counter if it is claimed.
    counters: KVec<Counter>,
    events: u32,
    /// By id, for each counter that is counting and has no gap.
    gauges: KBox<[Option<Gauge>; IDS]>,
    /// Of the cycle counter's total, for stopwatches.
    clock: Option<Gauge>,
    group: Group,
    /// Whether the group is attached.
    live: bool,
    enabled: bool,
    /// Changes at each gap in the cycle counter. It is never 0, as an unset stopwatch's is.
    epoch: u64,
    /// Whether an overflow waits to be looked into.
    due: bool,
    throttle: Throttle,
    /// After a storm, when to interrupt again. The guard calls back meanwhile.
    muted_until: u64,
}

impl Console {
    pub(super) fn new(pmu: Pmu, specs: &[Spec]) -> Result<Self> {
        let mut counters = KVec::new();
        for spec in specs {
            let counter = Counter {
                id: spec.key.into(),
                ..Counter::default()
            };
            counters.push(counter, GFP_KERNEL)?;
        }
        Ok(Self {
            counters,
            events: specs.iter().filter(|spec| spec.event.is_some()).count() as u32,
            gauges: KBox::new([None; IDS], GFP_KERNEL)?,
            clock: None,
            group: Group::new(pmu, specs)?,
            live: false,
            enabled: true,
            epoch: 1,
            due: false,
            throttle: Throttle::default(),
            muted_until: 0,
        })
    }

    /// Brings the events in `specs` up to date.
    pub(super) fn copy_specs(&self, specs: &mut [Spec]) {
        for (number, spec) in specs.iter_mut().enumerate() {
            *spec = self.group.total(number).map_or(*spec, |found| *found.0);
        }
    }

    pub(super) fn attach(&mut self, here: &Here, permit: Option<Permit>) -> Result<(), Obstacle> {
        self.live = true;
        self.group.attach(here, permit)
    }

    pub(super) fn detach(&mut self, here: &Here) -> Permit {
        self.settle(here, timer::now());
        self.live = false;
        self.forget_gauges();
        self.group.detach(here)
    }

    pub(super) fn power_down(&mut self, here: &Here) {
        self.group.power_down(here);
    }

    pub(super) fn power_up(&mut self, here: &Here) {
        self.group.power_up(here);
        // Going down was a check, whose verdict the gauges do not know.
        self.forget_gauges();
    }

    fn forget_gauges(&mut self) {
        self.gauges.fill(None);
        self.clock = None;
    }

    fn number_of(&self, id: u32) -> Result<usize> {
        match id {
            _ if id < self.events => Ok(id as usize),
            CYCLE_COUNTER if self.counters.len() > self.events as usize => Ok(self.events as usize),
            _ => Err(EINVAL),
        }
    }

    /// Checks the group, and moves every tally on.
    fn settle(&mut self, here: &Here, now: u64) {
        self.group.check(here, now);
        for (number, counter) in self.counters.iter_mut().enumerate() {
            let gap = self.group.take_gap(number);
            if let Some((_, total)) = self.group.total(number) {
                counter.tally.settle(total.value(), gap);
            }
            self.epoch += u64::from(gap && counter.id == CYCLE_COUNTER);
        }
    }

    /// Sets the alarms and gauges of tallies that have just settled.
    fn arm(&mut self, here: &Here, now: u64) {
        for (number, counter) in self.counters.iter_mut().enumerate() {
            let alarm = counter.tally.alarm().filter(|_| now >= self.muted_until);
            if core::mem::replace(&mut counter.alarm, alarm) != alarm {
                self.group.set_alarm(Some(here), number, alarm);
            }
            let (tally, gauge) = (&counter.tally, self.group.gauge(here, number));
            if counter.id == CYCLE_COUNTER {
                self.clock = gauge;
            }
            let mut gauge = gauge.filter(|_| tally.counting && !tally.spoiled);
            gauge
                .iter_mut()
                .for_each(|it| it.count = tally.at(it.count));
            self.gauges[counter.id as usize] = gauge;
        }
    }

    /// Makes a change to settled tallies.
    fn change<T>(&mut self, here: &Here, f: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if !self.live {
            return Err(ENODEV);
        }
        let now = timer::now();
        self.settle(here, now);
        let result = f(self);
        for (number, counter) in self.counters.iter_mut().enumerate() {
            let counting = counter.started && self.enabled;
            if counting && !counter.tally.counting {
                // Leaves the check out of the count.
                let total = &mut counter.tally.total;
                *total = self
                    .group
                    .reading(here, number)
                    .map_or(*total, |it| it.total);
            }
            counter.tally.counting = counting;
        }
        self.arm(here, now);
        // The callback never runs inside a call, where the client may hold its own locks.
        if self.counters.iter().any(|counter| counter.tally.pending) {
            self.defer(here);
        }
        result
    }

    /// Makes a change to one counter.
    pub(super) fn edit<T>(
        &mut self,
        here: &Here,
        id: u32,
        f: impl FnOnce(&mut Tally) -> Result<T>,
    ) -> Result<T> {
        let number = self.number_of(id)?;
        self.change(here, |this| f(&mut this.counters[number].tally))
    }

    pub(super) fn configure(
        &mut self,
        here: &Here,
        id: u32,
        event: Event,
        interrupt: bool,
    ) -> Result {
        let number = self.number_of(id)?;
        self.change(here, |this| {
            this.group.change_event(here, number, event)?;
            this.counters[number].tally.set_interrupt(interrupt);
            Ok(())
        })
    }

    pub(super) fn set_started(&mut self, here: &Here, id: u32, started: bool) -> Result {
        let number = self.number_of(id)?;
        self.change(here, |this| {
            this.counters[number].started = started;
            Ok(())
        })
    }

    pub(super) fn set_enabled(&mut self, here: &Here, enabled: bool) -> Result {
        self.change(here, |this| {
            this.enabled = enabled;
            Ok(())
        })
    }

    pub(super) fn reset_all(&mut self, here: &Here) -> Result {
        self.change(here, |this| {
            this.counters.iter_mut().for_each(|it| it.tally.set(0));
            Ok(())
        })
    }

    /// Bit `id` for each started counter.
    pub(super) fn started(&self) -> u32 {
        let started = self.counters.iter().filter(|counter| counter.started);
        started.fold(0, |mask, counter| mask | (1 << counter.id))
    }

    pub(super) fn increment(&mut self, here: &Here, id: u32) -> Result {
        let number = self.number_of(id)?;
        // perf may have moved the counter.
        if self.group.reading(here, number).is_none() {
            self.change(here, |_| Ok(()))?;
        }
        self.group.increment(here, number);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn count(&mut self, here: &Here, id: u32) -> Result<u64> {
        let gauge = self.gauges.get(id as usize).and_then(Option::as_ref);
        match gauge.and_then(|gauge| self.group.peek(here, gauge)) {
            Some(count) => Ok(count),
            None => self.checked_count(here, id),
        }
    }

    #[cold]
    #[inline(never)]
    fn checked_count(&mut self, here: &Here, id: u32) -> Result<u64> {
        self.edit(here, id, |tally| tally.exact(tally.count).ok_or(ENODATA))
    }

    pub(super) fn stopwatch(&mut self, here: &Here) -> Result<Stopwatch> {
        let cycles = match self.clock.and_then(|clock| self.group.peek(here, &clock)) {
            Some(total) => total,
            None => self.edit(here, CYCLE_COUNTER, |tally| Ok(tally.total))?,
        };
        Ok(Stopwatch {
            cycles,
            epoch: self.epoch,
        })
    }

    pub(super) fn elapsed(&mut self, here: &Here, since: Stopwatch) -> Result<u64> {
        let now = self.stopwatch(here)?;
        let cycles = now.cycles.checked_sub(since.cycles);
        cycles.filter(|_| now.epoch == since.epoch).ok_or(ENODATA)
    }

    /// Has [`Self::poll`] find something due, soon.
    pub(super) fn defer(&mut self, here: &Here) {
        self.due = true;
        relay::ask_for_attention(here);
    }

    /// Follows an overflow, which may be another holder's. Returns whether an alarm has come.
    pub(super) fn overflow(&mut self, here: &Here) -> bool {
        self.group.overflow(here, |number, _, _| {
            self.due = true;
            self.counters.get_mut(number)?.alarm = None;
            None
        });
        self.due
    }

    pub(super) fn is_due(&self) -> bool {
        self.due
    }

    /// Checks the counters, and returns the flags that the callback is to be handed. If there is a
    /// callback, they are cleared.
    pub(super) fn poll(&mut self, here: &Here, now: u64, has_callback: bool) -> u32 {
        self.due = false;
        if !self.live {
            return 0;
        }
        self.settle(here, now);
        self.arm(here, now);
        let mut flags = 0;
        for counter in &mut self.counters {
            if core::mem::take(&mut counter.tally.pending) && has_callback {
                counter.tally.clear_overflow();
                flags |= 1 << counter.id;
            }
        }
        flags
    }

    /// Ends a callback that began at `began`.
    pub(super) fn mind_storm(&mut self, here: &Here, began: u64) {
        if self.throttle.is_storm(began, timer::now) {
            self.muted_until = began + GUARD_NS;
            self.arm(here, began);
        }
    }
}
