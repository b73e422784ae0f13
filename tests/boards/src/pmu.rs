// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! One CPU's PMU. It replaces QEMU's, which knows no vendor's events or registers.

use std::fmt;

use crate::cores::{Core, CORTEX_A72};
use crate::decode::Register;

/// Rates are in events for this many instructions.
pub const UNIT: u64 = 1 << 20;
pub const CYCLE_COUNTER: usize = 31;

const ENABLE: u32 = 1 << 0;
const RESET_EVENTS: u32 = 1 << 1;
const RESET_CYCLES: u32 = 1 << 2;
const DIVIDE_CYCLES: u32 = 1 << 3;
const LONG_CYCLES: u32 = 1 << 6;

const SW_INCR: u32 = 0x00;
const INST_RETIRED: u32 = 0x08;
const CPU_CYCLES: u32 = 0x11;
const CHAIN: u32 = 0x1e;

/// Its value is the bit of an event type that excludes it.
#[derive(Clone, Copy)]
pub enum Level {
    User = 30,
    Kernel = 31,
}

/// Turns instructions into events, and carries the fraction over.
#[derive(Clone, Copy, Default)]
pub struct Meter(u64);

impl Meter {
    pub fn events(&mut self, instructions: u64, rate: u64) -> u64 {
        let scaled = self.0 + instructions * rate;
        self.0 = scaled % UNIT;
        scaled / UNIT
    }
}

#[derive(Clone, Copy, Default)]
struct Counter {
    value: u64,
    kind: u32,
    /// PMXEVCNTCR. Anything but zero waits for a trigger, which never comes.
    trigger: u32,
    meter: Meter,
}

pub struct Pmu {
    pub core: Core,
    control: u32,
    enabled: u32,
    interrupts: u32,
    overflows: u32,
    pub selected: usize,
    pub user_enable: u32,
    counters: [Counter; 32],
    regions: [u32; 5],
    last_written: Option<Register>,
}

