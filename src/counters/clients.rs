// SPDX-License-Identifier: GPL-2.0-only

//! The holders of counters, and how they come to and leave each CPU.
//!
//! Lock order: CPU hotplug, then `REGISTRY`, then whatever a client takes in `online` or `offline`.

use core::marker::PhantomData;

use kernel::{
    prelude::*,
    sync::{
        global_lock,
        Arc, //
    }, //
};

use super::{
    relay::{
        self,
        CLIENTS_PER_CPU, //
    },
    units::{
        self,
        Discovery, //
    }, //
};
use crate::{
    os::{
        cpu::{
            self,
            Here,
            Pc, //
        },
        cpu_pm,
        hotplug::{
            self,
            Steady, //
        }, //
    },
    refusal::{
        refusal,
        Outcome, //
    }, //
};

/// A holder of counters.
///
/// The methods that take a [`Here`] may be called from just before `online` until just after
/// `offline`.
pub(crate) trait Client: Send + Sync {
    /// Whether it has any business on this CPU. The answer never changes.
    fn wants(&self, cpu: u32) -> bool;

    /// Begins on a CPU, from a task. After an error, `offline` is not called, and a CPU that was
    /// being `hotplugged` stays offline.
    fn online(&self, cpu: u32, hotplugged: bool) -> Outcome;

    /// Ends on a CPU that is still online, from a task.
    fn offline(&self, cpu: u32, hotplugged: bool);

    /// The slow read that keeps totals exact.
    fn guard(&self, here: &Here, now: u64);

    /// Follows [`relay::ask_for_attention`], outside the scheduler and perf's handler.
    fn attend(&self, here: &Here);

    /// Some counter has overflowed. If `in_perf`, this is inside perf's handler, where groups
    /// cannot be checked.
    fn overflow(&self, here: &Here, pc: Option<Pc>, in_perf: bool);

    fn power_down(&self, here: &Here);

    fn power_up(&self, here: &Here);

    /// The CPU is about to switch tasks. This is heard only while [`relay::watch_switches`] is in
    /// force.
    fn switching(&self, _here: &Here) {}
}

global_lock! {
    // SAFETY: `init` initialises it before any use.
    unsafe(uninit) static REGISTRY: Mutex<KVec<Arc<dyn Client>>> = KVec::new();
}

/// # Safety
///
/// Call this once, before any other function here.
pub(super) unsafe fn init() {
    // SAFETY: The caller's promise.
    unsafe { REGISTRY.init() };
}

/// Frees the registry, which is empty.
pub(super) fn release() {
    *REGISTRY.lock() = KVec::new();
}

/// Keeps a client on its CPUs. Making and dropping one takes the CPU hotplug lock.
pub(crate) struct Attachment {
    client: Arc<dyn Client>,
    _power: cpu_pm::Watch,
}

impl Attachment {
    pub(crate) fn new(client: Arc<dyn Client>) -> Outcome<Self> {
        let _power = cpu_pm::Watch::new();
        let steady = Steady::lock();
        let mut registry = REGISTRY.lock();
        registry.push(client.clone(), GFP_KERNEL)?;
        for cpu in steady.online_cpus() {
            if let Err(refusal) = bring_up(&client, cpu, false) {
                steady
                    .online_cpus()
                    .take_while(|&done| done < cpu)
                    .for_each(|done| take_down(&client, done, false));
                registry.pop();
                return Err(refusal);
            }
        }
        Ok(Self { client, _power })
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        let steady = Steady::lock();
        let mut registry = REGISTRY.lock();
        steady
            .online_cpus()
            .for_each(|cpu| take_down(&self.client, cpu, false));
        registry.retain(|client| !Arc::ptr_eq(client, &self.client));
    }
}

fn bring_up(client: &Arc<dyn Client>, cpu: u32, hotplugged: bool) -> Outcome {
    if !client.wants(cpu) {
        return Ok(());
    }
    let listed = cpu::run_on(cpu, |here| relay::list(here, client))?;
    listed.ok_or_else(|| {
        refusal!(
            EBUSY,
            "CPU {cpu} has {CLIENTS_PER_CPU} holders of counters already: stop one"
        )
    })?;
    client
        .online(cpu, hotplugged)
        .inspect_err(|_| unlist(client, cpu))
}

fn take_down(client: &Arc<dyn Client>, cpu: u32, hotplugged: bool) {
    if client.wants(cpu) {
        client.offline(cpu, hotplugged);
        unlist(client, cpu);
    }
}

fn unlist(client: &Arc<dyn Client>, cpu: u32) {
    // The CPU is online, and the caller's reference keeps this one from being the last.
    let _ = cpu::run_on(cpu, |here| relay::unlist(here, client));
}

pub(super) struct Hotplug<D>(PhantomData<D>);

impl<D: Discovery> hotplug::Callbacks for Hotplug<D> {
    fn online(cpu: u32) -> Result {
        if let Some(unit) = units::identify(cpu)? {
            D::found(unit)?;
        }
        let registry = REGISTRY.lock();
        for (done, client) in registry.iter().enumerate() {
            if let Err(refusal) = bring_up(client, cpu, true) {
                registry[..done]
                    .iter()
                    .for_each(|client| take_down(client, cpu, true));
                return Err(refusal.errno);
            }
        }
        Ok(())
    }

    fn offline(cpu: u32) {
        REGISTRY
            .lock()
            .iter()
            .for_each(|client| take_down(client, cpu, true));
    }
}
