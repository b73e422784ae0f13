// SPDX-License-Identifier: GPL-2.0-only

//! The probes that a capture needs. Making and dropping them takes the CPU hotplug lock.
//!
//! Between turning a tracepoint off and on again, the kernel waits for RCU, for longer than a short
//! command runs. So the probes that follow a command linger for the next one.

use kernel::{
    prelude::*,
    sync::{
        atomic::{
            Relaxed,
            Release, //
        },
        global_lock, //
    }, //
};

use super::triggers::{
    Following,
    Triggers,
    FOLLOWED,
    FOLLOWING,
    FOLLOW_ON_EXEC, //
};
use crate::{
    abi::flags,
    os::{
        compat::EOPNOTSUPP,
        linger::{
            self,
            Linger, //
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

struct Followers {
    _switch: Probe,
    _birth: [Probe; 2],
}

global_lock! {
    // SAFETY: `Service::new` initialises it before any use.
    unsafe(uninit) static SPARE: Mutex<Option<Followers>> = None;
}

static DISCARD: Linger<Discard> = Linger::new();

struct Discard;

impl linger::Job for Discard {
    fn run() {
        *SPARE.lock() = None;
    }
}

/// Lets [`Probes`] be made. They must all be gone before it is dropped.
pub(super) struct Service {
    _discard: linger::Registration<Discard>,
}

impl Service {
    /// # Safety
    ///
    /// Call this once, before anything else here.
    pub(super) unsafe fn new() -> Self {
        // SAFETY: The caller's promise.
        let _discard = unsafe {
            SPARE.init();
            DISCARD.register()
        };
        Self { _discard }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        *SPARE.lock() = None;
        probe::wait_for_dropped();
        // SAFETY: No capture runs, and the last probe has returned.
        unsafe { FOLLOWED.free() };
    }
}

/// Only one may exist at a time.
#[derive(Default)]
pub(super) struct Probes {
    followers: Option<Followers>,
    switch: Option<Probe>,
    irq: Option<[Probe; 2]>,
}

impl Probes {
    pub(super) fn new(wanted: u32) -> Outcome<Self> {
        Self::register(wanted).map_err(|error| match error == EOPNOTSUPP {
            true => refusal!(
                error,
                "this kernel has no tracepoints, so task switches and interrupts cannot be seen: \
                 build it with gharial.config, or count whole CPUs by time"
            ),
            false => error.into(),
        })
    }

    fn register(wanted: u32) -> Result<Self> {
        let wants = |flag: u32| wanted & flag != 0;
        let mut probes = Self::default();
        let spare = SPARE.lock().take();
        if wants(flags::FOLLOW) {
            FOLLOWED.clear()?;
            probes.followers = Some(match spare {
                Some(followers) => followers,
                None => Followers {
                    _switch: Probe::on_switch::<Following>()?,
                    _birth: Probe::on_birth::<Following>()?,
                },
            });
            FOLLOWING.store(1, Release);
        } else {
            if wants(flags::ON_SWITCH) {
                probes.switch = Some(Probe::on_switch::<Triggers>()?);
            }
            // These would sample switches too. They go last, so that the tracepoint stays on.
            drop(spare);
        }
        if wants(flags::ON_IRQ) {
            probes.irq = Some(Probe::on_irq::<Triggers>()?);
        }
        Ok(probes)
    }
}

impl Drop for Probes {
    fn drop(&mut self) {
        if let Some(followers) = self.followers.take() {
            FOLLOWING.store(0, Relaxed);
            FOLLOW_ON_EXEC.store(0, Relaxed);
            *SPARE.lock() = Some(followers);
            DISCARD.schedule();
        }
    }
}
