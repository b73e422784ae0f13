// SPDX-License-Identifier: GPL-2.0-only

//! One CPU's part of a capture: its `online`, `offline` and `read`.

use kernel::prelude::*;
use zerocopy::IntoBytes;

use super::{
    bus::BusRecorder,
    names::Names,
    overflow::Periods,
    stream::{
        Moment,
        Stream, //
    },
    ticker::Ticker, //
};
use crate::{
    abi::{
        flags,
        Header,
        Kind,
        Reason,
        Request, //
    },
    counters::{
        group::Group,
        permit::{
            Obstacle,
            Permit, //
        }, //
    },
    os::{
        cpu::{
            Here,
            Pc, //
        },
        task::Task,
        timer, //
    }, //
};

/// The length of an interrupt's name, in machine words.
const IRQ_NAME_WORDS: usize = 32 / size_of::<usize>();

/// A CPU's counters, with their periods.
pub(super) struct Counters {
    pub(super) group: Group,
    pub(super) periods: Periods,
}

/// It has its cache lines to itself.
#[repr(align(128))]
pub(super) struct Recorder {
    pub(super) stream: Stream,
    pub(super) ticker: Ticker,
    /// The request's.
    pub(super) flags: u32,
    /// [`Header::FOLLOWED`] while the running task is followed.
    pub(super) followed: u32,
    /// While a traced handler runs, its number with [`Header::IRQ`]; otherwise 0.
    pub(super) irq: u32,
    pub(super) online: bool,
    pub(super) counters: Option<KBox<Counters>>,
    pub(super) bus: Option<KBox<BusRecorder>>,
    /// Whether a tick has no bus, program counter, interrupt or followed task to think of.
    plain_ticks: bool,
    names: Names,
    irq_name: [usize; IRQ_NAME_WORDS],
}

impl Recorder {
    pub(super) fn new(request: &Request) -> Result<KBox<Self>> {
        let recorder = Self {
            stream: Stream::new(),
            ticker: Ticker::new(request.tick_ns),
            flags: request.flags,
            followed: 0,
            irq: 0,
            online: false,
            counters: None,
            bus: None,
            plain_ticks: request.bus_stream == 0
                && request.flags & (flags::WITH_PC | flags::ON_IRQ | flags::FOLLOW) == 0,
            names: Names::EMPTY,
            irq_name: [0; IRQ_NAME_WORDS],
        };
        Ok(KBox::new(recorder, GFP_KERNEL)?)
    }

    /// Starts counting. After hotplug the old counters go on, and `fresh` is left alone.
    pub(super) fn online(
        &mut self,
        here: &Here,
        fresh: &mut Option<KBox<Counters>>,
        permit: Option<Permit>,
        reason: Reason,
    ) -> Result<(), Obstacle> {
        if self.counters.is_none() {
            self.counters = fresh.take();
        }
        self.online = true;
        let attached = self
            .counters
            .as_mut()
            .map_or(Ok(()), |it| it.group.attach(here, permit));
        // The totals have not moved yet, and this layout is what the first sample starts from.
        self.write_layout(here, reason, timer::now(), false);
        attached
    }

    /// Stops counting, with a last sample.
    pub(super) fn offline(&mut self, here: &Here, reason: Reason) -> Option<Permit> {
        self.layout(here, reason, reason == Reason::Stop);
        (self.online, self.irq) = (false, 0);
        self.counters
            .as_mut()
            .map(|counters| counters.group.detach(here))
    }

    /// Gives the counters up, and goes on sampling with none.
    pub(super) fn retire(&mut self, here: &Here) -> Option<(KBox<Counters>, Permit)> {
        if self.online && self.counters.is_some() {
            self.layout(here, Reason::Retire, false);
        }
        let mut counters = self.counters.take()?;
        let permit = counters.group.detach(here);
        self.stream.generation += 1;
        if self.online {
            self.layout(here, Reason::Rotate, false);
        }
        Some((counters, permit))
    }

    /// The running task's id, named if need be.
    #[inline(always)]
    pub(super) fn named_task(&mut self, here: &Here) -> u32 {
        let task = here.task();
        let tid = task.tid();
        if self.names.learn(tid, &task.name()) {
            self.name_task(here, task);
        }
        tid
    }

    #[cold]
    fn name_task(&mut self, here: &Here, task: &Task) {
        self.stream
            .name(here, task.tid(), task.pid(), task.name().as_bytes());
    }

    /// The running handler or task as an owner, named if need be.
    #[inline(always)]
    fn owner(&mut self, here: &Here) -> u32 {
        if self.irq == 0 {
            self.named_task(here) | self.followed
        } else {
            self.irq_owner(here)
        }
    }

    #[cold]
    fn irq_owner(&mut self, here: &Here) -> u32 {
        if self.names.learn(self.irq, &self.irq_name) {
            self.stream
                .name(here, self.irq, 0, self.irq_name.as_bytes());
        }
        self.irq | self.followed
    }

