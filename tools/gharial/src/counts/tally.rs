// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Sums of counts, and estimates from them.

use gharial_capture::{Interval, Missing};

use crate::number::scaled;

/// Why there is no count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    Missing(Missing),
    Lost,
    NoTurn,
}

impl Gap {
    pub fn name(self) -> &'static str {
        match self {
            Self::Missing(missing) => missing.name(),
            Self::Lost => "lost",
            Self::NoTurn => "unscheduled",
        }
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::Missing(missing) => missing.explanation(),
            Self::Lost => "a ring was full, so some counts have no known owner",
            Self::NoTurn => "the time was too short for the event to get a turn on a counter",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cell {
    count: u64,
    /// The time for which the event had no counter.
    absent_ns: u64,
    gap: Option<Gap>,
}

/// Every event's sum over some intervals.
#[derive(Clone, Debug, PartialEq)]
pub struct Tally {
    /// The length of those intervals.
    pub time_ns: u64,
    cells: Box<[Cell]>,
    is_whole: bool,
}

impl Tally {
    pub fn new(events: usize) -> Self {
        Self {
            time_ns: 0,
            cells: vec![Cell::default(); events].into(),
            is_whole: true,
        }
    }

    /// `event` gives the event that a key stands for, which no other of the interval's keys does.
    #[inline(always)]
    pub fn add(&mut self, interval: &Interval, event: impl Fn(u16) -> Option<usize>) {
        self.time_ns += interval.duration_ns();
        let cells = &mut *self.cells;
        let mut absent = cells.len();
        for (&key, delta) in interval.keys.iter().zip(interval.deltas) {
            if let Some(event) = event(key) {
                cells[event].count += delta;
                absent -= 1;
            }
        }
        if absent != 0 || !interval.complete {
            let events = interval.keys.iter().map(move |&key| event(key));
            self.fall_short(interval.duration_ns(), events, interval.missing);
        }
    }

    #[cold]
    fn fall_short(
        &mut self,
        duration_ns: u64,
        events: impl Iterator<Item = Option<usize>>,
        missing: &[Option<Missing>],
    ) {
        self.is_whole = false;
        for cell in &mut self.cells {
            cell.absent_ns += duration_ns;
        }
        for (event, missing) in events.zip(missing) {
            if let Some(cell) = event.map(|event| &mut self.cells[event]) {
                cell.absent_ns -= duration_ns;
                cell.gap = missing.map(Gap::Missing).or(cell.gap);
            }
        }
    }

    /// Marks every count as missing.
    pub fn spoil(&mut self, gap: Gap) {
        self.is_whole = false;
        self.cells.iter_mut().for_each(|cell| cell.gap = Some(gap));
    }

    pub fn is_spoilt(&self) -> bool {
        self.cells.iter().any(|cell| cell.gap == Some(Gap::Lost))
    }

    /// Whether it has every event's count for all of its time.
    #[inline]
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub fn merge(&mut self, other: &Self) {
        self.time_ns += other.time_ns;
        self.is_whole &= other.is_whole;
        for (cell, other) in self.cells.iter_mut().zip(&other.cells) {
            cell.count += other.count;
            cell.absent_ns += other.absent_ns;
            cell.gap = cell.gap.or(other.gap);
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        (self.time_ns, self.is_whole) = (0, true);
        self.cells.fill(Cell::default());
    }
}

/// One event's total.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// Scaled up to `time_ns`.
    pub count: Result<u64, Gap>,
    /// How much of `time_ns` the event had a counter.
    pub counted_ns: u64,
    pub time_ns: u64,
}

impl Reading {
    /// `WHOLE` says that each tally [is whole](Tally::is_whole), which lets the compiler drop all
    /// that deals with estimates and gaps, here and in the callers.
    #[inline(always)]
    pub fn of<'a, const WHOLE: bool>(
        event: usize,
        tallies: impl IntoIterator<Item = &'a Tally>,
    ) -> Self {
        let (mut count, mut absent_ns, mut time_ns, mut gap) = (0, 0, 0, None);
        for tally in tallies {
            let cell = &tally.cells[event];
            count += cell.count;
            absent_ns += cell.absent_ns;
            time_ns += tally.time_ns;
            gap = gap.or(cell.gap);
        }
        if WHOLE {
            (absent_ns, gap) = (0, None);
        }
        let counted_ns = time_ns - absent_ns;
        let count = match gap {
            Some(gap) => Err(gap),
            None if counted_ns == time_ns => Ok(count),
            None if counted_ns == 0 => Err(Gap::NoTurn),
            None => Ok(scaled(count, counted_ns, time_ns)),
        };
        Self {
            count,
            counted_ns,
            time_ns,
        }
    }

    #[inline]
    pub fn is_estimate(&self) -> bool {
        self.counted_ns != self.time_ns
    }

