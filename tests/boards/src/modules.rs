// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Which of the guest's modules an instruction belongs to.

use std::ops::Range;
use std::sync::RwLock;

use crate::decode::Isa;
use crate::qemu::{little_endian, Cpu};

/// The product, and the module that shows that the rules bite.
const UNDER_TEST: [&str; 2] = ["gharial", "sloppy"];

const SHF_EXECINSTR: u64 = 4;

/// The code of the modules under test.
#[derive(Default)]
pub struct Modules(RwLock<Vec<(Range<u64>, &'static str)>>);

impl Modules {
    /// Call at Linux's `module_finalize(elf_header, section_headers, module)`: the sections have
    /// their addresses, and none of their code has run.
    pub fn load(&self, cpu: &Cpu, isa: Isa) {
        let word = if isa == Isa::A64 { 8 } else { 4 };
        let number = |address, len| little_endian(&cpu.read(address, len as usize));
        // `struct module` starts with its state and two list pointers.
        let name = cpu.read(cpu.register(2) + 3 * word, 16);
        let name = name.split(|&byte| byte == 0).next().unwrap();
        let tested = UNDER_TEST.into_iter().find(|n| n.as_bytes() == name);

        let mut known = self.0.write().unwrap();
        for index in 0..number(cpu.register(0) + 36 + 3 * word, 2) {
            let header = cpu.register(1) + index * (16 + 6 * word);
            let [flags, start, size] = [0, 1, 3].map(|n| number(header + 8 + n * word, word));
            if flags & SHF_EXECINSTR != 0 && size > 0 {
                // What was here before has been unloaded.
                known.retain(|(old, _)| old.end <= start || start + size <= old.start);
                known.extend(tested.map(|name| (start..start + size, name)));
            }
        }
    }

    pub fn under_test(&self, address: u64) -> Option<&'static str> {
        let known = self.0.read().unwrap();
        let (_, name) = known.iter().find(|(code, _)| code.contains(&address))?;
        Some(name)
    }
}
