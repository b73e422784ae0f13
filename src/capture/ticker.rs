// SPDX-License-Identifier: GPL-2.0-only

//! When the next timer sample is due. It backs off from a rate that the machine cannot sustain.

use crate::arithmetic::divide;

/// So many late ticks in a row halve the rate.
const PATIENCE: u8 = 32;
/// So many guard reads with no such trouble double it again.
const CALM: u8 = 10;
/// Backing off ends at this period.
const SLOWEST_NS: u32 = 500_000_000;

pub(crate) struct Ticker {
    /// The period that was asked for; 0 is off.
    asked: u32,
    /// A tick less late than this needs no thought. It is 0 while backed off.
    tolerance: u32,
    /// How often the rate has been halved.
    halvings: u8,
    late_streak: u8,
    calm: u8,
    /// Ticks that were not sampled.
    pub(crate) skipped: u64,
}

impl Ticker {
    pub(crate) fn new(period: u32) -> Self {
        Self {
            asked: period,
            tolerance: period / 3,
            halvings: 0,
            late_streak: 0,
            calm: 0,
            skipped: 0,
        }
    }

    /// The period in force.
    pub(crate) fn period(&self) -> u32 {
        self.asked << self.halvings
    }

    /// The first tick after `now`, on the grid that all CPUs share.
    pub(crate) fn first(&self, origin: u64, now: u64) -> Option<u64> {
        let into_period = divide(now.saturating_sub(origin), self.asked).1;
        (self.asked != 0).then(|| now - into_period + u64::from(self.asked))
    }

    /// The tick after the one that was `due` and came at `now`.
    #[inline(always)]
    pub(crate) fn next(&mut self, due: u64, now: u64) -> u64 {
        if now.wrapping_sub(due) < self.tolerance.into() {
            self.late_streak = 0;
            due.wrapping_add(self.asked.into())
        } else {
            self.next_with_care(due, now.saturating_sub(due))
        }
    }

    /// Getting into the handler takes about as long as getting out, so ticks that are always a
    /// third of a period late leave the CPU little time for anything else.
    #[cold]
    fn next_with_care(&mut self, due: u64, late: u64) -> u64 {
        self.late_streak = if late >= (self.period() / 3).into() {
            self.late_streak + 1
        } else {
            0
        };
        if self.late_streak == PATIENCE {
            (self.late_streak, self.calm) = (0, 0);
            if self.period() < SLOWEST_NS {
                self.halvings += 1;
                self.tolerance = 0;
            }
        }
        let steps = (divide(late, self.asked).0 + 1).max(1 << self.halvings);
        self.skipped += steps - 1;
        due + steps * u64::from(self.asked)
    }

    /// Called at each guard read.
    pub(crate) fn relax(&mut self) {
        if self.halvings == 0 {
            return;
        }
        self.calm += 1;
        if self.calm == CALM {
            self.calm = 0;
            self.halvings -= 1;
            if self.halvings == 0 {
                self.tolerance = self.asked / 3;
            }
        }
    }
}
