// SPDX-License-Identifier: GPL-2.0-only

//! Another module's counters on one CPU, through hotplug, idle and overflows.

use kernel::{
    prelude::*,
    sync::Arc, //
};

use super::{
    console::Console,
    exports::Callback, //
};
use crate::{
    abi::{
        Mode,
        CYCLE_COUNTER, //
    },
    counters::{
        clients::{
            Attachment,
            Client, //
        },
        group::Spec,
        permit::Permit,
        units::{
            self,
            Unit, //
        }, //
    },
    os::{
        compat::EOPNOTSUPP,
        cpu::{
            Here,
            Pc, //
        },
        on_cpu::OnCpu,
        timer, //
    },
    pmu::event::Event,
    refusal::{
        refusal,
        Outcome,
        Refusal, //
    }, //
};

struct Station {
    console: Console,
    callback: Option<Callback>,
    /// Whether the log says why there is no interrupt.
    explained: bool,
}

struct Holder {
    station: OnCpu<Station>,
    unit: &'static Unit,
    /// As claimed. The console has the present events.
    specs: KVec<Spec>,
}

/// Making and dropping one may sleep.
pub(super) struct Claim {
    holder: Arc<Holder>,
    /// Why it cannot interrupt, if it cannot.
    no_interrupt: Option<Refusal>,
    _attachment: Attachment,
}

impl Claim {
    pub(super) fn new(cpu: u32, events: u32, cycles: bool, mode: Mode) -> Outcome<Self> {
        let unit = units::of_cpu(cpu)
            .ok_or_else(|| refusal!(ENODEV, "CPU {cpu} has no PMU, or has never been online"))?;
        units::check_mode(unit, mode)?;
        if events as usize > unit.pmu.counters || events == 0 && !cycles {
            let most = unit.pmu.counters;
            return Err(refusal!(
                EINVAL,
                "a claim takes the cycle counter, 1 to {most} event counters, or both"
            ));
        }
        let attempt = |interrupts| -> Outcome<Self> {
            let mut specs = KVec::new();
            for id in Iterator::chain(0..events, cycles.then_some(CYCLE_COUNTER)) {
                let spec = Spec {
                    key: id as u16,
                    number: id as usize,
                    event: (id != CYCLE_COUNTER).then_some(Event::SOFTWARE_INCREMENT),
                    mode,
                    interrupts,
                };
                specs.push(spec, GFP_KERNEL)?;
            }
            let station = Station {
                console: Console::new(unit.pmu, &specs)?,
                callback: None,
                explained: false,
            };
            let station = OnCpu::new(cpu, station);
            let holder = Arc::new(
                Holder {
                    station,
                    unit,
                    specs,
                },
                GFP_KERNEL,
            )?;
            Ok(Self {
                _attachment: Attachment::new(holder.clone())?,
                holder,
                no_interrupt: None,
            })
        };
        // If the interrupt was not the trouble, the second attempt fails too.
        let claim = match attempt(true) {
            Err(refusal) if refusal.errno != ENOMEM => {
                let mut claim = attempt(false)?;
                claim.no_interrupt = Some(refusal);
                claim
            }
            claim => claim?,
        };
        match claim.holder.station.visit(|_, _| ()) {
            Ok(()) => Ok(claim),
            Err(_) => Err(refusal!(ENODEV, "CPU {cpu} is offline")),
        }
    }

    pub(super) fn cpu(&self) -> u32 {
        self.holder.station.cpu()
    }

