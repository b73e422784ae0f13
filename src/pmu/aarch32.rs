// SPDX-License-Identifier: GPL-2.0-only

//! The PMU's registers in AArch32, Qualcomm's among them.

use core::arch::asm;

use super::registers::{
    Register,
    Registers, //
};
use crate::os::cpu::Here;

macro_rules! registers {
    ($($register:ident $coprocessor:literal $operands:literal)*) => {
        impl Registers for &Here {
            const AARCH64: bool = false;

            #[inline(always)]
            fn read(self, register: Register) -> usize {
                let mut value = 0;
                // SAFETY: Reading these registers touches no memory.
                unsafe {
                    match register {
                        $(Register::$register => asm!(
                            concat!("mrc ", $coprocessor, ", {}, ", $operands),
                            out(reg) value,
                            options(nomem, nostack, preserves_flags),
                        ),)*
                        Register::Pmicntr | Register::Pmicfiltr => {}
                    }
                }
                value
            }

            #[inline(always)]
            fn write(self, register: Register, value: usize) {
                // SAFETY: These registers steer the PMU of the CPU that `self` pins, and its access
                // to the floating-point unit. None bears on memory.
                unsafe {
                    match register {
                        $(Register::$register => asm!(
                            concat!("mcr ", $coprocessor, ", {}, ", $operands),
                            in(reg) value,
                            options(nomem, nostack, preserves_flags),
                        ),)*
                        Register::Pmicntr | Register::Pmicfiltr => {}
                    }
                }
            }

            #[inline(always)]
            fn isb(self) {
                // The kernel compiles Rust for ARMv6, whose assembler does not know `isb`.
                // SAFETY: A barrier changes no state, and Rust needs an ARMv7 kernel.
                unsafe { asm!(".inst 0xf57ff06f", options(nomem, nostack, preserves_flags)) }
            }
        }
    };
}

registers! {
    Midr        "p15, 0" "c0, c0, 0"
    Dfr0        "p15, 0" "c0, c1, 2"
    Cpacr       "p15, 0" "c1, c0, 2"
    Fpexc       "p10, 7" "c8, c0, 0"
    Pmcr        "p15, 0" "c9, c12, 0"
    Pmcntenset  "p15, 0" "c9, c12, 1"
    Pmcntenclr  "p15, 0" "c9, c12, 2"
    Pmovsr      "p15, 0" "c9, c12, 3"
    Pmswinc     "p15, 0" "c9, c12, 4"
    Pmselr      "p15, 0" "c9, c12, 5"
    Pmceid0     "p15, 0" "c9, c12, 6"
    Pmceid1     "p15, 0" "c9, c12, 7"
    Pmccntr     "p15, 0" "c9, c13, 0"
    Pmxevtyper  "p15, 0" "c9, c13, 1"
    Pmxevcntr   "p15, 0" "c9, c13, 2"
    Pmuserenr   "p15, 0" "c9, c14, 0"
    Pmintenset  "p15, 0" "c9, c14, 1"
    Pmintenclr  "p15, 0" "c9, c14, 2"
    Pmceid2     "p15, 0" "c9, c14, 4"
    Pmceid3     "p15, 0" "c9, c14, 5"
    Pmxevcntcr  "p15, 0" "c9, c15, 0"
    Lpm0        "p15, 0" "c15, c0, 0"
    Lpm1        "p15, 1" "c15, c0, 0"
    Lpm2        "p15, 2" "c15, c0, 0"
    L2lpm       "p15, 3" "c15, c2, 0"
    Vlpm        "p10, 7" "c11, c0, 0"
    Pmresr0     "p15, 1" "c9, c15, 0"
    Pmresr1     "p15, 1" "c9, c15, 1"
    Pmresr2     "p15, 1" "c9, c15, 2"
}
