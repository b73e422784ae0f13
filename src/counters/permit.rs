// SPDX-License-Identifier: GPL-2.0-only

//! The part of holding counters that may sleep: leases and the interrupt line.

use kernel::prelude::*;

use super::{
    group::Spec,
    interrupt,
    relay::Everyone, //
};
use crate::{
    abi::Mode,
    os::{
        compat::EOPNOTSUPP,
        perf::{
            Lease,
            Terms, //
        }, //
    },
    pmu::{
        event::Event,
        identity::Pmu, //
    },
    refusal::{
        refusal,
        Outcome,
        Refusal, //
    }, //
};

/// What a group needs in order to attach.
///
/// It is obtained and dropped in a task, while its CPU is online and cannot go.
#[derive(Default)]
#[must_use = "dropping a permit may sleep"]
pub(crate) struct Permit {
    /// One for each counter, or none where perf's driver is not bound.
    pub(super) leases: KVec<Lease>,
    pub(super) interrupt: Option<interrupt::Use>,
}

fn lease(cpu: u32, pmu: &Pmu, spec: &Spec) -> Result<Lease> {
    let mut terms = Terms {
        code: spec
            .event
            .map_or(pmu.perf_cycles_code(), |event| event.perf_code()),
        user: spec.mode != Mode::Kernel,
        kernel: spec.mode != Mode::User,
        enabled: true,
    };
    let lease = Lease::new::<Everyone>(cpu, &terms)?;
    if lease.is_granted() || spec.event.is_some() {
        return Ok(lease);
    }
    // If the cycle counter is taken, an event counter will do. Only PMUv3's driver knows that.
    terms.code = Event::CPU_CYCLES.perf_code();
    Lease::new::<Everyone>(cpu, &terms)
}

/// Whether perf's driver is bound to an online CPU. Asking leaves the PMU alone.
pub(crate) fn is_leased(cpu: u32) -> Result<bool> {
    let terms = Terms {
        code: 0,
        user: true,
        kernel: true,
        enabled: false,
    };
    match Lease::new::<Everyone>(cpu, &terms) {
        Err(error) if error == ENOENT => Ok(false),
        lease => lease.map(|_| true),
    }
}

impl Permit {
    pub(crate) fn obtain(cpu: u32, pmu: &Pmu, specs: &[Spec]) -> Outcome<Self> {
        let mut permit = Self::default();
        let interrupts = specs.iter().any(|spec| spec.interrupts);
        for spec in specs {
            let lease = match lease(cpu, pmu, spec) {
                Err(error) if error == ENOENT && permit.leases.is_empty() => {
                    permit.interrupt = interrupts.then(|| interrupt::Use::new(cpu)).transpose()?;
                    break;
                }
                Err(error) if error == ENOMEM => return Err(error.into()),
                Err(error) => {
                    return Err(refusal!(
                        EOPNOTSUPP,
                        "perf's driver for CPU {cpu} refused an event or its mode ({error:?}): \
                         choose another, or boot without the PMU's device-tree node"
                    ));
                }
                Ok(lease) => lease,
            };
            if !lease.is_granted() {
                return Err(Obstacle::Taken.refusal(cpu));
            }
            // Linux takes a column that holds 0 for an empty one, and may turn its region off.
            if spec
                .event
                .and_then(|event| event.column)
                .is_some_and(|column| column.is_zero())
            {
                return Err(refusal!(
                    EOPNOTSUPP,
                    "perf's driver holds the PMU of CPU {cpu} and cannot keep a region event with \
                     code 0 counting: boot without the PMU's device-tree node"
                ));
            }
            if spec.interrupts && !lease.can_interrupt() {
                return Err(refusal!(
                    EOPNOTSUPP,
                    "perf's driver holds the PMU of CPU {cpu} and has no overflow interrupt: add \
                     one to the PMU's device-tree node, or sample by time"
                ));
            }
            permit.leases.push(lease, GFP_KERNEL)?;
        }
        Ok(permit)
    }
}

/// Why a group could not attach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// Others hold the counters, or a column.
    Taken,
    /// Event counters do not move.
    Frozen,
    /// perf's driver did not program what was asked for.
    Misprogrammed,
}

impl Obstacle {
    pub(crate) fn refusal(self, cpu: u32) -> Refusal {
        match self {
            Self::Taken => refusal!(
                EBUSY,
                "CPU {cpu} has no counter or column free for one of the events, as perf or another \
                 module holds it: stop that user, or count fewer events"
            ),
            Self::Frozen => refusal!(
                EOPNOTSUPP,
                "the event counters of CPU {cpu} are frozen, as secure firmware forbids counting: \
                 have it allow non-invasive debug, or boot Linux in Non-secure state"
            ),
            Self::Misprogrammed => refusal!(
                EOPNOTSUPP,
                "perf's driver holds the PMU of CPU {cpu} and programs this core wrongly: boot \
                 without the PMU's device-tree node"
            ),
        }
    }
}
