// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Reading counters in AArch32.

use std::arch::{asm, global_asm};

use crate::abi::{self, Entry};

pub const IS_ARM: bool = true;
/// glibc's `RSEQ_SIG`.
pub const RSEQ_SIGNATURE: u32 = 0xe7f5_def3;

/// The size of each function.
const STRIDE: usize = 64;

// Every read is here, so that a fault in one is known by its address. For each `Entry::setup` there
// is a function for event counters (c2), and one for the cycle counter (c0).
//
// Each takes the counter in r1 and its type in r2, and returns the count in r0. It sets the Z flag,
// and r3 to 1, unless the counter is not set up as published, or an interrupt has selected another.
global_asm!(
    ".pushsection .text.gharial_region_reads, \"ax\"",
    ".globl gharial_region_reads, gharial_region_return",
    ".hidden gharial_region_reads, gharial_region_return",
    ".arch armv7-a",
    ".arm",
    ".balign {stride}",
    "gharial_region_reads:",
    ".irp setup, 0, 1, 2",
    ".irp source, 2, 0",
    "mcr p15, 0, r1, c9, c12, 5", // PMSELR
    "isb",                        // This also waits for the code before.
    "mrc p15, 0, r0, c9, c13, \\source",
    ".if \\setup == {with_type}",
    "mrc p15, 0, r12, c9, c13, 1", // PMXEVTYPER
    ".endif",
    "mrc p15, 0, r3, c9, c12, 5",
    "cmp r3, r1",
    ".if \\setup == {with_type}",
    "cmpeq r12, r2",
    ".endif",
    ".if \\setup != {hidden}",
    "mrc p15, 0, r3, c9, c12, 1", // PMCNTENSET
    "mvn r3, r3, lsr r1",
    "tsteq r3, #1",
    "mrc p15, 0, r3, c9, c12, 0", // PMCR: on, and not dividing
    "and r3, r3, #9",
    "cmpeq r3, #1",
    ".else",
    "mov r3, #1",
    ".endif",
    "isb", // Holds back the code after.
    "bx lr",
    ".balign {stride}",
    ".endr",
    ".endr",
    "gharial_region_return:",
    "movs r3, #1",
    "bx lr",
    ".popsection",
    stride = const STRIDE,
    hidden = const abi::SETUP_HIDDEN,
    with_type = const abi::SETUP_WITH_TYPE,
);

extern "C" {
    static gharial_region_reads: u8;
    static gharial_region_return: u8;
}

/// How to read a counter. The default one always fails.
#[derive(Clone, Copy)]
pub struct Reader {
    function: usize,
    counter: u32,
    type_value: u32,
}

impl Default for Reader {
    #[inline]
    fn default() -> Self {
        Self {
            function: &raw const gharial_region_return as usize,
            counter: 0,
            type_value: 0,
        }
    }
}

impl Reader {
    #[inline]
    pub fn new(entry: &Entry) -> Self {
        let kind = entry.setup.min(abi::SETUP_WITH_TYPE) * 2 + u32::from(entry.counter == 31);
        Self {
            function: &raw const gharial_region_reads as usize + kind as usize * STRIDE,
            counter: entry.counter,
            type_value: entry.type_value,
        }
    }

    /// The counter, if it is as it should be.
    #[inline(always)]
    pub fn read(&self) -> Option<u32> {
        let (raw, right): (u32, u32);
        // SAFETY: This calls one of the functions above, which change only these registers.
        // Without `nomem`, the compiler moves no memory access across it.
        unsafe {
            asm!(
                "blx r12", "movne r3, #0",
                inout("r12") self.function => _, in("r1") self.counter, in("r2") self.type_value,
                out("r0") raw, out("r3") right, out("lr") _, options(nostack),
            );
        }
        (right != 0).then_some(raw)
    }
}

/// If a fault is in one of our reads, makes that return.
pub fn abandon_read(context: &mut libc::ucontext_t) -> bool {
    let end = &raw const gharial_region_return as u32;
    let pc = &mut context.uc_mcontext.arm_pc;
    let ours = (&raw const gharial_region_reads as u32..end).contains(pc);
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
        asm!("mrc p15, 0, {}, c13, c0, 3", out(reg) pointer, options(nomem, nostack, preserves_flags));
    }
    pointer
}
