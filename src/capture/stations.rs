// SPDX-License-Identifier: GPL-2.0-only

//! Where each CPU's recorder is: on its CPU while that is being captured, and parked here
//! otherwise.
//!
//! These methods run in a task, under a mutex that the hotplug callbacks take too. So a CPU that
//! has its recorder is online, and stays so.

use kernel::{
    prelude::*,
    sync::Arc, //
};

use super::{
    bus::BusRecorder,
    overflow::Periods,
    plan::Plan,
    recorder::{
        Counters,
        Recorder, //
    },
    ring::{
        Rings,
        Writer, //
    },
    triggers, //
};
use crate::{
    abi::{
        Reason,
        Request, //
    },
    counters::{
        group::Group,
        permit::Permit,
        units, //
    },
    os::cpu::{
        self,
        Here, //
    },
    refusal::Outcome, //
};

enum Station {
    /// The CPU has not been online in this capture, or is not in it.
    Unused,
    Running,
    Parked(KBox<Recorder>),
}

pub(super) struct Stations {
    stations: KVec<Station>,
    plan: Plan,
    /// The reader's, if there is one. This reference keeps the writers' from being the last.
    pub(super) rings: Option<Arc<Rings>>,
    /// The bus's recorder, while no CPU has it.
    bus: Option<KBox<BusRecorder>>,
    has_bus: bool,
}

impl Stations {
    pub(super) fn new(
        plan: Plan,
        rings: Option<Arc<Rings>>,
        bus: Option<KBox<BusRecorder>>,
    ) -> Result<Self> {
        let mut stations = KVec::new();
        for _ in 0..cpu::count() {
            stations.push(Station::Unused, GFP_KERNEL)?;
        }
        Ok(Self {
            stations,
            plan,
            rings,
            has_bus: bus.is_some(),
            bus,
        })
    }

    fn writer(&self, stream: u32) -> Writer {
        Writer::new(
            self.rings
                .as_ref()
                .and_then(|rings| rings.get(stream as usize)),
        )
    }

    /// Runs `f` on a CPU's recorder with interrupts off: on that CPU if it is running there.
    pub(super) fn visit<T: Send>(
        &mut self,
        cpu: u32,
        f: impl FnOnce(&mut Recorder, &Here) -> T + Send,
    ) -> Option<T> {
        match self.stations.get_mut(cpu as usize)? {
            Station::Unused => None,
            Station::Running => {
                cpu::run_on(cpu, |here| triggers::with_recorder(here, |it| f(it, here))).ok()?
            }
            Station::Parked(recorder) => Here::with(|here| f(recorder, here)),
        }
    }

    pub(super) fn visit_all(&mut self, mut f: impl FnMut(&mut Recorder, &Here) + Send) {
        for cpu in 0..cpu::count() {
            self.visit(cpu, &mut f);
        }
    }

    /// Runs `f` on the bus's recorder with interrupts off, if there is one.
    pub(super) fn visit_bus(&mut self, f: impl FnOnce(&mut BusRecorder, &Here) + Send) {
        self.fetch_bus();
        if let Some(bus) = &mut self.bus {
            Here::with(|here| f(bus, here));
        }
        self.place_bus();
    }

    pub(super) fn first_running(&self) -> Option<u32> {
        self.stations
            .iter()
            .position(|station| matches!(station, Station::Running))
            .map(|cpu| cpu as u32)
    }

    /// Gives the bus's recorder to the first running CPU.
    fn place_bus(&mut self) {
        if let Some(cpu) = self.first_running().filter(|_| self.bus.is_some()) {
            let bus = self.bus.take();
            self.visit(cpu, |recorder, _| recorder.bus = bus);
        }
    }

    /// Takes it back, as must be done before the running CPUs change.
    fn fetch_bus(&mut self) {
        if let Some(cpu) = self
            .first_running()
            .filter(|_| self.bus.is_none() && self.has_bus)
        {
            self.bus = self.visit(cpu, |recorder, _| recorder.bus.take()).flatten();
        }
    }

    /// Gives the bus's stream the reader's ring, and its first layout.
    pub(super) fn open_bus_stream(&mut self, request: &Request, reason: Reason) {
        if self.has_bus {
            let writer = self.writer(request.bus_stream);
            self.visit_bus(|bus, here| {
                bus.stream.set_writer(writer);
                bus.layout(here, reason, request.tick_ns, false);
            });
        }
    }

