// SPDX-License-Identifier: GPL-2.0-only

//! The register sequences of a core's PMU.

use super::{
    architected::V7_CYCLES_ALIAS,
    event::Event,
    identity::{
        Pmu,
        Version, //
    },
    regions::Regions,
    registers::{
        Mask,
        Register,
        Registers,
        CYCLES,
        INSTRUCTIONS, //
    }, //
};
use crate::abi::Mode;

const PMCR_ENABLE: usize = 1 << 0;
const PMCR_DIVIDE: usize = 1 << 3;
const PMCR_LONG_CYCLES: usize = 1 << 6;
const PMCR_LONG_EVENTS: usize = 1 << 7;
/// The writable bits, less the two that reset counters.
const PMCR_SETTINGS: usize = 0xf9;

const EXCLUDE_KERNEL: usize = 1 << 31;
const EXCLUDE_USER: usize = 1 << 30;
/// The kernel may run at EL2, which is left out unless asked for.
const INCLUDE_EL2: usize = 1 << 27;

/// Drives the PMU of the CPU that `cpu` reaches.
#[derive(Clone, Copy)]
pub(crate) struct Driver<'a, R> {
    pmu: &'a Pmu,
    cpu: R,
}

impl Pmu {
    #[inline(always)]
    pub(crate) fn driver<R>(&self, cpu: R) -> Driver<'_, R> {
        Driver { pmu: self, cpu }
    }

    /// The raw code by which perf's driver knows the cycle counter.
    pub(crate) fn perf_cycles_code(&self) -> u32 {
        if self.version >= Version::V3 {
            Event::CPU_CYCLES.code
        } else {
            V7_CYCLES_ALIAS
        }
    }

    /// The event counters.
    pub(crate) fn event_counters(&self) -> Mask {
        (1 << self.counters) - 1
    }
}

