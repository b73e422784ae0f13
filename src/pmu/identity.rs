// SPDX-License-Identifier: GPL-2.0-only

//! Which PMU a core has.

use core::fmt;

use super::{
    architected,
    event::Family,
    krait,
    pj4,
    psycho,
    registers::{
        Register,
        Registers, //
    },
    scorpion, //
};

/// The version of Arm's PMU architecture, as far as it matters here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Version {
    V1,
    /// Adds the mode filter.
    V2,
    /// Adds `PMCEID`, and 10-bit event numbers.
    V3,
    /// Adds 16-bit event numbers.
    V3p1,
}

/// Who designed a PMU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Design {
    Architected,
    Scorpion,
    ScorpionMp,
    KraitPass1,
    Krait,
    Pj4,
    Pj4b,
    Psycho,
}

/// One type of PMU. Cores of the same type compare equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pmu {
    pub(crate) design: Design,
    pub(crate) version: Version,
    /// The implementer and part number of the `MIDR`.
    pub(crate) part: u32,
    /// How many event counters there are.
    pub(crate) counters: usize,
    /// `PMCEID0` to `PMCEID3`.
    pub(super) implemented: [u32; 4],
}

impl Pmu {
    pub(crate) const PSYCHO: Self = Self {
        design: Design::Psycho,
        version: Version::V1,
        part: 0,
        counters: psycho::COUNTERS,
        implemented: [0; 4],
    };

    /// Identifies this CPU's PMU. Only ID registers are read until one is known to be there.
    pub(crate) fn identify<R: Registers>(cpu: R) -> Option<Self> {
        let midr = cpu.read(Register::Midr) as u32;
        let part = midr & 0xff00_fff0;
        let features = cpu.read(Register::Dfr0);
        let field = (features >> if R::AARCH64 { 8 } else { 24 }) & 0xf;

        let (design, version) = match (vendor(midr).filter(|_| !R::AARCH64), field) {
            (Some(Design::Krait), _) => (Design::Krait, Version::V2),
            (Some(design), _) => (design, Version::V1),
            (None, 0) if !R::AARCH64 && architected::hides_its_pmu(part) => {
                (Design::Architected, Version::V1)
            }
            (None, 0 | 15) => return None,
            (None, 1) if !R::AARCH64 => (Design::Architected, Version::V1),
            (None, 2) if !R::AARCH64 => (Design::Architected, Version::V2),
            (None, 1..=3) => (Design::Architected, Version::V3),
            (None, _) => (Design::Architected, Version::V3p1),
        };

        let mut implemented = [0; 4];
        if version >= Version::V3 {
            let (low, high) = (cpu.read(Register::Pmceid0), cpu.read(Register::Pmceid1));
            implemented = [low, high, 0, 0].map(|bits| bits as u32);
            if version >= Version::V3p1 {
                [implemented[2], implemented[3]] = if R::AARCH64 {
                    [low, high].map(|bits| (bits as u64 >> 32) as u32)
                } else {
                    [Register::Pmceid2, Register::Pmceid3].map(|id| cpu.read(id) as u32)
                };
            }
        }
        let counters = (cpu.read(Register::Pmcr) >> 11) & 0x1f;
        Some(Self {
            design,
            version,
            part,
            counters,
            implemented,
        })
    }

    /// Whether it belongs to a bus, and so has no CPU and no cycle counter.
    pub(crate) fn is_bus(&self) -> bool {
        self.design == Design::Psycho
    }

    /// Whether it can count user or kernel mode alone.
    pub(crate) fn filters(&self) -> bool {
        self.version >= Version::V2
    }

    /// Whether the two print alike.
    pub(crate) fn has_name_of(&self, other: &Self) -> bool {
        let name = |pmu: &Self| match pmu.design {
            Design::Architected => (pmu.design, pmu.part),
            Design::KraitPass1 => (Design::Krait, 0),
            design => (design, 0),
        };
        name(self) == name(other)
    }

    pub(super) fn family(&self) -> &'static dyn Family {
        match self.design {
            Design::Architected => &architected::Architected,
            Design::Scorpion | Design::ScorpionMp => &scorpion::Scorpion,
            Design::KraitPass1 | Design::Krait => &krait::Krait,
            Design::Pj4 | Design::Pj4b => &pj4::Pj4,
            Design::Psycho => &psycho::Sources,
        }
    }
}

/// Vendor cores go by `MIDR` alone: what their feature registers say is not known.
fn vendor(midr: u32) -> Option<Design> {
    [
        (0xff00_fff0, 0x5100_00f0, Design::Scorpion),
        (0xff00_fff0, 0x5100_02d0, Design::ScorpionMp),
        (0xffff_fff0, 0x510f_04d0, Design::KraitPass1),
        (0xff0f_fc00, 0x510f_0400, Design::Krait),
        (0xffff_fff0, 0x560f_5810, Design::Pj4),
        (0xff0f_ff00, 0x560f_5800, Design::Pj4b),
    ]
    .into_iter()
    .find_map(|(mask, value, design)| (midr & mask == value).then_some(design))
}

/// gator's name for the PMU.
impl fmt::Display for Pmu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.design {
            Design::Architected => return architected::write_name(self, f),
            Design::Scorpion => "Scorpion",
            Design::ScorpionMp => "ScorpionMP",
            Design::KraitPass1 | Design::Krait => "Krait",
            Design::Pj4 => "PJ4",
            Design::Pj4b => "PJ4B",
            Design::Psycho => "Psycho",
        })
    }
}
