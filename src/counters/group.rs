// SPDX-License-Identifier: GPL-2.0-only

//! The counters that one holder has on one CPU.
//!
//! Counters run free, and each shows the low half of its [`Total`]. `direct.rs` and `leased.rs`
//! have the steps that depend on how they are held, `alarm.rs` the overflows, and `read.rs` the hot
//! path.

use kernel::prelude::*;

use super::{
    bank::Bank,
    interrupt,
    permit::{
        Obstacle,
        Permit, //
    },
    read::Order,
    total::Total, //
};
use crate::{
    abi::{
        Mode,
        Status,
        MAX_COLUMNS, //
    },
    os::{
        cpu::Here,
        perf::Leases,
        timer, //
    },
    pmu::{
        driver::Driver,
        event::Event,
        identity::Pmu,
        registers::{
            Mask,
            CYCLES, //
        }, //
    }, //
};

/// What to count with one counter.
#[derive(Clone, Copy)]
pub(crate) struct Spec {
    /// The holder's name for it.
    pub(crate) key: u16,
    /// The hardware counter to use, if it is free.
    pub(crate) number: usize,
    /// `None` for the cycle counter.
    pub(crate) event: Option<Event>,
    pub(crate) mode: Mode,
    /// Whether it may be given an alarm.
    pub(crate) interrupts: bool,
}

pub(super) struct Counter {
    pub(super) spec: Spec,
    /// The hardware counter, if it has one.
    pub(super) index: Option<usize>,
    /// What that counter's type register should hold.
    pub(super) type_value: usize,
    /// What the counter held at the last reading, or, if leased, what perf had counted.
    pub(super) last: usize,
    pub(super) total: Total,
    /// The total at which the holder wants to hear.
    pub(super) alarm: Option<u64>,
    /// The total at which the counter overflows. A far alarm takes several overflows.
    pub(super) overflows_at: u64,
}

impl Counter {
    /// Whether it has gone back in the `elapsed` nanoseconds, or further on than its event can.
    fn was_written(&self, elapsed: u64) -> bool {
        let once_a_cycle = |event| [Event::CPU_CYCLES, Event::SOFTWARE_INCREMENT].contains(&event);
        self.total.was_rewound()
            || self.total.outran_the_clock(elapsed) && self.spec.event.is_none_or(once_a_cycle)
    }

