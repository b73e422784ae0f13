// SPDX-License-Identifier: GPL-2.0-only

//! Arm's own PMU, versions 1 to 3.

use core::fmt;

use super::{
    event::{
        BadEvent,
        Event,
        Family,
        Generic,
        Named, //
    },
    events::arm,
    identity::{
        Pmu,
        Version, //
    }, //
};

/// The last event of PMUv1.
pub(super) const LAST_V1: u32 = 0x12;
const LAST_V2: u32 = 0x1d;
const CHAIN: u32 = 0x1e;
/// What perf and gator call the ARMv7 cycle counter. The hardware has no such event.
pub(crate) const V7_CYCLES_ALIAS: u32 = 0xff;

/// The part numbers of Arm's cores.
#[rustfmt::skip]
const CORES: &[(u32, &str)] = &[
    (0xc05, "ARMv7_Cortex_A5"), (0xc07, "ARMv7_Cortex_A7"), (0xc08, "ARMv7_Cortex_A8"),
    (0xc09, "ARMv7_Cortex_A9"), (0xc0d, "ARMv7_Cortex_A12"), (0xc0e, "ARMv7_Cortex_A17"),
    (0xc0f, "ARMv7_Cortex_A15"), (0xd01, "ARMv8_Cortex_A32"), (0xd03, "ARMv8_Cortex_A53"),
    (0xd04, "ARMv8_Cortex_A35"), (0xd05, "ARMv8_Cortex_A55"), (0xd07, "ARMv8_Cortex_A57"),
    (0xd08, "ARMv8_Cortex_A72"), (0xd09, "ARMv8_Cortex_A73"), (0xd0a, "ARMv8_Cortex_A75"),
    (0xd0b, "ARMv8_Cortex_A76"), (0xd0c, "ARMv8_Neoverse_N1"), (0xd0d, "ARMv8_Cortex_A77"),
    (0xd40, "ARMv8_Neoverse_V1"), (0xd41, "ARMv8_Cortex_A78"), (0xd44, "ARMv8_Cortex_X1"),
    (0xd46, "ARMv9_Cortex_A510"), (0xd47, "ARMv9_Cortex_A710"), (0xd48, "ARMv9_Cortex_X2"),
    (0xd49, "ARMv9_Neoverse_N2"), (0xd4b, "ARMv8_Cortex_A78C"), (0xd4d, "ARMv9_Cortex_A715"),
    (0xd4e, "ARMv9_Cortex_X3"), (0xd4f, "ARMv9_Neoverse_V2"), (0xd80, "ARMv9_Cortex_A520"),
    (0xd81, "ARMv9_Cortex_A720"), (0xd82, "ARMv9_Cortex_X4"), (0xd84, "ARMv9_Neoverse_V3"),
    (0xd85, "ARMv9_Cortex_X925"), (0xd87, "ARMv9_Cortex_A725"), (0xd8e, "ARMv9_Neoverse_N3"),
];
const CORTEX_A7: u32 = 0xc07;
const CORTEX_A8: u32 = 0xc08;
const CORTEX_A9: u32 = 0xc09;
const CORTEX_A12: u32 = 0xc0d;
const CORTEX_A17: u32 = 0xc0e;
const CORTEX_A15: u32 = 0xc0f;
const CORTEX_A57: u32 = 0xd07;
const CORTEX_A72: u32 = 0xd08;

/// The part number, if Arm is the implementer.
fn arm_core(part: u32) -> Option<u32> {
    (part >> 24 == 0x41).then_some((part >> 4) & 0xfff)
}

/// Whether the core has a PMUv1 although `ID_DFR0` says none.
pub(super) fn hides_its_pmu(part: u32) -> bool {
    matches!(arm_core(part), Some(CORTEX_A8 | CORTEX_A9))
}

