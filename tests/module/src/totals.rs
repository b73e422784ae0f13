// SPDX-License-Identifier: GPL-2.0-only

//! 64-bit totals from 32-bit readings.

use crate::abi::{Status, GUARD_NS};
use crate::for_seeds;
use crate::total::{Total, Wraps};

/// A counter that gains `gain` in `elapsed` nanoseconds, and is then checked.
fn step(total: &mut Total, raw: &mut u32, gain: u64, elapsed: u64) -> Status {
    let (before, sum) = (*raw, u64::from(*raw) + gain);
    *raw = sum as u32;
    let low = (total.value() + gain) as u32;
    total.advance(
        low,
        Wraps::seen(before as usize, *raw as usize, sum >> 32 != 0),
    );
    total.check(elapsed, Status::Exact)
}

#[test]
fn a_total_is_exact_or_says_that_it_is_not() {
    for_seeds(300, |rng| {
        let (mut total, mut raw, mut truth) = (Total::ZERO, rng.u32(..), 0);
        // From nothing to 30 events a nanosecond.
        let per_microsecond = rng.u64(..30_000) >> rng.u32(..8);
        for turn in 0..100 {
            let late = turn > 0 && rng.u8(..10) == 0;
            let elapsed = if late {
                rng.u64(..10_000_000_000) >> rng.u32(..6)
            } else {
                GUARD_NS
            };
            let gain = elapsed / 1000 * per_microsecond;
            match step(&mut total, &mut raw, gain, elapsed) {
                Status::Exact => truth += gain,
                status => assert!(late && status == Status::Late),
            }
            assert_eq!(total.value(), truth);
        }
    });
}

#[test]
fn a_counter_that_goes_back_has_been_tampered_with() {
    let mut total = Total::ZERO;
    step(&mut total, &mut 0x8000_0000, 500, GUARD_NS);
    total.advance(77, Wraps::seen(0x8000_01f4, 3, false));
    assert_eq!(total.check(GUARD_NS, Status::Exact), Status::Tampered);
    assert_eq!(
        step(&mut total, &mut 0x8000_0000, 20, GUARD_NS),
        Status::Exact
    );
    assert_eq!(
        (total.value(), total.gap, total.unreported),
        (520, Status::Tampered, Status::Tampered)
    );
}

#[test]
fn only_a_write_outruns_the_clock() {
    for_seeds(300, |rng| {
        let (mut total, elapsed) = (Total::ZERO, rng.u64(..=GUARD_NS));
        let (megahertz, held_up) = (rng.u64(..6_000), rng.u64(..40_000_000));
        total.advance(((elapsed + held_up) * megahertz / 1000) as u32, Wraps::None);
        assert!(!total.outran_the_clock(elapsed));
        total.advance(rng.u32(0x4000_0000..), Wraps::None);
        assert!(total.outran_the_clock(elapsed));
    });
}
