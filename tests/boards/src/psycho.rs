// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The counters of Sun's Psycho bridge. Its registers are reserved RAM, which the model keeps
//! up to date.

use std::fmt;

use crate::pmu::Meter;
use crate::qemu::{Cpu, MemoryAccess};

/// The shared register block, where `scripts/boards.sh` puts it.
pub const BLOCK: std::ops::Range<u64> = 0x5fff_0000..0x6000_0000;
const CONTROL: u64 = BLOCK.start + 0x100;
const COUNTS: u64 = BLOCK.start + 0x108;
const SELECTORS: u64 = 0x1f1f;
const CLEAR_BITS: u64 = 0x8080;
const LAST_SOURCE: u64 = 0x19;

pub struct Psycho {
    /// A CLR bit stays set, and holds its counter at zero, until it is written as 0.
    sticky_clear: bool,
    pub control: u64,
    counts: [u32; 2],
    meters: [Meter; 2],
    /// The last access was a write, which could still be on its way.
    posted: bool,
    powered: bool,
}

impl Psycho {
    /// With junk that firmware might have left.
    pub fn new(sticky_clear: bool) -> Self {
        Self {
            sticky_clear,
            control: if sticky_clear { 0x1d9b } else { 0x1d1b },
            counts: [0xdead_beef, 0xffff_f00d],
            meters: Default::default(),
            posted: false,
            powered: false,
        }
    }

    /// A counter's source, and whether its CLR bit is set.
    fn field(&self, n: usize) -> (u64, bool) {
        let byte = self.control >> (8 * n);
        (byte & 0x1f, byte & 0x80 != 0)
    }

    /// Makes bus traffic in step with a CPU's instructions.
    pub fn run(&mut self, cpu: &Cpu, instructions: u64) {
        if !std::mem::replace(&mut self.powered, true) {
            cpu.write_physical(CONTROL, &self.control.to_be_bytes());
        }
        for n in 0..2 {
            let (source, clear) = self.field(n);
            let events = self.meters[n].events(instructions, (source + 1) << 12);
            self.counts[n] = if clear {
                0
            } else {
                self.counts[n].wrapping_add(events as u32)
            };
        }
        // The low selector feeds the high half.
        let both = (u64::from(self.counts[0]) << 32) | u64::from(self.counts[1]);
        cpu.write_physical(COUNTS, &both.to_be_bytes());
    }

    /// Acts on an access to the block that has just happened, and judges it.
    pub fn access(&mut self, cpu: &Cpu, access: &MemoryAccess) -> Result<(), &'static str> {
        self.posted = access.store;
        match (access.physical, access.bytes, access.store) {
            (CONTROL | COUNTS, 8, false) => Ok(()),
            (CONTROL, 8, true) => self.write_control(cpu),
            (COUNTS, 8, true) => Err("the counts are read-only"),
            (_, 8, _) => Err("that is not a counter register"),
            _ => Err("the registers take only 64-bit accesses"),
        }
    }

    fn write_control(&mut self, cpu: &Cpu) -> Result<(), &'static str> {
        let value = u64::from_be_bytes(cpu.read_physical(CONTROL, 8).try_into().unwrap());
        self.control = value & (SELECTORS | CLEAR_BITS);
        self.run(cpu, 0);
        if !self.sticky_clear {
            self.control &= SELECTORS;
        }
        cpu.write_physical(CONTROL, &self.control.to_be_bytes());
        if value & !(SELECTORS | CLEAR_BITS) != 0 {
            Err("reserved bits are set; the register is big-endian")
        } else if (0..2).any(|n| self.field(n).0 > LAST_SOURCE) {
            Err("there is no such source")
        } else {
            Ok(())
        }
    }
}

impl fmt::Display for Psycho {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "PSYCHO={:#x} posted={}",
            self.control,
            u8::from(self.posted)
        )
    }
}
