// SPDX-License-Identifier: GPL-2.0-only

//! Counters that perf's driver programs for Gharial, which still reads them itself.

use super::{
    group::Group,
    permit::Obstacle,
    total::Wraps, //
};
use crate::{
    abi::Status,
    os::cpu::Here,
    pmu::registers::{
        Registers,
        CYCLES, //
    }, //
};

impl Group {
    /// Checks what perf has granted.
    pub(super) fn take_leases(&mut self, here: &Here) -> Result<(), Obstacle> {
        self.locate(here);
        if self.counters.iter().any(|counter| counter.index.is_none()) {
            return Err(Obstacle::Taken);
        }
        // Whoever turned the PMU off or slowed it down did so before we began.
        if !self.pmu.driver(here).is_counting(self.mask) {
            self.repair_leases(here);
        }
        let driver = self.pmu.driver(here);
        let intact = self
            .counters
            .iter()
            .all(|counter| counter.is_intact(driver));
        intact.then_some(()).ok_or(Obstacle::Misprogrammed)
    }

    /// Finds out which hardware counter each lease has. perf moves them as other events come and
    /// go.
    pub(super) fn locate(&mut self, here: &Here) {
        let driver = self.pmu.driver(here);
        self.leases.locate(here);
        let mut mask = 0;
        for (counter, lease) in self.counters.iter_mut().zip(self.leases.all()) {
            let index = lease
                .held(here)
                .map(|held| held.index)
                .filter(|&index| index < usize::BITS as usize);
            let before = core::mem::replace(&mut counter.index, index);
            let Some(index) = index else { continue };
            mask |= 1 << index;
            if before != Some(index) {
                counter.type_value = driver.type_of(index);
            }
        }
        self.set_mask(mask);
    }

    pub(super) fn program_lease(&mut self, here: &Here, number: usize) {
        let counter = &mut self.counters[number];
        let Some(held) = self.leases.held(here, number) else {
            return;
        };
        let total = counter.total.value();
        let distance = counter.distance(total);
        held.restart(|_| distance);
        counter.overflows_at = total + u64::from(distance);
        let (counted, _) = held.last_seen();
        held.shift((total as u32).wrapping_sub(counted));
        counter.last = total as u32 as usize;
        let driver = self.pmu.driver(here);
        counter.type_value = driver.type_of(held.index);
        // perf's driver for Krait does this only when a CPU starts.
        if held.index < CYCLES {
            driver.clear_triggers();
        }
    }

    /// Takes a reading, which is safe inside perf's interrupt handler.
    pub(super) fn advance_lease(&mut self, here: &Here, number: usize) {
        if let Some(held) = self.leases.held(here, number) {
            let low = held.total(|| here.count(held.index) as u32);
            self.counters[number].total.advance(low, Wraps::Some);
        }
    }

    pub(super) fn arm_lease(&mut self, here: &Here, number: usize) {
        let counter = &mut self.counters[number];
        if let Some(held) = self.leases.held(here, number) {
            let distance = counter.distance(counter.total.value());
            counter.overflows_at = counter.total.value() + u64::from(distance);
            held.overflow_at(counter.overflows_at as u32);
        }
    }

    /// Reads every counter, and says whether the PMU is as perf left it. This must not run inside
    /// perf's interrupt handler, which clears the flags first, and may pause the PMU.
    pub(super) fn inspect_leases(&mut self, here: &Here) -> Status {
        // A group that failed to attach keeps its leases, but must not use them.
        if self.mask == 0 {
            return Status::Exact;
        }
        self.locate(here);
        let driver = self.pmu.driver(here);
        let mut throttled = false;
        for (counter, lease) in self.counters.iter_mut().zip(self.leases.all()) {
            let Some(held) = lease.held(here) else {
                continue;
            };
            throttled |= held.is_throttled();
            let seen = held.last_seen();
            let raw = here.count(held.index) as u32;
            let flag = driver.overflows() & (1 << held.index) != 0;
            // perf's handler clears the flag. With none, it would excuse every later step back.
            if flag && !lease.can_interrupt() {
                driver.clear_overflows(1 << held.index);
            }
            // That handler reloads into the upper half, so with perf's last reading below it, the
            // flag is of a wrap that has been counted and whose interrupt has yet to come.
            let is_old = lease.can_interrupt() && seen.1 < 1 << 31;
            let wraps = if held.last_seen() != seen || (flag && !is_old) {
                Wraps::Some
            } else if raw < seen.1 {
                Wraps::Rewound
            } else if seen.0 as usize != counter.last {
                Wraps::Some
            } else {
                Wraps::None
            };
            // With no interrupt, nothing else would tell perf of a wrap.
            held.update();
            counter.last = held.last_seen().0 as usize;
            counter.total.advance(counter.last as u32, wraps);
        }
        if throttled {
            Status::Throttled
        } else if self.mask == 0
            || driver.is_counting(self.mask) && self.counters.iter().all(|it| it.is_intact(driver))
        {
            Status::Exact
        } else {
            Status::Tampered
        }
    }

    /// Mends what the holders share. The caller programs the counters.
    pub(super) fn repair_leases(&mut self, here: &Here) {
        self.pmu.driver(here).stop_dividing();
        if let Some(held) = self.leases.all().iter().find_map(|lease| lease.held(here)) {
            held.resume_pmu();
        }
    }
}
