// SPDX-License-Identifier: GPL-2.0-only

//! A 64-bit total kept from 32-bit readings, and the verdict on whether it is exact.

use crate::abi::{
    Status,
    GUARD_NS, //
};

/// A counter that adds one a cycle cannot wrap twice in this time, up to 4.29 GHz.
const SAFE_NS: u64 = 1_000_000_000;
/// Nor can one that adds 32 a nanosecond in this.
const SAFE_FAST_NS: u64 = GUARD_NS / 3 * 4;
/// A counter that gained this much between two checks adds more than one a cycle.
const FAST_GAIN: u64 = 1 << 29;
/// No core's clock is this fast.
const MOST_CYCLES_PER_NS: u64 = 8;
/// The cycles for which a hypervisor may hold a CPU up between reading the time and a counter.
const HELD_UP_CYCLES: u64 = 1 << 28;
/// Samples keep 32 bits of the time.
const LONGEST_NS: u64 = 4_000_000_000;

/// What was seen of a counter's wraps between two checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wraps {
    None,
    /// It may have wrapped, and one flag cannot say how often.
    Some,
    /// It went all the way round between two readings.
    Lapped,
    /// It went back without wrapping, so someone wrote to it.
    Rewound,
}

impl Wraps {
    /// Judges by a counter's last and present readings, and its overflow flag.
    pub(crate) fn seen(before: usize, now: usize, flag: bool) -> Self {
        match (now < before, flag) {
            (false, false) => Self::None,
            (true, true) => Self::Some,
            (false, true) => Self::Lapped,
            (true, false) => Self::Rewound,
        }
    }
}

/// The events counted, less those of any interval that failed its check.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Total {
    value: u64,
    checked: u64,
    wraps: Wraps,
    fast: bool,
    /// The first gap since the holder last took it.
    pub(crate) unreported: Status,
    /// The first gap of all.
    pub(crate) gap: Status,
}

impl Total {
    pub(crate) const ZERO: Self = Self {
        value: 0,
        checked: 0,
        wraps: Wraps::None,
        fast: false,
        unreported: Status::Exact,
        gap: Status::Exact,
    };

    /// As of the last reading.
    #[inline]
    pub(crate) fn value(&self) -> u64 {
        self.value
    }

    /// As of the last check.
    pub(crate) fn checked(&self) -> u64 {
        self.checked
    }

    /// The total whose low half is `low`, less than a wrap after the last reading.
    #[inline]
    pub(crate) fn extend(&self, low: u32) -> u64 {
        self.value
            .wrapping_add(low.wrapping_sub(self.value as u32).into())
    }

    /// Takes a reading.
    #[inline]
    pub(crate) fn advance(&mut self, low: u32, wraps: Wraps) {
        self.value = self.extend(low);
        self.wraps = self.wraps.max(wraps);
    }

    pub(crate) fn was_rewound(&self) -> bool {
        self.wraps == Wraps::Rewound
    }

    /// Whether it has gained more since the last check than any core has cycles in that time.
    pub(crate) fn outran_the_clock(&self, elapsed: u64) -> bool {
        let gain = self.value.wrapping_sub(self.checked);
        gain.saturating_sub(HELD_UP_CYCLES) / MOST_CYCLES_PER_NS > elapsed
    }

    /// Judges the `elapsed` nanoseconds since the last check, of which the holder's own verdict is
    /// `found`. If they fail, their events are taken out.
    pub(crate) fn check(&mut self, elapsed: u64, found: Status) -> Status {
        let gain = self.value.wrapping_sub(self.checked);
        let safe = match self.wraps {
            Wraps::None => LONGEST_NS,
            Wraps::Some if self.fast => SAFE_FAST_NS,
            Wraps::Some => SAFE_NS,
            Wraps::Lapped | Wraps::Rewound => 0,
        };
        let status = match found {
            Status::Exact if self.was_rewound() => Status::Tampered,
            Status::Exact if elapsed >= safe || gain > u32::MAX.into() => Status::Late,
            found => found,
        };
        self.wraps = Wraps::None;
        if status == Status::Exact {
            // A short interval is no evidence that the counter has slowed down.
            if gain >= FAST_GAIN || elapsed >= GUARD_NS / 2 {
                self.fast = gain >= FAST_GAIN && gain > elapsed.saturating_mul(4);
            }
            self.checked = self.value;
        } else {
            self.value = self.checked;
            for first in [&mut self.unreported, &mut self.gap] {
                if *first == Status::Exact {
                    *first = status;
                }
            }
        }
        status
    }
}
