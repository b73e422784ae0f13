// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The kernel's functions, and its modules'.

use std::fs;
use std::ops::Range;

use gharial_capture::Function;

use super::table::{demangle, Found, Symbol, Table};

/// kallsyms gives no sizes, so this keeps the last symbol of a region from claiming the next.
const MAX_FUNCTION_BYTES: u64 = 128 << 10;
/// How often to look for modules that came or went.
const RECHECK_NS: u64 = 100_000_000;

pub struct Kernel {
    kallsyms: String,
    /// Where each symbol's line is in `kallsyms`.
    table: Table<Range<usize>>,
    modules: Vec<Range<u64>>,
    checked_ns: u64,
    found: Found,
}

impl Kernel {
    pub fn new() -> Self {
        let modules = modules();
        let kallsyms = fs::read_to_string("/proc/kallsyms").unwrap_or_default();
        Self {
            table: index(&kallsyms),
            kallsyms,
            modules,
            checked_ns: 0,
            found: Found::default(),
        }
    }

    /// The function at an address, the first time that it is asked for.
    pub fn find(&mut self, time_ns: u64, address: u64) -> Option<Function> {
        if time_ns > self.checked_ns + RECHECK_NS {
            self.checked_ns = time_ns;
            self.follow_modules();
        }
        if self.found.holds(address) {
            return None;
        }
        let (range, line) = self.table.find(address);
        let mut fields = self.kallsyms[line?.clone()]
            .split_ascii_whitespace()
            .skip(1);
        fields.next().filter(|kind| "tTwW".contains(kind))?;
        Some(self.found.add(Function {
            process: None,
            start: range.start,
            end: range.end,
            name: demangle(fields.next()?),
            object: fields.next().unwrap_or("[kernel]").into(),
        }))
    }

    pub fn found(&self) -> impl Iterator<Item = &Function> {
        self.found.iter()
    }

    /// A module that went keeps its names, for its last samples, until another one comes.
    fn follow_modules(&mut self) {
        let mut added = modules();
        self.modules.retain(|module| added.contains(module));
        added.retain(|module| !self.modules.contains(module));
        if !added.is_empty() {
            let mut found = std::mem::take(&mut self.found);
            added.iter().for_each(|module| found.remove(module));
            *self = Self {
                found,
                checked_ns: self.checked_ns,
                ..Self::new()
            };
        }
    }
}

fn modules() -> Vec<Range<u64>> {
    let module = |line: &str| {
        let fields: Vec<_> = line.split(' ').collect();
        let start = u64::from_str_radix(fields.get(5)?.strip_prefix("0x")?, 16).ok()?;
        Some(start..start.saturating_add(fields[1].parse().ok()?))
    };
    let list = fs::read_to_string("/proc/modules").unwrap_or_default();
    list.lines().filter_map(module).collect()
}

fn index(kallsyms: &str) -> Table<Range<usize>> {
    let mut offset = 0;
    let symbols = kallsyms.split_inclusive('\n').filter_map(|line| {
        let value = offset..offset + line.len();
        offset = value.end;
        let (address, rest) = line.split_once(' ')?;
        // `kptr_restrict` shows zeros, and `$` marks code or data within a function.
        let start = u64::from_str_radix(address, 16).ok()?;
        (start != 0 && !rest.get(2..)?.starts_with('$')).then_some(Symbol {
            range: start..start.saturating_add(MAX_FUNCTION_BYTES),
            value,
        })
    });
    Table::new(symbols.collect())
}
