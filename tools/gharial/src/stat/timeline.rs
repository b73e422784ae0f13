// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Lines the CPUs' ticks up into the rows of `-I`.
//!
//! Boundary `n` is `n` periods after the start. A row ends only at a boundary that every CPU has
//! a sample for, so a skipped tick makes one longer row rather than a wrong one.

use std::collections::VecDeque;

use gharial_capture::abi::{Kind, Reason};
use gharial_capture::{Check, End, Interval};

use crate::counts::{Gap, Tally};

/// What a stream counted up to a point where it can be cut.
struct Piece {
    /// The times of the first and last boundaries that the cut serves; many while it is offline.
    first_ns: u64,
    last_ns: u64,
    end_ns: u64,
    tally: Tally,
}

struct Lane {
    pieces: VecDeque<Piece>,
    open: Tally,
    /// The boundary that `open` runs towards.
    next_ns: u64,
}

pub struct Timeline {
    start_ns: u64,
    period_ns: u64,
    /// Leave out what no followed task did.
    followed_only: bool,
    events: usize,
    lanes: Vec<Lane>,
    /// The row that is being gathered, a tally for each lane, and the boundary that may end it.
    row: Vec<Tally>,
    row_ns: u64,
    spare: Vec<Tally>,
    /// The time of the latest layout.
    pub end_ns: u64,
}

/// A boundary that no capture reaches.
const NEVER: u64 = u64::MAX / 2;

impl Timeline {
    /// With no period, there is only the last row.
    pub fn new(
        lanes: usize,
        events: usize,
        start_ns: u64,
        period_ns: Option<u64>,
        followed_only: bool,
    ) -> Self {
        let period_ns = period_ns.unwrap_or(NEVER);
        let mut timeline = Self {
            start_ns,
            period_ns,
            followed_only,
            events,
            lanes: Vec::from_iter((0..lanes).map(|_| Lane {
                pieces: VecDeque::new(),
                open: Tally::new(events),
                next_ns: start_ns,
            })),
            row: vec![Tally::new(events); lanes],
            row_ns: start_ns + period_ns,
            spare: Vec::new(),
            end_ns: start_ns,
        };
        // A CPU is offline until its first layout.
        (0..lanes).for_each(|lane| timeline.cut(lane, start_ns, u64::MAX, start_ns));
        timeline
    }

    /// The boundary that the next row waits for.
    pub fn due_ns(&self) -> u64 {
        self.row_ns
    }

    fn boundary_before(&self, time_ns: u64) -> u64 {
        time_ns - time_ns.saturating_sub(self.start_ns) % self.period_ns
    }

    #[inline]
    fn cut(&mut self, lane: usize, first_ns: u64, last_ns: u64, end_ns: u64) {
        let fresh = self.spare.pop().unwrap_or_else(|| Tally::new(self.events));
        let lane = &mut self.lanes[lane];
        let tally = std::mem::replace(&mut lane.open, fresh);
        lane.pieces.push_back(Piece {
            first_ns,
            last_ns,
            end_ns,
            tally,
        });
    }

    #[inline]
    pub fn add(&mut self, lane: usize, interval: &Interval, event: impl Fn(u16) -> Option<usize>) {
        let Lane { open, next_ns, .. } = &mut self.lanes[lane];
        if !self.followed_only || interval.followed {
            open.add(interval, event);
        } else if interval.owner().is_none() {
            open.spoil(Gap::Lost);
        }
        if interval.end == End::Sample(Kind::Tick) && interval.end_ns >= *next_ns {
            let boundary = match interval.end_ns - *next_ns < self.period_ns {
                true => *next_ns,
                false => self.boundary_before(interval.end_ns),
            };
            self.lanes[lane].next_ns = boundary + self.period_ns;
            self.cut(lane, boundary, boundary, interval.end_ns);
        }
    }

    pub fn check(&mut self, lane: usize, check: &Check) {
        self.end_ns = self.end_ns.max(check.time_ns);
        let boundary = self.boundary_before(check.time_ns);
        let Lane {
            pieces, next_ns, ..
        } = &mut self.lanes[lane];
        let offline = pieces.back_mut().filter(|piece| piece.last_ns == u64::MAX);
        match (offline, check.reason) {
            (Some(_), Reason::Offline | Reason::Stop) => {}
            (Some(piece), _) => (piece.last_ns, *next_ns) = (boundary, boundary + self.period_ns),
            // With no rows to release them, pieces would pile up.
            (None, Reason::Offline) if self.period_ns != NEVER => {
                self.cut(lane, boundary + self.period_ns, u64::MAX, check.time_ns);
            }
            (None, _) => {}
        }
    }

