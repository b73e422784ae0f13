// SPDX-License-Identifier: GPL-2.0-only

//! Work that an NMI or the scheduler leaves for an interrupt on the same CPU.

use core::marker::PhantomData;

use kernel::{
    bindings,
    types::Opaque, //
};

use super::{
    cpu::{
        self,
        OwnLines,
        MAX_CPUS, //
    },
    glue, //
};

/// What an [`IrqWork`] does.
pub(crate) trait Job {
    /// Whether it runs in hard-interrupt context on `PREEMPT_RT` too, and so cannot wake a task.
    const HARD: bool;

    fn run();
}

/// One piece of work for each CPU.
pub(crate) struct IrqWork<J>(
    [OwnLines<Opaque<bindings::irq_work>>; MAX_CPUS],
    PhantomData<fn(J)>,
);

// SAFETY: An `irq_work` may be queued and waited for from any thread.
unsafe impl<J> Sync for IrqWork<J> {}

impl<J: Job> IrqWork<J> {
    pub(crate) const fn new() -> Self {
        Self(
            [const { OwnLines(Opaque::zeroed()) }; MAX_CPUS],
            PhantomData,
        )
    }

    /// Has the job run soon on this CPU. Interrupts must be off; an NMI will do.
    pub(crate) fn queue(&'static self) {
        let Some(work) = self.0.get(kernel::cpu::CpuId::current().as_u32() as usize) else {
            return;
        };
        // SAFETY: The work is static, and `register` has set it up if it has a function.
        unsafe {
            if (*work.0.get()).func.is_some() {
                bindings::irq_work_queue(work.0.get());
            }
        }
    }

    /// Makes [`Self::queue`] work. Dropping the result waits for whatever is queued.
    ///
    /// # Safety
    ///
    /// Call this once, before anything can queue the work.
    pub(crate) unsafe fn register(&'static self) -> Registration<J> {
        extern "C" fn enter<J: Job>(_: *mut bindings::irq_work) {
            J::run();
        }

        for work in self.0.iter().take(cpu::count() as usize) {
            // SAFETY: By the caller's promise, nothing else uses the work.
            unsafe { glue::gharial_init_irq_work(work.0.get(), enter::<J>, J::HARD) };
        }
        Registration(self)
    }
}

/// See [`IrqWork::register`].
pub(crate) struct Registration<J: 'static>(&'static IrqWork<J>);

impl<J> Drop for Registration<J> {
    fn drop(&mut self) {
        for work in self.0 .0.iter().take(cpu::count() as usize) {
            // SAFETY: `register` set the work up.
            unsafe { bindings::irq_work_sync(work.0.get()) };
        }
    }
}