    pub(super) fn unit(&self) -> &'static Unit {
        self.holder.unit
    }

    #[inline(always)]
    fn at_station<T>(&self, f: impl FnOnce(&mut Station, &Here) -> Result<T>) -> Result<T> {
        Here::with(
            #[inline(always)]
            |here| self.holder.station.with(here, |station| f(station, here))?,
        )
        .unwrap_or(Err(EPERM))
    }

    /// Runs `f` with interrupts off, if this is the claim's CPU and no NMI.
    #[inline(always)]
    pub(super) fn with<T>(&self, f: impl FnOnce(&mut Console, &Here) -> Result<T>) -> Result<T> {
        self.at_station(|station, here| f(&mut station.console, here))
    }

    /// Refuses where there is no interrupt, and logs the reason once.
    pub(super) fn need_interrupt(&self) -> Result {
        let Some(why) = &self.no_interrupt else {
            return Ok(());
        };
        if !self.at_station(|it, _| Ok(core::mem::replace(&mut it.explained, true)))? {
            log(why);
        }
        Err(EOPNOTSUPP)
    }

    pub(super) fn set_callback(&self, callback: Option<Callback>) -> Result {
        callback.map_or(Ok(()), |_| self.need_interrupt())?;
        self.at_station(|station, _| {
            station.callback = callback;
            Ok(())
        })
    }
}

/// A module's author reads the kernel log, not the `error` file.
pub(super) fn log(refusal: &Refusal) {
    struct Printed<'a>(&'a Refusal);

    impl kernel::fmt::Display for Printed<'_> {
        fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
            core::fmt::Display::fmt(self.0, f)
        }
    }

    pr_notice!("{}\n", Printed(refusal));
}

impl Holder {
    /// Checks the counters, and calls back if any has overflowed.
    fn serve(&self, here: &Here, now: u64) {
        let polled = self.station.with(here, |it| {
            (
                it.console.poll(here, now, it.callback.is_some()),
                it.callback,
            )
        });
        // The station is free again, as the callback will make calls of its own.
        if let Ok((flags @ 1.., Some(callback))) = polled {
            callback.call(flags);
            self.at_console(here, |console| console.mind_storm(here, now));
        }
    }

    /// Clients hear only of their own CPU, and never from inside a call.
    fn at_console<T: Default>(&self, here: &Here, f: impl FnOnce(&mut Console) -> T) -> T {
        let result = self.station.with(here, |it| f(&mut it.console));
        result.unwrap_or_default()
    }
}

impl Client for Holder {
    fn wants(&self, cpu: u32) -> bool {
        cpu == self.station.cpu()
    }

    fn online(&self, cpu: u32, hotplugged: bool) -> Outcome {
        let mut specs = KVec::new();
        specs.extend_from_slice(&self.specs, GFP_KERNEL)?;
        self.station
            .visit(|it, _| it.console.copy_specs(&mut specs))?;
        let (permit, permitted) = match Permit::obtain(cpu, &self.unit.pmu, &specs) {
            Ok(permit) => (Some(permit), Ok(())),
            Err(refusal) => (None, Err(refusal)),
        };
        let attached = self
            .station
            .visit(|it, here| it.console.attach(here, permit))?;
        match permitted.and_then(|()| attached.map_err(|obstacle| obstacle.refusal(cpu))) {
            // That is no reason to keep a CPU offline: the counts are missing instead.
            Err(refusal) if hotplugged => log(&refusal),
            Err(refusal) => {
                self.offline(cpu, false);
                return Err(refusal);
            }
            Ok(()) => {}
        }
        Ok(())
    }

    fn offline(&self, _cpu: u32, _hotplugged: bool) {
        // The permit comes back, to be dropped with interrupts on.
        drop(self.station.visit(|it, here| it.console.detach(here)));
    }

    fn guard(&self, here: &Here, now: u64) {
        self.serve(here, now);
    }

    fn attend(&self, here: &Here) {
        if self.at_console(here, |console| console.is_due()) {
            self.serve(here, timer::now());
        }
    }

    fn overflow(&self, here: &Here, _pc: Option<Pc>, in_perf: bool) {
        match self.at_console(here, |console| console.overflow(here)) {
            true if in_perf => self.at_console(here, |console| console.defer(here)),
            true => self.serve(here, timer::now()),
            false => {}
        }
    }

    fn power_down(&self, here: &Here) {
        self.at_console(here, |console| console.power_down(here));
    }

    fn power_up(&self, here: &Here) {
        self.at_console(here, |console| console.power_up(here));
    }
}
