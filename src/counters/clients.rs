// SPDX-License-Identifier: GPL-2.0-only

//! The holders of counters, and the events that they all must hear of.
//!
//! Lock order: CPU hotplug, then `REGISTRY`, then whatever a client takes in `online` or `offline`.

use core::{
    cell::{
        Cell,
        RefCell, //
    },
    marker::PhantomData, //
};

use kernel::{
    prelude::*,
    sync::{
        atomic::{
            Atomic,
            Relaxed, //
        },
        global_lock,
        Arc, //
    }, //
};

use super::units::{
    self,
    Discovery, //
};
use crate::{
    abi::GUARD_NS,
    os::{
        cpu::{
            self,
            per_cpu,
            Here,
            Pc,
            PerCpu,
            MAX_CPUS, //
        },
        cpu_pm,
        hotplug::{
            self,
            Steady, //
        },
        irq_work::{
            self,
            IrqWork, //
        },
        perf,
        probe::{
            OnSwitch,
            Probe, //
        },
        task::Task,
        timer::{
            self,
            Timers, //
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

    /// Follows [`ask_for_attention`], outside the scheduler and perf's handler.
    fn attend(&self, here: &Here);

    /// Some counter has overflowed. If `paused`, this is inside perf's handler: nothing counts, and
    /// groups cannot be checked.
    fn overflow(&self, here: &Here, pc: Option<Pc>, paused: bool);

    fn power_down(&self, here: &Here);

    fn power_up(&self, here: &Here);

    /// The CPU is about to switch tasks. This is heard only while [`watch_switches`] is in force.
    fn switching(&self, _here: &Here) {}
}

const CLIENTS_PER_CPU: usize = 16;

struct Local {
    /// Filled from the front.
    clients: RefCell<[Option<Arc<dyn Client>>; CLIENTS_PER_CPU]>,
    /// An overflow whose interrupt was cleared before it was taken.
    replay: Cell<bool>,
}

static LOCALS: PerCpu<Local> = per_cpu!(Local {
    clients: RefCell::new([const { None }; CLIENTS_PER_CPU]),
    replay: Cell::new(false)
});
static GUARDS: Timers<Everyone> = Timers::new();
static ATTENTION: IrqWork<Attention> = IrqWork::new();

/// Where an NMI leaves its program counter, with bit 0 set for user mode; [`NO_NMI`] if none has.
static NMI_PCS: [Atomic<usize>; MAX_CPUS] = [const { Atomic::new(NO_NMI) }; MAX_CPUS];
const NO_NMI: usize = 0;

global_lock! {
    // SAFETY: `init` initialises it before any use.
    unsafe(uninit) static REGISTRY: Mutex<KVec<Arc<dyn Client>>> = KVec::new();
}

/// # Safety
///
/// Call this once, before any other function here.
pub(super) unsafe fn init() -> irq_work::Registration<Attention> {
    // SAFETY: The caller's promise.
    unsafe {
        REGISTRY.init();
        ATTENTION.register()
    }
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
    let listed = cpu::run_on(cpu, |here| {
        let mut clients = LOCALS.get(here).clients.try_borrow_mut().ok()?;
        let place = clients.iter().position(Option::is_none)?;
        clients[place] = Some(client.clone());
        if place == 0 {
            GUARDS.start(here, timer::now() + GUARD_NS);
        }
        Some(())
    })?;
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
    let _ = cpu::run_on(cpu, |here| {
        let mut clients = LOCALS.get(here).clients.try_borrow_mut().ok()?;
        let place = clients
            .iter()
            .flatten()
            .position(|listed| Arc::ptr_eq(listed, client))?;
        clients[place] = None;
        clients[place..].rotate_left(1);
        if clients[0].is_none() {
            GUARDS.stop(here);
        }
        Some(())
    });
}

#[inline]
fn tell(here: &Here, message: impl Fn(&dyn Client)) {
    if let Ok(clients) = LOCALS.get(here).clients.try_borrow() {
        clients
            .iter()
            .map_while(Option::as_ref)
            .for_each(|client| message(&**client));
    }
}

#[inline]
pub(super) fn overflow(here: &Here, pc: Option<Pc>, paused: bool) {
    tell(here, |client| client.overflow(here, pc, paused));
}

/// Has [`Client::attend`] called soon on this CPU.
pub(crate) fn ask_for_attention(_here: &Here) {
    ATTENTION.queue();
}

/// Calls [`Client::attend`] now.
pub(crate) fn attend(here: &Here) {
    tell(here, |client| client.attend(here));
}

/// Has [`Client::switching`] called. Only one of these may exist at a time.
pub(crate) fn watch_switches() -> Result<Probe> {
    Probe::on_switch::<Everyone>()
}

/// Has [`Client::overflow`] called soon on this CPU.
pub(super) fn replay_overflow(here: &Here) {
    LOCALS.get(here).replay.set(true);
    ATTENTION.queue();
}

/// Passes events on to every client on a CPU.
pub(super) struct Everyone;

impl timer::Expiry for Everyone {
    fn expired(here: &Here, _due: u64) -> Option<u64> {
        let now = timer::now();
        tell(here, |client| client.guard(here, now));
        Some(now + GUARD_NS)
    }
}

impl cpu_pm::Callbacks for Everyone {
    fn power_down(here: &Here) {
        tell(here, |client| client.power_down(here));
    }

    fn power_up(here: &Here) {
        tell(here, |client| client.power_up(here));
    }
}

impl OnSwitch for Everyone {
    fn switching(here: &Here, _next: &Task, _preempted: bool) {
        tell(here, |client| client.switching(here));
    }
}

impl perf::OnOverflow for Everyone {
    fn overflowed(here: &Here) {
        overflow(here, Pc::interrupted(), true);
    }

    fn overflowed_in_nmi(cpu: u32, pc: Pc) {
        if let Some(waiting) = NMI_PCS.get(cpu as usize) {
            waiting.store((pc.address & !1) | usize::from(pc.user), Relaxed);
            ATTENTION.queue();
        }
    }
}

pub(super) struct Attention;

impl irq_work::Job for Attention {
    const HARD: bool = true;

    fn run() {
        Here::with(|here| {
            let nmi = NMI_PCS
                .get(here.cpu() as usize)
                .map_or(NO_NMI, |pc| pc.xchg(NO_NMI, Relaxed));
            if nmi != NO_NMI {
                overflow(
                    here,
                    Some(Pc {
                        address: nmi & !1,
                        user: nmi & 1 == 1,
                    }),
                    false,
                );
            }
            if LOCALS.get(here).replay.take() {
                overflow(here, Pc::interrupted(), false);
            }
            attend(here);
        });
    }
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