    /// Whether the hardware, if it has any, is set to its event.
    pub(super) fn is_intact(&self, driver: Driver<'_, &Here>) -> bool {
        self.index.is_none_or(|index| {
            let type_value = driver.type_of(index);
            type_value == self.type_value
                && self
                    .spec
                    .event
                    .is_none_or(|event| driver.selects(index, type_value, &event))
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Detached,
    Counting,
    PoweredDown,
}

/// Attached groups are used on their own CPU only, and are detached before they are dropped.
pub(crate) struct Group {
    /// The hardware counters in use.
    pub(super) mask: Mask,
    pub(super) order: Order,
    pub(super) leased: bool,
    /// Direct: what to add to each hardware counter.
    pub(super) offsets: [u32; MAX_COLUMNS],
    pub(super) leases: Leases,
    pub(super) counters: KVec<Counter>,
    pub(super) pmu: Pmu,
    /// The bank's count of repairs, at the last check.
    pub(super) repairs: u32,
    interrupt: Option<interrupt::Use>,
    /// The counters that have ever had an alarm, by their place in the group.
    pub(super) alarmed: Mask,
    state: State,
    checked_at: u64,
    /// Checks that found a count missing.
    pub(crate) gaps: u64,
    /// Times that the counters were programmed again.
    pub(crate) restores: u64,
}

impl Group {
    pub(crate) fn new(pmu: Pmu, specs: &[Spec]) -> Result<Self> {
        if specs.len() > MAX_COLUMNS {
            return Err(EINVAL);
        }
        let mut counters = KVec::with_capacity(specs.len(), GFP_KERNEL)?;
        for &spec in specs {
            let counter = Counter {
                spec,
                index: None,
                type_value: 0,
                last: 0,
                total: Total::ZERO,
                alarm: None,
                overflows_at: 0,
            };
            counters.push(counter, GFP_KERNEL)?;
        }
        Ok(Self {
            mask: 0,
            order: Order::default(),
            leased: false,
            offsets: [0; MAX_COLUMNS],
            leases: Leases::new(),
            counters,
            pmu,
            repairs: 0,
            interrupt: None,
            alarmed: 0,
            state: State::Detached,
            checked_at: 0,
            gaps: 0,
            restores: 0,
        })
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.counters.len()
    }

    /// Starts counting, on from the totals so far. With no permit, or after an error, the group has
    /// no counters and each check finds a gap. It must be detached in any case.
    pub(crate) fn attach(&mut self, here: &Here, permit: Option<Permit>) -> Result<(), Obstacle> {
        self.state = State::Counting;
        self.checked_at = timer::now();
        self.repairs = Bank::of(here).repairs.get();
        self.set_mask(0);
        let Permit { leases, interrupt } = permit.ok_or(Obstacle::Taken)?;
        self.leased = !leases.is_empty();
        self.interrupt = interrupt;
        // A detached group has no leases, so nothing is released here.
        drop(self.leases.replace(leases));

        let taken = if self.leased {
            self.take_leases(here)
        } else {
            self.take_direct(here)
        };
        let result = taken.and_then(|()| {
            let driver = self.pmu.driver(here);
            let tried = self
                .counters
                .iter()
                .filter_map(|counter| counter.index)
                .find(|&index| index < CYCLES);
            match tried {
                Some(index) if driver.is_frozen(index) => Err(Obstacle::Frozen),
                _ => Ok(()),
            }
        });
        match result {
            Ok(()) => (0..self.len()).for_each(|counter| self.program(here, counter)),
            Err(_) => self.let_go(here),
        }
        result
    }

    /// Stops counting. Whatever was counted since the last check is left out.
    pub(crate) fn detach(&mut self, here: &Here) -> Permit {
        self.let_go(here);
        self.state = State::Detached;
        Permit {
            leases: self.leases.replace(KVec::new()),
            interrupt: self.interrupt.take(),
        }
    }

    fn let_go(&mut self, here: &Here) {
        if !self.leased {
            self.release_direct(here);
        }
        self.set_mask(0);
        self.counters
            .iter_mut()
            .for_each(|counter| counter.index = None);
    }

    /// Programs a counter from scratch, to go on from its total.
    pub(super) fn program(&mut self, here: &Here, counter: usize) {
        if self.leased {
            self.program_lease(here, counter);
        } else {
            self.program_direct(here, counter);
        }
    }

    /// Brings the totals up to date, and finds out whether they are exact. What is broken is
    /// mended.
    pub(crate) fn check(&mut self, here: &Here, now: u64) {
        if self.state != State::Counting {
            return;
        }
        let elapsed = now.saturating_sub(core::mem::replace(&mut self.checked_at, now));
        let found = if self.leased {
            self.inspect_leases(here)
        } else {
            self.inspect_direct(here)
        };
        // One write to PMCR zeroes every counter, but may show in only some.
        let written = self.counters.iter().any(|it| it.was_written(elapsed));
        let repaired = self.repairs != Bank::of(here).repairs.get();
        let found = if written || repaired {
            Status::Tampered
        } else {
            found
        };
        if found == Status::Tampered {
            self.repair(here);
        }

        let mut exact = true;
        for number in 0..self.len() {
            let counter = &mut self.counters[number];
            let found = if counter.index.is_some() {
                found
            } else {
                Status::Displaced
            };
            if counter.total.check(elapsed, found) != Status::Exact {
                exact = false;
                self.program(here, number);
            }
        }
        self.gaps += u64::from(!exact);
    }

    /// Mends what the holders share. The caller programs the counters.
    fn repair(&mut self, here: &Here) {
        let bank = Bank::of(here);
        // A repair that only follows another holder's must not alarm that one in turn.
        if self.repairs == bank.repairs.get() {
            bank.repairs.set(self.repairs.wrapping_add(1));
        }
        self.repairs = bank.repairs.get();
        self.restores += 1;
        if self.leased {
            self.repair_leases(here);
        } else if self.mask != 0 {
            bank.reset(self.pmu.driver(here));
        }
    }

    /// Saves the totals before the CPU loses power.
    pub(crate) fn power_down(&mut self, here: &Here) {
        if self.state == State::Counting {
            self.check(here, timer::now());
            self.state = State::PoweredDown;
        }
    }

    /// Goes on counting after [`Self::power_down`]. Leases are restored by perf.
    pub(crate) fn power_up(&mut self, here: &Here) {
        if self.state == State::PoweredDown {
            self.state = State::Counting;
            self.checked_at = timer::now();
            self.restores += 1;
            if !self.leased {
                self.restore_direct(here);
            }
        }
    }

    /// A counter, and its total as of the last reading.
    pub(crate) fn total(&self, counter: usize) -> Option<(&Spec, &Total)> {
        self.counters
            .get(counter)
            .map(|counter| (&counter.spec, &counter.total))
    }
}
