// SPDX-License-Identifier: GPL-2.0-only

//! The kernel API's counters, against a counter that is really started, stopped and set.

use crate::{for_seeds, tally::Tally};

#[test]
fn a_tally_acts_as_a_real_counter() {
    for_seeds(200, |random| {
        let (mut tally, mut total) = (Tally::default(), 0u64);
        // The real one has a low half that overflows, and a carry.
        let (mut low, mut high, mut flag, mut owed, mut known) = (0u32, 0u32, false, false, true);
        for _ in 0..200 {
            let (events, gap) = (random.u32(..) >> random.u32(..32), random.u8(..) < 8);
            total += u64::from(events);
            let alarm_came = tally.alarm().is_some_and(|alarm| total >= alarm);
            tally.settle(total, gap);
            if tally.counting && gap {
                known = false;
            } else if tally.counting {
                let wrapped;
                (low, wrapped) = low.overflowing_add(events);
                high = high.wrapping_add(wrapped.into());
                flag |= wrapped;
                owed |= wrapped && tally.interrupts;
                assert_eq!(alarm_came, wrapped && tally.interrupts);
            }
            let count = (u64::from(high) << 32) | u64::from(low);
            assert_eq!(tally.exact(tally.count), known.then_some(count));
            assert_eq!((tally.overflowed, tally.pending), (flag, owed));

            match random.u8(..8) {
                0 => tally.counting = random.bool(),
                1 => {
                    tally.set_interrupt(random.bool());
                    owed &= tally.interrupts;
                }
                2 => {
                    tally.clear_overflow();
                    (flag, owed) = (false, false);
                }
                3 => {
                    (low, high, known) = (!random.u32(..99), random.u32(..2).wrapping_neg(), true);
                    tally.set((u64::from(high) << 32) | u64::from(low));
                }
                _ => {}
            }
        }
    });
}
