// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Turns the records between two layouts into intervals.

use super::columns::{Counts, Row, Sums};
use super::names::Names;
use crate::abi::{Column, Header, Kind, Layout, Reason, MAX_COLUMNS};
use crate::{printable, Attribution, Check, End, Info, Interval, Mark, Missing, OwnerId, Owners};
use crate::{unpadded, Record, Sample, Sink, Walker};

/// The layout that ends a span.
pub struct Closing<'a> {
    pub layout: &'a Layout,
    pub reason: Reason,
    pub columns: &'a [Column],
    pub sums: &'a Sums,
}

/// Who was running.
#[derive(Clone, Copy)]
struct Running {
    attribution: Attribution,
    followed: bool,
    is_irq: bool,
}

impl Running {
    const fn nobody(attribution: Attribution) -> Self {
        Self {
            attribution,
            followed: false,
            is_irq: false,
        }
    }
}

/// A stream as of its last layout, and the interval that is open.
pub struct Span {
    pub walker: Walker,
    stream: u32,
    is_bus: bool,
    window: bool,
    names: Names,
    /// The last layout's reason and generation.
    opening: Option<(Reason, u16)>,
    /// This generation has had its `Retire`.
    retired: bool,
    /// The last layout's owner.
    running: Running,
    hit: Option<OwnerId>,

    /// The open interval has `counts` from `start_ns` to `now_ns`.
    start_ns: u64,
    now_ns: u64,
    counts: Counts,
}

impl Span {
    pub fn new(info: &Info, stream: u32) -> Self {
        let start_ns = if info.window { 0 } else { info.start_ns };
        Self {
            walker: Walker::default(),
            stream,
            is_bus: info.bus_stream == Some(stream),
            window: info.window,
            names: Names::default(),
            opening: None,
            retired: false,
            running: Running::nobody(Attribution::Joined),
            hit: None,
            start_ns,
            now_ns: start_ns,
            counts: Counts::default(),
        }
    }

    /// Releases the records that came before a layout, and begins the next span.
    pub fn close(
        &mut self,
        records: &[u32],
        closing: &Closing<'_>,
        owners: &mut Owners,
        sink: &mut impl Sink,
    ) {
        let &Closing { layout, reason, .. } = closing;
        let end_ns = self.now_ns.max(layout.time_ns);
        let begins = matches!(reason, Reason::Start | Reason::Online);
        let unowned = match self.opening {
            None => Some(Attribution::Joined),
            _ if reason == Reason::Join => Some(Attribution::Joined),
            Some((Reason::Offline, _)) => Some(Attribution::Lost),
            _ => (begins || layout.lost != 0).then_some(Attribution::Lost),
        };
        // Totals count from zero, so the first layout of all can be a delta.
        let from_zero =
            self.opening.is_none() && !self.window && (begins || reason == Reason::Join);
        if from_zero {
            self.counts.set_columns(closing.columns);
        }
        let replaced = self
            .opening
            .is_some_and(|(_, old)| old != layout.generation);
        let (tails, missing) = self.judge(closing, replaced, unowned.is_some());
        let sound = !replaced && missing == [None; MAX_COLUMNS];

        if !sound || (unowned.is_some() && !closing.sums.any_sample) {
            self.split(owners, sink);
        }
        self.counts.set_missing(missing);
        if replaced && self.retired {
            // Counters that were retired in good order are not missing: they are not there.
            self.counts.set_columns(&[]);
        }
        self.replay(records, Some(end_ns), owners, sink);

        self.now_ns = end_ns;
        self.counts.carry(tails);
        self.running = self.identify(layout.owner, owners);
        let was_counting = !matches!(self.opening, None | Some((Reason::Offline, _)));
        let says_something = !replaced && (!sound || layout.lost != 0 || !self.counts.is_zero());
        let runs_on = reason == Reason::Guard
            && sound
            && unowned.is_none()
            && closing.columns.len() == self.counts.keys().len();
        if (self.opening.is_none() && !from_zero) || (begins && !was_counting && !says_something) {
            self.start_ns = end_ns;
        } else if !runs_on {
            let running = unowned.map_or(self.running, Running::nobody);
            self.end_at_layout(reason, running, owners, sink);
        }
        if unowned.is_some() {
            self.hit = None;
        }

        self.counts.set_columns(closing.columns);
        self.retired = reason == Reason::Retire || (self.retired && !replaced);
        self.opening = Some((reason, layout.generation));
        sink.check(&Check {
            stream: self.stream,
            time_ns: end_ns,
            reason,
            generation: layout.generation,
            tick_ns: layout.tick_ns,
            lost: layout.lost,
            skipped: layout.skipped,
            throttled: layout.throttled,
        });
    }

