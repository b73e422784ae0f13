// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! A group of tracks for each CPU: its tasks, interrupts, markers and gaps, and each event's rate.

mod packets;
mod schema;

use std::collections::BTreeMap;
use std::io::Write;

use gharial_capture::{Attribution, Check, Events, Info, Interval, Mark};
use gharial_capture::{Missing, OwnerId, Owners, Sink};

use self::packets::{Counter, Packets};
use self::schema::*;
use super::{Exporter, Output};

/// A counter track holds its last value, and cannot be empty. No real rate is below zero.
const NO_COUNT: f64 = -1.0;

const GROUP: usize = 0;
const TASKS: usize = 1;
const INTERRUPTS: usize = 2;
const GAPS: usize = 3;
const MARKERS: usize = 4;
const FIRST_EVENT: usize = 5;

/// What a slice stands for.
#[derive(Clone, Copy, PartialEq)]
enum Slice {
    Owner(OwnerId),
    Missing(Missing),
    Lost,
    Joined,
}

#[derive(Clone, Default)]
struct Track {
    described: bool,
    slice: Option<Slice>,
    rate: Option<(Counter, f64)>,
}

struct Lane {
    stream: u32,
    tracks: Vec<Track>,
    end_ns: u64,
    width: usize,
}

pub struct Perfetto<W> {
    lanes: BTreeMap<u32, Lane>,
    tracks: Tracks<W>,
}

/// Writes to the tracks of any lane.
struct Tracks<W> {
    packets: Packets<W>,
    events: Events,
    info: Info,
}

impl<W: Write> Perfetto<W> {
    pub fn new(info: &Info, out: Output<W>) -> Self {
        let mut packets = Packets::new(out);
        let clocks = [
            (CLOCK_REALTIME, info.clocks.realtime_ns),
            (CLOCK_MONOTONIC, info.clocks.monotonic_ns),
            (CLOCK_BOOTTIME, info.clocks.boottime_ns),
        ];
        let clocks = clocks.map(|(clock_id, timestamp)| Clock {
            clock_id,
            timestamp,
        });
        packets.put(TracePacket {
            clock_snapshot: Some(ClockSnapshot {
                clocks: clocks.into(),
            }),
            ..Default::default()
        });
        Self {
            lanes: BTreeMap::new(),
            tracks: Tracks {
                packets,
                events: Events::new(info),
                info: info.clone(),
            },
        }
    }

    fn lane(&mut self, stream: u32) -> (&mut Lane, &mut Tracks<W>) {
        let lane = self.lanes.entry(stream).or_insert_with(|| Lane {
            stream,
            tracks: vec![Track::default(); FIRST_EVENT + self.tracks.events.all().len()],
            end_ns: 0,
            width: 0,
        });
        (lane, &mut self.tracks)
    }
}

impl Lane {
    fn uuid(&self, track: usize) -> u64 {
        u64::from(self.stream) * self.tracks.len() as u64 + track as u64 + 1
    }
}

impl<W: Write> Tracks<W> {
    #[cold]
    fn describe(&mut self, lane: &mut Lane, track: usize) {
        let mut descriptor = TrackDescriptor {
            uuid: lane.uuid(track),
            sibling_order_rank: track as u32,
            ..Default::default()
        };
        if track != GROUP {
            if !lane.tracks[GROUP].described {
                self.describe(lane, GROUP);
            }
            descriptor.parent_uuid = lane.uuid(GROUP);
        }
        descriptor.name = match track {
            GROUP => {
                descriptor.child_ordering = ORDERING_EXPLICIT;
                match self.info.bus_stream == Some(lane.stream) {
                    true => "Bus".into(),
                    false => format!("CPU {}", lane.stream),
                }
            }
            TASKS if self.info.owners_are_exact() => "Tasks".into(),
            TASKS => "Tasks (estimated from samples)".into(),
            INTERRUPTS => "Interrupts".into(),
            GAPS => "Gaps".into(),
            MARKERS => "Markers".into(),
            _ => {
                let name = &self.events.all()[track - FIRST_EVENT].name;
                descriptor.description = "Events a second, or -1 where there is no count".into();
                descriptor.counter = Some(CounterDescriptor {
                    unit_name: "/s".into(),
                    y_axis_share_key: name.clone(),
                });
                name.clone()
            }
        };
        lane.tracks[track].described = true;
        self.packets.put(TracePacket {
            track_descriptor: Some(descriptor.into()),
            ..Default::default()
        });
    }

    #[inline]
    fn event(&mut self, lane: &mut Lane, track: usize, time_ns: u64, mut event: TrackEvent) {
        if !lane.tracks[track].described {
            self.describe(lane, track);
        }
        event.track_uuid = lane.uuid(track);
        self.packets.event(time_ns, event);
    }

    #[inline]
    fn rate(&mut self, lane: &mut Lane, track: usize, time_ns: u64, rate: f64) {
        if !lane.tracks[track].described {
            self.describe(lane, track);
        }
        let uuid = lane.uuid(track);
        let first = || (Counter::new(uuid), f64::NAN);
        let (counter, last) = lane.tracks[track].rate.get_or_insert_with(first);
        if std::mem::replace(last, rate) != rate {
            self.packets.count(time_ns, counter, rate);
        }
    }

