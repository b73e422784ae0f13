// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Noticing that a thread has lost its CPU, through the rseq area that glibc registers.
//!
//! The kernel clears `rseq_cs` when it preempts the thread outside the critical section that this
//! points to. Ours is empty, so nothing is ever aborted.

use std::cell::Cell;

use crate::isa;

extern "C" {
    static __rseq_offset: isize;
    static __rseq_size: u32;
}

/// The start of the kernel's `struct rseq`.
#[repr(C)]
struct Area {
    _cpu_id_start: u32,
    cpu_id: u32,
    /// On 32-bit ARM, the low half of the field. The high half stays 0.
    rseq_cs: *const Section,
}

/// An address in 64 bits.
#[repr(C)]
struct Address(&'static u32, [u32; PADDING]);
const PADDING: usize = 2 - size_of::<usize>() / 4;

/// The kernel's `struct rseq_cs`.
#[repr(C, align(32))]
struct Section {
    version_and_flags: u64,
    start: Address,
    length: u64,
    abort: Address,
}

/// The kernel wants the signature just before an abort address, even an unused one.
static SIGNED: [u32; 2] = [isa::RSEQ_SIGNATURE, 0];
static EMPTY: Section = Section {
    version_and_flags: 0,
    start: Address(&SIGNED[1], [0; PADDING]),
    length: 0,
    abort: Address(&SIGNED[1], [0; PADDING]),
};

thread_local! {
    /// How often `rseq_cs` has been set. An inner region must not hide a loss from an outer one.
    static ARMINGS: Cell<u32> = const { Cell::new(0) };
}

pub fn is_registered() -> bool {
    // SAFETY: glibc sets this before `main`, and never again.
    isa::IS_ARM && unsafe { __rseq_size } != 0
}

/// This thread's area.
#[inline]
fn area() -> *mut Area {
    // SAFETY: As for the size.
    let offset = unsafe { __rseq_offset };
    isa::thread_pointer().wrapping_offset(offset).cast()
}

/// Tells this thread's watches that it was disturbed. A signal handler may call it.
pub fn disturb() {
    // SAFETY: The area is this thread's.
    unsafe { (&raw mut (*area()).rseq_cs).write_volatile(std::ptr::null()) };
}

/// Watches a thread from when it is made. The pointers keep it on that thread, where they are valid.
pub struct Watch {
    area: *mut Area,
    armings: *const u32,
    arming: u32,
}

impl Watch {
    #[inline]
    pub fn new() -> Self {
        let (area, armings) = (area(), ARMINGS.with(Cell::as_ptr));
        // SAFETY: Both are this thread's, and the section is static.
        let arming = unsafe {
            let section = &raw mut (*area).rseq_cs;
            if section.read_volatile() != &EMPTY {
                armings.write_volatile(armings.read_volatile().wrapping_add(1));
                section.write_volatile(&EMPTY);
            }
            armings.read_volatile()
        };
        Self {
            area,
            armings,
            arming,
        }
    }

    /// The CPU that the thread is on now.
    #[inline]
    pub fn cpu(&self) -> u32 {
        // SAFETY: The area is this thread's.
        unsafe { (&raw const (*self.area).cpu_id).read_volatile() }
    }

    #[inline(always)]
    pub fn is_undisturbed(&self) -> bool {
        // SAFETY: Both are this thread's.
        unsafe {
            (&raw const (*self.area).rseq_cs).read_volatile() == &EMPTY
                && self.armings.read_volatile() == self.arming
        }
    }
}
