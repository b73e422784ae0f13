// SPDX-License-Identifier: GPL-2.0-only

//! Data that belongs to one chosen CPU.

use core::cell::RefCell;

use kernel::prelude::*;

use super::cpu::{
    self,
    Here, //
};

/// A `T` that only one CPU can reach.
pub(crate) struct OnCpu<T> {
    cpu: u32,
    value: RefCell<T>,
}

// SAFETY: The cell is reached only through a `Here` for its CPU, and so by one thread at a time.
unsafe impl<T: Send> Sync for OnCpu<T> {}

impl<T: Send> OnCpu<T> {
    pub(crate) fn new(cpu: u32, value: T) -> Self {
        Self {
            cpu,
            value: RefCell::new(value),
        }
    }

    pub(crate) fn cpu(&self) -> u32 {
        self.cpu
    }

    /// Fails with `EXDEV` on another CPU, and with `EBUSY` from inside itself.
    #[inline(always)]
    pub(crate) fn with<R>(&self, here: &Here, f: impl FnOnce(&mut T) -> R) -> Result<R> {
        if here.cpu() != self.cpu {
            return Err(EXDEV);
        }
        let mut value = self.value.try_borrow_mut().or(Err(EBUSY))?;
        Ok(f(&mut value))
    }

    /// Goes to the CPU, from a task with interrupts on.
    pub(crate) fn visit<R: Send>(&self, f: impl FnOnce(&mut T, &Here) -> R + Send) -> Result<R> {
        cpu::run_on(self.cpu, |here| self.with(here, |value| f(value, here)))?
    }
}
