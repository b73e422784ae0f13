// SPDX-License-Identifier: GPL-2.0-only

//! What users have written to the control files.

use kernel::prelude::*;

use super::cpu_set::{
    self,
    CpuSet, //
};
use crate::{
    abi::{
        self,
        flags,
        Mode,
        Request, //
    },
    counters::units::{
        self,
        Unit,
        MAX_UNITS, //
    },
    refusal::{
        refusal,
        Outcome, //
    }, //
};

/// One hardware counter of one unit.
#[derive(Clone, Copy)]
pub(crate) struct CounterId {
    pub(crate) unit: &'static Unit,
    pub(crate) number: u32,
}

impl CounterId {
    pub(crate) fn all_of(unit: &'static Unit) -> impl Iterator<Item = Self> {
        let cycles = (!unit.pmu.is_bus()).then_some(abi::CYCLE_COUNTER);
        Iterator::chain(cycles.into_iter(), 0..unit.pmu.counters as u32)
            .map(move |number| Self { unit, number })
    }

    pub(crate) fn is_cycles(&self) -> bool {
        self.number == abi::CYCLE_COUNTER
    }

    pub(crate) fn key(&self) -> u32 {
        abi::key(self.unit.id, self.number)
    }
}

/// The name of its folder.
impl core::fmt::Display for CounterId {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self.is_cycles() {
            true => write!(f, "{}_ccnt", self.unit),
            false => write!(f, "{}_cnt{}", self.unit, self.number),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct CounterSettings {
    pub(crate) enabled: bool,
    pub(crate) event: Option<u32>,
    pub(crate) mode: Mode,
    pub(crate) period: u32,
    /// The last write to `event` was refused.
    pub(crate) event_refused: bool,
    /// The event or mode has changed since the last capture began.
    pub(crate) changed: bool,
}

impl CounterSettings {
    const DEFAULT: Self = Self {
        enabled: false,
        event: None,
        mode: Mode::All,
        period: 0,
        event_refused: false,
        changed: false,
    };

    /// Sets what is counted.
    pub(crate) fn select(&mut self, event: Option<u32>, mode: Mode) {
        self.changed |= (self.event, self.mode) != (event, mode);
        (self.event, self.mode) = (event, mode);
    }
}

pub(crate) struct Settings {
    counters: [[CounterSettings; 32]; MAX_UNITS],
    pub(crate) tick_hz: u32,
    pub(crate) on_switch: bool,
    /// Empty for all.
    pub(crate) cpus: CpuSet,
    pub(crate) ring_bytes: u32,
}

const DEFAULT_RING_BYTES: u32 = 1 << 20;

impl Settings {
    pub(crate) const DEFAULT: Self = Self {
        counters: [[CounterSettings::DEFAULT; 32]; MAX_UNITS],
        tick_hz: 0,
        on_switch: false,
        cpus: cpu_set::EMPTY,
        ring_bytes: DEFAULT_RING_BYTES,
    };

    pub(crate) fn counter(&mut self, id: CounterId) -> &mut CounterSettings {
        &mut self.counters[id.unit.id as usize][id.number as usize]
    }

    pub(crate) fn reset(&mut self) {
        for counter in self.counters.as_flattened_mut() {
            counter.select(None, Mode::All);
            *counter = CounterSettings {
                changed: counter.changed,
                ..CounterSettings::DEFAULT
            };
        }
        (self.tick_hz, self.on_switch, self.ring_bytes) = (0, false, DEFAULT_RING_BYTES);
        self.cpus.fill(0);
    }

    /// Called when a capture has begun.
    pub(crate) fn latch(&mut self) {
        self.counters
            .as_flattened_mut()
            .iter_mut()
            .for_each(|counter| counter.changed = false);
    }

    /// Fills in what a request leaves to the control files.
    pub(crate) fn complete(&mut self, request: &mut Request) -> Outcome {
        if request.ring_bytes == 0 {
            request.ring_bytes = self.ring_bytes;
        }
        if request.flags & flags::FROM_FILES == 0 {
            return Ok(());
        }
        if self.on_switch {
            request.flags |= flags::ON_SWITCH;
        }
        if request.tick_ns == 0 && self.tick_hz != 0 {
            request.tick_ns = (1_000_000_000 + self.tick_hz / 2) / self.tick_hz;
        }
        if request.cpus == cpu_set::EMPTY {
            request.cpus.copy_from_slice(&self.cpus);
        }
        request.counters_len = 0;
        for id in units::all().flat_map(CounterId::all_of) {
            let settings = *self.counter(id);
            if !settings.enabled {
                continue;
            }
            if settings.event_refused {
                return Err(refusal!(
                    EINVAL,
                    "the last write to {id}/event was refused, so it still has its old event: \
                     write a good one, or disable it"
                ));
            }
            let Some(event) = settings.event.or(id.is_cycles().then_some(0)) else {
                return Err(refusal!(
                    EINVAL,
                    "{id} is enabled but has no event: write one to its event file, or disable it"
                ));
            };
            if let Some(place) = request.counters.get_mut(request.counters_len as usize) {
                let (pmu, counter, mode, period) =
                    (id.unit.id, id.number, settings.mode as u32, settings.period);
                *place = abi::Counter {
                    key: id.key(),
                    pmu,
                    counter,
                    event,
                    mode,
                    period,
                };
            }
            request.counters_len += 1;
        }
        Ok(())
    }
}
