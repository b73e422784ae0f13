// SPDX-License-Identifier: GPL-2.0-only

//! Working with one counter of a group, for holders that measure code and take no samples.

use kernel::prelude::*;

use super::{
    bank::Bank,
    group::Group, //
};
use crate::{
    abi::Status,
    os::{
        compat::EOPNOTSUPP,
        cpu::Here, //
    },
    pmu::{
        event::Event,
        registers::{
            Mask,
            Register,
            Registers,
            CYCLES, //
        }, //
    }, //
};

/// A lease is reloaded from here on, a quarter of the range before it would wrap.
const NEAR_WRAP: u32 = 0xc000_0000;

/// A hardware counter and its total, at one instant.
pub(crate) struct Reading {
    pub(crate) index: usize,
    /// The low half of the hardware counter.
    pub(crate) raw: u32,
    pub(crate) total: u64,
}

/// Turns a counter into a count in a few instructions, until anything happens to that counter.
#[derive(Clone, Copy)]
pub(crate) struct Gauge {
    /// The count when the hardware counter held `raw`.
    pub(crate) count: u64,
    raw: usize,
    /// From the hardware counter to the total. It changes whenever the counter is reloaded.
    offset: u32,
    index: u8,
    /// The same, as a mask.
    bit: Mask,
}

impl Group {
    /// Reads a counter, if it is where the last check found it. This is safe inside perf's handler.
    pub(crate) fn reading(&self, here: &Here, number: usize) -> Option<Reading> {
        self.gauge(here, number).map(|gauge| Reading {
            index: gauge.index.into(),
            raw: gauge.raw as u32,
            total: gauge.count,
        })
    }

    /// Makes a gauge of a counter's total.
    pub(crate) fn gauge(&self, here: &Here, number: usize) -> Option<Gauge> {
        let counter = self.counters.get(number)?;
        let index = counter.index?;
        loop {
            let (offset, raw) = (self.offset(index)?, here.count(index));
            // Only as an NMI can perf's handler come between these reads.
            if self.offset(index)? == offset {
                return Some(Gauge {
                    count: counter.total.extend(offset.wrapping_add(raw as u32)),
                    raw,
                    offset,
                    index: index as u8,
                    bit: 1 << index,
                });
            }
        }
    }

    #[inline(always)]
    fn offset(&self, index: usize) -> Option<u32> {
        if self.leased {
            self.leases.total(index, || 0)
        } else {
            self.offsets.get(index).copied()
        }
    }

    /// Reads a gauge, unless there is any sign that its counter has wrapped, stopped, moved or been
    /// written to. Then only a check can tell.
    #[inline(always)]
    pub(crate) fn peek(&self, here: &Here, gauge: &Gauge) -> Option<u64> {
        let index = usize::from(gauge.index);
        // The code being measured must come before the read.
        here.isb();
        let gained = here.count(index).checked_sub(gauge.raw)?;
        let calm = self.offset(index)? == gauge.offset
            && here.read(Register::Pmovsr) & gauge.bit == 0
            && self.pmu.driver(here).is_counting(gauge.bit)
            && self.repairs == Bank::of(here).repairs.get();
        calm.then_some(gauge.count.wrapping_add(gained as u64))
    }

    /// Whether a check has found a gap in a counter since this was last asked.
    pub(crate) fn take_gap(&mut self, number: usize) -> bool {
        self.counters.get_mut(number).is_some_and(|counter| {
            core::mem::replace(&mut counter.total.unreported, Status::Exact) != Status::Exact
        })
    }

    /// What a counter's type register should hold, if it has one that can be read.
    pub(crate) fn type_value(&self, number: usize) -> Option<usize> {
        let counter = self.counters.get(number)?;
        (counter.index? < CYCLES || self.pmu.filters()).then_some(counter.type_value)
    }

    /// Adds one to a counter, if it counts software increments.
    pub(crate) fn increment(&self, here: &Here, number: usize) {
        if let Some(reading) = self.reading(here, number).filter(|it| it.index < CYCLES) {
            self.pmu.driver(here).increment(1 << reading.index);
        }
    }

    /// Reloads the leases that will soon wrap. After a wrap that no interrupt told it of, perf
    /// would reload them at a time of its own choosing.
    pub(crate) fn keep_from_wrapping(&mut self, here: &Here) {
        for number in 0..self.len() {
            let near = |it: Reading| !(1 << 31..NEAR_WRAP).contains(&it.raw);
            if self.leased && self.reading(here, number).is_some_and(near) {
                self.arm_lease(here, number);
            }
        }
    }

    /// Has an event counter that has just been checked go on with another event. It never sleeps,
    /// and after an error the counter has its old event.
    pub(crate) fn change_event(&mut self, here: &Here, number: usize, event: Event) -> Result {
        let counter = self.counters.get(number).ok_or(EINVAL)?;
        let old = counter.spec.event.ok_or(EINVAL)?;
        counter.index.ok_or(EBUSY)?;
        if !self.leased {
            return self.change_direct(here, number, old, event);
        }
        // See `Permit::obtain`.
        if event.column.is_some_and(|column| column.is_zero()) {
            return Err(EOPNOTSUPP);
        }
        self.change_lease(here, number, event)?;
        if !self.counters[number].is_intact(self.pmu.driver(here)) {
            self.change_lease(here, number, old)?;
            return Err(EOPNOTSUPP);
        }
        Ok(())
    }

    fn change_direct(&mut self, here: &Here, number: usize, old: Event, new: Event) -> Result {
        let bank = Bank::of(here);
        let mut regions = bank.regions.get();
        if let Some(column) = old.column {
            regions.give_back(column);
        }
        if new.column.is_some_and(|column| !regions.take(column)) {
            return Err(EBUSY);
        }
        bank.regions.set(regions);
        if let Some(column) = old.column {
            regions.write_column(here, column);
        }
        self.counters[number].spec.event = Some(new);
        self.program_direct(here, number);
        Ok(())
    }

    fn change_lease(&mut self, here: &Here, number: usize, event: Event) -> Result {
        let held = self.leases.held(here, number).ok_or(EBUSY)?;
        let changed = held.change_code(event.perf_code());
        self.locate(here);
        if !changed {
            return Err(EBUSY);
        }
        self.counters[number].spec.event = Some(event);
        self.program_lease(here, number);
        Ok(())
    }
}
