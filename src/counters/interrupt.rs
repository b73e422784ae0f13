// SPDX-License-Identifier: GPL-2.0-only

//! The overflow interrupt of directly held counters.

use kernel::{
    prelude::*,
    sync::global_lock, //
};

use super::{
    bank::Bank,
    relay, //
};
use crate::{
    os::{
        compat::EOPNOTSUPP,
        cpu::{
            Here,
            Pc, //
        },
        irq::{
            self,
            Line,
            Source, //
        }, //
    },
    pmu::registers::{
        Mask,
        Register,
        Registers, //
    },
    refusal::{
        refusal,
        Outcome, //
    }, //
};

#[rustfmt::skip]
const COMPATIBLES: &[&CStr] = &[
    c"arm,armv8-pmuv3", c"arm,cortex-a5-pmu", c"arm,cortex-a7-pmu", c"arm,cortex-a8-pmu",
    c"arm,cortex-a9-pmu", c"arm,cortex-a12-pmu", c"arm,cortex-a15-pmu", c"arm,cortex-a17-pmu",
    c"arm,cortex-a32-pmu", c"arm,cortex-a35-pmu", c"arm,cortex-a53-pmu", c"arm,cortex-a55-pmu",
    c"arm,cortex-a57-pmu", c"arm,cortex-a72-pmu", c"arm,cortex-a73-pmu", c"arm,cortex-a75-pmu",
    c"arm,cortex-a76-pmu", c"arm,cortex-a77-pmu", c"arm,cortex-a78-pmu", c"arm,cortex-a510-pmu",
    c"arm,cortex-a520-pmu", c"arm,cortex-a710-pmu", c"arm,cortex-a715-pmu", c"arm,cortex-a720-pmu",
    c"arm,cortex-x1-pmu", c"arm,cortex-x2-pmu", c"arm,cortex-x3-pmu", c"arm,cortex-x4-pmu",
    c"arm,neoverse-n1-pmu", c"arm,neoverse-n2-pmu", c"arm,neoverse-v1-pmu", c"arm,neoverse-v2-pmu",
    c"qcom,scorpion-pmu", c"qcom,scorpion-mp-pmu", c"qcom,krait-pmu",
];

/// A CPU whose line is on.
struct Route {
    cpu: u32,
    irq: u32,
    users: usize,
}

struct Lines {
    /// The `irq` parameter, or 0.
    gic_id: u32,
    /// Kept from their first use until unloading.
    requested: KVec<Line>,
    routes: KVec<Route>,
}

global_lock! {
    // SAFETY: `init` initialises it before any use.
    unsafe(uninit) static LINES: Mutex<Lines> =
        Lines { gic_id: 0, requested: KVec::new(), routes: KVec::new() };
}

/// # Safety
///
/// Call this once, before any other function here.
pub(super) unsafe fn init(gic_id: u32) {
    // SAFETY: The caller's promise.
    unsafe { LINES.init() };
    LINES.lock().gic_id = gic_id;
}

/// Frees the lines, none of which is in use.
pub(super) fn release() {
    let mut lines = LINES.lock();
    lines.requested = KVec::new();
    lines.routes = KVec::new();
}

impl Lines {
    fn line(&self, irq: u32) -> Option<&Line> {
        self.requested.iter().find(|line| line.number() == irq)
    }

    fn route(&mut self, cpu: u32) -> Outcome<Route> {
        let irq = match self.gic_id {
            0 => irq::from_device_tree(COMPATIBLES, cpu).ok_or_else(|| {
                refusal!(
                    EOPNOTSUPP,
                    "no overflow interrupt is known for CPU {cpu}: describe the PMU in the device \
                     tree, load gharial.ko with irq=GIC-ID, or sample by time"
                )
            })?,
            id => irq::from_gic_id(id, cpu).ok_or_else(|| {
                refusal!(
                    EOPNOTSUPP,
                    "irq={id} is no interrupt of this board's GIC: load gharial.ko with the PMU's, \
                     which is 23 on many boards"
                )
            })?,
        };
        let unavailable = |error: Error| match error == ENOMEM {
            true => error.into(),
            false => refusal!(
                EBUSY,
                "the overflow interrupt of CPU {cpu} could not be had ({error:?}): check the \
                 device tree or irq=, or sample by time"
            ),
        };
        if self.line(irq).is_none() {
            self.requested.push(
                Line::request::<Overflow>(irq).map_err(unavailable)?,
                GFP_KERNEL,
            )?;
        }
        self.line(irq)
            .ok_or(ENOENT)
            .and_then(|line| line.turn_on(cpu))
            .map_err(unavailable)?;
        Ok(Route { cpu, irq, users: 1 })
    }
}

/// Keeps a CPU's line on. It is made and dropped in a task, while the CPU is online.
pub(super) struct Use {
    cpu: u32,
}

impl Use {
    pub(super) fn new(cpu: u32) -> Outcome<Self> {
        let mut lines = LINES.lock();
        if let Some(route) = lines.routes.iter_mut().find(|route| route.cpu == cpu) {
            route.users += 1;
        } else {
            lines.routes.reserve(1, GFP_KERNEL)?;
            let route = lines.route(cpu)?;
            lines.routes.push(route, GFP_KERNEL)?;
        }
        Ok(Self { cpu })
    }
}

impl Drop for Use {
    fn drop(&mut self) {
        let mut lines = LINES.lock();
        let Some(route) = lines.routes.iter_mut().find(|route| route.cpu == self.cpu) else {
            return;
        };
        route.users -= 1;
        if route.users == 0 {
            let irq = route.irq;
            lines.routes.retain(|route| route.users > 0);
            if let Some(line) = lines.line(irq) {
                line.turn_off(self.cpu);
            }
        }
    }
}

/// So many interrupts in a row with no overflow show that the line is not the PMU's.
const MOST_STRAYS: u32 = 1000;

struct Overflow;

impl Overflow {
    /// The line is a level, so an interrupt that no holder answers for would never end.
    #[cold]
    fn silence(here: &Here, raised: Mask) -> Source {
        let bank = Bank::of(here);
        // With nothing raised too: QEMU's line stays up through a CPU's reset, until such a write.
        here.write(Register::Pmintenclr, raised & !bank.interrupting.get());
        if raised != 0 {
            return Source::Pmu;
        }
        bank.strays.set(bank.strays.get().saturating_add(1));
        if bank.strays.get() == MOST_STRAYS {
            let cpu = here.cpu();
            pr_err!(
                "the overflow line of CPU {cpu} is not the PMU's: check the device tree or irq=\n"
            );
        }
        if bank.strays.get() < MOST_STRAYS {
            Source::Unknown
        } else {
            Source::Stuck
        }
    }
}

impl irq::Handler for Overflow {
    #[inline(always)]
    fn handle(here: &Here) -> Source {
        let bank = Bank::of(here);
        let raised = here.read(Register::Pmovsr) & here.read(Register::Pmintenset);
        // Another's interrupt comes again once ours is dealt with.
        if raised & bank.interrupting.get() == 0 {
            return Self::silence(here, raised);
        }
        bank.strays.set(0);
        relay::overflow(here, Pc::interrupted(), false);
        Source::Pmu
    }
}
