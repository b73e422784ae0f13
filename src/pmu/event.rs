// SPDX-License-Identifier: GPL-2.0-only

//! Events: their names and codes, and what each asks of the hardware.

use core::fmt;

use super::{
    identity::Pmu,
    regions::{
        Column,
        Region, //
    }, //
};

/// An event that a given PMU can count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Event {
    /// The number that users know it by.
    pub(crate) code: u32,
    /// The number that goes into the counter's type register.
    pub(crate) selector: u16,
    /// On Scorpion and Krait, what the selector must find in a region register.
    pub(crate) column: Option<Column>,
}

impl Event {
    pub(crate) const SOFTWARE_INCREMENT: Self = Self::plain(0x00);
    pub(crate) const CPU_CYCLES: Self = Self::plain(0x11);

    pub(super) const fn plain(code: u32) -> Self {
        Self {
            code,
            selector: code as u16,
            column: None,
        }
    }

    /// The raw code by which perf's driver knows it.
    pub(crate) fn perf_code(&self) -> u32 {
        self.column.map_or(self.selector.into(), Column::perf_code)
    }

    /// Events conflict if they have the same resource, other than 0.
    pub(crate) fn resource(&self) -> u32 {
        self.column.map_or(0, |column| column.position() + 1)
    }
}

/// Why a PMU cannot count an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BadEvent {
    UnknownName,
    /// The number is above this, the highest.
    TooLarge(u32),
    /// The number or code means nothing on this PMU, for this reason.
    Undefined(&'static str),
    /// The event exists, but not on this core.
    Lacking,
}

impl fmt::Display for BadEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownName => f.write_str("it is neither a number nor a known name"),
            Self::TooLarge(highest) => write!(f, "event numbers end at {highest:#x}"),
            Self::Undefined(reason) => f.write_str(reason),
            Self::Lacking => f.write_str("this core does not implement it"),
        }
    }
}

/// An entry of an event table.
pub(crate) struct Named {
    pub(crate) code: u32,
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
}

/// Generic names, in perf's spelling and between commas, and a code that may stand for them.
pub(super) type Generic = (&'static str, u32);

/// What differs between the families of PMU.
pub(super) trait Family {
    /// Checks a code, and says how it is programmed.
    fn decode(&self, pmu: &Pmu, code: u32) -> Result<Event, BadEvent>;

    /// Its named events. The core need not have them all.
    fn tables(&self, pmu: &Pmu) -> [&'static [Named]; 3];

    /// Generic names whose meaning differs from the architected one.
    fn generics(&self, _pmu: &Pmu) -> &'static [Generic] {
        &[]
    }

    /// What other sources put before the names.
    fn prefixes(&self) -> &'static [&'static str] {
        &[]
    }

    /// Its region registers.
    fn regions(&self, _pmu: &Pmu) -> &'static [Region] {
        &[]
    }
}

/// The architected meanings. The first that a core has is taken.
const GENERICS: &[Generic] = &[
    ("cycles,cpu-cycles", 0x11),
    ("instructions", 0x08),
    ("cache-references", 0x04),
    ("cache-misses", 0x03),
    ("branches,branch-instructions", 0x21),
    ("branches,branch-instructions", 0x0c),
    ("branch-misses", 0x10),
    ("branch-loads", 0x12),
    ("branch-load-misses", 0x10),
    ("bus-cycles", 0x1d),
    ("stalled-cycles-frontend,idle-cycles-frontend", 0x23),
    ("stalled-cycles-backend,idle-cycles-backend", 0x24),
    ("L1-dcache-loads", 0x04),
    ("L1-dcache-load-misses", 0x03),
    ("L1-icache-loads", 0x14),
    ("L1-icache-load-misses", 0x01),
    ("LLC-loads", 0x36),
    ("LLC-load-misses", 0x37),
    ("dTLB-loads", 0x25),
    ("dTLB-load-misses", 0x05),
    ("iTLB-loads", 0x26),
    ("iTLB-load-misses", 0x02),
];

/// Compares names, taking no note of letter case or of `-` against `_`.
fn same_name(a: &[u8], b: &str) -> bool {
    let fold = |byte: &u8| {
        if *byte == b'-' {
            b'_'
        } else {
            byte.to_ascii_lowercase()
        }
    };
    a.iter().map(fold).eq(b.as_bytes().iter().map(fold))
}

impl Pmu {
    /// The event with this code.
    pub(crate) fn event(&self, code: u32) -> Result<Event, BadEvent> {
        self.family().decode(self, code)
    }

    /// The event with this name or generic name.
    pub(crate) fn event_named(&self, text: &[u8]) -> Result<Event, BadEvent> {
        let without = |prefix: &&str| {
            let (start, rest) = text.split_at_checked(prefix.len())?;
            same_name(start, prefix).then_some(rest)
        };
        let name = self
            .family()
            .prefixes()
            .iter()
            .find_map(without)
            .unwrap_or(text);
        if let Some(named) = self.all_named().find(|named| same_name(name, named.name)) {
            return self.event(named.code);
        }
        let mut found = Err(BadEvent::UnknownName);
        for &(names, code) in self.all_generics() {
            if found.is_err() && names.split(',').any(|generic| same_name(name, generic)) {
                found = self.event(code).or(Err(BadEvent::Lacking));
            }
        }
        found
    }

    /// The named events that this PMU has.
    pub(crate) fn named(&self) -> impl Iterator<Item = &'static Named> + '_ {
        self.all_named()
            .filter(|named| self.event(named.code).is_ok())
    }

    /// The generic names that stand for this code.
    pub(crate) fn generic_names(&self, code: u32) -> impl Iterator<Item = &'static str> + '_ {
        self.all_generics()
            .filter(move |generic| generic.1 == code)
            .flat_map(|generic| generic.0.split(','))
            .filter(move |name| {
                self.event_named(name.as_bytes())
                    .is_ok_and(|it| it.code == code)
            })
    }

    /// The name of the event with this code, if it has one.
    pub(crate) fn name_of(&self, event: &Event) -> Option<&'static str> {
        let same = |other: Event| (other.selector, other.column) == (event.selector, event.column);
        self.all_named()
            .find(|named| self.event(named.code).is_ok_and(same))
            .map(|it| it.name)
    }

    fn all_named(&self) -> impl Iterator<Item = &'static Named> {
        self.family().tables(self).into_iter().flatten()
    }

    fn all_generics(&self) -> impl Iterator<Item = &'static Generic> {
        let architected = if self.is_bus() { &[] } else { GENERICS };
        self.family().generics(self).iter().chain(architected)
    }
}
