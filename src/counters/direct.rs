// SPDX-License-Identifier: GPL-2.0-only

//! Counters that Gharial programs itself, where perf's driver is not bound.

use super::{
    bank::Bank,
    group::{
        Counter,
        Group, //
    },
    permit::Obstacle,
    relay,
    total::Wraps, //
};
use crate::{
    abi::Status,
    os::cpu::Here,
    pmu::registers::CYCLES, //
};

impl Group {
    /// Takes counters and columns from the bank, and starts the counters.
    pub(super) fn take_direct(&mut self, here: &Here) -> Result<(), Obstacle> {
        let (bank, driver) = (Bank::of(here), self.pmu.driver(here));
        let mut free = (self.pmu.event_counters() | (1 << CYCLES)) & !bank.used.get();
        let mut regions = bank.regions.get();
        // Those whose own counter is free go first, so that no other takes it.
        for any in [false, true] {
            for counter in self
                .counters
                .iter_mut()
                .filter(|counter| counter.index.is_none())
            {
                let choice = match counter.spec.event {
                    None => 1 << CYCLES,
                    Some(_) if any => self.pmu.event_counters(),
                    Some(_) => self.pmu.event_counters() & (1 << (counter.spec.number % 32)),
                } & free;
                if choice != 0 {
                    let index = choice.trailing_zeros() as usize;
                    free &= !(1 << index);
                    counter.index = Some(index);
                }
            }
        }
        let mut mask = 0;
        for counter in &self.counters {
            mask |= 1 << counter.index.ok_or(Obstacle::Taken)?;
            if counter
                .spec
                .event
                .and_then(|event| event.column)
                .is_some_and(|it| !regions.take(it))
            {
                return Err(Obstacle::Taken);
            }
        }

        // With other holders here, a reset could hide tampering from them.
        if bank.used.get() == 0 {
            bank.reset(driver);
        }
        bank.used.set(bank.used.get() | mask);
        bank.regions.set(regions);
        driver.enable(mask);
        self.set_mask(mask);
        Ok(())
    }

    /// Stops the counters, and gives them and their columns back.
    pub(super) fn release_direct(&mut self, here: &Here) {
        if self.mask == 0 {
            return;
        }
        let (bank, driver) = (Bank::of(here), self.pmu.driver(here));
        driver.disable(self.mask);
        bank.set_interrupt(driver, self.mask, false);
        let mut regions = bank.regions.get();
        for column in self
            .counters
            .iter()
            .filter_map(|counter| counter.spec.event?.column)
        {
            regions.give_back(column);
            regions.write_column(here, column);
        }
        bank.regions.set(regions);
        bank.used.set(bank.used.get() & !self.mask);
        if bank.used.get() == 0 {
            driver.shut_down();
        }
    }

    pub(super) fn program_direct(&mut self, here: &Here, number: usize) {
        let (bank, driver) = (Bank::of(here), self.pmu.driver(here));
        let counter = &mut self.counters[number];
        let Some(index) = counter.index else { return };
        driver.disable(1 << index);
        driver.set_event(index, counter.spec.event.as_ref(), counter.spec.mode);
        if let Some(column) = counter.spec.event.and_then(|event| event.column) {
            bank.regions.get().write_column(here, column);
        }
        counter.type_value = driver.type_of(index);

        let (total, width) = (counter.total.value(), driver.width(index));
        let distance = counter.distance(total);
        // From half-way up, a counter that someone zeroes is seen to go back.
        counter.last = match counter.alarm {
            Some(_) => (distance as usize).wrapping_neg() & width,
            None => width / 2 + 1,
        };
        counter.overflows_at = total + u64::from(distance);
        self.offsets[index] = (total as u32).wrapping_sub(counter.last as u32);
        driver.set_count(index, counter.last);
        bank.set_interrupt(driver, 1 << index, counter.alarm.is_some());
        driver.enable(1 << index);
    }

    #[inline(always)]
    pub(super) fn advance_direct(&mut self, here: &Here, number: usize) {
        let driver = self.pmu.driver(here);
        let counter = &mut self.counters[number];
        let Some(index) = counter.index else { return };
        let has_flag = || driver.overflows() & (1 << index) != 0;
        let (early_flag, raw) = (has_flag(), driver.count(index));
        // The wrap may have come between those two reads.
        let flag = early_flag || (raw < counter.last && has_flag());
        if flag {
            driver.clear_overflows(1 << index);
        }
        let mut wraps = Wraps::seen(counter.last, raw, flag);
        if raw.wrapping_sub(counter.last) & driver.width(index) > u32::MAX as usize {
            wraps = wraps.max(Wraps::Lapped);
        }
        counter.last = raw;
        counter
            .total
            .advance((raw as u32).wrapping_add(self.offsets[index]), wraps);
    }

    #[inline(always)]
    pub(super) fn arm_direct(&mut self, here: &Here, number: usize) {
        let (bank, driver) = (Bank::of(here), self.pmu.driver(here));
        let counter = &mut self.counters[number];
        let Some(index) = counter.index else { return };
        if counter.alarm.is_some() != (bank.interrupting.get() & (1 << index) != 0) {
            bank.set_interrupt(driver, 1 << index, counter.alarm.is_some());
        }
        if counter.alarm.is_none() {
            return;
        }
        // The events since the reading make the interrupt that much late, which keeps all
        // arithmetic out from between the read and the write. Only events in between those two are
        // lost.
        let distance = counter.distance(counter.total.value());
        counter.last = (distance as usize).wrapping_neg() & driver.width(index);
        let raw = driver.swap_count(index, counter.last);
        counter
            .total
            .advance((raw as u32).wrapping_add(self.offsets[index]), Wraps::None);
        counter.overflows_at = counter.total.value() + u64::from(distance);
        self.offsets[index] = (counter.total.value() as u32).wrapping_sub(counter.last as u32);
    }

    /// Reads every counter, and says whether the PMU is as it was left.
    pub(super) fn inspect_direct(&mut self, here: &Here) -> Status {
        if self.mask == 0 {
            return Status::Exact;
        }
        (0..self.len()).for_each(|counter| self.advance_direct(here, counter));
        let (bank, driver) = (Bank::of(here), self.pmu.driver(here));
        let intact = driver.is_counting(self.mask)
            && driver.has_own_widths()
            && (driver.interrupts() ^ bank.interrupting.get()) & self.mask == 0
            && self
                .counters
                .iter()
                .all(|counter| counter.is_intact(driver));
        if !intact {
            return Status::Tampered;
        }
        // Reading a counter clears its flag, and with that an interrupt that had yet to be taken.
        let swallowed = |it: &Counter| it.alarm.is_some() && it.total.value() >= it.overflows_at;
        if self.counters.iter().any(swallowed) {
            relay::replay_overflow(here);
        }
        Status::Exact
    }

    /// Sets everything up after a loss of power.
    pub(super) fn restore_direct(&mut self, here: &Here) {
        if self.mask != 0 {
            Bank::of(here).reset(self.pmu.driver(here));
            (0..self.len()).for_each(|counter| self.program_direct(here, counter));
        }
    }
}
