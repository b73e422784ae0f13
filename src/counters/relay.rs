// SPDX-License-Identifier: GPL-2.0-only

//! Passing what happens on a CPU on to the clients that are there.

use core::cell::{
    Cell,
    RefCell, //
};

use kernel::{
    prelude::*,
    sync::{
        atomic::{
            Atomic,
            Relaxed, //
        },
        Arc, //
    }, //
};

use super::clients::Client;
use crate::{
    abi::GUARD_NS,
    os::{
        cpu::{
            per_cpu,
            Here,
            Pc,
            PerCpu,
            MAX_CPUS, //
        },
        cpu_pm,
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
    }, //
};

pub(super) const CLIENTS_PER_CPU: usize = 16;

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

/// # Safety
///
/// Call this once, before any other function here.
pub(super) unsafe fn init() -> irq_work::Registration<Attention> {
    // SAFETY: The caller's promise.
    unsafe { ATTENTION.register() }
}

/// Has a client hear of this CPU, if there is room for it.
pub(super) fn list(here: &Here, client: &Arc<dyn Client>) -> Option<()> {
    let mut clients = LOCALS.get(here).clients.try_borrow_mut().ok()?;
    let place = clients.iter().position(Option::is_none)?;
    clients[place] = Some(client.clone());
    if place == 0 {
        GUARDS.start(here, timer::now() + GUARD_NS);
    }
    Some(())
}

pub(super) fn unlist(here: &Here, client: &Arc<dyn Client>) -> Option<()> {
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
pub(super) fn overflow(here: &Here, pc: Option<Pc>, in_perf: bool) {
    tell(here, |client| client.overflow(here, pc, in_perf));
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
