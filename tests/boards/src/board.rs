// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The whole modelled machine: what happens when the guest reaches an instrumented instruction.

use std::collections::HashSet;
use std::io::Write;
use std::sync::{Mutex, MutexGuard};

use crate::decode::{Access, Register};
use crate::modules::Modules;
use crate::options::Options;
use crate::pmu::{Level, Pmu, UNIT};
use crate::psycho::{self, Psycho};
use crate::qemu::{Cpu, MemoryAccess, Tally};
use crate::rules::Conduct;

/// The interrupt controller's set-pending bits, on QEMU's `virt`.
const GICD_ISPENDR: u64 = 0x0800_0200;
/// An overflow raises both the usual per-CPU line and a line of that CPU's own, and the device
/// tree says which one Linux hears.
const SHARED_LINE: usize = 23;
const FIRST_OWN_LINE: usize = 32 + 200;

/// The size of the buffer that holds a guest's request, and then the answer.
const REQUEST_BYTES: usize = 1024;

/// Where an instruction is.
#[derive(Clone, Copy)]
pub struct Site {
    pub address: u64,
    pub level: Level,
    /// The module, if it is under test.
    pub module: Option<&'static str>,
}

struct CpuModel {
    pmu: Pmu,
    conduct: Conduct,
    interrupt_raised: bool,
}

pub struct Board {
    pub options: Options,
    pub modules: Modules,
    /// Instructions that have run since the model last caught up.
    user: Tally,
    kernel: Tally,
    cpus: Vec<Mutex<CpuModel>>,
    psycho: Option<Mutex<Psycho>>,
    reported: Mutex<HashSet<(u64, &'static str)>>,
}

impl Board {
    pub fn new(options: Options) -> Self {
        let cpus = options.cores.iter().zip(1..).map(|(&core, seed)| CpuModel {
            pmu: Pmu::new(core, seed),
            conduct: Conduct::default(),
            interrupt_raised: false,
        });
        Self {
            modules: Modules::default(),
            user: Tally::new(),
            kernel: Tally::new(),
            cpus: cpus.map(Mutex::new).collect(),
            psycho: options
                .psycho
                .then(|| Psycho::new(options.sticky_clear).into()),
            reported: Mutex::default(),
            options,
        }
    }

    pub fn tally(&self, level: Level) -> Tally {
        match level {
            Level::User => self.user,
            Level::Kernel => self.kernel,
        }
    }

    fn model(&self, cpu: &Cpu) -> Option<MutexGuard<'_, CpuModel>> {
        Some(self.cpus.get(cpu.index)?.lock().unwrap())
    }

    fn run(&self, cpu: &Cpu, level: Level, cycles: u64, instructions: u64) {
        if let Some(mut model) = self.model(cpu) {
            model.pmu.run(level, cycles, instructions);
        }
        if let Some(psycho) = &self.psycho {
            psycho.lock().unwrap().run(cpu, instructions);
        }
    }

    fn catch_up(&self, cpu: &Cpu) {
        for level in [Level::User, Level::Kernel] {
            let ran = cpu.take(self.tally(level));
            self.run(cpu, level, ran, if self.options.quiet { 0 } else { ran });
        }
    }

    /// Runs between blocks, the one place where `--icount` lets a device raise an interrupt.
    pub fn poll(&self, cpu: &Cpu) {
        self.catch_up(cpu);
        let Some(mut model) = self.model(cpu) else {
            return;
        };
        if model.pmu.interrupting() && !std::mem::replace(&mut model.interrupt_raised, true) {
            drop(model);
            for line in [SHARED_LINE, FIRST_OWN_LINE + cpu.index] {
                cpu.write_physical(GICD_ISPENDR + line as u64 / 8, &[1 << (line % 8)]);
            }
        }
    }

    /// A CPU that comes online has been without power.
    pub fn power_on(&self, cpu: &Cpu) {
        if let Some(mut model) = self.model(cpu) {
            let seed = model.pmu.read(Register::Cycles) as u32;
            model.pmu = Pmu::new(model.pmu.core, seed);
            model.interrupt_raised = false;
        }
    }

    pub fn isb(&self, cpu: &Cpu) {
        if let Some(mut model) = self.model(cpu) {
            model.conduct.isb();
        }
    }

