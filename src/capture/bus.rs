// SPDX-License-Identifier: GPL-2.0-only

//! The bus PMUs' part of a capture.

use super::stream::{
    Moment,
    Stream, //
};
use crate::{
    abi::{
        Header,
        Kind,
        Reason, //
    },
    counters::bus::BusGroup,
    os::{
        cpu::Here,
        timer, //
    }, //
};

/// The stream of the bus PMUs. It rides on one CPU's ticks and guard reads.
pub(super) struct BusRecorder {
    pub(super) stream: Stream,
    pub(super) group: BusGroup,
    /// Whether the capture has no CPU counters, so that CPUs have nothing to sample.
    pub(super) alone: bool,
}

impl BusRecorder {
    pub(super) fn sample(&mut self, here: &Here, now: u64) {
        let header = Header::new(Kind::Tick, 0);
        self.stream.sample(here, header, now, [], |columns| {
            Some(self.group.read(columns) as u8)
        });
    }

    pub(super) fn layout(&mut self, here: &Here, reason: Reason, tick_ns: u32, last: bool) {
        let now = timer::now();
        self.group.check(now);
        (self.stream.stats.gaps, self.stream.stats.restores) =
            (self.group.gaps, self.group.restores);
        self.stream.open(here, last);
        let moment = Moment {
            reason,
            owner: 0,
            now,
            tick_ns,
        };
        self.stream
            .layout(here, moment, |visit| self.group.for_each_column(visit));
    }
}