    /// Releases records that no layout will follow.
    pub fn abandon(&mut self, records: &[u32], owners: &mut Owners, sink: &mut impl Sink) {
        self.split(owners, sink);
        self.counts
            .set_missing([Some(Missing::Unchecked); MAX_COLUMNS]);
        self.replay(records, None, owners, sink);
    }

    /// For each column, its count after the span's last sample, and whether the span is missing.
    fn judge(
        &self,
        closing: &Closing<'_>,
        replaced: bool,
        unowned: bool,
    ) -> (Row<u64>, Row<Option<Missing>>) {
        let (mut tails, mut missing) = (Row::default(), Row::default());
        for (index, &key) in self.counts.keys().iter().enumerate() {
            let column = closing.columns.iter().find(|column| column.key == key);
            let Some(column) = column.filter(|_| !replaced) else {
                missing[index] = Some(Missing::Unchecked);
                continue;
            };
            let tail = { column.total }.checked_sub(closing.sums.total(index));
            missing[index] = Missing::from_status(column.status).or(match tail {
                None => Some(Missing::Inconsistent),
                // Samples hold 32 bits, so any of them may be the one that hides the wrap.
                Some(tail) if tail >> 32 != 0 && closing.sums.any_sample && !unowned => {
                    Some(Missing::Late)
                }
                Some(_) => None,
            });
            tails[index] = tail.unwrap_or(0);
        }
        (tails, missing)
    }

    /// Ends the open interval at the last layout, so that what follows cannot spoil it.
    fn split(&mut self, owners: &Owners, sink: &mut impl Sink) {
        if self.start_ns != self.now_ns || !self.counts.is_zero() {
            self.end_at_layout(Reason::Guard, self.running, owners, sink);
        }
    }

    #[inline(never)]
    fn end_at_layout(
        &mut self,
        reason: Reason,
        running: Running,
        owners: &Owners,
        sink: &mut impl Sink,
    ) {
        self.counts.end_at_layout();
        self.emit(End::Layout(reason), running, None, owners, sink);
    }

    fn replay(
        &mut self,
        mut records: &[u32],
        end_ns: Option<u64>,
        owners: &mut Owners,
        sink: &mut impl Sink,
    ) {
        let mut walker = self.walker;
        while let Ok(Some(record)) = walker.next(&mut records) {
            match record {
                Record::Sample(sample) => {
                    self.advance(sample.time, end_ns);
                    self.counts.end_at_sample(sample.totals);
                    let running = self.identify(sample.header, owners);
                    let end = End::Sample(sample.kind);
                    self.emit(end, running, Some(&sample), owners, sink);
                    if let (Kind::Interrupted, Attribution::Owner(task), false) =
                        (sample.kind, running.attribution, running.is_irq)
                    {
                        self.hit = Some(task);
                    }
                }
                Record::Name(name, text) => self.names.learn(name, text, owners),
                Record::Marker(marker, text) => sink.marker(&Mark {
                    stream: self.stream,
                    time_ns: marker.time_ns,
                    tid: marker.tid,
                    text: &printable(unpadded(text)),
                }),
                Record::Layout(..) => unreachable!("a span ends before its layout"),
            }
        }
    }

    /// A time that is a little out of order must not pass for one that is four seconds later.
    #[inline]
    fn advance(&mut self, low: u32, end_ns: Option<u64>) {
        let step = low.wrapping_sub(self.now_ns as u32);
        let time_ns = self.now_ns.saturating_add(step.into());
        self.now_ns = match end_ns {
            Some(end_ns) if time_ns <= end_ns => time_ns,
            _ if (step as i32) < 0 => self.now_ns,
            _ => end_ns.unwrap_or(time_ns),
        };
    }

    #[inline]
    fn identify(&mut self, header: Header, owners: &mut Owners) -> Running {
        if self.is_bus {
            return Running::nobody(Attribution::Bus);
        }
        Running {
            attribution: Attribution::Owner(self.names.get(header, owners)),
            followed: header.has(Header::FOLLOWED),
            is_irq: header.has(Header::IRQ),
        }
    }

    #[inline(always)]
    fn emit(
        &mut self,
        end: End,
        running: Running,
        sample: Option<&Sample<'_>>,
        owners: &Owners,
        sink: &mut impl Sink,
    ) {
        let interval = Interval {
            stream: self.stream,
            start_ns: self.start_ns,
            end_ns: self.now_ns,
            end,
            attribution: running.attribution,
            followed: running.followed,
            hit: self.hit.filter(|_| running.is_irq),
            pc: sample.and_then(Sample::pc),
            overflow_key: sample.and_then(Sample::overflow_key),
            keys: self.counts.keys(),
            deltas: self.counts.deltas(),
            missing: self.counts.missing(),
            complete: self.counts.is_complete(),
        };
        sink.interval(&interval, owners);
        self.start_ns = self.now_ns;
    }
}