    /// The share of time counted, in hundredths of a percent. An estimate never shows 100%.
    pub fn share(&self) -> u32 {
        match self.is_estimate() {
            true => ((self.counted_ns as f64 * 1e4 / self.time_ns as f64) as u32).min(9999),
            false => 10_000,
        }
    }

    /// The mean of several runs, and its standard error in percent.
    pub fn mean(runs: &[Self]) -> (Self, f64) {
        let average = |sum: u128| ((sum + runs.len() as u128 / 2) / runs.len() as u128) as u64;
        let sum = |field: fn(&Self) -> u64| runs.iter().map(|run| u128::from(field(run))).sum();
        let counts: Result<Vec<u64>, Gap> = runs.iter().map(|run| run.count).collect();
        let time_ns = average(sum(|run| run.time_ns));
        // Rounded up, so that an estimate stays one.
        let uncounted: u128 = sum(|run| run.time_ns - run.counted_ns);
        let mean = Self {
            count: counts
                .clone()
                .map(|counts| average(counts.into_iter().map(u128::from).sum())),
            counted_ns: time_ns.saturating_sub(uncounted.div_ceil(runs.len() as u128) as u64),
            time_ns,
        };
        (mean, spread(&counts.unwrap_or_default()))
    }
}

/// The standard error of the mean, as a percentage of the mean. perf shows the same.
pub fn spread(values: &[u64]) -> f64 {
    let n = values.len() as f64;
    let mean = values.iter().map(|&value| value as f64).sum::<f64>() / n;
    if values.len() < 2 || mean == 0.0 {
        return 0.0;
    }
    let squares: f64 = values
        .iter()
        .map(|&value| (value as f64 - mean).powi(2))
        .sum();
    (squares / (n - 1.0) / n).sqrt() / mean * 100.0
}

#[cfg(test)]
pub mod tests {
    use gharial_capture::abi::Kind;
    use gharial_capture::{Attribution, End};

    use super::*;

    /// A tick's interval with one exact column, whose key is 0.
    pub fn tick(start_ns: u64, end_ns: u64, delta: &u64) -> Interval<'_> {
        Interval {
            stream: 0,
            start_ns,
            end_ns,
            end: End::Sample(Kind::Tick),
            attribution: Attribution::Bus,
            followed: false,
            hit: None,
            pc: None,
            overflow_key: None,
            keys: &[0],
            deltas: std::slice::from_ref(delta),
            missing: &[None],
            complete: true,
        }
    }

    #[test]
    fn a_steady_rate_is_recovered_and_marked() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..500 {
            let rates = [random.u64(..5), random.u64(..5)];
            let mut tally = Tally::new(2);
            let mut turns = [0, 0];
            for _ in 0..random.u32(1..6) {
                let (event, time) = (random.usize(..2), random.u64(1..1 << 36));
                tally.add(&tick(0, time, &(time * rates[event])), |_| Some(event));
                turns[event] += 1;
            }
            for event in 0..2 {
                let reading = Reading::of::<false>(event, [&tally]);
                let wanted = Some(rates[event] * tally.time_ns).filter(|_| turns[event] > 0);
                assert_eq!(reading.count, wanted.ok_or(Gap::NoTurn));
                assert_eq!(reading.share() == 10_000, turns[1 - event] == 0);
                assert!(!tally.is_whole());
            }
        }
    }

    #[test]
    fn one_gap_spoils_its_event_alone() {
        let (mut good, mut bad) = (Tally::new(2), Tally::new(2));
        let both = Interval {
            keys: &[0, 1],
            deltas: &[3, 4],
            missing: &[None; 2],
            ..tick(0, 9, &0)
        };
        let late = Interval {
            missing: &[Some(Missing::Late), None],
            complete: false,
            ..both
        };
        good.add(&both, |key| Some(key.into()));
        bad.add(&late, |key| Some(key.into()));
        assert!(good.is_whole() && !bad.is_whole());
        assert_eq!(
            Reading::of::<true>(1, [&good]),
            Reading::of::<false>(1, [&good])
        );
        good.merge(&bad);
        assert_eq!(
            Reading::of::<false>(0, [&good]).count,
            Err(Gap::Missing(Missing::Late))
        );
        assert_eq!(Reading::of::<false>(1, [&good]).count, Ok(8));
    }

    #[test]
    fn a_mean_keeps_every_mark() {
        let run = |count, counted_ns| Reading {
            count,
            counted_ns,
            time_ns: 100,
        };
        let (mean, spread) = Reading::mean(&[run(Ok(90), 100), run(Ok(110), 99)]);
        assert_eq!((mean.count, mean.is_estimate()), (Ok(100), true));
        assert!((spread - 10.0).abs() < 1e-9);
        let (mean, _) = Reading::mean(&[run(Ok(90), 100), run(Err(Gap::Lost), 100)]);
        assert_eq!(mean.count, Err(Gap::Lost));
    }
}
