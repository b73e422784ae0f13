// SPDX-License-Identifier: GPL-2.0-only

//! Qualcomm's Krait.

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
        krait, //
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
    Region::cpu("PMRESR0", Register::Pmresr0, 0, 0xcc),
    Region::cpu("PMRESR1", Register::Pmresr1, 1, 0xd0),
    Region::cpu("PMRESR2", Register::Pmresr2, 2, 0xd4),
    Region::venum("VPMRESR0", 0xd8),
];

/// The first revision has other selectors, and no floating-point events.
const REGIONS_PASS_1: &[Region] = &[
    Region::cpu("PMRESR0", Register::Pmresr0, 0, 0x4c),
    Region::cpu("PMRESR1", Register::Pmresr1, 1, 0x50),
    Region::cpu("PMRESR2", Register::Pmresr2, 2, 0x54),
];

/// The Krait of the MSM8960, which cannot count writes to the program counter.
const EARLY_PART: u32 = 0x5100_04d0;
const PC_WRITE_RETIRED: u32 = 0x0c;

fn is_pass_1(pmu: &Pmu) -> bool {
    pmu.design == Design::KraitPass1
}

pub(super) struct Krait;

impl Family for Krait {
    fn decode(&self, pmu: &Pmu, code: u32) -> Result<Event, BadEvent> {
        match code {
            PC_WRITE_RETIRED if pmu.part == EARLY_PART => Err(BadEvent::Lacking),
            ..=LAST_V1 => Ok(Event::plain(code)),
            0x2_0000..=0x2_ffff if (code >> 4) & 0xff > 0x1f => Err(BadEvent::Undefined(
                "CC ends at 0x1f in a floating-point code 0x2RCCG",
            )),
            0x1_0000.. => Column::event(self.regions(pmu), code, code),
            _ => Err(BadEvent::Undefined(
                "events are 0 to 0x12, and raw codes 0xNRCCG",
            )),
        }
    }

    fn tables(&self, pmu: &Pmu) -> [&'static [Named]; 3] {
        let tlb = if is_pass_1(pmu) {
            krait::TLB_PASS_1
        } else {
            krait::TLB
        };
        [arm::COMMON_V1, krait::ICACHE, tlb]
    }

    fn generics(&self, pmu: &Pmu) -> &'static [Generic] {
        const MISSES: Generic = ("L1-icache-load-misses", 0x1_0010);
        const LOADS: Generic = ("L1-icache-loads", 0x1_0011);
        if is_pass_1(pmu) {
            &[
                MISSES,
                LOADS,
                ("dTLB-loads", 0x1_21c0),
                ("iTLB-loads", 0x1_21b2),
            ]
        } else {
            &[
                MISSES,
                LOADS,
                ("dTLB-loads", 0x1_2210),
                ("iTLB-loads", 0x1_2222),
            ]
        }
    }

    fn prefixes(&self) -> &'static [&'static str] {
        &["KRAIT_"]
    }

    fn regions(&self, pmu: &Pmu) -> &'static [Region] {
        if is_pass_1(pmu) {
            REGIONS_PASS_1
        } else {
            REGIONS
        }
    }
}
