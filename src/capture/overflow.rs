// SPDX-License-Identifier: GPL-2.0-only

//! Sampling every so many events: which samples are owed, and which have been missed.

use kernel::prelude::*;

use crate::{
    abi::GUARD_NS,
    arithmetic::divide,
    counters::{
        group::Group,
        throttle::Throttle, //
    },
    os::{
        cpu::Here,
        timer, //
    }, //
};

/// The most samples that one late interrupt makes up for.
const MOST_AT_ONCE: u64 = 1024;

struct Period {
    /// 0 if the counter does not sample.
    events: u32,
    /// The total at which the next sample is due.
    next: u64,
    key: u16,
    owed: u32,
}

impl Period {
    /// Moves past `total`, and returns how many periods have ended.
    fn catch_up(&mut self, total: u64) -> u64 {
        let Some(beyond) = total.checked_sub(self.next).filter(|_| self.events != 0) else {
            return 0;
        };
        let ended = divide(beyond, self.events).0 + 1;
        self.next = self
            .next
            .wrapping_add(ended.wrapping_mul(self.events.into()));
        ended
    }

    /// Moves past `total`, and notes the samples that are owed. Those beyond bearing are `missed`.
    #[inline]
    fn incur(&mut self, total: u64, missed: &mut u64) {
        if total.wrapping_sub(self.next) < self.events.into() {
            (self.next, self.owed) = (self.next.wrapping_add(self.events.into()), 1);
        } else {
            self.incur_late(total, missed);
        }
    }

    #[cold]
    fn incur_late(&mut self, total: u64, missed: &mut u64) {
        let ended = self.catch_up(total);
        self.owed = ended.min(MOST_AT_ONCE) as u32;
        *missed += ended.saturating_sub(MOST_AT_ONCE);
    }
}

/// The periods of a group's counters.
#[derive(Default)]
pub(super) struct Periods {
    periods: KVec<Period>,
    /// The counters that are owed samples, a bit each.
    owing: u32,
    throttle: Throttle,
    /// After a storm, when to interrupt again. The counters run on meanwhile.
    muted_until: Option<u64>,
}

impl Periods {
    /// Sets the first alarms of a new group.
    pub(super) fn new(group: &mut Group, period_of: impl Fn(u16) -> u32) -> Result<Self> {
        let mut new = Self::default();
        while let Some((spec, _)) = group.total(new.periods.len()) {
            let (key, events) = (spec.key, period_of(spec.key));
            new.periods.push(
                Period {
                    events,
                    next: events.into(),
                    key,
                    owed: 0,
                },
                GFP_KERNEL,
            )?;
        }
        new.set_alarms(group, None);
        Ok(new)
    }

    fn set_alarms(&self, group: &mut Group, here: Option<&Here>) {
        for (counter, period) in self.periods.iter().enumerate() {
            group.set_alarm(
                here,
                counter,
                self.muted_until.is_none().then_some(period.next),
            );
        }
    }

    /// Finds out what an interrupt owes. The samples that it must give up are added to `missed`.
    #[inline]
    pub(super) fn collect(&mut self, here: &Here, group: &mut Group, missed: &mut u64) {
        group.overflow(here, |counter, _, total| {
            let period = self.periods.get_mut(counter)?;
            period.incur(total, missed);
            self.owing |= u32::from(period.owed > 0) << counter;
            Some(period.next)
        });
    }

    /// Takes one sample off the debt, and returns its counter's key.
    #[inline]
    pub(super) fn next_owed(&mut self) -> Option<u16> {
        let period = self.periods.get_mut(self.owing.trailing_zeros() as usize)?;
        period.owed -= 1;
        if period.owed == 0 {
            self.owing &= self.owing - 1;
        }
        Some(period.key)
    }

    /// Ends an interrupt that began at `began`.
    #[inline]
    pub(super) fn mind_storm(&mut self, here: &Here, group: &mut Group, began: u64) {
        if self.throttle.is_storm(began, timer::now) {
            self.muted_until = Some(began + GUARD_NS);
            self.set_alarms(group, Some(here));
        }
    }

    /// Follows a check of the group. Returns how many samples have been missed since the last: in a
    /// storm, or for want of an interrupt. Taking them now would give them all one program counter.
    pub(super) fn settle(&mut self, here: &Here, group: &mut Group, now: u64) -> u64 {
        let muted = self.muted_until.is_some();
        let totals = (0..).map_while(|counter| group.total(counter));
        let missed = self
            .periods
            .iter_mut()
            .zip(totals)
            .map(|(it, (_, total))| {
                // The latest period's interrupt may be waiting for this check to end.
                let grace = if muted { 0 } else { it.events };
                it.catch_up(total.value().saturating_sub(grace.into()))
            })
            .sum();
        if self.muted_until.is_some_and(|until| now >= until) {
            self.muted_until = None;
            self.set_alarms(group, Some(here));
        }
        missed
    }
}
