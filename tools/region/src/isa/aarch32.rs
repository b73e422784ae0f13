// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Reading counters in AArch32.

use std::arch::{asm, global_asm};

use crate::abi::{self, Entry};

pub const IS_ARM: bool = true;
/// glibc's `RSEQ_SIG`.
pub const RSEQ_SIGNATURE: u32 = 0xe7f5_def3;

// Every read is here, so that a fault in one is known by its address.
//
// It takes the counter in r1, `Entry::setup` in r2 and the type in r3. It returns the count in r0,
// and 0 in r1 unless the counter is not set up as published or an interrupt selected another.
global_asm!(
    ".pushsection .text.gharial_region_read, \"ax\"",
    ".globl gharial_region_read, gharial_region_return",
    ".hidden gharial_region_read, gharial_region_return",
    ".type gharial_region_read, %function",
    ".arch armv7-a",
    ".arm",
    ".balign 4",
    "gharial_region_read:",
    "mcr p15, 0, r1, c9, c12, 5", // PMSELR
    "isb",                        // This also waits for the code before.
    "cmp r1, #31",
    "mrceq p15, 0, r0, c9, c13, 0", // PMCCNTR
    "mrcne p15, 0, r0, c9, c13, 2", // PMXEVCNTR
    "cmp r2, #{visible}",
    "blo 2f",
    "mov r12, r3",
    "mrchi p15, 0, r12, c9, c13, 1", // PMXEVTYPER
    "eor r2, r12, r3",
    "mrc p15, 0, r12, c9, c12, 0", // PMCR: on, and not dividing
    "and r12, r12, #9",
    "mrc p15, 0, r3, c9, c12, 1", // PMCNTENSET
    "lsr r3, r3, r1",
    "and r3, r3, #1",
    "cmp r12, #1",
    "cmpeq r3, #1",
    "movne r2, #1",
    "2:",
    "mrc p15, 0, r12, c9, c12, 5", // PMSELR
    "eor r1, r1, r12",
    "orr r1, r1, r2",
    "isb", // Holds back the code after.
    "gharial_region_return:",
    "bx lr",
    ".popsection",
    visible = const abi::SETUP_VISIBLE,
);
const _: () = assert!(abi::SETUP_HIDDEN == 0 && abi::SETUP_WITH_TYPE > abi::SETUP_VISIBLE);

extern "C" {
    static gharial_region_read: u8;
    static gharial_region_return: u8;
}

#[derive(Clone, Copy, Default)]
pub struct Reader {
    counter: u32,
    setup: u32,
    type_value: u32,
}

impl Reader {
    #[inline]
    pub fn new(entry: &Entry) -> Self {
        Self {
            counter: entry.counter,
            setup: entry.setup,
            type_value: entry.type_value,
        }
    }

    /// The counter, if it is as it should be; or rubbish if the thread was disturbed.
    #[inline(always)]
    pub fn read(&self) -> Option<u32> {
        let (raw, wrong): (u32, u32);
        // SAFETY: This calls the function above, which changes only these registers. Without
        // `nomem`, the compiler moves no memory access across it.
        unsafe {
            asm!(
                "bl {}", sym gharial_region_read,
                out("r0") raw, inout("r1") self.counter => wrong, inout("r2") self.setup => _,
                inout("r3") self.type_value => _, out("r12") _, out("lr") _, options(nostack),
            );
        }
        (wrong == 0).then_some(raw)
    }
}

/// If a fault is in one of our reads, makes that return.
pub fn abandon_read(context: &mut libc::ucontext_t) -> bool {
    let end = &raw const gharial_region_return as u32;
    let pc = &mut context.uc_mcontext.arm_pc;
    let ours = (&raw const gharial_region_read as u32..end).contains(pc);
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
