// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Lines the CPUs' ticks up into the rows of `-I`.
//!
//! Boundary `n` is `n` periods after the start. A row ends only at a boundary that every CPU has
//! a sample for, so a skipped tick makes one longer row rather than a wrong one.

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
    /// Those from `used` to `filled` wait for a row. The others are clear, and kept for their memory.
    pieces: Vec<Piece>,
    used: usize,
    filled: usize,
    open: Tally,
    /// The boundary that `open` runs towards.
    next_ns: u64,
}

impl Lane {
    /// Makes a piece of what is open.
    #[inline(always)]
    fn cut(&mut self, first_ns: u64, last_ns: u64, end_ns: u64) {
        if self.filled == self.pieces.len() {
            self.grow();
        }
        let piece = &mut self.pieces[self.filled];
        (piece.first_ns, piece.last_ns, piece.end_ns) = (first_ns, last_ns, end_ns);
        std::mem::swap(&mut piece.tally, &mut self.open);
        self.filled += 1;
    }

    #[cold]
    fn grow(&mut self) {
        let mut tally = self.open.clone();
        tally.clear();
        self.pieces.push(Piece {
            first_ns: 0,
            last_ns: 0,
            end_ns: 0,
            tally,
        });
    }

    /// Moves the pieces that wait to the front.
    fn compact(&mut self) {
        let used = std::mem::take(&mut self.used);
        self.filled -= used;
        (0..self.filled).for_each(|place| self.pieces.swap(place, used + place));
    }

    /// The first piece that serves this boundary or a later one, with all before it merged in.
    #[inline(always)]
    fn piece_at(&mut self, boundary_ns: u64) -> Option<&Piece> {
        while self.pieces[self.used..self.filled].first()?.last_ns < boundary_ns {
            let [early, next] = self.pieces[self.used..self.filled].first_chunk_mut()?;
            early.tally.merge(&next.tally);
            next.tally.clear();
            std::mem::swap(&mut early.tally, &mut next.tally);
            self.used += 1;
        }
        self.pieces.get(self.used)
    }
}

pub struct Timeline {
    start_ns: u64,
    period_ns: u64,
    /// Leave out what no followed task did.
    followed_only: bool,
    lanes: Vec<Lane>,
    /// A tally for each lane, clear between rows.
    row: Vec<Tally>,
    /// The boundary that may end the next row.
    row_ns: u64,
    /// The time of the latest layout.
    pub end_ns: u64,
}

/// A boundary that no capture reaches.
const NEVER: u64 = u64::MAX / 2;

fn boundary_before(time_ns: u64, start_ns: u64, period_ns: u64) -> u64 {
    time_ns - time_ns.saturating_sub(start_ns) % period_ns
}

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
        let lane = |_| {
            let mut lane = Lane {
                pieces: Vec::new(),
                used: 0,
                filled: 0,
                open: Tally::new(events),
                next_ns: start_ns,
            };
            // A CPU is offline until its first layout.
            lane.cut(start_ns, u64::MAX, start_ns);
            lane
        };
        Self {
            start_ns,
            period_ns,
            followed_only,
            lanes: (0..lanes).map(lane).collect(),
            row: vec![Tally::new(events); lanes],
            row_ns: start_ns + period_ns,
            end_ns: start_ns,
        }
    }

    /// The boundary that the next row waits for.
    pub fn due_ns(&self) -> u64 {
        self.row_ns
    }

    #[inline(always)]
    pub fn add(&mut self, lane: usize, interval: &Interval, event: impl Fn(u16) -> Option<usize>) {
        let lane = &mut self.lanes[lane];
        if !self.followed_only || interval.followed {
            lane.open.add(interval, event);
        } else if interval.owner().is_none() {
            lane.open.spoil(Gap::Lost);
        }
        if interval.end == End::Sample(Kind::Tick) && interval.end_ns >= lane.next_ns {
            let boundary = match interval.end_ns - lane.next_ns < self.period_ns {
                true => lane.next_ns,
                false => boundary_before(interval.end_ns, self.start_ns, self.period_ns),
            };
            lane.next_ns = boundary + self.period_ns;
            lane.cut(boundary, boundary, interval.end_ns);
        }
    }

    pub fn check(&mut self, lane: usize, check: &Check) {
        self.end_ns = self.end_ns.max(check.time_ns);
        let boundary = boundary_before(check.time_ns, self.start_ns, self.period_ns);
        let (lane, next_ns) = (&mut self.lanes[lane], boundary + self.period_ns);
        let last = lane.pieces[lane.used..lane.filled].last_mut();
        match (last.filter(|piece| piece.last_ns == u64::MAX), check.reason) {
            (Some(_), Reason::Offline | Reason::Stop) => {}
            (Some(offline), _) => (offline.last_ns, lane.next_ns) = (boundary, next_ns),
            // With no rows to release them, pieces would pile up.
            (None, Reason::Offline) if self.period_ns != NEVER => {
                lane.cut(next_ns, u64::MAX, check.time_ns)
            }
            (None, _) => {}
        }
    }

    /// Hands over each whole row that ends by `now_ns`, with its time since the start.
    pub fn rows(&mut self, now_ns: u64, mut take: impl FnMut(u64, &[Tally])) {
        'row: while self.row_ns <= now_ns {
            let mut end_ns = self.row_ns;
            for lane in &mut self.lanes {
                let Some(piece) = lane.piece_at(self.row_ns) else {
                    break 'row;
                };
                if piece.first_ns > self.row_ns {
                    self.row_ns = piece.first_ns;
                    continue 'row;
                }
                end_ns = end_ns.max(piece.end_ns);
            }
            for (lane, tally) in self.lanes.iter_mut().zip(&mut self.row) {
                let piece = &mut lane.pieces[lane.used];
                std::mem::swap(tally, &mut piece.tally);
                lane.used += usize::from(piece.last_ns == self.row_ns);
            }
            take(end_ns - self.start_ns, &self.row);
            self.row.iter_mut().for_each(Tally::clear);
            self.row_ns += self.period_ns;
        }
        self.lanes.iter_mut().for_each(Lane::compact);
    }

    /// All that no row has had.
    pub fn rest(mut self) -> Vec<Tally> {
        for (lane, tally) in self.lanes.iter().zip(&mut self.row) {
            let pieces = &lane.pieces[lane.used..lane.filled];
            pieces.iter().for_each(|piece| tally.merge(&piece.tally));
            tally.merge(&lane.open);
        }
        self.row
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
                |time, row: &[Tally]| got.push((time, Reading::of::<false>(0, row).count.unwrap()));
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
            assert_eq!(
                Reading::of::<false>(0, &timeline.rest()).count,
                Ok(total - shown)
            );
        }
    }
}
