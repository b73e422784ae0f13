// SPDX-License-Identifier: GPL-2.0-only

//! Telling cores apart, and what each will count.

use crate::pmu::event::BadEvent;
use crate::pmu::identity::Pmu;
use crate::pmu::registers::{Register, Registers};

/// A core's ID registers. Like the real ones, those that it lacks trap.
#[derive(Clone, Copy)]
struct Core<const AARCH64: bool> {
    midr: usize,
    version: usize,
    has_pmu: bool,
    common_events: usize,
}

impl<const WIDE: bool> Registers for Core<WIDE> {
    const AARCH64: bool = WIDE;

    fn read(self, register: Register) -> usize {
        match register {
            Register::Midr => self.midr,
            Register::Dfr0 => self.version << if WIDE { 8 } else { 24 },
            Register::Pmcr if self.has_pmu => 6 << 11,
            Register::Pmceid0 if WIDE || self.version >= 3 => self.common_events,
            Register::Pmceid1 if WIDE || self.version >= 3 => 0,
            Register::Pmceid2 if !WIDE && self.version >= 4 => self.common_events >> 32,
            Register::Pmceid3 if !WIDE && self.version >= 4 => 0,
            _ => panic!("{register:?} traps"),
        }
    }

    fn write(self, register: Register, _: usize) {
        panic!("identifying wrote {register:?}");
    }

    fn isb(self) {}
}

/// Software increments, writes to the program counter, cycles, and event 0x4005.
const EVENTS: usize = 1 | (1 << 0x0c) | (1 << 0x11) | (1 << 37);

fn pmu<const AARCH64: bool>(midr: usize, version: usize) -> Pmu {
    Pmu::identify(Core::<AARCH64> {
        midr,
        version,
        has_pmu: true,
        common_events: EVENTS,
    })
    .unwrap()
}

fn code(pmu: &Pmu, name: &str) -> Result<u32, BadEvent> {
    pmu.event_named(name.as_bytes()).map(|event| event.code)
}

const CORES_32: [(usize, usize, &str, bool); 11] = [
    (0x410f_c075, 2, "ARMv7_Cortex_A7", true),
    (0x413f_c090, 0, "ARMv7_Cortex_A9", false),
    (0x410f_d034, 3, "ARMv8_Cortex_A53", true),
    (0x510f_00f2, 0, "Scorpion", false),
    (0x510f_02d4, 2, "ScorpionMP", false),
    (0x510f_04d2, 0, "Krait", false),
    (0x511f_06f0, 0, "Krait", true),
    (0x560f_5815, 0, "PJ4", false),
    (0x562f_5842, 2, "PJ4B", false),
    // Scorpion's part number, from another implementer.
    (0x420f_00f3, 2, "ARMv7_42_00f", true),
    (0x420f_1000, 4, "ARMv8_42_100", true),
];

#[test]
fn cores_are_named_and_know_whether_they_filter() {
    for (midr, version, name, filters) in CORES_32 {
        let pmu = pmu::<false>(midr, version);
        assert_eq!(
            (&*pmu.to_string(), pmu.filters(), pmu.counters),
            (name, filters, 6)
        );
    }
}

#[test]
fn a_missing_pmu_is_not_touched() {
    for version in [0, 15] {
        assert!(Pmu::identify(Core::<false> {
            midr: 0x410f_c075,
            version,
            has_pmu: false,
            common_events: 0
        })
        .is_none());
        assert!(Pmu::identify(Core::<true> {
            midr: 0x410f_d034,
            version,
            has_pmu: false,
            common_events: 0
        })
        .is_none());
    }
}

#[test]
fn every_listed_name_leads_back_to_its_code() {
    let cores = CORES_32.map(|(midr, version, ..)| pmu::<false>(midr, version));
    for pmu in cores
        .iter()
        .chain([&Pmu::PSYCHO, &pmu::<true>(0x410f_d083, 1)])
    {
        for event in pmu.named() {
            for name in pmu.generic_names(event.code).chain([event.name]) {
                assert_eq!(
                    code(pmu, &name.to_lowercase()),
                    Ok(event.code),
                    "{name} on {pmu}"
                );
            }
        }
    }
}

#[test]
fn generic_names_follow_the_core() {
    assert_eq!(
        code(&pmu::<false>(0x413f_c090, 0), "instructions"),
        Ok(0x68)
    );
    assert_eq!(
        code(&pmu::<false>(0x561f_5811, 0), "instructions"),
        Ok(0x08)
    );
    assert_eq!(code(&pmu::<false>(0x412f_c0f1, 2), "branches"), Ok(0x76));
    assert_eq!(code(&pmu::<true>(0x410f_d034, 1), "branches"), Ok(0x0c));
    assert_eq!(
        code(&pmu::<false>(0x410f_c075, 2), "stalled-cycles-backend"),
        Err(BadEvent::Lacking)
    );
    assert_eq!(code(&Pmu::PSYCHO, "cycles"), Err(BadEvent::UnknownName));
}

#[test]
fn a_core_is_believed_about_its_events() {
    for pmu in [pmu::<true>(0x410f_d0b0, 4), pmu::<false>(0x410f_d0b0, 4)] {
        let mut common = (0..0x40)
            .chain(0x4000..0x4040)
            .filter(|&code| pmu.event(code).is_ok());
        assert!(common.by_ref().eq([0, 0x0c, 0x11, 0x4005]));
        assert_eq!(pmu.event(0x1_0000), Err(BadEvent::TooLarge(0xffff)));
    }
    assert_eq!(
        pmu::<true>(0x410f_d034, 1).event(0x4005),
        Err(BadEvent::TooLarge(0x3ff))
    );
}