impl<R: Registers> Driver<'_, R> {
    /// Cores without AArch32 cannot have the cycle counter overflow at 32 bits.
    const PMCR: usize = PMCR_ENABLE | if R::AARCH64 { PMCR_LONG_CYCLES } else { 0 };

    /// Puts all but the counters in `keep` into a known, stopped state, and turns the PMU on.
    ///
    /// `PMCR`'s reset bits are never used: they would hit other holders' counters, and may not work
    /// on PJ4B.
    pub(crate) fn reset(self, keep: Mask, regions: &Regions) {
        let others = (self.pmu.event_counters() | (1 << CYCLES)) & !keep;
        self.disable(others);
        for region in self.pmu.family().regions(self.pmu) {
            regions.write(self.cpu, region);
        }
        self.cpu.isb();
        self.cpu.write(Register::Pmcr, Self::PMCR);
    }

    /// Has the cycle counter count every cycle, and changes nothing else.
    pub(crate) fn stop_dividing(self) {
        self.cpu.isb();
        self.cpu.write(
            Register::Pmcr,
            self.cpu.read(Register::Pmcr) & PMCR_SETTINGS & !PMCR_DIVIDE,
        );
    }

    /// Turns the PMU off.
    pub(crate) fn shut_down(self) {
        self.cpu.isb();
        self.cpu.write(Register::Pmcr, Self::PMCR & !PMCR_ENABLE);
    }

    /// Starts counters.
    pub(crate) fn enable(self, counters: Mask) {
        self.cpu.isb();
        self.cpu.write(Register::Pmcntenset, counters);
    }

    /// Stops counters, leaving them no interrupt and no overflow flag.
    pub(crate) fn disable(self, counters: Mask) {
        self.cpu.write(Register::Pmcntenclr, counters);
        self.set_interrupts(counters, false);
        self.clear_overflows(counters);
        self.cpu.isb();
    }

    pub(crate) fn set_interrupts(self, counters: Mask, on: bool) {
        if on {
            self.cpu.write(Register::Pmintenset, counters);
        } else {
            self.cpu.write(Register::Pmintenclr, counters);
        }
        self.cpu.isb();
    }

    pub(crate) fn interrupts(self) -> Mask {
        self.cpu.read(Register::Pmintenset)
    }

    /// The overflow flags, read after the accesses before and ahead of those after.
    pub(crate) fn overflows(self) -> Mask {
        self.cpu.isb();
        let flags = self.cpu.read(Register::Pmovsr);
        self.cpu.isb();
        flags
    }

    pub(crate) fn clear_overflows(self, counters: Mask) {
        self.cpu.write(Register::Pmovsr, counters);
    }

    /// Whether these counters run, at full rate.
    pub(crate) fn is_counting(self, counters: Mask) -> bool {
        self.cpu.read(Register::Pmcr) & (PMCR_ENABLE | PMCR_DIVIDE) == PMCR_ENABLE
            && self.cpu.read(Register::Pmcntenset) & counters == counters
    }

    /// Whether counters overflow where [`Self::reset`] had them do so.
    pub(crate) fn has_own_widths(self) -> bool {
        let widths = PMCR_LONG_CYCLES | PMCR_LONG_EVENTS;
        self.pmu.version < Version::V3
            || self.cpu.read(Register::Pmcr) & widths == Self::PMCR & widths
    }

    /// The bits of a counter below the point at which it overflows.
    pub(crate) fn width(self, counter: usize) -> usize {
        if R::AARCH64 && counter == CYCLES {
            usize::MAX
        } else {
            u32::MAX as usize
        }
    }

    #[inline]
    pub(crate) fn count(self, counter: usize) -> usize {
        self.cpu.count(counter) & self.width(counter)
    }

    #[inline]
    pub(crate) fn set_count(self, counter: usize, value: usize) {
        if counter == CYCLES {
            self.cpu.write(Register::Pmccntr, value);
        } else {
            self.cpu.select(counter);
            self.cpu
                .write(Register::Pmxevcntr, value & self.width(counter));
        }
    }

    /// Loads a running counter, and returns what it held an instant before.
    #[inline]
    pub(crate) fn swap_count(self, counter: usize, value: usize) -> usize {
        let swap = |register| {
            let before = self.cpu.read(register);
            self.cpu.write(register, value);
            before
        };
        if counter == CYCLES {
            return swap(Register::Pmccntr);
        }
        self.cpu.select(counter);
        swap(Register::Pmxevcntr)
    }

    /// Points a counter at an event, or sets the cycle counter's filter. Its column, if it has one,
    /// is the caller's to fill.
    pub(crate) fn set_event(self, counter: usize, event: Option<&Event>, mode: Mode) {
        let filter = match mode {
            _ if !self.pmu.filters() => 0,
            Mode::All => INCLUDE_EL2,
            Mode::User => EXCLUDE_KERNEL,
            Mode::Kernel => EXCLUDE_USER | INCLUDE_EL2,
        };
        let qualcomm = !self.pmu.family().regions(self.pmu).is_empty();
        // Krait has no hypervisor mode, and no bit for it.
        let filter = if qualcomm {
            filter & !INCLUDE_EL2
        } else {
            filter
        };
        if let Some(event) = event {
            self.set_type(counter, filter | usize::from(event.selector));
            self.clear_triggers();
        } else if self.pmu.filters() {
            self.set_type(counter, filter);
        }
    }

    /// Takes away Qualcomm's triggers, which could start, stop or reload the event counter that
    /// was selected last.
    pub(crate) fn clear_triggers(self) {
        if !self.pmu.family().regions(self.pmu).is_empty() {
            self.cpu.write(Register::Pmxevcntcr, 0);
        }
    }

    fn set_type(self, counter: usize, value: usize) {
        self.cpu.select(counter);
        self.cpu.write(Register::Pmxevtyper, value);
    }

    /// A counter's event and filter, as the hardware has them.
    pub(crate) fn type_of(self, counter: usize) -> usize {
        match counter {
            CYCLES if !self.pmu.filters() => 0,
            INSTRUCTIONS => self.cpu.read(Register::Pmicfiltr),
            _ => {
                self.cpu.select(counter);
                self.cpu.read(Register::Pmxevtyper)
            }
        }
    }

    /// Whether a counter, whose type register holds `type_value`, is set to this event.
    pub(crate) fn selects(self, counter: usize, type_value: usize, event: &Event) -> bool {
        let bits = if self.pmu.version >= Version::V3 {
            0xffff
        } else {
            0xff
        };
        (counter >= CYCLES || type_value & bits == usize::from(event.selector))
            && event
                .column
                .is_none_or(|column| column.is_programmed(self.cpu))
    }

    /// Adds one to those of these counters that count software increments.
    pub(crate) fn increment(self, counters: Mask) {
        self.cpu.isb();
        self.cpu.write(Register::Pmswinc, counters);
        self.cpu.isb();
    }

    /// Tries a running event counter, since secure firmware can freeze them all and leave no other
    /// sign. This adds to the count.
    pub(crate) fn is_frozen(self, counter: usize) -> bool {
        let found = self.type_of(counter);
        let frozen = [Event::SOFTWARE_INCREMENT, Event::CPU_CYCLES]
            .iter()
            .all(|event| {
                self.set_event(counter, Some(event), Mode::All);
                let before = self.count(counter);
                self.increment(1 << counter);
                self.count(counter) == before
            });
        self.set_type(counter, found);
        self.cpu.isb();
        frozen
    }

    /// Sets `PMUSERENR`.
    pub(crate) fn set_user_access(self, value: usize) {
        self.cpu.write(Register::Pmuserenr, value);
    }
}
