// SPDX-License-Identifier: GPL-2.0-only

//! Hearing when a counter's total reaches a given value.

use super::group::{
    Counter,
    Group, //
};
use crate::{
    os::{
        cpu::Here,
        perf::MAX_PERIOD, //
    },
    pmu::registers::members, //
};

impl Counter {
    /// The events from `total` to the next overflow.
    pub(super) fn distance(&self, total: u64) -> u32 {
        match self.alarm.map(|alarm| alarm.wrapping_sub(total) as i64) {
            Some(..=0) => 1,
            Some(near) if near < MAX_PERIOD.into() => near as u32,
            _ => MAX_PERIOD,
        }
    }
}

impl Group {
    /// Asks to hear when a counter's total reaches `alarm`. A detached group takes note for later.
    pub(crate) fn set_alarm(&mut self, here: Option<&Here>, counter: usize, alarm: Option<u64>) {
        let Some(entry) = self
            .counters
            .get_mut(counter)
            .filter(|entry| entry.spec.interrupts)
        else {
            return;
        };
        entry.alarm = alarm;
        self.alarmed |= 1 << counter;
        if let Some(here) = here {
            self.advance(here, counter);
            self.arm(here, counter);
        }
    }

    /// Handles an overflow interrupt. `due` gets each counter whose alarm has come, that alarm and
    /// the total, and returns the next alarm.
    #[inline]
    pub(crate) fn overflow(
        &mut self,
        here: &Here,
        mut due: impl FnMut(usize, u64, u64) -> Option<u64>,
    ) {
        for number in members(self.alarmed) {
            let Some(alarm) = self.counters[number].alarm else {
                continue;
            };
            self.advance(here, number);
            let counter = &mut self.counters[number];
            let total = counter.total.value();
            if total >= alarm {
                counter.alarm = due(number, alarm, total);
                if let (Some(next), Some(held)) = (counter.alarm, self.leases.held(here, number)) {
                    held.expect_period(next.wrapping_sub(alarm));
                }
            } else if total < counter.overflows_at {
                continue;
            }
            self.arm(here, number);
        }
    }

    /// Takes a reading of one counter.
    #[inline]
    fn advance(&mut self, here: &Here, counter: usize) {
        if self.leased {
            self.advance_lease(here, counter);
        } else {
            self.advance_direct(here, counter);
        }
    }

    /// Makes a counter that has just been read overflow at its alarm.
    #[inline]
    fn arm(&mut self, here: &Here, counter: usize) {
        if self.leased {
            self.arm_lease(here, counter);
        } else {
            self.arm_direct(here, counter);
        }
    }
}
