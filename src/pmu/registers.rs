// SPDX-License-Identifier: GPL-2.0-only

//! The registers of a core's PMU, whichever instruction set reaches them.

/// A set of counters: bit `n` is hardware counter `n`.
pub(crate) type Mask = usize;

/// The counters of a mask, from the lowest up.
#[inline(always)]
pub(crate) fn members(mut mask: Mask) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lowest)
    })
}

/// The cycle counter's number.
pub(crate) const CYCLES: usize = 31;
/// The number of PMUv3.9's instruction counter, which perf may hand out.
pub(crate) const INSTRUCTIONS: usize = 32;

/// Registers, named as in Arm's and Qualcomm's sources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code)] // Each instruction set lacks some.
pub(crate) enum Register {
    Midr,
    /// `ID_DFR0` or `ID_AA64DFR0_EL1`.
    Dfr0,
    Pmcr,
    Pmcntenset,
    Pmcntenclr,
    Pmintenset,
    Pmintenclr,
    Pmovsr,
    Pmswinc,
    Pmselr,
    Pmxevtyper,
    Pmxevcntr,
    Pmccntr,
    Pmuserenr,
    Pmceid0,
    Pmceid1,
    // AArch32 only.
    Pmceid2,
    Pmceid3,
    Cpacr,
    Fpexc,
    // AArch64 only.
    Pmicntr,
    Pmicfiltr,
    // Scorpion and Krait only.
    Pmxevcntcr,
    Lpm0,
    Lpm1,
    Lpm2,
    L2lpm,
    /// Krait calls it `VPMRESR0`.
    Vlpm,
    Pmresr0,
    Pmresr1,
    Pmresr2,
}

/// Access to the registers of one CPU, with interrupts off.
///
/// Touching a register that the core lacks traps, so callers go by its `Pmu`.
pub(crate) trait Registers: Copy {
    /// Whether this is AArch64, where registers have 64 bits.
    const AARCH64: bool;

    fn read(self, register: Register) -> usize;

    fn write(self, register: Register, value: usize);

    /// Makes earlier register writes take effect.
    fn isb(self);

    /// Reads a counter.
    #[inline(always)]
    fn count(self, counter: usize) -> usize {
        if counter == CYCLES {
            return self.read(Register::Pmccntr);
        }
        self.select(counter);
        self.read(Register::Pmxevcntr)
    }

    /// Points `PMXEVTYPER`, `PMXEVCNTR` and `PMXEVCNTCR` at a counter.
    #[inline(always)]
    fn select(self, counter: usize) {
        self.write(Register::Pmselr, counter);
        self.isb();
    }
}
