// SPDX-License-Identifier: GPL-2.0-only

//! The region registers of Scorpion and Krait.
//!
//! Each has four columns. A counter's selector picks a column, and the code in that column picks
//! the event, so a column serves one event at a time.

use core::fmt;

use super::{
    event::{
        BadEvent,
        Event, //
    },
    registers::{
        Register,
        Registers, //
    }, //
};

/// The most regions on a core.
const MAX_REGIONS: usize = 5;
/// The place of the floating-point unit's region in [`Regions`].
const VENUM: u8 = 4;
const ENABLE: u32 = 1 << 31;
/// Privileged access to cp10 and cp11.
const CPACR_VENUM: usize = 0x0050_0000;
const FPEXC_EN: usize = 1 << 30;

/// One region register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    name: &'static str,
    register: Register,
    /// Its number in perf's raw codes, or [`VENUM`].
    number: u8,
    /// The selector of its column 0.
    selector: u8,
}

impl Region {
    pub(super) const fn cpu(
        name: &'static str,
        register: Register,
        number: u8,
        selector: u8,
    ) -> Self {
        Self {
            name,
            register,
            number,
            selector,
        }
    }

    pub(super) const fn venum(name: &'static str, selector: u8) -> Self {
        Self::cpu(name, Register::Vlpm, VENUM, selector)
    }

    /// The floating-point unit's region answers only while that unit is on, and Linux keeps it off
    /// to switch its state lazily. Whatever was found is put back.
    fn access<R: Registers, T>(&self, cpu: R, access: impl FnOnce() -> T) -> T {
        if self.number != VENUM {
            return access();
        }
        let set = |register, value| {
            cpu.write(register, value);
            cpu.isb();
        };
        let cpacr = cpu.read(Register::Cpacr);
        set(Register::Cpacr, cpacr | CPACR_VENUM);
        let fpexc = cpu.read(Register::Fpexc);
        set(Register::Fpexc, fpexc | FPEXC_EN);
        let result = access();
        set(Register::Fpexc, fpexc);
        set(Register::Cpacr, cpacr);
        result
    }
}

/// A code in a column of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Column {
    region: &'static Region,
    index: u8,
    code: u8,
}

impl Column {
    /// Decodes perf's raw code `0xNRCCG`, to be known as `code`.
    pub(super) fn event(
        regions: &'static [Region],
        raw: u32,
        code: u32,
    ) -> Result<Event, BadEvent> {
        let bad = BadEvent::Undefined;
        let (number, column_code, index) = ((raw >> 12) & 0xf, (raw >> 4) & 0xff, raw & 0xf);
        let find = |number: u32| {
            regions
                .iter()
                .find(|region| u32::from(region.number) == number)
        };
        let cpu_region = find(number).filter(|region| region.number != VENUM);
        let cpu_region = cpu_region.ok_or(bad("this core has no region R of the code 0xNRCCG"));
        let region = match raw >> 16 {
            1 => cpu_region?,
            2 => cpu_region.and(find(VENUM.into()).ok_or(BadEvent::Lacking))?,
            3.. if raw > 0xf_ffff => return Err(BadEvent::TooLarge(0x2_ffff)),
            _ => return Err(bad("N must be 1 or 2 in a code 0xNRCCG")),
        };
        if index > 3 {
            return Err(bad("the column G of a code 0xNRCCG is 0 to 3"));
        }
        if index == 3 && column_code > 0x7f {
            return Err(bad(
                "column 3 holds codes up to 0x7f, as its top bit enables the region",
            ));
        }
        let column = Self {
            region,
            index: index as u8,
            code: column_code as u8,
        };
        let selector = u16::from(region.selector + column.index);
        Ok(Event {
            code,
            selector,
            column: Some(column),
        })
    }

    pub(super) fn perf_code(self) -> u32 {
        let region = match self.region.number {
            VENUM => 0x2_0000,
            number => 0x1_0000 | (u32::from(number) << 12),
        };
        region | (u32::from(self.code) << 4) | u32::from(self.index)
    }

    pub(crate) fn is_zero(self) -> bool {
        self.code == 0
    }

    /// A number below 32 that no other column has.
    pub(super) fn position(self) -> u32 {
        u32::from(self.region.number * 4 + self.index)
    }

    /// The bits of the region register that this event needs, and their value.
    fn bits(self) -> (u32, u32) {
        let shift = 8 * u32::from(self.index);
        (
            ENABLE | (0xff << shift),
            ENABLE | (u32::from(self.code) << shift),
        )
    }

    /// Whether the hardware holds this code now.
    pub(super) fn is_programmed(self, cpu: impl Registers) -> bool {
        let (mask, value) = self.bits();
        self.region.access(cpu, || cpu.read(self.region.register)) as u32 & mask == value
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "column {} of {}", self.index, self.region.name)
    }
}

/// What one CPU's region registers should hold.
///
/// A code may be zero, so the registers themselves cannot say which columns are in use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Regions {
    values: [u32; MAX_REGIONS],
    taken: u32,
}

impl Regions {
    pub(crate) const EMPTY: Self = Self {
        values: [0; MAX_REGIONS],
        taken: 0,
    };

    /// Takes a column, unless it is taken.
    #[must_use]
    pub(crate) fn take(&mut self, column: Column) -> bool {
        let bit = 1 << column.position();
        if self.taken & bit != 0 {
            return false;
        }
        self.taken |= bit;
        self.values[usize::from(column.region.number)] |= column.bits().1;
        true
    }

    /// Empties a column, and its whole region if no other is taken.
    pub(crate) fn give_back(&mut self, column: Column) {
        self.taken &= !(1 << column.position());
        let number = column.region.number;
        let in_use = (self.taken >> (4 * number)) & 0xf != 0;
        let value = &mut self.values[usize::from(number)];
        *value = if in_use {
            (*value & !column.bits().0) | ENABLE
        } else {
            0
        };
    }

    /// Brings the register that has this column up to date.
    pub(crate) fn write_column(&self, cpu: impl Registers, column: Column) {
        self.write(cpu, column.region);
    }

    pub(super) fn write(&self, cpu: impl Registers, region: &Region) {
        let value = self.values[usize::from(region.number)];
        region.access(cpu, || cpu.write(region.register, value as usize));
    }
}
