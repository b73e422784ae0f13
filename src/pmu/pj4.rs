// SPDX-License-Identifier: GPL-2.0-only

//! Marvell's PJ4 and PJ4B: an ARMv7 PMU with events of its own.

use super::{
    event::{
        BadEvent,
        Event,
        Family,
        Generic,
        Named, //
    },
    events::{
        arm,
        pj4, //
    },
    identity::Pmu, //
};

pub(super) struct Pj4;

impl Family for Pj4 {
    fn decode(&self, pmu: &Pmu, code: u32) -> Result<Event, BadEvent> {
        if code > 0xff {
            return Err(BadEvent::TooLarge(0xff));
        }
        let defined = self
            .tables(pmu)
            .into_iter()
            .flatten()
            .any(|named| named.code == code);
        defined
            .then_some(Event::plain(code))
            .ok_or(BadEvent::Undefined("no event has that number"))
    }

    fn tables(&self, _pmu: &Pmu) -> [&'static [Named]; 3] {
        [arm::COMMON_V1, pj4::EVENTS, &[]]
    }

    fn generics(&self, _pmu: &Pmu) -> &'static [Generic] {
        &[
            ("CYCLE_COUNT", 0x11),
            ("INSN_EXECUTED", 0x08),
            ("L1-icache-load-misses", 0x60),
            ("L1-dcache-load-misses", 0x41),
            ("L1-dcache-store-misses", 0x43),
            ("dTLB-load-misses", 0x71),
            ("iTLB-load-misses", 0x61),
        ]
    }

    fn prefixes(&self) -> &'static [&'static str] {
        &["MRVL_PJ4B_"]
    }
}
