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

/// Visits the counters of a mask with their columns, until `visit` returns `None`.
///
/// Counters are handed out from 0 up, and most cores have six at most. For those, and for the cycle
/// counter, the number is a constant here, so that reading one needs no dispatch. The others are
/// in `rest`.
#[inline(always)]
fn in_column_order(
    mask: Mask,
    mut rest: Mask,
    mut visit: impl FnMut(usize, usize) -> Option<()>,
) -> Option<()> {
    macro_rules! leading {
        ($($counter:literal)*) => {
            'run: {
                $(
                    if mask & (1 << $counter) == 0 {
                        break 'run $counter;
                    }
                    visit($counter, $counter)?;
                )*
                6
            }
        };
    }
    let mut column = leading!(0 1 2 3 4 5);
    if mask & (1 << CYCLES) != 0 {
        visit(CYCLES, column)?;
        column += 1;
    }
    while rest != 0 {
        visit(rest.trailing_zeros() as usize, column)?;
        (column, rest) = (column + 1, rest & (rest - 1));
    }
    Some(())
}

impl Group {
    /// Notes which hardware counters are in use.
    pub(super) fn set_mask(&mut self, mask: Mask) {
        self.mask = mask;
        self.scattered = mask & !(1 << CYCLES) & (Mask::MAX << mask.trailing_ones().min(6));
    }

    /// The low half of the total on one of our hardware counters.
    #[inline(always)]
    fn low<const LEASED: bool>(&self, here: &Here, index: usize) -> Option<u32> {
        if LEASED {
            self.leases.total(
                index,
                #[inline(always)]
                || here.count(index) as u32,
            )
        } else {
            Some((here.count(index) as u32).wrapping_add(*self.offsets.get(index)?))
        }
    }

    #[inline(always)]
    fn read_as<const LEASED: bool>(
        &self,
        here: &Here,
        columns: &mut [u32; MAX_COLUMNS],
    ) -> Option<()> {
        in_column_order(
            self.mask,
            self.scattered,
            #[inline(always)]
            |index, column| {
                *columns.get_mut(column)? = self.low::<LEASED>(here, index)?;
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
        in_column_order(self.mask, self.scattered, |index, _| {
            visit_on(Some(index));
            Some(())
        });
        visit_on(None);
    }
}
