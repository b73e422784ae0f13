// SPDX-License-Identifier: GPL-2.0-only

//! Qualcomm's Scorpion and ScorpionMP.

use super::{
    architected::LAST_V1,
    event::{
        BadEvent,
        Event,
        Family,
        Generic,
        Named, //
    },
    events::{
        arm,
        scorpion, //
    },
    identity::{
        Design,
        Pmu, //
    },
    regions::{
        Column,
        Region, //
    },
    registers::Register, //
};

const REGIONS: &[Region] = &[
    Region::cpu("LPM0", Register::Lpm0, 0, 0x4c),
    Region::cpu("LPM1", Register::Lpm1, 1, 0x50),
    Region::cpu("LPM2", Register::Lpm2, 2, 0x54),
    Region::cpu("L2LPM", Register::L2lpm, 3, 0x58),
    Region::venum("VLPM", 0x5c),
];

/// The two variants have different L2 caches, and give ids from 0x8e to different events.
fn l2_events(pmu: &Pmu) -> &'static scorpion::Table {
    match pmu.design {
        Design::ScorpionMp => &scorpion::L2_MP,
        _ => &scorpion::L2_UP,
    }
}

pub(super) struct Scorpion;

impl Family for Scorpion {
    fn decode(&self, pmu: &Pmu, code: u32) -> Result<Event, BadEvent> {
        let raw = match code {
            ..=LAST_V1 => return Ok(Event::plain(code)),
            // gator's ids are only places in its table, although the first look like selectors.
            0x4c..=0xa0 => {
                let found = scorpion::CORE
                    .raw_code(code)
                    .or(l2_events(pmu).raw_code(code));
                found.ok_or(BadEvent::Lacking)?
            }
            0x1_0000.. => code,
            _ => {
                return Err(BadEvent::Undefined(
                    "events are 0 to 0x12, gator's ids 0x4c to 0xa0, and raw codes 0xNRCCG",
                ))
            }
        };
        Column::event(REGIONS, raw, code)
    }

    fn tables(&self, pmu: &Pmu) -> [&'static [Named]; 3] {
        [arm::COMMON_V1, scorpion::CORE.named, l2_events(pmu).named]
    }

    fn generics(&self, _pmu: &Pmu) -> &'static [Generic] {
        &[
            ("L1-icache-load-misses", 0x4d),
            ("L1-icache-loads", 0x4e),
            ("dTLB-load-misses", 0x6d),
            ("dTLB-loads", 0x6e),
            ("iTLB-load-misses", 0x6f),
        ]
    }

    fn prefixes(&self) -> &'static [&'static str] {
        &["SCORPION_", "SCORPIONMP_"]
    }

    fn regions(&self, _pmu: &Pmu) -> &'static [Region] {
        REGIONS
    }
}
