// SPDX-License-Identifier: GPL-2.0-only

//! The PMU's registers in AArch64.

use core::arch::asm;

use super::registers::{
    Register,
    Registers,
    CYCLES,
    INSTRUCTIONS, //
};
use crate::os::cpu::Here;

macro_rules! mrs {
    ($($name:tt)*) => {{
        let value: usize;
        // SAFETY: Reading a PMU or ID register touches no memory.
        unsafe {
            asm!(
                concat!("mrs {}, ", $($name)*),
                out(reg) value,
                options(nomem, nostack, preserves_flags),
            );
        }
        value
    }};
}

macro_rules! msr {
    ($name:literal, $value:ident) => {
        // SAFETY: These registers steer only this CPU's PMU.
        unsafe {
            asm!(concat!("msr ", $name, ", {}"), in(reg) $value, options(nostack, preserves_flags))
        }
    };
}

macro_rules! registers {
    (ids { $($id:ident $id_name:literal)* } others { $($register:ident $name:literal)* }
     counters { $($n:literal)* }) => {
        impl Registers for &Here {
            const AARCH64: bool = true;

            #[inline(always)]
            fn read(self, register: Register) -> usize {
                match register {
                    $(Register::$id => mrs!($id_name),)*
                    $(Register::$register => mrs!($name),)*
                    _ => 0,
                }
            }

            #[inline(always)]
            fn write(self, register: Register, value: usize) {
                match register {
                    $(Register::$register => msr!($name, value),)*
                    Register::Pmswinc => msr!("pmswinc_el0", value),
                    _ => {}
                }
            }

            #[inline(always)]
            fn isb(self) {
                // SAFETY: A barrier changes no state.
                unsafe { asm!("isb", options(nostack, preserves_flags)) }
            }

            /// Naming the counter in the instruction needs no selector and no barrier.
            #[inline(always)]
            fn count(self, counter: usize) -> usize {
                match counter {
                    $($n => mrs!("pmevcntr", $n, "_el0"),)*
                    CYCLES => self.read(Register::Pmccntr),
                    INSTRUCTIONS => self.read(Register::Pmicntr),
                    _ => 0,
                }
            }
        }
    };
}

registers! {
    ids {
        Midr "midr_el1"
        Dfr0 "id_aa64dfr0_el1"
        Pmceid0 "pmceid0_el0"
        Pmceid1 "pmceid1_el0"
    }
    others {
        Pmcr "pmcr_el0"
        Pmcntenset "pmcntenset_el0"
        Pmcntenclr "pmcntenclr_el0"
        Pmintenset "pmintenset_el1"
        Pmintenclr "pmintenclr_el1"
        Pmovsr "pmovsclr_el0"
        Pmselr "pmselr_el0"
        Pmxevtyper "pmxevtyper_el0"
        Pmxevcntr "pmxevcntr_el0"
        Pmccntr "pmccntr_el0"
        Pmuserenr "pmuserenr_el0"
        Pmicntr "s3_3_c9_c4_0"
        Pmicfiltr "s3_3_c9_c6_0"
    }
    counters { 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 }
}
