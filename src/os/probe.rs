// SPDX-License-Identifier: GPL-2.0-only

//! Probes on the kernel's tracepoints.
//!
//! A probe may still be running after its [`Probe`] is dropped, so probes use static data only.

use kernel::{
    bindings,
    prelude::*, //
};

use super::{
    compat::EOPNOTSUPP,
    cpu::Here,
    glue,
    task::Task, //
};

type RawTask = *mut bindings::task_struct;
type Action = *mut bindings::irqaction;

/// Hears of context switches.
pub(crate) trait OnSwitch {
    /// `here.task()` is about to make way for `next`.
    fn switching(here: &Here, next: &Task, preempted: bool);
}

/// Hears of interrupt handlers, NMIs apart.
pub(crate) trait OnIrq {
    fn entering(here: &Here, irq: u32, name: &[u8]);
    fn left(here: &Here);
}

/// Hears of new tasks and programs.
pub(crate) trait OnBirth {
    /// `here.task()` has made `child`, which has yet to run.
    fn forked(here: &Here, child: &Task);

    /// `here.task()`, whose id was `old_tid`, is about to begin a new program.
    fn executing(here: &Here, old_tid: u32);
}

/// A registered probe.
pub(crate) struct Probe {
    tracepoint: *mut bindings::tracepoint,
    function: *mut c_void,
}

// SAFETY: Both pointers are to static things, and any task may unregister a probe.
unsafe impl Send for Probe {}

impl Probe {
    pub(crate) fn on_switch<H: OnSwitch>() -> Result<Self> {
        /// # Safety
        ///
        /// Only the `sched_switch` tracepoint may call this.
        unsafe extern "C" fn probe<H: OnSwitch>(
            _: *mut c_void,
            preempt: bool,
            previous: RawTask,
            next: RawTask,
            state: c_uint,
        ) {
            // SAFETY: The scheduler has interrupts off, still runs as `previous`, and holds `next`.
            let (here, next) = unsafe { (Here::assume_in(previous), Task::from_raw(next)) };
            H::switching(here, next, preempt || state == bindings::TASK_RUNNING);
        }

        // SAFETY: The function has the tracepoint's prototype.
        unsafe { Self::register(c"sched_switch", probe::<H> as *mut c_void) }
    }

    pub(crate) fn on_irq<H: OnIrq>() -> Result<[Self; 2]> {
        /// # Safety
        ///
        /// Only the `irq_handler_entry` tracepoint may call this.
        unsafe extern "C" fn entry<H: OnIrq>(_: *mut c_void, irq: c_int, action: Action) {
            // SAFETY: The action and its name, if it has one, outlive its handler.
            let name = unsafe {
                (*action)
                    .name
                    .as_ref()
                    .map(|name| CStr::from_char_ptr(name))
            };
            Here::with(|here| H::entering(here, irq as u32, name.map_or(b"", CStr::to_bytes)));
        }

        extern "C" fn exit<H: OnIrq>(_: *mut c_void, _: c_int, _: Action, _: c_int) {
            Here::with(H::left);
        }

        // The exit goes in first and comes out last, so that no handler seems to run for ever.
        // SAFETY: The functions have their tracepoints' prototypes.
        unsafe {
            let exit = Self::register(c"irq_handler_exit", exit::<H> as *mut c_void)?;
            Ok([
                Self::register(c"irq_handler_entry", entry::<H> as *mut c_void)?,
                exit,
            ])
        }
    }

    pub(crate) fn on_birth<H: OnBirth>() -> Result<[Self; 2]> {
        /// # Safety
        ///
        /// Only the `task_newtask` tracepoint may call this.
        unsafe extern "C" fn fork<H: OnBirth>(_: *mut c_void, child: RawTask, _: u64) {
            // SAFETY: The parent holds the child.
            let child = unsafe { Task::from_raw(child) };
            Here::with(|here| H::forked(here, child));
        }

        extern "C" fn exec<H: OnBirth>(
            _: *mut c_void,
            _: RawTask,
            old_tid: bindings::pid_t,
            _: *mut bindings::linux_binprm,
        ) {
            Here::with(|here| H::executing(here, old_tid as u32));
        }

        // SAFETY: The functions have their tracepoints' prototypes.
        unsafe {
            Ok([
                Self::register(c"task_newtask", fork::<H> as *mut c_void)?,
                Self::register(c"sched_process_exec", exec::<H> as *mut c_void)?,
            ])
        }
    }

    /// Fails with `EOPNOTSUPP` if the kernel has no such tracepoint.
    ///
    /// # Safety
    ///
    /// `function` must take a pointer, and then the tracepoint's arguments.
    #[cfg(CONFIG_TRACEPOINTS)]
    unsafe fn register(name: &CStr, function: *mut c_void) -> Result<Self> {
        type Search<'a> = (&'a CStr, Option<*mut bindings::tracepoint>);

        /// # Safety
        ///
        /// `tracepoint` must be valid, and `search` a `Search` that nothing else is using.
        unsafe extern "C" fn visit(tracepoint: *mut bindings::tracepoint, search: *mut c_void) {
            // SAFETY: `register` lends its search, and every tracepoint has a name.
            let (search, name) = unsafe {
                (
                    &mut *search.cast::<Search<'_>>(),
                    CStr::from_char_ptr((*tracepoint).name),
                )
            };
            if name == search.0 {
                search.1 = Some(tracepoint);
            }
        }

        // These tracepoints are not exported, but can be found by name.
        let mut search: Search<'_> = (name, None);
        // SAFETY: `search` outlives the call.
        unsafe { bindings::for_each_kernel_tracepoint(Some(visit), (&raw mut search).cast()) };
        let tracepoint = search.1.ok_or(EOPNOTSUPP)?;
        // SAFETY: The caller's promise.
        kernel::error::to_result(unsafe {
            bindings::tracepoint_probe_register(tracepoint, function, core::ptr::null_mut())
        })?;
        Ok(Self {
            tracepoint,
            function,
        })
    }

    /// # Safety
    ///
    /// None: this kernel has no tracepoints.
    #[cfg(not(CONFIG_TRACEPOINTS))]
    unsafe fn register(_: &CStr, _: *mut c_void) -> Result<Self> {
        Err(EOPNOTSUPP)
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        let Self {
            tracepoint: _tracepoint,
            function: _function,
        } = *self;
        #[cfg(CONFIG_TRACEPOINTS)]
        // SAFETY: `register` registered this very probe.
        unsafe {
            bindings::tracepoint_probe_unregister(_tracepoint, _function, core::ptr::null_mut())
        };
    }
}

/// Waits until dropped probes have returned on every CPU.
pub(crate) fn wait_for_dropped() {
    // SAFETY: This may be called from any task.
    unsafe { glue::gharial_probes_sync() };
}
