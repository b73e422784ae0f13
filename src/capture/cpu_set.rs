// SPDX-License-Identifier: GPL-2.0-only

//! A set of CPUs, as a request has it.

use core::fmt;

use crate::abi::MAX_CPUS;

pub(crate) type CpuSet = [u32; MAX_CPUS / 32];

pub(crate) const EMPTY: CpuSet = [0; MAX_CPUS / 32];

pub(crate) fn contains(set: &CpuSet, cpu: u32) -> bool {
    set.get(cpu as usize / 32)
        .is_some_and(|word| (word >> (cpu % 32)) & 1 == 1)
}

pub(crate) fn insert(set: &mut CpuSet, cpu: u32) {
    if let Some(word) = set.get_mut(cpu as usize / 32) {
        *word |= 1 << (cpu % 32);
    }
}

pub(crate) fn members(set: &CpuSet) -> impl Iterator<Item = u32> + '_ {
    let end = set
        .iter()
        .rposition(|&word| word != 0)
        .map_or(0, |last| (last as u32 + 1) * 32);
    (0..end).filter(|&cpu| contains(set, cpu))
}

/// Prints rising numbers as a list such as `0-2,5`.
pub(crate) fn write_list(out: &mut dyn fmt::Write, cpus: impl Iterator<Item = u32>) -> fmt::Result {
    let mut cpus = cpus.peekable();
    while let Some(first) = cpus.next() {
        let mut last = first;
        while cpus.next_if_eq(&(last + 1)).is_some() {
            last += 1;
        }
        write!(out, "{first}")?;
        if last > first {
            write!(out, "-{last}")?;
        }
        if cpus.peek().is_some() {
            out.write_char(',')?;
        }
    }
    Ok(())
}
