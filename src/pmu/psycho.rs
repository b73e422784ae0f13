// SPDX-License-Identifier: GPL-2.0-only

//! Sun's Psycho PCI bridge: two 32-bit counters behind two big-endian registers.

use super::{
    event::{
        BadEvent,
        Event,
        Family,
        Named, //
    },
    events::psycho::SOURCES,
    identity::Pmu, //
};

pub(crate) const COUNTERS: usize = 2;
/// How much of the chip's shared block holds the registers.
pub(crate) const BLOCK_BYTES: usize = 0x110;

const CONTROL: usize = 0x100;
const COUNTS: usize = 0x108;
const SELECTOR: u64 = 0x1f;
const CLEAR: u64 = 0x80;

/// The chip's shared register block, reached by single 64-bit accesses in the CPU's byte order.
pub(crate) trait Block {
    fn read(&self, offset: usize) -> u64;
    fn write(&self, offset: usize, value: u64);
}

/// Both counts, from one instant. The low selector feeds the high half.
pub(crate) fn counts(block: &impl Block) -> [u32; COUNTERS] {
    let both = u64::from_be(block.read(COUNTS));
    [(both >> 32) as u32, both as u32]
}

/// The sources that the chip has selected.
pub(crate) fn sources(block: &impl Block) -> [u16; COUNTERS] {
    let control = u64::from_be(block.read(CONTROL));
    [0, 8].map(|shift| ((control >> shift) & SELECTOR) as u16)
}

/// Selects both sources and clears both counts. Returns whether the chip took the sources.
pub(crate) fn program(block: &impl Block, wanted: [u16; COUNTERS]) -> bool {
    let control = u64::from(wanted[0]) | (u64::from(wanted[1]) << 8);
    // No source says whether the clear bits clear themselves, so take them out again.
    block.write(CONTROL, (control | CLEAR | (CLEAR << 8)).to_be());
    block.write(CONTROL, control.to_be());
    sources(block) == wanted
}

pub(super) struct Sources;

impl Family for Sources {
    fn decode(&self, _pmu: &Pmu, code: u32) -> Result<Event, BadEvent> {
        let highest = SOURCES.len() as u32 - 1;
        (code <= highest)
            .then_some(Event::plain(code))
            .ok_or(BadEvent::TooLarge(highest))
    }

    fn tables(&self, _pmu: &Pmu) -> [&'static [Named]; 3] {
        [SOURCES, &[], &[]]
    }

    fn prefixes(&self) -> &'static [&'static str] {
        &["PSY_PMCRSEL_", "UPERFSRC_"]
    }
}
