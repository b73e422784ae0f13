// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Reading counters in AArch64.

use std::arch::{asm, global_asm};

use crate::abi::Entry;

pub const IS_ARM: bool = true;
/// glibc's `RSEQ_SIG`.
pub const RSEQ_SIGNATURE: u32 = 0xd428_bc00;

/// The size of each counter's function.
const STRIDE: usize = 16;

// Every read is here, so that a fault in one is known by its address. The first barrier waits for
// the code before, and the second holds back the code after.
global_asm!(
    ".pushsection .text.gharial_region_reads, \"ax\"",
    ".globl gharial_region_reads, gharial_region_return",
    ".hidden gharial_region_reads, gharial_region_return",
    ".balign 16",
    "gharial_region_reads:",
    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30",
    "isb",
    "mrs x0, pmevcntr\\n\\()_el0",
    "isb",
    "ret",
    ".endr",
    "isb",
    "mrs x0, pmccntr_el0",
    "isb",
    "gharial_region_return:",
    "ret",
    ".popsection",
);

extern "C" {
    static gharial_region_reads: u8;
    static gharial_region_return: u8;
}

/// The address of a counter's function. The default one always fails.
#[derive(Clone, Copy, Default)]
pub struct Reader(usize);

impl Reader {
    #[inline]
    pub fn new(entry: &Entry) -> Self {
        Self(&raw const gharial_region_reads as usize + entry.counter as usize % 32 * STRIDE)
    }

    /// The low half of the counter, or rubbish if the thread was disturbed.
    #[inline(always)]
    pub fn read(&self) -> Option<u32> {
        if self.0 == 0 {
            return None;
        }
        let raw;
        // SAFETY: This calls one of the functions above, which change only these registers.
        // Without `nomem`, the compiler moves no memory access across it.
        unsafe {
            asm!("blr {}", in(reg) self.0, lateout("x0") raw, out("x30") _, options(nostack, preserves_flags));
        }
        Some(raw)
    }
}

/// If a fault is in one of our reads, makes that return.
pub fn abandon_read(context: &mut libc::ucontext_t) -> bool {
    let end = &raw const gharial_region_return as u64;
    let pc = &mut context.uc_mcontext.pc;
    let ours = (&raw const gharial_region_reads as u64..end).contains(pc);
    if ours {
        *pc = end;
    }
    ours
}

#[inline]
pub fn thread_pointer() -> *mut u8 {
    let pointer;
    // SAFETY: Any program may read this register.
    unsafe {
        asm!("mrs {}, tpidr_el0", out(reg) pointer, options(nomem, nostack, preserves_flags))
    };
    pointer
}