pub(super) fn write_name(pmu: &Pmu, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if let Some((_, name)) = CORES.iter().find(|core| Some(core.0) == arm_core(pmu.part)) {
        return f.write_str(name);
    }
    let architecture = if pmu.version >= Version::V3 { 8 } else { 7 };
    let (implementer, number) = (pmu.part >> 24, (pmu.part >> 4) & 0xfff);
    write!(f, "ARMv{architecture}_{implementer:02x}_{number:03x}")
}

pub(super) struct Architected;

impl Family for Architected {
    fn decode(&self, pmu: &Pmu, code: u32) -> Result<Event, BadEvent> {
        let highest = match pmu.version {
            Version::V1 | Version::V2 => 0xff,
            Version::V3 => 0x3ff,
            Version::V3p1 => 0xffff,
        };
        let listed = |word: u32| (pmu.implemented[word as usize] >> (code % 32)) & 1 == 1;
        let present = match (pmu.version, code) {
            (_, 0x4000..=0x403f) if code <= highest => listed(2 + (code - 0x4000) / 32),
            _ if code > highest => return Err(BadEvent::TooLarge(highest)),
            (Version::V1 | Version::V2, V7_CYCLES_ALIAS) => {
                return Err(BadEvent::Undefined(
                    "0xff is an alias; for cycles use 0x11 or _ccnt",
                ));
            }
            (Version::V1, ..=0x3f) => code <= LAST_V1,
            (Version::V2, ..=0x3f) => code <= LAST_V2,
            (_, CHAIN) => return Err(BadEvent::Undefined("totals have 64 bits without CHAIN")),
            (_, ..=0x3f) => listed(code / 32),
            // No register tells of implementation-defined events.
            _ => true,
        };
        present
            .then_some(Event::plain(code))
            .ok_or(BadEvent::Lacking)
    }

    fn tables(&self, pmu: &Pmu) -> [&'static [Named]; 3] {
        // Cores older than Arm's recommendations use those numbers for other things.
        let own = match (arm_core(pmu.part), pmu.version) {
            (Some(CORTEX_A8), _) => arm::CORTEX_A8,
            (Some(CORTEX_A9), _) => arm::CORTEX_A9,
            (_, Version::V1) => &[],
            _ => arm::RECOMMENDED,
        };
        let extended = if pmu.version >= Version::V3p1 {
            arm::EXTENDED
        } else {
            &[]
        };
        [arm::COMMON, own, extended]
    }

    fn generics(&self, pmu: &Pmu) -> &'static [Generic] {
        const BRANCHES: Generic = ("branches,branch-instructions", 0x76);
        const SPLIT_BY_DIRECTION: &[Generic] = &[
            ("L1-dcache-loads", 0x40),
            ("L1-dcache-stores", 0x41),
            ("L1-dcache-load-misses", 0x42),
            ("L1-dcache-store-misses", 0x43),
            ("dTLB-load-misses", 0x4c),
            ("dTLB-store-misses", 0x4d),
            ("LLC-loads", 0x50),
            ("LLC-stores", 0x51),
            ("LLC-load-misses", 0x52),
            ("LLC-store-misses", 0x53),
            BRANCHES,
        ];
        match arm_core(pmu.part) {
            Some(CORTEX_A7) => &[("LLC-loads", 0x16), ("LLC-load-misses", 0x17)],
            Some(CORTEX_A8) => &[
                ("LLC-loads", 0x43),
                ("LLC-load-misses", 0x44),
                ("L1-icache-loads", 0x50),
                ("stalled-cycles-frontend", 0x56),
            ],
            Some(CORTEX_A9) => &[
                ("instructions", 0x68),
                ("stalled-cycles-frontend", 0x60),
                ("stalled-cycles-backend", 0x66),
            ],
            Some(CORTEX_A12 | CORTEX_A17) => &[BRANCHES],
            Some(CORTEX_A15 | CORTEX_A57 | CORTEX_A72) => SPLIT_BY_DIRECTION,
            _ => &[],
        }
    }
}
