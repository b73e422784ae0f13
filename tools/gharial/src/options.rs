// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The values that options take.

use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{ensure, Context, Result};
use gharial_capture::abi::MAX_TICK_HZ;

use crate::number::grouped;

/// A whole number in a range.
pub fn number(range: RangeInclusive<u32>) -> impl Fn(&str) -> Result<u32> + Clone {
    move |text| {
        let number = text
            .trim()
            .parse()
            .ok()
            .filter(|number| range.contains(number));
        let [low, high] = [range.start(), range.end()].map(|&end| grouped(end.into()));
        number.with_context(|| format!("give a whole number from {low} to {high}, in digits alone"))
    }
}

pub fn pid(text: &str) -> Result<u32> {
    number(1..=1 << 22)(text)
}

/// A time such as `2s` or `1m 30s`. A bare number counts in `unit`.
fn time(text: &str, unit: Duration, range: RangeInclusive<Duration>) -> Result<Duration> {
    let text = text.trim().to_lowercase();
    let time = match text.parse::<f64>() {
        Ok(number) => Duration::try_from_secs_f64(number * unit.as_secs_f64()).ok(),
        Err(_) => humantime::parse_duration(&text).ok(),
    };
    let time = time.context("give a time such as 500us, 20ms or 2s")?;
    let [low, high] = [range.start(), range.end()].map(|&end| humantime::format_duration(end));
    ensure!(range.contains(&time), "give a time from {low} to {high}");
    Ok(time)
}

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// The time between ticks; bare numbers are milliseconds, as in perf.
pub fn interval(text: &str) -> Result<Duration> {
    time(
        text,
        Duration::from_millis(1),
        Duration::from_secs(1) / MAX_TICK_HZ..=DAY,
    )
}

/// A longer time; bare numbers are seconds.
pub fn seconds(text: &str) -> Result<Duration> {
    time(
        text,
        Duration::from_secs(1),
        Duration::from_millis(10)..=DAY,
    )
}

/// A time of `CLOCK_MONOTONIC`, in nanoseconds; bare numbers are seconds, as reports print them.
pub fn moment(text: &str) -> Result<u64> {
    let latest = Duration::from_secs(u64::MAX / 1_000_000_000);
    Ok(time(text, Duration::from_secs(1), Duration::ZERO..=latest)?.as_nanos() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_time_agrees() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..2000 {
            let us = random.u64(5..100_000_000);
            let ms = format!("{}.{:03}", us / 1000, us % 1000);
            for text in [
                format!("{us}us"),
                format!(" {us} US\n"),
                format!("{ms}ms"),
                ms,
            ] {
                assert_eq!(
                    interval(&text).unwrap(),
                    Duration::from_micros(us),
                    "{text}"
                );
            }
            let ns = random.u64(..1 << 50);
            let seconds = format!("{}.{:09}", ns / 1_000_000_000, ns % 1_000_000_000);
            for text in [format!(" {seconds} S\n"), format!("{ns}ns"), seconds] {
                assert_eq!(moment(&text).unwrap(), ns, "{text}");
            }
        }
        assert_eq!(seconds("1.5").unwrap(), seconds("1s 500ms").unwrap());
    }

    #[test]
    fn refuses_junk_and_extremes() {
        for text in [
            "", "0", "-1", "nan", "inf", "1e99", "4us", "2days", "1,5", "fast",
        ] {
            assert!(interval(text).is_err(), "{text}");
            assert!(number(1..=9)(text).is_err(), "{text}");
        }
    }
}
