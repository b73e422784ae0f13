// SPDX-License-Identifier: GPL-2.0-only

//! CPU hotplug.

use kernel::{
    bindings,
    error::to_result,
    prelude::*,
    types::NotThreadSafe, //
};

use super::{
    cpu,
    glue, //
};

/// Keeps CPUs from coming and going.
pub(crate) struct Steady(NotThreadSafe);

impl Steady {
    /// It must not be held twice by one task, nor while a probe is registered.
    pub(crate) fn lock() -> Self {
        // SAFETY: `drop` unlocks, in the same task.
        unsafe { glue::gharial_cpus_read_lock() };
        Self(NotThreadSafe)
    }

    pub(crate) fn is_online(&self, cpu: u32) -> bool {
        // SAFETY: The number is in range.
        cpu < cpu::count() && unsafe { glue::gharial_cpu_online(cpu) }
    }

    pub(crate) fn online_cpus(&self) -> impl Iterator<Item = u32> + '_ {
        (0..cpu::count()).filter(|&cpu| self.is_online(cpu))
    }
}

impl Drop for Steady {
    fn drop(&mut self) {
        // SAFETY: `lock` locked.
        unsafe { glue::gharial_cpus_read_unlock() };
    }
}

/// Called in a task, after perf's driver has reset the PMU and before it lets go of it.
pub(crate) trait Callbacks {
    /// An error keeps the CPU offline.
    fn online(cpu: u32) -> Result;

    fn offline(cpu: u32);
}

/// Registered [`Callbacks`].
pub(crate) struct Registration(bindings::cpuhp_state);

impl Registration {
    /// Registers, and calls `online` for each CPU that is online already.
    pub(crate) fn new<C: Callbacks>() -> Result<Self> {
        extern "C" fn online<C: Callbacks>(cpu: c_uint) -> c_int {
            C::online(cpu).map_or_else(Error::to_errno, |()| 0)
        }

        extern "C" fn offline<C: Callbacks>(cpu: c_uint) -> c_int {
            C::offline(cpu);
            0
        }

        // SAFETY: The name is static, and `drop` removes the callbacks.
        let state = unsafe {
            bindings::__cpuhp_setup_state(
                bindings::cpuhp_state_CPUHP_AP_ONLINE_DYN,
                c"gharial:online".as_char_ptr(),
                true,
                Some(online::<C>),
                Some(offline::<C>),
                false,
            )
        };
        to_result(state).map(|()| Self(state))
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: `new` set this state up.
        unsafe { bindings::__cpuhp_remove_state(self.0, false) };
    }
}