    fn end_slice(&mut self, lane: &mut Lane, track: usize) {
        if lane.tracks[track].slice.take().is_some() {
            self.event(lane, track, lane.end_ns, named(TYPE_SLICE_END, "", &[]));
        }
    }

    fn slice(&mut self, lane: &mut Lane, track: usize, slice: Option<Slice>, owners: &Owners) {
        if lane.tracks[track].slice == slice {
            return;
        }
        self.end_slice(lane, track);
        let begin = |name: &str, numbers: &[_]| named(TYPE_SLICE_BEGIN, name, numbers);
        let event = match slice {
            None => return,
            Some(Slice::Owner(id)) => match &owners[id] {
                irq if irq.is_irq => begin(&irq.name, &[("irq", irq.id)]),
                task => begin(&task.name, &[("tid", task.id), ("pid", task.pid)]),
            },
            Some(Slice::Missing(why)) => begin(&format!("missing: {}", why.explanation()), &[]),
            Some(Slice::Lost) => begin("samples lost: the ring was full", &[]),
            Some(Slice::Joined) => begin("before the first sample", &[]),
        };
        lane.tracks[track].slice = slice;
        self.event(lane, track, lane.end_ns, event);
    }

    /// Ends the rates of all events but these.
    fn end_rates(&mut self, lane: &mut Lane, keys: &[u16]) {
        for track in FIRST_EVENT..lane.tracks.len() {
            let goes_on = |&key| FIRST_EVENT + self.events.index(key) == track;
            if lane.tracks[track].described && !keys.iter().any(goes_on) {
                self.rate(lane, track, lane.end_ns, NO_COUNT);
            }
        }
    }

    fn end_all(&mut self, lane: &mut Lane) {
        for track in [TASKS, INTERRUPTS, GAPS] {
            self.end_slice(lane, track);
        }
        self.end_rates(lane, &[]);
    }
}

#[inline]
fn named(r#type: u32, name: &str, numbers: &[(&str, u32)]) -> TrackEvent {
    let annotation = |&(name, uint_value): &(&str, u32)| DebugAnnotation {
        name: name.into(),
        uint_value,
    };
    TrackEvent {
        r#type,
        name: name.into(),
        debug_annotations: numbers.iter().map(annotation).collect(),
        ..Default::default()
    }
}

impl<W: Write> Sink for Perfetto<W> {
    fn interval(&mut self, interval: &Interval<'_>, owners: &Owners) {
        if interval.duration_ns() == 0 {
            return;
        }
        let (lane, tracks) = self.lane(interval.stream);
        if lane.end_ns != interval.start_ns {
            tracks.end_all(lane);
            lane.end_ns = interval.start_ns;
        }
        if std::mem::replace(&mut lane.width, interval.keys.len()) != lane.width {
            tracks.end_rates(lane, interval.keys);
        }

        let task = interval.task(owners).filter(|&id| !owners[id].is_idle());
        let irq = interval.owner().filter(|&id| owners[id].is_irq);
        let gap = match (
            interval.missing.iter().flatten().next(),
            interval.attribution,
        ) {
            (Some(&missing), _) => Some(Slice::Missing(missing)),
            (None, Attribution::Lost) => Some(Slice::Lost),
            (None, Attribution::Joined) => Some(Slice::Joined),
            _ => None,
        };
        tracks.slice(lane, TASKS, task.map(Slice::Owner), owners);
        tracks.slice(lane, INTERRUPTS, irq.map(Slice::Owner), owners);
        tracks.slice(lane, GAPS, gap, owners);

        let seconds = interval.duration_ns() as f64 / 1e9;
        for (key, count) in interval.counts() {
            let rate = count.map_or(NO_COUNT, |delta| delta as f64 / seconds);
            let track = FIRST_EVENT + tracks.events.index(key);
            tracks.rate(lane, track, interval.start_ns, rate);
        }
        lane.end_ns = interval.end_ns;
    }

    fn marker(&mut self, marker: &Mark<'_>) {
        let (lane, tracks) = self.lane(marker.stream);
        let event = named(TYPE_INSTANT, marker.text, &[("tid", marker.tid)]);
        tracks.event(lane, MARKERS, marker.time_ns, event);
    }

    fn check(&mut self, check: &Check) {
        // The keys may change here, even if their number does not.
        self.lane(check.stream).0.width = usize::MAX;
    }
}

impl<W: Write> Exporter<W> for Perfetto<W> {
    fn output(&mut self) -> &mut Output<W> {
        &mut self.tracks.packets.out
    }

    fn finish(&mut self, caveat: Option<String>) {
        for lane in self.lanes.values_mut() {
            self.tracks.end_all(lane);
            if let Some(caveat) = &caveat {
                let event = named(TYPE_INSTANT, caveat, &[]);
                self.tracks.event(lane, GAPS, lane.end_ns, event);
            }
        }
    }
}
