// SPDX-License-Identifier: GPL-2.0-only

//! Running on a given CPU with interrupts off, and data that belongs to one CPU.

use kernel::{
    bindings,
    error::to_result,
    prelude::*, //
};

use super::{
    glue,
    task::Task, //
};

/// The most CPUs that this kernel can have.
pub(crate) const MAX_CPUS: usize = bindings::CONFIG_NR_CPUS as usize;

/// Proof that this code has its CPU to itself. A reference to it is a pointer to the current task.
///
/// # Invariants
///
/// While it is borrowed, the thread runs as this task, on one CPU, with interrupts off and outside
/// any NMI handler.
#[repr(transparent)]
pub(crate) struct Here(Task);

impl Here {
    /// # Safety
    ///
    /// Interrupts must be off for `'a`, and this must not be an NMI.
    #[inline(always)]
    pub(super) unsafe fn assume<'a>() -> &'a Self {
        // SAFETY: The caller's promise, and this is the current task.
        unsafe { Self::assume_in(current_task()) }
    }

    /// # Safety
    ///
    /// As for [`Self::assume`], and `task` must be the current task.
    #[inline(always)]
    pub(super) unsafe fn assume_in<'a>(task: *mut bindings::task_struct) -> &'a Self {
        // SAFETY: A task outlives its time on a CPU, and `Self` is transparent.
        unsafe { &*task.cast() }
    }

    /// Runs `f` on this CPU with interrupts off. In an NMI it runs nothing.
    #[inline]
    pub(crate) fn with<T>(f: impl FnOnce(&Here) -> T) -> Option<T> {
        if in_nmi() {
            return None;
        }
        // SAFETY: Interrupts are off for as long as the token exists, and this is no NMI.
        unsafe {
            let flags = glue::gharial_irq_save();
            let result = f(Self::assume());
            glue::gharial_irq_restore(flags);
            Some(result)
        }
    }

    #[inline(always)]
    pub(crate) fn cpu(&self) -> u32 {
        self.0.cpu()
    }

    /// The task that is running, or that an interrupt hit.
    #[inline(always)]
    pub(crate) fn task(&self) -> &Task {
        &self.0
    }
}

#[inline(always)]
fn current_task() -> *mut bindings::task_struct {
    #[cfg(target_arch = "aarch64")]
    {
        let task;
        // SAFETY: Reading this register, in which arm64 keeps the current task, changes nothing.
        unsafe { core::arch::asm!("mrs {}, sp_el0", out(reg) task, options(nomem, nostack)) };
        task
    }
    #[cfg(all(target_arch = "arm", CONFIG_CURRENT_POINTER_IN_TPIDRURO))]
    {
        let task;
        // SAFETY: Likewise, for the register that this kernel keeps it in.
        unsafe {
            core::arch::asm!(
                "mrc p15, 0, {}, c13, c0, 3",
                out(reg) task,
                options(nomem, nostack, preserves_flags),
            )
        };
        task
    }
    #[cfg(all(target_arch = "arm", not(CONFIG_CURRENT_POINTER_IN_TPIDRURO)))]
    kernel::task::Task::current_raw()
}

#[inline]
pub(super) fn in_nmi() -> bool {
    // SAFETY: This can be asked anywhere.
    unsafe { glue::gharial_in_nmi() }
}

/// Where an interrupt found its CPU.
#[derive(Clone, Copy)]
pub(crate) struct Pc {
    pub(crate) address: usize,
    pub(crate) user: bool,
}

impl Pc {
    /// For the interrupt that is being handled, if any.
    #[inline]
    pub(crate) fn interrupted() -> Option<Self> {
        let mut pc = Self {
            address: 0,
            user: false,
        };
        // SAFETY: The saved registers, if there are any, last until the handler returns.
        unsafe { glue::gharial_interrupted_pc(&mut pc.address, &mut pc.user) }.then_some(pc)
    }
}

/// One more than the highest CPU number.
pub(crate) fn count() -> u32 {
    kernel::cpu::nr_cpu_ids()
}

/// How many CPUs the machine has, online or not.
pub(crate) fn present() -> u32 {
    // SAFETY: This can be asked anywhere.
    unsafe { glue::gharial_present_cpus() }
}

/// Runs `f` on a CPU with interrupts off, and waits for it. Fails if that CPU is offline.
///
/// The caller must be a task with interrupts on.
pub(crate) fn run_on<T: Send, F: FnOnce(&Here) -> T + Send>(cpu: u32, f: F) -> Result<T> {
    struct Call<F, T>(Option<F>, Option<T>);

    /// # Safety
    ///
    /// This must be a cross-CPU call, and `call` a `Call<F, T>` that nothing else is using.
    unsafe extern "C" fn enter<T, F: FnOnce(&Here) -> T>(call: *mut c_void) {
        // SAFETY: The caller of `run_on` waits, lending its `Call`. Cross-CPU calls run with
        // interrupts off, and never as NMIs.
        let (call, here) = unsafe { (&mut *call.cast::<Call<F, T>>(), Here::assume()) };
        call.1 = call.0.take().map(|f| f(here));
    }

    #[allow(clippy::useless_conversion)] // It is an `int` before Linux 7.3.
    let wait = true.into();
    let mut call = Call(Some(f), None);
    // SAFETY: `call` outlives the wait, and its contents may pass between threads.
    to_result(unsafe {
        bindings::smp_call_function_single(
            cpu as c_int,
            Some(enter::<T, F>),
            (&raw mut call).cast(),
            wait,
        )
    })?;
    call.1.ok_or(ENXIO)
}

/// Keeps its contents off the cache lines of others.
#[repr(align(128))]
pub(crate) struct OwnLines<T>(pub(crate) T);

/// A `T` for each CPU, which only that CPU can reach.
pub(crate) struct PerCpu<T>([OwnLines<T>; MAX_CPUS]);

// SAFETY: Each `T` is reached only through a `Here` for its CPU, and so by one thread at a time.
unsafe impl<T: Send> Sync for PerCpu<T> {}

impl<T> PerCpu<T> {
    pub(crate) const fn new(values: [OwnLines<T>; MAX_CPUS]) -> Self {
        Self(values)
    }

    #[inline(always)]
    pub(crate) fn get<'a>(&'static self, here: &'a Here) -> &'a T {
        // SAFETY: The CPU that a task runs on is below `MAX_CPUS`.
        unsafe { &self.0.get_unchecked(here.cpu() as usize).0 }
    }
}

/// Makes a [`PerCpu`] from a constant.
macro_rules! per_cpu {
    ($value:expr) => {
        $crate::os::cpu::PerCpu::new(
            [const { $crate::os::cpu::OwnLines($value) }; $crate::os::cpu::MAX_CPUS],
        )
    };
}
pub(crate) use per_cpu;