impl Pmu {
    /// As at power-on: stopped, and otherwise full of junk that does harm if it is left.
    pub fn new(core: Core, seed: u32) -> Self {
        let mut state = seed;
        let mut junk = || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            state.rotate_left(13) | 0xc101_0101
        };
        let all = (1 << CYCLE_COUNTER) | ((1 << core.counters) - 1);
        Self {
            core,
            control: DIVIDE_CYCLES,
            enabled: all,
            interrupts: all,
            overflows: all,
            selected: junk() as usize % 31,
            user_enable: 0,
            counters: [(); 32].map(|()| Counter {
                value: junk().into(),
                kind: junk() & core.type_mask,
                trigger: if core.regions.is_empty() { 0 } else { junk() },
                meter: Meter::default(),
            }),
            regions: [(); 5].map(|()| junk()),
            last_written: None,
        }
    }

    fn all(&self) -> u32 {
        (1 << CYCLE_COUNTER) | ((1 << self.core.counters) - 1)
    }

    /// The counter that a register stands for, if the core has it.
    pub fn counter(&self, register: Register) -> Option<usize> {
        let (n, cycles_too) = match register {
            Register::Cycles => return Some(CYCLE_COUNTER),
            Register::Type(n) => (n, self.core.filters()),
            Register::Count(n) => (n, false),
            _ => (None, false),
        };
        let n = n.unwrap_or(self.selected);
        (n < self.core.counters || (n == CYCLE_COUNTER && cycles_too)).then_some(n)
    }

    fn width_mask(&self, n: usize) -> u64 {
        let long = n == CYCLE_COUNTER && self.core.is_v3();
        u64::MAX >> if long { 0 } else { 32 }
    }

    pub fn read(&self, register: Register) -> u64 {
        use Register::*;
        let counter = self.counter(register).map(|n| self.counters[n]);
        let counter = counter.unwrap_or_default();
        u64::from(match register {
            Cycles | Count(_) => return counter.value,
            Type(_) => counter.kind,
            Trigger => counter.trigger,
            Control => {
                self.core.midr & 0xff00_0000 | ((self.core.counters as u32) << 11) | self.control
            }
            EnableSet | EnableClear => self.enabled,
            InterruptSet | InterruptClear => self.interrupts,
            OverflowSet | OverflowClear => self.overflows,
            Selector => self.selected as u32,
            CommonEvents(0) => self.core.common_events.unwrap_or(0),
            _ => self.core.region(register).map_or(0, |n| self.regions[n]),
        })
    }

    pub fn write(&mut self, register: Register, wide: u64, level: Level) {
        use Register::*;
        let value = wide as u32;
        let bits = value & self.all();
        match (register, self.counter(register)) {
            (Cycles | Count(_), Some(n)) => self.counters[n].value = wide & self.width_mask(n),
            (Type(_), Some(n)) => self.counters[n].kind = value & self.core.type_mask,
            (Trigger, Some(n)) => self.counters[n].trigger = value,
            (Control, _) => self.write_control(value),
            (EnableSet, _) => self.enabled |= bits,
            (EnableClear, _) => self.enabled &= !bits,
            (InterruptSet, _) => self.interrupts |= bits,
            (InterruptClear, _) => self.interrupts &= !bits,
            (OverflowSet, _) => self.overflows |= bits,
            (OverflowClear, _) => self.overflows &= !bits,
            (Selector, _) => self.selected = value as usize % 32,
            (SoftwareIncrement, _) => {
                for n in (0..self.core.counters).filter(|n| (bits >> n) & 1 == 1) {
                    if self.counts(n, level) && self.event(n) == SW_INCR {
                        self.add(n, 1);
                    }
                }
            }
            _ => {
                if let Some(n) = self.core.region(register) {
                    self.regions[n] = value;
                }
            }
        }
        self.last_written = Some(register);
    }

    fn write_control(&mut self, value: u32) {
        let mask = if self.core.is_v3() { 0x7f } else { 0x3f };
        self.control = value & mask & !(RESET_EVENTS | RESET_CYCLES);
        if self.core.reset_erratum && self.last_written != Some(Register::Control) {
            return;
        }
        for (n, counter) in self.counters.iter_mut().enumerate() {
            let reset = if n == CYCLE_COUNTER {
                RESET_CYCLES
            } else {
                RESET_EVENTS
            };
            if value & reset != 0 {
                counter.value = 0;
            }
        }
    }

    fn event(&self, n: usize) -> u32 {
        self.counters[n].kind & 0xffff
    }

    fn counts(&self, n: usize, level: Level) -> bool {
        let counter = &self.counters[n];
        self.control & ENABLE != 0
            && (self.enabled >> n) & 1 == 1
            && (counter.kind >> level as u32) & 1 == 0
            && (counter.trigger == 0 || n == CYCLE_COUNTER)
    }

    /// Every event has a rate of its own, so that a count tells what the registers selected.
    fn rate(&self, event: u32) -> u64 {
        for (region, value) in self.core.regions.iter().zip(self.regions) {
            if let column @ 0..4 = event.wrapping_sub(region.selector) {
                let code = ((value & 0x7fff_ffff) >> (8 * column)) & 0xff;
                return u64::from((value >> 31) * (region.raw | (code << 4) | column));
            }
        }
        match (event, self.core.common_events) {
            (INST_RETIRED, _) => UNIT,
            (CHAIN, Some(_)) => 0,
            (..0x40, Some(common)) if (u64::from(common) >> event) & 1 == 0 => 0,
            (0x40.., _) if self.core.midr == CORTEX_A72 => u64::from((event << 8) | 0x80),
            _ => u64::from(event << 8),
        }
    }

    fn add(&mut self, n: usize, events: u64) {
        let before = self.counters[n].value;
        let (after, carry) = before.overflowing_add(events);
        self.counters[n].value = after & self.width_mask(n);
        let wraps = if n == CYCLE_COUNTER && self.control & LONG_CYCLES != 0 {
            u64::from(carry)
        } else {
            ((before & 0xffff_ffff) + events) >> 32
        };
        if wraps > 0 {
            self.overflows |= 1 << n;
            if n % 2 == 0 && self.core.is_v3() && self.event(n + 1) == CHAIN {
                self.add(n + 1, wraps * u64::from((self.enabled >> (n + 1)) & 1));
            }
        }
    }

    /// Lets time pass. Cycle events follow `cycles`, and all others `instructions`.
    pub fn run(&mut self, level: Level, cycles: u64, instructions: u64) {
        for n in (0..self.core.counters).chain([CYCLE_COUNTER]) {
            if !self.counts(n, level) {
                continue;
            }
            let divided = self.control & (DIVIDE_CYCLES | LONG_CYCLES) == DIVIDE_CYCLES;
            let (amount, rate) = match (n, self.event(n)) {
                (CYCLE_COUNTER, _) if divided => (cycles, UNIT / 64),
                (CYCLE_COUNTER, _) | (_, CPU_CYCLES) => (cycles, UNIT),
                (_, event) => (instructions, self.rate(event)),
            };
            let events = self.counters[n].meter.events(amount, rate);
            self.add(n, events);
        }
    }

    pub fn interrupting(&self) -> bool {
        self.control & ENABLE != 0 && self.overflows & self.interrupts != 0
    }
}

/// Words of the form `NAME=0x1`, with the types of the event counters that are enabled.
impl fmt::Display for Pmu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "PMCR={:#x} PMCNTEN={:#x} PMINTEN={:#x} PMOVSR={:#x}",
            self.control, self.enabled, self.interrupts, self.overflows
        )?;
        for (region, value) in self.core.regions.iter().zip(self.regions) {
            write!(f, " {}={value:#x}", region.name)?;
        }
        (0..self.core.counters)
            .filter(|n| (self.enabled >> n) & 1 == 1)
            .try_for_each(|n| write!(f, " PMXEVTYPER={:#x}", self.counters[n].kind))
    }
}
