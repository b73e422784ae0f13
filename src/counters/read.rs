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
        members,
        Mask,
        Registers,
        CYCLES, //
    }, //
};

/// How many counters, from 0 up, are read with no loop. They are handed out in that order, and few
/// cores have more. As a type, it needs no check of its bounds.
#[derive(Clone, Copy, Default)]
enum Run {
    #[default]
    Zero,
    One,
    Two,
    Three,
    Four,
    Five,
    Six,
}

/// A group's hardware counters, laid out to be read. Columns are in the order of their numbers.
#[derive(Clone, Copy, Default)]
pub(super) struct Order {
    leading: Run,
    /// The counters after that run.
    rest: Mask,
    /// The columns, with those of counters that have no hardware.
    columns: u8,
}

impl Group {
    /// Notes which hardware counters are in use.
    pub(super) fn set_mask(&mut self, mask: Mask) {
        let leading = match mask.trailing_ones() {
            0 => Run::Zero,
            1 => Run::One,
            2 => Run::Two,
            3 => Run::Three,
            4 => Run::Four,
            5 => Run::Five,
            _ => Run::Six,
        };
        self.mask = mask;
        self.order = Order {
            leading,
            rest: mask & (Mask::MAX << leading as u32),
            columns: self.len() as u8,
        };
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

    /// Most counters' numbers are constants here, so that reading one needs no dispatch.
    #[inline(always)]
    fn read_as<const LEASED: bool>(
        &self,
        here: &Here,
        columns: &mut [u32; MAX_COLUMNS],
    ) -> Option<()> {
        let leading = self.order.leading as usize;
        macro_rules! run {
            ($($counter:literal)*) => {
                $(if leading > $counter {
                    columns[$counter] = self.low::<LEASED>(here, $counter)?;
                })*
            };
        }
        // Going backwards, the length is tested only until the first counter is found.
        run!(5 4 3);
        if leading > 0 {
            run!(2 1 0);
        }
        if self.order.rest == 1 << CYCLES {
            columns[leading] = self.low::<LEASED>(here, CYCLES)?;
        } else if self.order.rest != 0 {
            self.read_rest::<LEASED>(here, &mut columns[leading..])?;
        }
        Some(())
    }

    #[cold]
    #[inline(never)]
    fn read_rest<const LEASED: bool>(&self, here: &Here, columns: &mut [u32]) -> Option<()> {
        for (column, index) in columns.iter_mut().zip(members(self.order.rest)) {
            *column = self.low::<LEASED>(here, index)?;
        }
        Some(())
    }

    /// Writes the low half of each total, in the order of [`Self::for_each_column`], and returns
    /// how many there are. Those that have no counter are skipped. Fails if perf has moved a lease
    /// since the last check.
    #[inline(always)]
    pub(crate) fn read(&self, here: &Here, columns: &mut [u32; MAX_COLUMNS]) -> Option<u8> {
        if self.leased {
            self.read_as::<true>(here, columns)?;
        } else {
            self.read_as::<false>(here, columns)?;
        }
        Some(self.order.columns)
    }

    /// Visits the totals in column order, which holds until the next check.
    pub(crate) fn for_each_column(&mut self, mut visit: impl FnMut(&Spec, &mut Total)) {
        for index in Iterator::chain(members(self.mask).map(Some), [None]) {
            for counter in self.counters.iter_mut().filter(|it| it.index == index) {
                visit(&counter.spec, &mut counter.total);
            }
        }
    }
}
