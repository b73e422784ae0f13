// SPDX-License-Identifier: GPL-2.0-only

//! What the holders on one CPU share. Where counters are leased, perf keeps the books instead.

use core::cell::Cell;

use crate::{
    os::cpu::{
        per_cpu,
        Here,
        PerCpu, //
    },
    pmu::{
        driver::Driver,
        regions::Regions,
        registers::Mask, //
    }, //
};

pub(super) struct Bank {
    /// The counters that are held.
    pub(super) used: Cell<Mask>,
    /// Those of them whose overflow interrupt is on.
    pub(super) interrupting: Cell<Mask>,
    /// The interrupts since the last that one of those had raised.
    pub(super) strays: Cell<u32>,
    pub(super) regions: Cell<Regions>,
    /// Counts repairs. One holder's repair hides the damage from the others.
    pub(super) repairs: Cell<u32>,
    /// What `PMUSERENR` should hold.
    pub(super) user_access: Cell<usize>,
}

static BANKS: PerCpu<Bank> = per_cpu!(Bank {
    used: Cell::new(0),
    interrupting: Cell::new(0),
    strays: Cell::new(0),
    regions: Cell::new(Regions::EMPTY),
    repairs: Cell::new(0),
    user_access: Cell::new(0),
});

impl Bank {
    #[inline]
    pub(super) fn of(here: &Here) -> &Self {
        BANKS.get(here)
    }

    /// Sets up all but the held counters, which their holders program.
    pub(super) fn reset(&self, driver: Driver<'_, &Here>) {
        driver.reset(self.used.get(), &self.regions.get());
        driver.set_user_access(self.user_access.get());
    }

    pub(super) fn set_interrupt(&self, driver: Driver<'_, &Here>, counters: Mask, on: bool) {
        self.interrupting
            .set((self.interrupting.get() & !counters) | if on { counters } else { 0 });
        driver.set_interrupts(counters, on);
    }
}
