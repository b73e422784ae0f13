// SPDX-License-Identifier: GPL-2.0-only

//! The PMUs that have been found. A core type is one unit, however many CPUs have it.

use core::fmt;

use kernel::{
    prelude::*,
    sync::{
        atomic::{
            Acquire,
            Atomic,
            Release, //
        },
        global_lock,
        SetOnce, //
    }, //
};

use crate::{
    abi::Mode,
    os::compat::EOPNOTSUPP,
    os::cpu::{
        self,
        MAX_CPUS, //
    },
    pmu::{
        event::BadEvent,
        identity::Pmu, //
    },
    refusal::{
        refusal,
        Outcome,
        Refusal, //
    }, //
};

/// The most units.
pub(crate) const MAX_UNITS: usize = 16;

/// A PMU and its number, which stay as they are until the module is unloaded.
#[derive(Clone, Copy)]
pub(crate) struct Unit {
    pub(crate) id: u32,
    pub(crate) pmu: Pmu,
}

/// Hears of units.
pub(crate) trait Discovery: Send + Sync + 'static {
    /// It may hear of one several times. CPU hotplug may be locked, or under way.
    fn found(unit: &'static Unit) -> Result;
}

static UNITS: [SetOnce<Unit>; MAX_UNITS] = [const { SetOnce::new() }; MAX_UNITS];

/// One more than each CPU's unit; 0 if it has none or has not been online.
static UNIT_OF: [Atomic<u32>; MAX_CPUS] = [const { Atomic::new(0) }; MAX_CPUS];

global_lock! {
    // SAFETY: `init` initialises it before any use.
    unsafe(uninit) static ADDING: Mutex<()> = ();
}

/// # Safety
///
/// Call this once, before any other function here.
pub(super) unsafe fn init() {
    // SAFETY: The caller's promise.
    unsafe { ADDING.init() };
}

pub(crate) fn all() -> impl Iterator<Item = &'static Unit> {
    UNITS.iter().map_while(SetOnce::as_ref)
}

pub(crate) fn by_id(id: u32) -> Option<&'static Unit> {
    UNITS.get(id as usize)?.as_ref()
}

pub(crate) fn of_cpu(cpu: u32) -> Option<&'static Unit> {
    by_id(UNIT_OF.get(cpu as usize)?.load(Acquire).checked_sub(1)?)
}

/// Returns the unit of this PMU, which is a new one for a bus or a new type of core.
pub(super) fn add(pmu: Pmu) -> Result<&'static Unit> {
    let _adding = ADDING.lock();
    if let Some(known) = all().find(|unit| unit.pmu == pmu && !pmu.is_bus()) {
        return Ok(known);
    }
    let id = all().count() as u32;
    UNITS
        .get(id as usize)
        .ok_or(ENOSPC)?
        .populate(Unit { id, pmu });
    by_id(id).ok_or(ENOSPC)
}

/// Identifies an online CPU, on that CPU.
pub(super) fn identify(cpu: u32) -> Result<Option<&'static Unit>> {
    let Some(pmu) = cpu::run_on(cpu, |here| Pmu::identify(here))? else {
        return Ok(None);
    };
    let unit = add(pmu)?;
    UNIT_OF
        .get(cpu as usize)
        .ok_or(EINVAL)?
        .store(unit.id + 1, Release);
    Ok(Some(unit))
}

impl Unit {
    /// The CPUs that have been seen to have it, online or not.
    pub(crate) fn cpus(&self) -> impl Iterator<Item = u32> + '_ {
        (0..cpu::count()).filter(|&cpu| of_cpu(cpu).is_some_and(|unit| unit.id == self.id))
    }
}

/// The PMU's name, with the unit's number if an earlier unit has that name too.
impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.pmu)?;
        if all()
            .take(self.id as usize)
            .any(|earlier| earlier.pmu.has_name_of(&self.pmu))
        {
            write!(f, "_{}", self.id)?;
        }
        Ok(())
    }
}

pub(crate) fn errno_of(why: BadEvent) -> Error {
    match why {
        BadEvent::UnknownName | BadEvent::Undefined(_) => EINVAL,
        BadEvent::TooLarge(_) => ERANGE,
        BadEvent::Lacking => EOPNOTSUPP,
    }
}

/// Says why a unit cannot count what the user called `name`.
pub(crate) fn bad_event(unit: &Unit, name: impl core::fmt::Display, why: BadEvent) -> Refusal {
    refusal!(
        errno_of(why),
        "{unit} cannot count {name}: {why}. Choose from pmus/{unit}/events"
    )
}

pub(crate) fn check_mode(unit: &Unit, mode: Mode) -> Outcome {
    if mode != Mode::All && !unit.pmu.filters() {
        return Err(refusal!(
            EOPNOTSUPP,
            "{unit} has no filter to count {} mode alone: count all modes",
            mode.name()
        ));
    }
    Ok(())
}
