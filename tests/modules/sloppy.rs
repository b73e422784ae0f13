// SPDX-License-Identifier: GPL-2.0-only

//! Makes, as it loads, each mistake that the board models must catch: on `scorpion` if built for
//! ARM, and on `psycho` if built for ARM64. It is for those boards alone.

use kernel::prelude::*;

module! {
    type: Sloppy,
    name: "sloppy",
    description: "Breaks the rules of Gharial's board models",
    license: "GPL",
}

struct Sloppy;

impl kernel::Module for Sloppy {
    fn init(_module: &'static ThisModule) -> Result<Self> {
        misbehave().map(|()| Self)
    }
}

#[cfg(CONFIG_ARM)]
fn misbehave() -> Result {
    // SAFETY: The model carries these accesses out itself, except those to FPEXC, which is put
    // back before interrupts are enabled again.
    unsafe {
        core::arch::asm!(
            ".macro barrier; .inst 0xf57ff06f; .endm",
            "mcr p15, 0, {zero}, c9, c12, 5; barrier",
            "mrc p15, 0, {junk}, c9, c13, 2", // PMXEVCNTR with interrupts on
            "cpsid i",
            "mrrc p15, 1, {junk}, {saved}, c14", // The generic timer
            "mrc p15, 0, {junk}, c14, c8, 0",    // PMEVCNTR0
            "mrc p15, 0, {junk}, c9, c12, 6",    // PMCEID0
            "mrc p15, 1, {junk}, c9, c15, 0",    // Krait's PMRESR0
            "mcr p15, 0, {enable}, c9, c13, 1",  // A mode filter
            "mcr p15, 0, {four}, c9, c12, 5",
            "mrc p15, 0, {junk}, c9, c13, 2; barrier", // No ISB
            "mrc p15, 0, {junk}, c9, c13, 2",          // A fifth counter
            "mrc p10, 7, {junk}, c11, c0, 0",          // VLPM with CPACR closed
            "mov {junk}, #0x300000",
            "mcr p15, 0, {junk}, c1, c0, 2",  // cp10 alone, and for users too
            "mrc p10, 7, {saved}, c8, c0, 0", // FPEXC with no ISB
            "barrier; mcr p10, 7, {zero}, c8, c0, 0",
            "mrc p10, 7, {junk}, c11, c0, 0", // VLPM with FPEXC.EN clear
            "eor {junk}, {saved}, {enable}",
            "mcr p10, 7, {junk}, c8, c0, 0",
            "mcr p15, 0, {zero}, c1, c0, 2", // Closed with FPEXC changed
            "mcr p10, 7, {saved}, c8, c0, 0",
            "cpsie i",
            ".purgem barrier",
            zero = in(reg) 0,
            four = in(reg) 4,
            enable = in(reg) 1 << 30,
            junk = out(reg) _,
            saved = out(reg) _,
        );
    }
    Ok(())
}

#[cfg(CONFIG_ARM64)]
fn misbehave() -> Result {
    // SAFETY: On this board the range is reserved for the model, and the accesses are aligned and
    // within the mapping.
    unsafe {
        let block = kernel::bindings::ioremap(0x5fff_0000, 0x110).cast::<u64>();
        if block.is_null() {
            return Err(ENOMEM);
        }
        let (control, counts) = (block.add(0x100 / 8), block.add(0x108 / 8));
        counts.cast::<u32>().read_volatile();
        counts.write_volatile(0);
        block.read_volatile();
        control.write_volatile(0x0101_u64.to_le());
        control.write_volatile(0x1a_u64.to_be());
        kernel::bindings::iounmap(block.cast());
    }
    Ok(())
}
