// SPDX-License-Identifier: GPL-2.0-only

//! The `user_access` switch, and the claims that depend on it.
//!
//! Lock order: `STATE`, then CPU hotplug.

use kernel::{
    prelude::*,
    sync::{
        global_lock,
        Arc, //
    }, //
};

use super::program::Program;
use crate::{
    counters::{
        access,
        clients::{
            Attachment,
            Client, //
        },
        relay, //
    },
    os::{
        cpu::{
            self,
            Here,
            Pc, //
        },
        probe::{
            self,
            Probe, //
        }, //
    },
    refusal::{
        refusal,
        Outcome, //
    }, //
};

/// With the generic entry code, rseq says nothing of a system call that blocks.
const RSEQ_MISSES_SWITCHES: bool = cfg!(CONFIG_GENERIC_IRQ_ENTRY);

/// Access that is on. The parts are in the order in which they end.
struct Granted {
    programs: KVec<(Arc<Program>, Attachment)>,
    switches: Option<Probe>,
    _keeper: Attachment,
}

struct State {
    granted: Option<Granted>,
    /// Whether access may be turned on: not while the module is loading or unloading.
    open: bool,
}

global_lock! {
    // SAFETY: `init` initialises it before any use.
    unsafe(uninit) static STATE: Mutex<State> = State { granted: None, open: false };
}

/// # Safety
///
/// Call this once, before anything else here.
pub(crate) unsafe fn init() {
    // SAFETY: The caller's promise.
    unsafe { STATE.init() };
}

/// Lets access be turned on. Dropping it turns access off.
pub(super) struct Open(());

impl Open {
    pub(super) fn new() -> Self {
        STATE.lock().open = true;
        Self(())
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        let mut state = STATE.lock();
        (state.open, state.granted) = (false, None);
        probe::wait_for_dropped();
    }
}

pub(crate) fn is_on() -> bool {
    STATE.lock().granted.is_some()
}

/// Turning access off ends every program's claim, and frees its counters.
pub(crate) fn set(on: bool) -> Outcome {
    let mut state = STATE.lock();
    if !on {
        state.granted = None;
    } else if !state.open {
        return Err(refusal!(EBUSY, "the module is being loaded or unloaded"));
    } else if state.granted.is_none() {
        state.granted = Some(Granted {
            programs: KVec::new(),
            switches: None,
            _keeper: Attachment::new(Arc::new(Keeper, GFP_KERNEL)?)?,
        });
    }
    Ok(())
}

/// Gives a program its counters.
pub(super) fn admit(program: &Arc<Program>) -> Outcome {
    let mut state = STATE.lock();
    let granted = state.granted.as_mut().ok_or(EACCES)?;
    let switches = match granted.switches {
        None if RSEQ_MISSES_SWITCHES => Some(relay::watch_switches().map_err(|error| {
            refusal!(
                error,
                "context switches cannot be watched ({error:?}): build the kernel with tracepoints"
            )
        })?),
        _ => None,
    };
    let attachment = Attachment::new(program.clone())?;
    granted
        .programs
        .push((program.clone(), attachment), GFP_KERNEL)?;
    granted.switches = granted.switches.take().or(switches);
    Ok(())
}

/// Takes them back, if it still has them.
pub(super) fn dismiss(program: &Arc<Program>) {
    if let Some(granted) = &mut STATE.lock().granted {
        granted.programs.retain(|(it, _)| !Arc::ptr_eq(it, program));
        if granted.programs.is_empty() {
            granted.switches = None;
        }
    }
}

/// Renews the slots and the access of this CPU, for a program that has its counters.
pub(super) fn renew(program: &Arc<Program>) -> Result {
    let state = STATE.lock();
    let mut programs = state
        .granted
        .iter()
        .flat_map(|granted| granted.programs.iter());
    programs
        .find(|(it, _)| Arc::ptr_eq(it, program))
        .ok_or(EACCES)?;
    Here::with(relay::attend).ok_or(EINVAL)
}

/// Keeps access in force on every CPU.
///
/// perf's PMUv3 driver takes access away whenever it may have moved a counter. That keeps programs
/// from reading by a stale slot, so access comes back only with events at which all renew theirs.
struct Keeper;

impl Client for Keeper {
    fn wants(&self, _cpu: u32) -> bool {
        true
    }

    fn online(&self, cpu: u32, _hotplugged: bool) -> Outcome {
        Ok(cpu::run_on(cpu, |here| access::set(here, true))?)
    }

    fn offline(&self, cpu: u32, _hotplugged: bool) {
        // The CPU is still online.
        let _ = cpu::run_on(cpu, |here| access::set(here, false));
    }

    fn guard(&self, here: &Here, _now: u64) {
        access::set(here, true);
    }

    fn attend(&self, here: &Here) {
        access::set(here, true);
    }

    fn overflow(&self, _here: &Here, _pc: Option<Pc>, _in_perf: bool) {}

    fn power_down(&self, _here: &Here) {}

    fn power_up(&self, here: &Here) {
        access::set(here, true);
    }
}
