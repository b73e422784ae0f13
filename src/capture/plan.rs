// SPDX-License-Identifier: GPL-2.0-only

//! Checking a request as a whole.

use kernel::prelude::*;

use super::{
    cpu_set,
    ring, //
};
use crate::{
    abi::{
        self,
        flags,
        Column,
        Mode,
        Request, //
    },
    counters::{
        group::Spec,
        units::{
            self,
            bad_event,
            check_mode,
            Unit,
            MAX_UNITS, //
        }, //
    },
    os::{
        compat::EOPNOTSUPP,
        cpu,
        perf::MAX_PERIOD, //
    },
    pmu::event::Event,
    refusal::{
        refusal,
        Outcome, //
    }, //
};

// SAFETY: It is `FromBytes`, so any bytes will do.
unsafe impl Zeroable for Request {}

/// An empty request, which is too large for the stack.
pub(crate) fn new_request() -> Result<KBox<Request>> {
    KBox::init(pin_init::init_zeroed::<Request>(), GFP_KERNEL)
}

/// Checks all but a request's counters, and fills in its CPUs.
pub(super) fn check_triggers(request: &mut Request) -> Outcome {
    if request.version != abi::VERSION || request.flags & !flags::KNOWN != 0 {
        return Err(refusal!(
            EINVAL,
            "the request is not of version {}: use the gharial command that came with this module",
            abi::VERSION
        ));
    }
    if (1..1_000_000_000 / abi::MAX_TICK_HZ).contains(&request.tick_ns) {
        return Err(refusal!(
            ERANGE,
            "at most {} timer samples a second can be taken",
            abi::MAX_TICK_HZ
        ));
    }
    request.ring_bytes = ring_bytes(request.ring_bytes)?;
    if let Some(absent) = cpu_set::members(&request.cpus).find(|&cpu| cpu >= cpu::count()) {
        return Err(refusal!(
            ERANGE,
            "there is no CPU {absent}: the last is {}",
            cpu::count() - 1
        ));
    }
    if request.cpus == cpu_set::EMPTY {
        (0..cpu::count()).for_each(|cpu| cpu_set::insert(&mut request.cpus, cpu));
    }
    Ok(())
}

pub(crate) fn ring_bytes(asked: u32) -> Outcome<u32> {
    if !(ring::MIN_BYTES..=ring::MAX_BYTES).contains(&asked) {
        return Err(refusal!(
            ERANGE,
            "a ring takes {} to {} bytes",
            ring::MIN_BYTES,
            ring::MAX_BYTES
        ));
    }
    Ok(asked.next_power_of_two())
}

pub(crate) fn check_period(unit: &Unit, period: u32) -> Outcome {
    if period > MAX_PERIOD {
        return Err(refusal!(
            ERANGE,
            "a sample can be taken every {MAX_PERIOD} events at the least often"
        ));
    }
    if period != 0 && unit.pmu.is_bus() {
        return Err(refusal!(
            EOPNOTSUPP,
            "{unit} has no overflow interrupt: sample it by time"
        ));
    }
    Ok(())
}

pub(crate) fn unit(id: u32) -> Outcome<&'static Unit> {
    units::by_id(id).ok_or_else(|| refusal!(EINVAL, "no PMU has the id {id}: see pmus/*/id"))
}

/// An event's name, or failing that its code.
struct Called<'a>(&'a Unit, &'a Event);

impl core::fmt::Display for Called<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self.0.pmu.name_of(self.1) {
            Some(name) => write!(f, "{name} ({:#x})", self.1.code),
            None => write!(f, "{:#x}", self.1.code),
        }
    }
}

/// The counters of a capture, by unit.
#[derive(Default)]
pub(super) struct Plan {
    specs: [KVec<Spec>; MAX_UNITS],
    counters: KVec<abi::Counter>,
    pub(super) has_bus: bool,
    pub(super) has_cpus: bool,
}

impl Plan {
    /// Checks the counters of `request`, to be counted on `cpus`.
    pub(super) fn new(request: &Request, cpus: &cpu_set::CpuSet) -> Outcome<Self> {
        if request.counters_len as usize > abi::MAX_COUNTERS {
            return Err(refusal!(
                ERANGE,
                "a capture has {} counters at most",
                abi::MAX_COUNTERS
            ));
        }
        if request.counters().is_empty() {
            return Err(refusal!(
                EINVAL,
                "no counter is enabled: write 1 to one of events/*/enabled, or name an event"
            ));
        }
        let mut plan = Self::default();
        for counter in request.counters() {
            let unit = unit(counter.pmu)?;
            if !unit.pmu.is_bus() && !unit.cpus().any(|cpu| cpu_set::contains(cpus, cpu)) {
                return Err(refusal!(
                    EINVAL,
                    "none of the chosen CPUs is a {unit}: choose one of pmus/{unit}/cpus, or leave \
                     its counters out"
                ));
            }
            let spec = plan.check(unit, counter)?;
            plan.specs[unit.id as usize].push(spec, GFP_KERNEL)?;
            plan.counters.push(*counter, GFP_KERNEL)?;
            plan.has_bus |= unit.pmu.is_bus();
            plan.has_cpus |= !unit.pmu.is_bus();
        }
        Ok(plan)
    }

    /// Checks a counter by itself, and against those before it.
    fn check(&self, unit: &Unit, counter: &abi::Counter) -> Outcome<Spec> {
        let number = counter.counter as usize;
        let event = if counter.counter == abi::CYCLE_COUNTER && !unit.pmu.is_bus() {
            None
        } else if number < unit.pmu.counters {
            let code = counter.event;
            Some(
                unit.pmu
                    .event(code)
                    .map_err(|why| bad_event(unit, format_args!("{code:#x}"), why))?,
            )
        } else {
            return Err(refusal!(
                ERANGE,
                "{unit} has only {} event counters: count fewer events",
                unit.pmu.counters
            ));
        };
        let mode = Mode::from_raw(counter.mode)
            .ok_or_else(|| refusal!(EINVAL, "there is no mode {}", counter.mode))?;
        check_mode(unit, mode)?;
        check_period(unit, counter.period)?;
        let clashes = |other: &abi::Counter| {
            other.key == counter.key || (other.pmu, other.counter) == (counter.pmu, counter.counter)
        };
        if !(1..=Column::MAX_KEY).contains(&counter.key) || self.counters.iter().any(clashes) {
            return Err(refusal!(
                EINVAL,
                "each counter is used once, and needs a key of its own from 1 to {}",
                Column::MAX_KEY
            ));
        }
        if let Some((event, column)) = event.and_then(|event| Some((event, event.column?))) {
            let mut earlier = self.specs_of(unit).iter().filter_map(|spec| spec.event);
            if let Some(rival) = earlier.find(|other| other.resource() == event.resource()) {
                let (first, second) = (Called(unit, &rival), Called(unit, &event));
                return Err(refusal!(
                    EINVAL,
                    "{first} and {second} both need {column} on {unit}: count them in separate \
                     runs"
                ));
            }
        }
        Ok(Spec {
            key: counter.key as u16,
            number,
            event,
            mode,
            interrupts: counter.period != 0,
        })
    }

    pub(super) fn specs_of(&self, unit: &Unit) -> &[Spec] {
        &self.specs[unit.id as usize]
    }

    pub(super) fn period_of(&self, key: u16) -> u32 {
        self.counters
            .iter()
            .find(|counter| counter.key == key.into())
            .map_or(0, |it| it.period)
    }
}
