// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What silicon would punish and QEMU forgives. Only the modules under test answer for it.

use crate::decode::Register;
use crate::pmu::Pmu;
use crate::qemu::Cpu;

const INTERRUPTS_MASKED: u64 = 1 << 7;
const FPEXC_ENABLE: u64 = 1 << 30;

/// What those modules have done on one CPU.
#[derive(Default)]
pub struct Conduct {
    selector_needs_isb: bool,
    cpacr_needs_isb: bool,
    /// Linux leaves the real CPACR open, which would hide a mistake. This one starts closed.
    pub cpacr: u64,
    fpexc_when_opened: u64,
    reads: u64,
    selections: u64,
    other_writes: u64,
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(otherwise)
}

impl Conduct {
    pub fn isb(&mut self) {
        (self.selector_needs_isb, self.cpacr_needs_isb) = (false, false);
    }

    /// Register accesses so far.
    pub fn accesses(&self) -> String {
        format!(
            "reads={} selections={} writes={}",
            self.reads, self.selections, self.other_writes
        )
    }

    /// Judges an access that is about to happen.
    pub fn check(
        &mut self,
        cpu: &Cpu,
        pmu: &Pmu,
        register: Register,
        written: Option<u64>,
    ) -> Result<(), &'static str> {
        use Register::*;
        match (register, written) {
            (_, None) => self.reads += 1,
            (Selector, _) => self.selections += 1,
            _ => self.other_writes += 1,
        }
        require(pmu.core.has(register), "this core lacks the register")?;
        match (register, written) {
            (Selector, Some(_)) => self.selector_needs_isb = true,
            (Type(_) | Count(_) | Trigger, _) => {
                if !matches!(register, Type(Some(_)) | Count(Some(_))) {
                    require(!self.selector_needs_isb, "no ISB since the write to PMSELR")?;
                    require(
                        cpu.named_register("cpsr") & INTERRUPTS_MASKED != 0,
                        "an interrupt could have changed PMSELR",
                    )?;
                }
                require(
                    pmu.counter(register).is_some(),
                    "this core lacks the counter",
                )?;
                if let (Type(_), Some(value)) = (register, written) {
                    require(
                        pmu.core.filters() || value <= 0xff,
                        "this core has no filter",
                    )?;
                }
            }
            (Cpacr, Some(value)) => self.write_cpacr(value, cpu.named_register("fpexc"))?,
            (Fpexc | VenumRegion, _) => {
                require(self.cpacr != 0, "CPACR denies access")?;
                require(!self.cpacr_needs_isb, "no ISB since the write to CPACR")?;
                require(
                    register == Fpexc || cpu.named_register("fpexc") & FPEXC_ENABLE != 0,
                    "FPEXC.EN is clear",
                )?;
            }
            _ => {}
        }
        Ok(())
    }

    fn write_cpacr(&mut self, value: u64, fpexc: u64) -> Result<(), &'static str> {
        let before = std::mem::replace(&mut self.cpacr, value);
        self.cpacr_needs_isb = true;
        if before == 0 {
            self.fpexc_when_opened = fpexc;
        }
        match value {
            0 => require(fpexc == self.fpexc_when_opened, "FPEXC was not restored"),
            0x0050_0000 => Ok(()),
            _ => Err("cp10 and cp11 must be opened alike, and to the kernel alone"),
        }
    }
}
