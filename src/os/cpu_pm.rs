// SPDX-License-Identifier: GPL-2.0-only

//! Notice of a CPU losing power, in deep idle or suspend.

use kernel::{
    bindings,
    prelude::*,
    sync::global_lock,
    types::Opaque, //
};

use super::{
    cpu::Here,
    glue,
    linger::{
        self,
        Linger, //
    }, //
};

const CPU_PM_ENTER: c_ulong = 0;
const CPU_PM_ENTER_FAILED: c_ulong = 1;
const CPU_PM_EXIT: c_ulong = 2;

/// Called on the CPU concerned: going down before perf's driver is, and coming up after it.
pub(crate) trait Callbacks {
    fn power_down(here: &Here);

    /// Also called if the CPU kept its power after all.
    fn power_up(here: &Here);
}

struct Blocks([Opaque<bindings::notifier_block>; 2]);

// SAFETY: The blocks are touched only under `USERS`, and by the notifier chain.
unsafe impl Sync for Blocks {}

static BLOCKS: Blocks = Blocks([Opaque::zeroed(), Opaque::zeroed()]);
static UNREGISTER: Linger<Unregister> = Linger::new();

struct Users {
    count: usize,
    registered: bool,
}

global_lock! {
    // SAFETY: `Service::new` initialises it before any use.
    unsafe(uninit) static USERS: Mutex<Users> = Users { count: 0, registered: false };
}

/// Lets [`Watch`]es be made.
pub(crate) struct Service {
    _unregister: linger::Registration<Unregister>,
}

impl Service {
    /// # Safety
    ///
    /// Call this once, before any [`Watch`] is made.
    pub(crate) unsafe fn new<C: Callbacks>() -> Self {
        /// # Safety
        ///
        /// Only the CPU PM notifier chain may call this.
        unsafe extern "C" fn notify<C: Callbacks>(
            block: *mut bindings::notifier_block,
            action: c_ulong,
            _: *mut c_void,
        ) -> c_int {
            // SAFETY: CPU PM notifiers run with interrupts off, and not as NMIs.
            let here = unsafe { Here::assume() };
            match (action, block == BLOCKS.0[0].get()) {
                (CPU_PM_ENTER, true) => C::power_down(here),
                // If a notifier in between refuses, only the first of ours hears of it.
                (CPU_PM_ENTER_FAILED, true) | (CPU_PM_EXIT, false) => C::power_up(here),
                _ => {}
            }
            bindings::NOTIFY_OK as c_int
        }

        // SAFETY: By the caller's promise, nothing uses the statics yet.
        let _unregister = unsafe {
            USERS.init();
            // perf's notifier has priority 0.
            for (block, priority) in BLOCKS.0.iter().zip([1, -1]) {
                (*block.get()).notifier_call = Some(notify::<C>);
                (*block.get()).priority = priority;
            }
            UNREGISTER.register()
        };
        Self { _unregister }
    }
}

/// Keeps the callbacks coming. Without one, the idle path is left as it was.
pub(crate) struct Watch(());

impl Watch {
    pub(crate) fn new() -> Self {
        let mut users = USERS.lock();
        users.count += 1;
        if !core::mem::replace(&mut users.registered, true) {
            for block in BLOCKS.0.iter().rev() {
                // SAFETY: The block is static, filled in, and not on the chain, so this succeeds.
                unsafe { glue::gharial_cpu_pm_register(block.get()) };
            }
        }
        Self(())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        USERS.lock().count -= 1;
        // Unregistering waits for RCU, for longer than a short capture lasts.
        UNREGISTER.schedule();
    }
}

struct Unregister;

impl linger::Job for Unregister {
    fn run() {
        let mut users = USERS.lock();
        if users.count == 0 && core::mem::take(&mut users.registered) {
            for block in &BLOCKS.0 {
                // SAFETY: The block is on the chain.
                unsafe { glue::gharial_cpu_pm_unregister(block.get()) };
            }
        }
    }
}
