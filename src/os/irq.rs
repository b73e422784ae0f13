// SPDX-License-Identifier: GPL-2.0-only

//! The PMU's overflow interrupt, where no other driver has it.
//!
//! The `kernel` crate's `irq` needs a bound device, and cannot ask for a per-CPU line.

use kernel::{
    bindings,
    error::to_result,
    prelude::*, //
};

use super::{
    compat,
    cpu::{
        self,
        Here, //
    },
    glue, //
};

/// The first id of a GIC's per-CPU lines, and of its shared ones.
const FIRST_PPI: u32 = 16;
const FIRST_SPI: u32 = 32;

/// Where an interrupt came from.
pub(crate) enum Source {
    Pmu,
    Unknown,
    /// Something that holds the line up, and would keep the CPU for ever.
    Stuck,
}

/// Handles the interrupt.
pub(crate) trait Handler {
    fn handle(here: &Here) -> Source;
}

/// Finds the line of one CPU in a device-tree node with any of these `compatible` strings.
pub(crate) fn from_device_tree(compatibles: &[&CStr], cpu: u32) -> Option<u32> {
    compatibles.iter().find_map(|compatible| {
        // SAFETY: The string is terminated, and the node is used only while we hold it.
        unsafe {
            let node = glue::gharial_of_find_compatible(compatible.as_char_ptr());
            if node.is_null() {
                return None;
            }
            let line = |index| {
                u32::try_from(glue::gharial_of_irq(node, index))
                    .ok()
                    .filter(|&irq| irq > 0)
            };
            let owner = |index| match glue::gharial_of_irq_cpu(node, index) {
                // Old trees list the lines in the order of the CPUs.
                error if error == ENOENT.to_errno() => index,
                owner => owner,
            };
            let found = line(0)
                .filter(|&irq| glue::gharial_irq_is_percpu(irq))
                .or_else(|| {
                    (0..cpu::count() as c_int)
                        .find(|&index| owner(index) == cpu as c_int)
                        .and_then(line)
                });
            glue::gharial_of_put(node);
            found
        }
    })
}

/// Finds the line of one CPU from a GIC interrupt id: a per-CPU line, or the first of one per core.
pub(crate) fn from_gic_id(id: u32, cpu: u32) -> Option<u32> {
    let (kind, number) = match id {
        FIRST_PPI..FIRST_SPI => (1, id - FIRST_PPI),
        FIRST_SPI..1020 => (0, id - FIRST_SPI + cpu),
        _ => return None,
    };
    // SAFETY: The interrupt controller checks the numbers.
    Some(unsafe { glue::gharial_map_gic_irq(kind, number) }).filter(|&irq| irq > 0)
}

/// A requested line, off on every CPU until it is turned on there.
pub(crate) struct Line {
    irq: u32,
    per_cpu: bool,
}

impl Line {
    pub(crate) fn request<H: Handler>(irq: u32) -> Result<Self> {
        /// # Safety
        ///
        /// This must run as a hard-interrupt handler.
        unsafe extern "C" fn enter<H: Handler>(
            irq: c_int,
            _: *mut c_void,
        ) -> bindings::irqreturn_t {
            // SAFETY: The handler is never threaded, so interrupts are off, and it is no NMI.
            match H::handle(unsafe { Here::assume() }) {
                Source::Pmu => return compat::IRQ_HANDLED,
                Source::Unknown => {}
                // The kernel turns a stuck line off by itself, unless it is a per-CPU one.
                // SAFETY: The line is ours, and its handler holds no lock of it.
                Source::Stuck => unsafe {
                    if glue::gharial_irq_is_percpu(irq as u32) {
                        bindings::disable_percpu_irq(irq as u32);
                    }
                },
            }
            compat::IRQ_NONE
        }

        // SAFETY: The kernel checks the number, and `drop` frees the line.
        unsafe {
            let per_cpu = glue::gharial_irq_is_percpu(irq);
            // Not through a pointer: CFI would find Rust's and C's types for the glue different.
            to_result(if per_cpu {
                glue::gharial_request_percpu_irq(irq, Some(enter::<H>))
            } else {
                glue::gharial_request_cpu_irq(irq, Some(enter::<H>))
            })?;
            Ok(Self { irq, per_cpu })
        }
    }

    pub(crate) fn number(&self) -> u32 {
        self.irq
    }

    /// Turns the line on for an online CPU, for which it is off.
    pub(crate) fn turn_on(&self, cpu: u32) -> Result {
        let irq = self.irq;
        if self.per_cpu {
            // SAFETY: The line is ours, and this runs on the CPU concerned.
            return cpu::run_on(cpu, |_| unsafe { bindings::enable_percpu_irq(irq, 0) });
        }
        // SAFETY: The line is ours.
        unsafe {
            to_result(glue::gharial_route_irq(irq, cpu))?;
            bindings::enable_irq(irq);
        }
        Ok(())
    }

    /// Turns the line off for an online CPU, for which it is on.
    pub(crate) fn turn_off(&self, cpu: u32) {
        let irq = self.irq;
        if self.per_cpu {
            // SAFETY: The line is ours, and this runs on the CPU concerned.
            let _ = cpu::run_on(cpu, |_| unsafe { bindings::disable_percpu_irq(irq) });
        } else {
            // SAFETY: The line is ours.
            unsafe { bindings::disable_irq(irq) };
        }
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        // SAFETY: `request` requested the line in the same way.
        unsafe {
            if self.per_cpu {
                glue::gharial_free_percpu_irq(self.irq);
            } else {
                bindings::free_irq(self.irq, core::ptr::null_mut());
            }
        }
    }
}
