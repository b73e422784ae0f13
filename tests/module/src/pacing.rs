// SPDX-License-Identifier: GPL-2.0-only

//! Ticks, storms and names.

use crate::capture::{names::Names, ticker::Ticker};
use crate::for_seeds;
use crate::throttle::Throttle;

/// Runs ticks that each keep the machine `cost` nanoseconds, half before the handler and half after.
/// Returns the share of the last thousand's time that was left over.
fn run(ticker: &mut Ticker, period: u64, cost: u64) -> f64 {
    let (origin, skipped_before) = (12_345, ticker.skipped);
    let first = ticker.first(origin, 1_000_000).unwrap();
    let (mut due, mut free_at, mut halfway) = (first, 0, 0);
    for tick in 0..2000 {
        assert_eq!((due - origin) % period, 0, "ticks stay on the grid");
        assert_eq!(
            (due - first) / period,
            tick + ticker.skipped - skipped_before
        );
        let now = due.max(free_at) + cost / 2;
        (due, free_at) = (ticker.next(due, now), now + cost / 2);
        assert!(due > now);
        if tick == 999 {
            halfway = free_at;
        }
    }
    1.0 - (1000 * cost) as f64 / (free_at - halfway) as f64
}

#[test]
fn every_tick_is_taken_or_skipped_and_the_machine_keeps_some_time() {
    for_seeds(300, |rng| {
        let (period, cost) = (rng.u32(5_000..100_000), rng.u64(100..300_000));
        let mut ticker = Ticker::new(period);
        assert!(run(&mut ticker, period.into(), cost) > 0.3);
        assert_eq!(ticker.period() > period, cost / 2 >= u64::from(period / 3));
    });
}

#[test]
fn the_rate_comes_back_when_the_trouble_ends() {
    let mut ticker = Ticker::new(5_000);
    run(&mut ticker, 5_000, 50_000);
    assert!(ticker.period() > 50_000);
    (0..100).for_each(|_| ticker.relax());
    ticker.skipped = 0;
    run(&mut ticker, 5_000, 1_000);
    assert_eq!((ticker.period(), ticker.skipped), (5_000, 0));
}

#[test]
fn a_storm_is_judged_by_what_the_handler_costs() {
    let storms = |spacing: u64, cost: u64| {
        let mut throttle = Throttle::default();
        (1..1000).any(|turn| throttle.is_storm(turn * spacing, || turn * spacing + cost))
    };
    assert!(!storms(10_000, 500));
    assert!(storms(3_000, 100));
    assert!(storms(100_000, 30_000));
    assert!(!storms(1_000_000, 30_000));
}

#[test]
fn tasks_with_like_ids_and_names_are_told_apart() {
    let name = |worker: usize| [usize::from_le_bytes(*b"kworker/"), worker];
    let mut names = Names::EMPTY;
    for tid in (64..4096).step_by(64) {
        for worker in 0..256 {
            assert!(names.learn(tid, &name(worker)));
            assert!(!names.learn(tid, &name(worker)));
        }
    }
}