    /// `scripts/vm` fails the run when it finds this line.
    fn punish(&self, cpu: &Cpu, site: Site, what: &str, why: &'static str) {
        if self.reported.lock().unwrap().insert((site.address, why)) {
            let (module, address) = (site.module.unwrap_or("?"), site.address);
            eprintln!(
                "model: {module} at {address:#x} on cpu{}: {what}: {why}",
                cpu.index
            );
        }
    }

    fn trace(&self, cpu: &Cpu, name: &str, value: u64) {
        if let Some(mut file) = self.options.trace.as_ref() {
            // One write, so that the CPUs' lines do not mix.
            let line = format!("cpu{} {name} {value:#010x}\n", cpu.index);
            file.write_all(line.as_bytes()).unwrap();
        }
    }

    /// Carries out a register access. Returns false to leave it to QEMU.
    pub fn access(&self, cpu: &Cpu, site: Site, access: Access) -> bool {
        use Register::*;
        let register = access.register;
        let written = (!access.read).then(|| access.operand.map_or(0, |n| cpu.register(n)));
        if let (Type(_), Some(value)) = (register, written) {
            self.trace(cpu, "PMXEVTYPER", value);
        }
        self.catch_up(cpu);
        let Some(mut model) = self.model(cpu) else {
            return false;
        };
        let model = &mut *model;
        let (pmu, core) = (&mut model.pmu, self.options.cores[cpu.index]);
        if site.module.is_some() {
            if let Err(why) = model.conduct.check(cpu, pmu, register, written) {
                self.punish(cpu, site, &format!("{register:?}"), why);
            }
        } else if !core.has(register) {
            // Linux zeroes VPMRESR0 on every Krait, although the first has no events there.
            return register == VenumRegion && core.has(Trigger);
        }
        if let (Level::User, 0) = (site.level, pmu.user_enable) {
            return false;
        }

        let result = match (register, written) {
            (UserEnable, Some(value)) => {
                pmu.user_enable = value as u32;
                return false;
            }
            (UserEnable | Fpexc, _) => return false,
            (GenericTimer | DebugFeatures, _) if !core.vendor => return false,
            (Midr, _) => core.midr.into(),
            (Cpacr, _) => model.conduct.cpacr,
            (_, None) => pmu.read(register),
            (_, Some(value)) => {
                if let Some(n) = core.region(register) {
                    self.trace(cpu, core.regions[n].name, value);
                } else if register == Trigger {
                    self.trace(cpu, "PMXEVCNTCR", value);
                }
                pmu.write(register, value, site.level);
                model.interrupt_raised &= pmu.interrupting();
                return true;
            }
        };
        if let (true, Some(operand)) = (access.read, access.operand) {
            cpu.set_register(operand, result);
        }
        true
    }

    pub fn memory(&self, cpu: &Cpu, site: Site, access: MemoryAccess) {
        if let (true, Some(psycho)) = (psycho::BLOCK.contains(&access.physical), &self.psycho) {
            let mut psycho = psycho.lock().unwrap();
            if let Err(why) = psycho.access(cpu, &access) {
                self.punish(cpu, site, "Psycho", why);
            }
            if access.store {
                self.trace(cpu, "PSYCHO", psycho.control);
            }
        }
    }

    /// Answers the guest's `board` program, in the buffer that the first register points to.
    pub fn request(&self, cpu: &Cpu) {
        self.catch_up(cpu);
        let buffer = cpu.register(0);
        let request = cpu.read(buffer, REQUEST_BYTES);
        let answer = match self.answer(cpu, String::from_utf8_lossy(&request).trim()) {
            Some(text) => format!("ok {text}"),
            None => "this board does not know that request".into(),
        };
        cpu.write(
            buffer,
            format!("{answer:REQUEST_BYTES$.REQUEST_BYTES$}").as_bytes(),
        );
    }

    fn answer(&self, cpu: &Cpu, request: &str) -> Option<String> {
        if let Some(units) = request.strip_prefix("work ") {
            self.run(
                cpu,
                Level::User,
                0,
                u64::from(units.parse::<u16>().ok()?) * UNIT,
            );
            return Some(String::new());
        }
        match (request, self.model(cpu)) {
            ("registers", Some(m)) => Some(format!("{} CPACR={:#x}", m.pmu, m.conduct.cpacr)),
            ("registers", None) => Some(self.psycho.as_ref()?.lock().unwrap().to_string()),
            ("accesses", model) => Some(model?.conduct.accesses()),
            _ => None,
        }
    }
}
