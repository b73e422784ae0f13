// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The plugin's arguments, which `scripts/boards.sh` passes.

use std::error::Error;
use std::fs::{self, File};

use crate::cores::{Core, CORTEX_A53, CORTEX_A72};

#[derive(Default)]
pub struct Options {
    /// The cores to model, one for each CPU; none leaves QEMU's PMU in place.
    pub cores: Vec<Core>,
    pub psycho: bool,
    pub sticky_clear: bool,
    /// Only `board work` makes events, cycles apart, so that totals are known beforehand.
    pub quiet: bool,
    pub trace: Option<File>,
    /// The addresses of two of Linux's functions.
    pub module_finalize: Option<u64>,
    pub secondary_start_kernel: Option<u64>,
}

impl Options {
    pub fn parse(arguments: &[&str], cpus: usize) -> Result<Self, Box<dyn Error>> {
        let mut options = Self::default();
        for argument in arguments {
            match argument.split_once('=').unwrap_or((argument, "")) {
                ("midr", hex) => {
                    let midr =
                        u32::from_str_radix(hex.to_lowercase().trim_start_matches("0x"), 16)?;
                    options.cores = vec![Core::new(midr); cpus];
                }
                ("little", number) => {
                    options.cores = vec![Core::new(CORTEX_A53); number.parse()?];
                    options.cores.resize(cpus, Core::new(CORTEX_A72));
                }
                ("counters", number) => {
                    let number = number.parse::<usize>()?.min(31);
                    options.cores.iter_mut().for_each(|c| c.counters = number);
                }
                ("bus", "psycho") => options.psycho = true,
                ("clear", "sticky") => options.sticky_clear = true,
                ("events", "on-request") => options.quiet = true,
                ("trace", path) => options.trace = Some(File::options().append(true).open(path)?),
                ("symbols", path) => {
                    let map = fs::read_to_string(path)?;
                    options.module_finalize = address_of("module_finalize", &map);
                    options.secondary_start_kernel = address_of("secondary_start_kernel", &map);
                }
                _ => return Err(format!("unknown option '{argument}'").into()),
            }
        }
        options
            .module_finalize
            .ok_or("no System.map with module_finalize")?;
        Ok(options)
    }
}

fn address_of(symbol: &str, map: &str) -> Option<u64> {
    let line = map.lines().find(|l| l.split(' ').nth(2) == Some(symbol))?;
    u64::from_str_radix(line.split(' ').next()?, 16).ok()
}
