// SPDX-License-Identifier: GPL-2.0-only

//! A user program's counters on every CPU, and the page by which it reads them.

use kernel::{
    mm::virt::VmaNew,
    prelude::*,
    sync::Arc, //
};

use crate::{
    abi::Mode,
    abi_user::{
        self,
        Entry, //
    },
    counters::{
        access,
        clients::Client,
        group::{
            Group,
            Spec, //
        },
        permit::Permit,
        relay,
        units::{
            self,
            Unit, //
        }, //
    },
    os::{
        cpu::{
            self,
            Here,
            Pc, //
        },
        on_cpu::OnCpu,
        shared::SharedMemory,
        slots::{
            self,
            Slot, //
        },
        timer, //
    },
    pmu::{
        event::Event,
        registers::CYCLES, //
    },
    refusal::{
        refusal,
        Outcome, //
    }, //
};

struct Station {
    slot: Slot<abi_user::Slot>,
    group: Option<KBox<Group>>,
    /// Whether programs can read, and spoil, the counters' set-up.
    full_access: bool,
}

impl Station {
    /// Checks the counters, and publishes them.
    fn renew(&mut self, here: &Here, now: u64) {
        if let Some(group) = &mut self.group {
            group.check(here, now);
            group.keep_from_wrapping(here);
            self.publish(here);
        }
    }

    fn publish(&mut self, here: &Here) {
        let (Some(group), slot) = (&mut self.group, &mut *self.slot) else {
            return;
        };
        let (mut broken, mut state) = (false, abi_user::COUNTING);
        for (number, entry) in slot.entries.iter_mut().enumerate().take(group.len()) {
            broken |= group.take_gap(number);
            // PMUv3.9's instruction counter is beyond what access is granted to.
            let reading = group.reading(here, number).filter(|it| it.index <= CYCLES);
            let Some(reading) = reading else {
                (broken, state) = (true, abi_user::MISSING);
                continue;
            };
            // On ARMv7, a program may have read the old counter since perf moved this one.
            broken |= entry.counter != reading.index as u32;
            let type_value = group.type_value(number).filter(|_| self.full_access);
            *entry = Entry {
                total: reading.total,
                raw: reading.raw,
                counter: reading.index as u32,
                type_value: type_value.unwrap_or(0) as u32,
                setup: match type_value {
                    Some(_) => abi_user::SETUP_WITH_TYPE,
                    None if self.full_access => abi_user::SETUP_VISIBLE,
                    None => abi_user::SETUP_HIDDEN,
                },
            };
        }
        self.announce(state, broken);
    }

    fn announce(&mut self, state: u32, broken: bool) {
        let slot = &mut *self.slot;
        slot.state = state;
        slot.epoch = slot.epoch.wrapping_add(broken.into());
        slot.sequence = slot.sequence.wrapping_add(1);
    }
}

pub(super) struct Program {
    stations: KVec<OnCpu<Station>>,
    memory: Arc<SharedMemory>,
    events: KVec<abi_user::Event>,
    mode: Mode,
    /// Whether cycles go on the cycle counter, which leaves an event counter free.
    cycle_counter: bool,
}

impl Program {
    pub(super) fn new(wanted: &[abi_user::Event], mode: Mode, cycle_counter: bool) -> Result<Self> {
        let (memory, slots) = slots::array(cpu::count() as usize)?;
        let (mut stations, mut events) = (KVec::new(), KVec::new());
        for (cpu, slot) in (0..).zip(slots) {
            let station = Station {
                slot,
                group: None,
                full_access: false,
            };
            stations.push(OnCpu::new(cpu, station), GFP_KERNEL)?;
        }
        events.extend_from_slice(wanted, GFP_KERNEL)?;
        Ok(Self {
            stations,
            memory,
            events,
            mode,
            cycle_counter,
        })
    }

    pub(super) fn map(&self, vma: &VmaNew) -> Result {
        self.memory.map(vma)
    }

