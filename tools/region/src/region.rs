// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! One measurement.
//!
//! The module renews a slot many times per wrap. So while the slot is as it was, a count is the
//! difference of two readings; once it has changed, its 64-bit totals bridge the wraps.

use std::ops::Deref;

use crate::abi::{self, Entry, Slot, MAX_EVENTS};
use crate::isa::Reader;
use crate::rseq::Watch;
use crate::{Counters, Error};

/// How often a region tries to begin. A busy perf can take access away again and again.
const STARTS: usize = 100;
/// How often a reading is tried. On 32-bit ARM, an interrupt can spoil one.
const READS: usize = 4;

/// Reads a field of a slot that is mapped.
macro_rules! load {
    ($slot:expr, $($field:tt)*) => {
        // SAFETY: Slots last as long as their `Counters`, which a region borrows.
        unsafe { (&raw const (*$slot).$($field)*).read_volatile() }
    };
}

/// Where an event stood when the region began.
#[derive(Clone, Copy, Default)]
struct Start {
    reader: Reader,
    raw: u32,
    /// The slot's total and reading, as of some time before.
    published: (u64, u32),
}

/// The total at a reading that is less than a wrap after a published one.
fn total((total, then): (u64, u32), raw: u32) -> u64 {
    total.wrapping_add(raw.wrapping_sub(then).into())
}

/// A measurement that has begun. It stays on its thread, and needs no ending.
pub struct Region<'a> {
    counters: &'a Counters,
    /// Of `cpu`. It is null until the region has started, and `len` is 0.
    slot: *const Slot,
    len: usize,
    watch: Watch,
    cpu: u32,
    sequence: u32,
    switches: u32,
    epoch: u32,
    /// Those beyond `len` have readers that fail.
    starts: [Start; MAX_EVENTS],
}

/// A count for each event, in the order in which they were opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts {
    values: [u64; MAX_EVENTS],
    len: usize,
}

impl Deref for Counts {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        &self.values[..self.len]
    }
}

impl<'a> Region<'a> {
    #[inline]
    pub(crate) fn unstarted(counters: &'a Counters) -> Self {
        Self {
            counters,
            slot: std::ptr::null(),
            len: 0,
            watch: Watch::new(),
            cpu: 0,
            sequence: 0,
            switches: 0,
            epoch: 0,
            starts: Default::default(),
        }
    }

    /// After an error, the region has no events.
    pub(crate) fn start(&mut self) -> Result<(), Error> {
        for _ in 0..STARTS {
            if self.try_start().is_some() {
                return Ok(());
            }
            (self.len, self.starts) = Default::default();
            self.counters.renew()?;
        }
        Err(Error::Gap)
    }

    #[inline(always)]
    fn try_start(&mut self) -> Option<()> {
        self.watch = Watch::new();
        self.cpu = self.watch.cpu();
        let slot = self.counters.slot(self.cpu)?;
        self.sequence = load!(slot, sequence);
        (self.switches, self.epoch) = (load!(slot, switches), load!(slot, epoch));
        if load!(slot, state) != abi::COUNTING {
            return None;
        }
        (self.slot, self.len) = (slot, self.counters.len());
        let starts = self.starts.get_mut(..self.len)?;
        for (event, start) in starts.iter_mut().enumerate() {
            let entry: Entry = load!(slot, entries[event]);
            (start.reader, start.published) = (Reader::new(&entry), (entry.total, entry.raw));
        }
        // The readings come last, to keep the rest out of the counts.
        for start in starts {
            start.raw = start.reader.read()?;
        }
        self.is_as_it_began().then_some(())
    }

    #[inline(always)]
    fn is_as_it_began(&self) -> bool {
        load!(self.slot, sequence) == self.sequence && self.watch.is_undisturbed()
    }

    /// One event's count so far.
    #[inline(always)]
    pub fn count(&self, event: usize) -> Result<u64, Error> {
        let start = self.starts.get(event).ok_or(Error::NoSuchEvent)?;
        match start.reader.read() {
            Some(raw) if self.is_as_it_began() => Ok(raw.wrapping_sub(start.raw).into()),
            _ => self.count_by_totals(event),
        }
    }

    /// Every event's count so far.
    #[inline]
    pub fn counts(&self) -> Result<Counts, Error> {
        if self.len == 0 {
            // C can ask a region that failed to begin.
            return Err(Error::NoSuchEvent);
        }
        let (mut values, len) = ([0; MAX_EVENTS], self.len);
        for (event, value) in values.iter_mut().enumerate().take(len) {
            *value = self.count(event)?;
        }
        Ok(Counts { values, len })
    }

    #[cold]
    fn count_by_totals(&self, event: usize) -> Result<u64, Error> {
        let start = self.starts[..self.len]
            .get(event)
            .ok_or(Error::NoSuchEvent)?;
        for _ in 0..READS {
            let sequence = load!(self.slot, sequence);
            let entry: Entry = load!(self.slot, entries[event]);
            self.verdict()?;
            let raw = Reader::new(&entry).read();
            self.verdict()?;
            if let Some(raw) = raw.filter(|_| load!(self.slot, sequence) == sequence) {
                let now = total((entry.total, entry.raw), raw);
                return Ok(now.wrapping_sub(total(start.published, start.raw)));
            }
        }
        // The counter is not set up as it should be. This mends it for the next region.
        self.counters.renew().and(Err(Error::Gap))
    }

    /// Fails if something has happened that totals cannot bridge.
    fn verdict(&self) -> Result<(), Error> {
        if load!(self.slot, state) == abi::ENDED {
            Err(Error::AccessOff)
        } else if self.watch.cpu() != self.cpu {
            Err(Error::Migrated)
        } else if !self.watch.is_undisturbed() || load!(self.slot, switches) != self.switches {
            Err(Error::Preempted)
        } else if load!(self.slot, epoch) != self.epoch {
            Err(Error::Gap)
        } else {
            Ok(())
        }
    }
}