    /// Gives the CPUs' streams a new reader's rings, and their first layouts.
    pub(super) fn join(&mut self) {
        for cpu in 0..cpu::count() {
            // A CPU that has yet to come online takes its ring then.
            if matches!(self.stations[cpu as usize], Station::Unused) {
                continue;
            }
            let writer = self.writer(cpu);
            self.visit(cpu, |recorder, here| {
                recorder.stream.set_writer(writer);
                recorder.layout(here, Reason::Join, false);
                if !recorder.online {
                    recorder.layout(here, Reason::Offline, false);
                }
            });
        }
    }

    /// The plan's counters for a CPU, and the permit for them or why there is none.
    fn prepare(&self, cpu: u32) -> Outcome<(Option<KBox<Counters>>, Option<Permit>, Outcome)> {
        let Some(unit) = units::of_cpu(cpu).filter(|unit| !self.plan.specs_of(unit).is_empty())
        else {
            return Ok((None, None, Ok(())));
        };
        let specs = self.plan.specs_of(unit);
        let mut group = Group::new(unit.pmu, specs)?;
        let periods = Periods::new(&mut group, |key| self.plan.period_of(key))?;
        let counters = Some(KBox::new(Counters { group, periods }, GFP_KERNEL)?);
        Ok(match Permit::obtain(cpu, &unit.pmu, specs) {
            Ok(permit) => (counters, Some(permit), Ok(())),
            Err(refusal) => (counters, None, Err(refusal)),
        })
    }

    /// Takes every CPU's counters away for good.
    pub(super) fn retire_plan(&mut self) {
        self.plan = Plan::default();
        for cpu in 0..cpu::count() {
            // They come back with their permit, to be dropped with interrupts on.
            self.visit(cpu, Recorder::retire);
        }
    }

    /// Starts a new plan's counters on the running CPUs, which have none.
    pub(super) fn start_plan(&mut self, plan: Plan) -> Outcome {
        self.plan = plan;
        for cpu in 0..cpu::count() {
            if matches!(self.stations[cpu as usize], Station::Running) {
                let (mut counters, permit, permitted) = self.prepare(cpu)?;
                permitted?;
                self.visit(cpu, |recorder, here| {
                    recorder.stream.generation += 1;
                    recorder.online(here, &mut counters, permit, Reason::Rotate)
                })
                .transpose()
                .map_err(|obstacle| obstacle.refusal(cpu))?;
            }
        }
        Ok(())
    }

    pub(super) fn online(&mut self, cpu: u32, request: &Request, hotplugged: bool) -> Outcome {
        let (mut counters, permit, permitted) = self.prepare(cpu)?;
        let station = self.stations.get_mut(cpu as usize).ok_or(EINVAL)?;
        let mut recorder = match core::mem::replace(station, Station::Unused) {
            Station::Parked(recorder) => recorder,
            _ => {
                let mut recorder = Recorder::new(request)?;
                recorder.stream.set_writer(self.writer(cpu));
                recorder
            }
        };
        self.fetch_bus();
        let reason = if hotplugged {
            Reason::Online
        } else {
            Reason::Start
        };
        let attached = cpu::run_on(cpu, |here| {
            let attached = recorder.online(here, &mut counters, permit, reason);
            triggers::install(here, recorder, request.start_ns);
            attached
        })?;
        self.stations[cpu as usize] = Station::Running;
        self.place_bus();

        // Counters that cannot be had are no reason to keep a CPU offline: they count as missing.
        if hotplugged {
            return Ok(());
        }
        let result = permitted.and_then(|()| attached.map_err(|obstacle| obstacle.refusal(cpu)));
        result.inspect_err(|_| self.offline(cpu, Reason::Stop))
    }

    pub(super) fn offline(&mut self, cpu: u32, reason: Reason) {
        self.fetch_bus();
        let stopped = cpu::run_on(cpu, |here| {
            let mut recorder = triggers::remove(here)?;
            let permit = recorder.offline(here, reason);
            Some((recorder, permit))
        });
        if let Ok(Some((recorder, _permit))) = stopped {
            self.stations[cpu as usize] = Station::Parked(recorder);
        }
        self.place_bus();
    }
}