    fn specs(&self, unit: &Unit) -> Outcome<KVec<Spec>> {
        units::check_mode(unit, self.mode)?;
        let (mut specs, mut cycle_counter) = (KVec::new(), self.cycle_counter);
        for (number, wanted) in self.events.iter().enumerate() {
            let (name, code) = (wanted.name.split(|&byte| byte == 0).next(), wanted.code);
            let event = match name.unwrap_or_default() {
                [] => (unit.pmu.event(code))
                    .map_err(|why| units::bad_event(unit, format_args!("{code:#x}"), why)),
                name => (unit.pmu.event_named(name))
                    .map_err(|why| units::bad_event(unit, name.escape_ascii(), why)),
            }?;
            let on_cycles = event == Event::CPU_CYCLES && core::mem::take(&mut cycle_counter);
            let spec = Spec {
                key: number as u16,
                number,
                event: (!on_cycles).then_some(event),
                mode: self.mode,
                interrupts: false,
            };
            specs.push(spec, GFP_KERNEL)?;
        }
        Ok(specs)
    }

    fn begin(&self, cpu: u32) -> Outcome {
        let unit = units::of_cpu(cpu).ok_or_else(|| refusal!(ENODEV, "CPU {cpu} has no PMU"))?;
        let specs = self.specs(unit)?;
        let group = KBox::new(Group::new(unit.pmu, &specs)?, GFP_KERNEL)?;
        let permit = Permit::obtain(cpu, &unit.pmu, &specs)?;
        let station = self.stations.get(cpu as usize).ok_or(EINVAL)?;
        let attached = station.visit(|station, here| {
            station.full_access = access::is_full(&unit.pmu);
            let attached = station.group.insert(group).attach(here, Some(permit));
            // Making a lease takes access away.
            relay::ask_for_attention(here);
            station.publish(here);
            attached
        })?;
        attached.map_err(|obstacle| {
            self.end(cpu, abi_user::MISSING);
            obstacle.refusal(cpu)
        })
    }

    fn end(&self, cpu: u32, state: u32) {
        let Some(station) = self.stations.get(cpu as usize) else {
            return;
        };
        // They come back, to be dropped with interrupts on.
        drop(station.visit(|station, here| {
            station.announce(state, true);
            let mut group = station.group.take()?;
            Some((group.detach(here), group))
        }));
    }

    fn at_station(&self, here: &Here, f: impl FnOnce(&mut Station)) {
        if let Some(station) = self.stations.get(here.cpu() as usize) {
            // It is this CPU's, and nothing that holds it calls a client.
            let _ = station.with(here, f);
        }
    }
}

impl Client for Program {
    fn wants(&self, _cpu: u32) -> bool {
        true
    }

    fn online(&self, cpu: u32, hotplugged: bool) -> Outcome {
        // A CPU that cannot have the counters comes online all the same, with its slot missing.
        self.begin(cpu)
            .or_else(|refusal| if hotplugged { Ok(()) } else { Err(refusal) })
    }

    fn offline(&self, cpu: u32, hotplugged: bool) {
        self.end(
            cpu,
            if hotplugged {
                abi_user::MISSING
            } else {
                abi_user::ENDED
            },
        );
    }

    fn guard(&self, here: &Here, now: u64) {
        self.at_station(here, |station| station.renew(here, now));
    }

    fn attend(&self, here: &Here) {
        self.guard(here, timer::now());
    }

    fn overflow(&self, here: &Here, _pc: Option<Pc>, in_perf: bool) {
        // perf's handler reloads counters, and takes access away as it ends.
        if in_perf {
            self.at_station(here, |station| station.publish(here));
            relay::ask_for_attention(here);
        }
    }

    fn power_down(&self, here: &Here) {
        self.at_station(here, |station| {
            station
                .group
                .iter_mut()
                .for_each(|group| group.power_down(here));
        });
    }

    fn power_up(&self, here: &Here) {
        self.at_station(here, |station| {
            station
                .group
                .iter_mut()
                .for_each(|group| group.power_up(here));
            station.publish(here);
        });
    }

    fn switching(&self, here: &Here) {
        self.at_station(here, |station| {
            let slot = &mut *station.slot;
            slot.switches = slot.switches.wrapping_add(1);
            slot.sequence = slot.sequence.wrapping_add(1);
        });
    }
}