    /// Hands over each whole row that ends by `now_ns`, with its time since the start.
    pub fn rows(&mut self, now_ns: u64, mut take: impl FnMut(u64, &[Tally])) {
        'row: while self.row_ns <= now_ns {
            let mut end_ns = self.row_ns;
            for (lane, tally) in self.lanes.iter_mut().zip(&mut self.row) {
                while lane
                    .pieces
                    .front()
                    .is_some_and(|piece| piece.last_ns < self.row_ns)
                {
                    let mut piece = lane.pieces.pop_front().expect("it has a front");
                    gather(tally, &mut piece.tally);
                    self.spare.push(piece.tally);
                }
                let Some(piece) = lane.pieces.front() else {
                    return;
                };
                if piece.first_ns > self.row_ns {
                    self.row_ns = piece.first_ns;
                    continue 'row;
                }
                end_ns = end_ns.max(piece.end_ns);
            }
            for (lane, tally) in self.lanes.iter_mut().zip(&mut self.row) {
                gather(tally, &mut lane.pieces[0].tally);
                if lane.pieces[0].last_ns == self.row_ns {
                    self.spare
                        .extend(lane.pieces.pop_front().map(|piece| piece.tally));
                }
            }
            take(end_ns - self.start_ns, &self.row);
            self.row.iter_mut().for_each(Tally::clear);
            self.row_ns += self.period_ns;
        }
    }

    /// All that no row has had.
    pub fn rest(mut self) -> Vec<Tally> {
        for (lane, tally) in self.lanes.iter().zip(&mut self.row) {
            lane.pieces
                .iter()
                .for_each(|piece| tally.merge(&piece.tally));
            tally.merge(&lane.open);
        }
        self.row
    }
}

/// Moves `from` into `to`.
#[inline]
fn gather(to: &mut Tally, from: &mut Tally) {
    if to.is_clear() {
        std::mem::swap(to, from);
    } else {
        to.merge(from);
        from.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::counts::{tick, Reading};

    const START: u64 = 12_345;
    const PERIOD: u64 = 100;

    fn check(time_ns: u64, reason: Reason) -> Check {
        Check {
            stream: 0,
            time_ns,
            reason,
            generation: 0,
            tick_ns: 0,
            lost: 0,
            skipped: 0,
            throttled: 0,
        }
    }

    /// Each CPU counts one event a nanosecond, and at random skips ticks and goes offline.
    #[test]
    fn each_row_holds_exactly_its_own_time() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let lanes = random.usize(1..4);
            let mut timeline = Timeline::new(lanes, 1, START, Some(PERIOD), false);
            let mut since = vec![None; lanes];
            let (mut total, mut shown) = (0, 0);
            let (mut wanted, mut got) = (Vec::new(), Vec::new());
            let mut take =
                |time, row: &[Tally]| got.push((time, Reading::of(0, row).count.unwrap()));
            for step in 1..60 {
                let (middle, boundary) = (START + step * PERIOD - 40, START + step * PERIOD);
                let mut all_sampled = true;
                for (lane, since) in since.iter_mut().enumerate() {
                    let flip = random.u8(..8) == 0;
                    match *since {
                        None if flip => {
                            timeline.check(lane, &check(middle, Reason::Online));
                            *since = Some(middle);
                        }
                        Some(start) if flip => {
                            let (delta, end) = (middle - start, End::Layout(Reason::Offline));
                            timeline.add(
                                lane,
                                &Interval {
                                    end,
                                    ..tick(start, middle, &delta)
                                },
                                |_| Some(0),
                            );
                            timeline.check(lane, &check(middle, Reason::Offline));
                            (total, *since) = (total + delta, None);
                        }
                        _ => {}
                    }
                    match *since {
                        Some(_) if random.u8(..6) == 0 => all_sampled = false,
                        Some(start) => {
                            timeline.add(lane, &tick(start, boundary, &(boundary - start)), |_| {
                                Some(0)
                            });
                            (total, *since) = (total + boundary - start, Some(boundary));
                        }
                        None => {}
                    }
                }
                if all_sampled {
                    wanted.push((step * PERIOD, total - shown));
                    shown = total;
                }
                if random.u8(..10) == 0 || step == 59 {
                    timeline.rows(boundary, &mut take);
                }
            }
            assert_eq!(got, wanted);
            assert_eq!(Reading::of(0, &timeline.rest()).count, Ok(total - shown));
        }
    }
}
