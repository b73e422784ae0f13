// SPDX-License-Identifier: GPL-2.0-only

//! A capture, from its start until the next one replaces it.

use kernel::{
    new_mutex,
    prelude::*,
    sync::{
        atomic::Relaxed,
        Arc,
        Mutex, //
    }, //
};

use super::{
    bus::BusRecorder,
    cpu_set,
    plan::{
        self,
        Plan, //
    },
    probes::Probes,
    recorder::Recorder,
    ring::{
        Rings,
        Writer, //
    },
    stations::Stations,
    stream::{
        Stats,
        Stream, //
    },
    triggers::{
        self,
        with_recorder, //
    }, //
};
use crate::{
    abi::{
        flags,
        Kind,
        Reason,
        Request,
        Status, //
    },
    counters::{
        bus::BusGroup,
        clients::{
            Attachment,
            Client, //
        },
        group::Spec,
        total::Total, //
    },
    os::{
        cpu::{
            self,
            Here,
            Pc, //
        },
        timer, //
    },
    refusal::{
        refusal,
        Outcome, //
    }, //
};

#[pin_data]
struct Capture {
    request: KBox<Request>,
    #[pin]
    stations: Mutex<Stations>,
}

impl Client for Capture {
    fn wants(&self, cpu: u32) -> bool {
        cpu_set::contains(&self.request.cpus, cpu)
    }

    fn online(&self, cpu: u32, hotplugged: bool) -> Outcome {
        self.stations.lock().online(cpu, &self.request, hotplugged)
    }

    fn offline(&self, cpu: u32, hotplugged: bool) {
        self.stations.lock().offline(
            cpu,
            if hotplugged {
                Reason::Offline
            } else {
                Reason::Stop
            },
        );
    }

    fn guard(&self, here: &Here, _now: u64) {
        with_recorder(here, |recorder| {
            recorder.ticker.relax();
            recorder.layouts(here, Reason::Guard);
        });
    }

    fn attend(&self, here: &Here) {
        with_recorder(here, |recorder| {
            if recorder.stream.can_resume()
                || recorder
                    .bus
                    .as_ref()
                    .is_some_and(|bus| bus.stream.can_resume())
            {
                recorder.layouts(here, Reason::Guard);
            }
        });
    }

    fn overflow(&self, here: &Here, pc: Option<Pc>, _in_perf: bool) {
        with_recorder(here, |recorder| recorder.overflow(here, pc));
    }

    fn power_down(&self, here: &Here) {
        with_recorder(here, |recorder| {
            recorder.sample(here, Kind::PowerDown, timer::now());
            recorder
                .counters
                .as_mut()
                .map(|counters| counters.group.power_down(here))
        });
    }

    fn power_up(&self, here: &Here) {
        with_recorder(here, |recorder| {
            recorder.counters.as_mut().map(|it| it.group.power_up(here))
        });
    }
}

/// Dropping one stops it.
pub(crate) struct Session {
    capture: Arc<Capture>,
    running: Option<(Attachment, Probes)>,
    /// Whether the request's counters have been replaced.
    rotated: bool,
}

fn rings_for(request: &Request) -> Result<Arc<Rings>> {
    let bus = Some(request.bus_stream).filter(|&stream| stream != 0);
    Rings::new(
        request.ring_bytes,
        Iterator::chain(cpu_set::members(&request.cpus), bus),
    )
}

impl Session {
    /// Checks a request and starts it, with rings if it is for a reader. A failure leaves no trace.
    pub(crate) fn start(mut request: KBox<Request>, for_reader: bool) -> Outcome<Self> {
        plan::check_triggers(&mut request)?;
        let plan = Plan::new(&request, &request.cpus)?;
        request.bus_stream = if plan.has_bus { cpu::count() } else { 0 };
        let rings = for_reader.then(|| rings_for(&request)).transpose()?;
        let probes = Probes::new(request.flags)?;

        request.start_ns = timer::now();
        let bus = BusGroup::start(request.start_ns, |unit| plan.specs_of(unit))?
            .map(|group| {
                KBox::new(
                    BusRecorder {
                        stream: Stream::new(),
                        group,
                        alone: !plan.has_cpus,
                    },
                    GFP_KERNEL,
                )
            })
            .transpose()?;
        let mut stations = Stations::new(plan, rings, bus)?;
        stations.open_bus_stream(&request, Reason::Start);

        let capture = Arc::pin_init(
            pin_init!(Capture { request, stations <- new_mutex!(stations) }),
            GFP_KERNEL,
        )?;
        let attachment = Attachment::new(capture.clone())?;
        Ok(Self {
            capture,
            running: Some((attachment, probes)),
            rotated: false,
        })
    }

    /// What is in force.
    pub(crate) fn request(&self) -> &Request {
        &self.capture.request
    }

    pub(crate) fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// The reader's rings, if there is a reader.
    pub(crate) fn rings(&self) -> Option<Arc<Rings>> {
        self.capture.stations.lock().rings.clone()
    }

