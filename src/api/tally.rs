// SPDX-License-Identifier: GPL-2.0-only

//! A counter that can be started, stopped and set, made from a total that runs free.

/// The flag is raised each time that the count passes a multiple of this.
const WRAP: u64 = 1 << 32;

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    /// The count when the total was `total`.
    pub(crate) count: u64,
    pub(crate) total: u64,
    /// Whether it is started and its claim is enabled.
    pub(crate) counting: bool,
    /// Whether it has counted through a gap since it was last set.
    pub(crate) spoiled: bool,
    /// Whether its interrupt is on.
    pub(crate) interrupts: bool,
    /// Its overflow flag.
    pub(crate) overflowed: bool,
    /// Whether the callback has yet to hear of that.
    pub(crate) pending: bool,
}

impl Tally {
    /// The count of a counting tally, at a later total.
    #[inline(always)]
    pub(crate) fn at(&self, total: u64) -> u64 {
        self.count.wrapping_add(total.wrapping_sub(self.total))
    }

    /// Moves on to a checked total. Across a gap, totals say nothing.
    pub(crate) fn settle(&mut self, total: u64, gap: bool) {
        if self.counting && gap {
            self.spoiled = true;
        } else if self.counting {
            let count = self.at(total);
            if (count ^ self.count) >= WRAP {
                self.overflowed = true;
                self.pending |= self.interrupts;
            }
            self.count = count;
        }
        self.total = total;
    }

    /// The total at which the callback is next due.
    pub(crate) fn alarm(&self) -> Option<u64> {
        (self.counting && self.interrupts)
            .then(|| self.total.wrapping_add(WRAP - (self.count & (WRAP - 1))))
    }

    /// `value`, unless the count has a gap.
    pub(crate) fn exact<T>(&self, value: T) -> Option<T> {
        (!self.spoiled).then_some(value)
    }

    pub(crate) fn set(&mut self, count: u64) {
        (self.count, self.spoiled) = (count, false);
    }

    /// An overflow from before the interrupt was turned on never calls back.
    pub(crate) fn set_interrupt(&mut self, on: bool) {
        self.interrupts = on;
        self.pending &= on;
    }

    pub(crate) fn clear_overflow(&mut self) {
        (self.overflowed, self.pending) = (false, false);
    }
}