    /// The one sample path. `owner` may carry flags.
    #[inline(always)]
    pub(super) fn read<const TAIL: usize>(
        &mut self,
        here: &Here,
        kind: Kind,
        owner: u32,
        now: u64,
        tail: [u32; TAIL],
    ) {
        self.stream.sample(
            here,
            Header::new(kind, owner),
            now,
            tail,
            #[inline(always)]
            |columns| match &self.counters {
                Some(counters) => counters.group.read(here, columns),
                None => Some(0),
            },
        );
    }

    /// Takes a sample of a kind that is not worth inlining.
    #[inline(never)]
    pub(super) fn sample(&mut self, here: &Here, kind: Kind, now: u64) {
        let owner = self.owner(here);
        self.read(here, kind, owner, now, []);
    }

    /// The flags and words for a program counter.
    fn pc_fields(pc: Pc) -> (u32, [u32; 2]) {
        let address = pc.address as u64;
        let user = if pc.user { Header::USER_PC } else { 0 };
        (
            Header::HAS_PC | user,
            [address as u32, (address >> 32) as u32],
        )
    }

    /// Takes a timer sample, and returns its time.
    #[inline(always)]
    pub(super) fn tick(&mut self, here: &Here) -> u64 {
        if !self.plain_ticks {
            let now = timer::now();
            self.tick_with_extras(here, now);
            return now;
        }
        let owner = self.named_task(here);
        let now = timer::now();
        self.read(here, Kind::Tick, owner, now, []);
        now
    }

    #[inline(never)]
    fn tick_with_extras(&mut self, here: &Here, now: u64) {
        if let Some(bus) = &mut self.bus {
            bus.sample(here, now);
            if bus.alone {
                return;
            }
        }
        match Pc::interrupted()
            .filter(|_| self.flags & flags::WITH_PC != 0)
            .map(Self::pc_fields)
        {
            Some((flags, words)) => {
                let owner = self.owner(here);
                self.read(here, Kind::Tick, owner | flags, now, words);
            }
            None => self.sample(here, Kind::Tick, now),
        }
    }

    /// Takes the samples that an overflow interrupt owes.
    pub(super) fn overflow(&mut self, here: &Here, pc: Option<Pc>) {
        let Some(counters) = self.counters.as_deref_mut() else {
            return;
        };
        let now = timer::now();
        let missed = &mut self.stream.stats.throttled;
        counters.periods.collect(here, &mut counters.group, missed);
        let (flags, [low, high]) = Self::pc_fields(pc.unwrap_or(Pc {
            address: 0,
            user: false,
        }));
        while let Some(key) = self.counters.as_mut().and_then(|it| it.periods.next_owed()) {
            let owner = self.owner(here);
            self.read(
                here,
                Kind::Overflow,
                owner | flags,
                now,
                [low, high, key.into()],
            );
        }
        if let Some(counters) = self.counters.as_deref_mut() {
            counters.periods.mind_storm(here, &mut counters.group, now);
        }
    }

    pub(super) fn enter_irq(&mut self, here: &Here, irq: u32, name: &[u8]) {
        self.sample(here, Kind::Interrupted, timer::now());
        self.irq = Header::IRQ | (irq & Header::ID);
        self.irq_name = [0; IRQ_NAME_WORDS];
        self.irq_name
            .as_mut_bytes()
            .iter_mut()
            .zip(name)
            .for_each(|(to, from)| *to = *from);
    }

    pub(super) fn leave_irq(&mut self, here: &Here) {
        if self.irq != 0 {
            self.sample(here, Kind::Handled, timer::now());
            self.irq = 0;
        }
    }

    /// Checks the counters and writes a layout. Any CPU may do this for one that is offline.
    pub(super) fn layout(&mut self, here: &Here, reason: Reason, last: bool) {
        let now = timer::now();
        let stats = &mut self.stream.stats;
        stats.skipped += core::mem::take(&mut self.ticker.skipped);
        if let Some(Counters { group, periods }) = self.counters.as_deref_mut() {
            group.check(here, now);
            if self.online {
                stats.throttled += periods.settle(here, group, now);
            }
            stats.gaps += core::mem::take(&mut group.gaps);
            stats.restores += core::mem::take(&mut group.restores);
        }
        self.write_layout(here, reason, now, last);
    }

    fn write_layout(&mut self, here: &Here, reason: Reason, now: u64, last: bool) {
        self.stream.open(here, last);
        // Forgetting the names lets a reader begin at any layout.
        self.names = Names::EMPTY;
        let owner = if self.online { self.owner(here) } else { 0 };
        self.names = Names::EMPTY;
        let moment = Moment {
            reason,
            owner,
            now,
            tick_ns: self.ticker.period(),
        };
        self.stream.layout(here, moment, |visit| {
            if let Some(counters) = &mut self.counters {
                counters.group.for_each_column(visit);
            }
        });
    }

    /// Writes a layout on this CPU's stream, and on the bus's if that is here.
    pub(super) fn layouts(&mut self, here: &Here, reason: Reason) {
        self.layout(here, reason, false);
        if let Some(bus) = &mut self.bus {
            bus.layout(here, reason, self.ticker.period(), false);
        }
    }
}
