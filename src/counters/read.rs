// SPDX-License-Identifier: GPL-2.0-only

//! Reading a whole group: the hot path.

use super::{
    group::{
        Group,
        Spec, //
    },
    total::Total, //
};
use crate::{
    abi::MAX_COLUMNS,
    os::cpu::Here,
    pmu::registers::{
        Mask,
        Registers,
        CYCLES, //
    }, //
};

/// Most cores have no more event counters than this.
const USUAL: usize = 6;

/// Visits the counters of a mask in column order, until `visit` returns `None`.
///
/// For the usual counters the number is a constant, so the register is named in the instruction.
#[inline(always)]
fn in_column_order(mask: Mask, mut visit: impl FnMut(usize) -> Option<()>) -> Option<()> {
    macro_rules! unrolled {
        ($($counter:expr),*) => {$(
            if mask & (1 << $counter) != 0 {
                visit($counter)?;
            }
        )*};
    }
    unrolled!(CYCLES, 0, 1, 2, 3, 4, USUAL - 1);
    let mut rest = mask & !(1 << CYCLES) & !((1 << USUAL) - 1);
    while rest != 0 {
        visit(rest.trailing_zeros() as usize)?;
        rest &= rest - 1;
    }
    Some(())
}

impl Group {
    /// The low half of the total on one of our hardware counters.
    #[inline(always)]
    fn low<const LEASED: bool>(&self, here: &Here, index: usize) -> Option<u32> {
        let raw = || here.count(index) as u32;
        if LEASED {
            self.leases.total(index, raw)
        } else {
            Some(raw().wrapping_add(*self.offsets.get(index)?))
        }
    }

    #[inline(always)]
    fn read_as<const LEASED: bool>(
        &self,
        here: &Here,
        columns: &mut [u32; MAX_COLUMNS],
    ) -> Option<()> {
        let mut columns = columns.iter_mut();
        in_column_order(
            self.mask,
            #[inline(always)]
            |index| {
                *columns.next()? = self.low::<LEASED>(here, index)?;
                Some(())
            },
        )
    }

    /// Writes the low half of each total, in the order of [`Self::for_each_column`], and returns how
    /// many there are. Those that have no counter are skipped. Fails if perf has moved a lease since
    /// the last check.
    #[inline(always)]
    pub(crate) fn read(&self, here: &Here, columns: &mut [u32; MAX_COLUMNS]) -> Option<u8> {
        if self.leased {
            self.read_as::<true>(here, columns)?;
        } else {
            self.read_as::<false>(here, columns)?;
        }
        Some(self.len() as u8)
    }

    /// Visits the totals in column order, which holds until the next check.
    pub(crate) fn for_each_column(&mut self, mut visit: impl FnMut(&Spec, &mut Total)) {
        let counters = &mut self.counters;
        let mut visit_on = |index| {
            for counter in counters.iter_mut().filter(|counter| counter.index == index) {
                visit(&counter.spec, &mut counter.total);
            }
        };
        in_column_order(self.mask, |index| {
            visit_on(Some(index));
            Some(())
        });
        visit_on(None);
    }
}