    pub(crate) fn stop(&mut self) {
        if self.running.take().is_some() {
            self.end_streams(Reason::Stop);
        }
    }

    /// Gives a running capture, which has no reader, one.
    pub(crate) fn join(&self) -> Outcome {
        let rings = rings_for(self.request())?;
        let mut stations = self.capture.stations.lock();
        stations.rings = Some(rings);
        stations.open_bus_stream(self.request(), Reason::Join);
        stations.join();
        Ok(())
    }

    /// Lets the reader go. The capture runs on.
    pub(crate) fn leave(&self) {
        self.end_streams(Reason::Checkpoint);
    }

    /// Gives each stream its last layout, unless it has had it, and takes the rings away.
    fn end_streams(&self, reason: Reason) {
        let tick_ns = self.request().tick_ns;
        let mut stations = self.capture.stations.lock();
        stations.visit_all(|recorder, here| {
            if recorder.online {
                recorder.layout(here, reason, true);
            } else if recorder.stream.is_behind() {
                recorder.layout(here, Reason::Offline, true);
            }
            recorder.stream.set_writer(Writer::new(None));
        });
        stations.visit_bus(|bus, here| {
            bus.layout(here, reason, tick_ns, true);
            bus.stream.set_writer(Writer::new(None));
        });
        if let Some(rings) = stations.rings.take() {
            rings.hang_up();
        }
    }

    /// Has every running CPU check its counters, and write a layout.
    pub(crate) fn check(&self, reason: Reason) {
        self.capture.stations.lock().visit_all(|recorder, here| {
            if recorder.online {
                recorder.layouts(here, reason);
            }
        });
    }

    /// As of the last check.
    pub(crate) fn stats(&self) -> Stats {
        let mut stats = Stats::default();
        let mut stations = self.capture.stations.lock();
        stations.visit_all(|recorder, _| stats += recorder.stream.stats);
        stations.visit_bus(|bus, _| stats += bus.stream.stats);
        stats
    }

    /// A counter's total over all streams as of the last check, and its first gap. After a rotation
    /// there is none.
    pub(crate) fn total(&self, key: u32) -> Option<(u64, Status)> {
        let (mut sum, mut gap) = (0u64, Status::Exact);
        let mut add = |spec: &Spec, total: &mut Total| {
            if u32::from(spec.key) == key {
                sum = sum.wrapping_add(total.checked());
                gap = if gap == Status::Exact { total.gap } else { gap };
            }
        };
        let mut stations = self.capture.stations.lock();
        stations.visit_all(|recorder, _| {
            if let Some(counters) = &mut recorder.counters {
                counters.group.for_each_column(&mut add);
            }
        });
        stations.visit_bus(|bus, _| bus.group.for_each_column(&mut add));
        (!self.rotated).then_some((sum, gap))
    }

    /// Replaces the CPU counters. If that fails, the capture goes on with none.
    pub(crate) fn rotate(&mut self, request: &Request) -> Outcome {
        self.rotated = true;
        let mut stations = self.capture.stations.lock();
        stations.retire_plan();
        let result = Plan::new(request, &self.capture.request.cpus)
            .and_then(|plan| stations.start_plan(plan));
        result.inspect_err(|_| stations.retire_plan())
    }

    /// Follows a thread, by its id in the initial namespace.
    pub(crate) fn follow(&self, tid: u32, on_exec: bool) -> Outcome {
        if self.request().flags & flags::FOLLOW == 0 {
            return Err(refusal!(
                EINVAL,
                "this capture does not follow tasks: start it with the FOLLOW flag"
            ));
        }
        if on_exec {
            triggers::FOLLOW_ON_EXEC.store(tid, Relaxed);
        } else {
            triggers::FOLLOWED.set(tid, true);
            self.capture.stations.lock().visit_all(|recorder, here| {
                if recorder.online {
                    triggers::notice_followed(recorder, here);
                }
            });
        }
        Ok(())
    }

    /// Writes a marker on this CPU's stream, or on another's if this CPU has none.
    pub(crate) fn mark(&self, text: &[u8]) -> Outcome {
        let (tid, now) = (current!().pid() as u32, timer::now());
        let mark = |recorder: &mut Recorder, here: &Here| {
            if !recorder.stream.is_open() && recorder.online {
                recorder.layout(here, Reason::Guard, false);
            }
            recorder.stream.marker(here, tid, now, text)
        };
        let written = Here::with(|here| with_recorder(here, |it| mark(it, here)))
            .flatten()
            .or_else(|| {
                let mut stations = self.capture.stations.lock();
                let cpu = stations.first_running()?;
                stations.visit(cpu, mark)
            });
        written.flatten().ok_or_else(|| {
            refusal!(
                ENOSPC,
                "the marker found the ring full: the reader is not keeping up"
            )
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.stop();
    }
}
