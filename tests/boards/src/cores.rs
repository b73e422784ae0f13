// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What each modelled core has.

use crate::decode::Register;

pub const CORTEX_A53: u32 = 0x410f_d034;
pub const CORTEX_A72: u32 = 0x410f_d083;

/// A region register, which chooses the events behind four selectors.
pub struct Region {
    pub register: Register,
    pub name: &'static str,
    /// The selector of column 0.
    pub selector: u32,
    /// The top of perf's raw code for its events.
    pub raw: u32,
}

const fn region(register: Register, name: &'static str, selector: u32, raw: u32) -> Region {
    Region {
        register,
        name,
        selector,
        raw,
    }
}

const SCORPION: &[Region] = &[
    region(Register::ScorpionRegion(0), "LPM0", 0x4c, 0x10000),
    region(Register::ScorpionRegion(1), "LPM1", 0x50, 0x11000),
    region(Register::ScorpionRegion(2), "LPM2", 0x54, 0x12000),
    region(Register::ScorpionRegion(3), "L2LPM", 0x58, 0x13000),
    region(Register::VenumRegion, "VLPM", 0x5c, 0x20000),
];

const KRAIT: &[Region] = &[
    region(Register::KraitRegion(0), "PMRESR0", 0xcc, 0x10000),
    region(Register::KraitRegion(1), "PMRESR1", 0xd0, 0x11000),
    region(Register::KraitRegion(2), "PMRESR2", 0xd4, 0x12000),
    region(Register::VenumRegion, "VPMRESR0", 0xd8, 0x20000),
];

const KRAIT_FIRST_REVISION: &[Region] = &[
    region(Register::KraitRegion(0), "PMRESR0", 0x4c, 0x10000),
    region(Register::KraitRegion(1), "PMRESR1", 0x50, 0x11000),
    region(Register::KraitRegion(2), "PMRESR2", 0x54, 0x12000),
];

#[derive(Clone, Copy)]
pub struct Core {
    pub midr: u32,
    pub counters: usize,
    /// The bits of an event type that exist.
    pub type_mask: u32,
    /// PMCEID0, on PMUv3 cores.
    pub common_events: Option<u32>,
    pub regions: &'static [Region],
    /// Not one of Arm's: it has no generic timer, and its ID register admits to no PMU.
    pub vendor: bool,
    /// Marvell's erratum: a PMCR reset acts only straight after another write to PMCR.
    pub reset_erratum: bool,
}

impl Core {
    pub fn new(midr: u32) -> Self {
        let mut core = Self {
            midr,
            counters: 4,
            type_mask: 0xff,
            common_events: None,
            regions: &[],
            vendor: true,
            reset_erratum: false,
        };
        match midr & !0xf {
            0x510f_00f0 | 0x510f_02d0 => core.regions = SCORPION,
            0x510f_04d0 => core.regions = KRAIT_FIRST_REVISION,
            id if id & 0xff0f_fc00 == 0x510f_0400 => {
                (core.regions, core.type_mask) = (KRAIT, 0xc000_00ff);
            }
            0x560f_5810 => core.reset_erratum = true,
            0x561f_5810 | 0x562f_5840 => (core.counters, core.reset_erratum) = (6, true),
            _ => (core.vendor, core.type_mask) = (false, 0xf800_00ff),
        }
        // Both really have six counters. Here they differ, so that a mix-up shows.
        match midr {
            CORTEX_A53 => core.common_events = Some(0x67ff_bfff),
            CORTEX_A72 => (core.counters, core.common_events) = (6, Some(0x7fff_0f3f)),
            _ => {}
        }
        if core.is_v3() {
            core.type_mask = 0xfc00_03ff;
        }
        core
    }

    pub fn is_v3(&self) -> bool {
        self.common_events.is_some()
    }

    pub fn filters(&self) -> bool {
        self.type_mask >> 30 != 0
    }

    pub fn region(&self, register: Register) -> Option<usize> {
        self.regions.iter().position(|r| r.register == register)
    }

    pub fn has(&self, register: Register) -> bool {
        use Register::*;
        match register {
            Unknown => false,
            GenericTimer | OverflowSet => !self.vendor,
            CommonEvents(_) | Type(Some(_)) | Count(Some(_)) => self.is_v3(),
            Trigger => !self.regions.is_empty(),
            ScorpionRegion(_) | KraitRegion(_) | VenumRegion => self.region(register).is_some(),
            _ => true,
        }
    }
}
