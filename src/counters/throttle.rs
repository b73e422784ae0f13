// SPDX-License-Identifier: GPL-2.0-only

//! Telling when overflow interrupts have become a storm.

/// The interrupts in one measurement.
const WINDOW: u8 = 32;
/// So many bad windows in a row make a storm. One may be a slow handler's bad luck.
const STRIKES: u8 = 3;
/// Interrupts closer together than this are too many on any machine.
const CLOSEST_NS: u64 = 4_000;
/// The handler may take one part in this many. Entry, exit and perf take several more.
const SHARE: u64 = 8;

#[derive(Default)]
pub(crate) struct Throttle {
    seen: u8,
    strikes: u8,
    window_start: u64,
}

impl Throttle {
    /// Called at the end of a handler that began at `began`. Returns whether this is a storm.
    #[inline]
    pub(crate) fn is_storm(&mut self, began: u64, now: impl FnOnce() -> u64) -> bool {
        self.seen += 1;
        if self.seen < WINDOW {
            return false;
        }
        self.seen = 0;
        let cost = now().saturating_sub(began);
        let elapsed = began.saturating_sub(core::mem::replace(&mut self.window_start, began));
        let spacing = cost.saturating_mul(SHARE).max(CLOSEST_NS);
        self.strikes = if elapsed / u64::from(WINDOW) < spacing {
            self.strikes + 1
        } else {
            0
        };
        let storm = self.strikes == STRIKES;
        if storm {
            self.strikes = 0;
        }
        storm
    }
}
