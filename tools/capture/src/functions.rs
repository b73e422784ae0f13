// SPDX-License-Identifier: GPL-2.0-only OR MIT

use std::collections::HashMap;

use crate::{printable, Function, Interval, Owners, Pc, Process};

/// A function, in whichever process it ran. Both texts are printable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    /// Empty if it is not known.
    pub name: String,
    pub object: String,
}

/// Far more than any program has hit; it bounds the work of adding one.
const MAX_FUNCTIONS: usize = 1 << 17;

/// An address space's functions, in order.
#[derive(Default)]
struct Space {
    starts: Vec<u64>,
    /// Each one's end and symbol.
    rests: Vec<(u64, usize)>,
}

const KERNEL: usize = 0;
const NO_PROCESS: usize = 1;

/// A program counter that can be looked up.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    space: usize,
    pc: Pc,
}

/// Looks program counters up among the [`Function`]s of a file.
pub struct Functions {
    symbols: Vec<Symbol>,
    indexes: HashMap<Symbol, usize>,
    spaces: Vec<Space>,
    processes: HashMap<Process, usize>,
    /// Each owner's space, or 0 until it is needed.
    by_owner: Vec<usize>,
}

impl Default for Functions {
    fn default() -> Self {
        let unknown = ["[kernel]", "[user]"].map(|object| Symbol {
            name: String::new(),
            object: object.into(),
        });
        Self {
            symbols: unknown.into(),
            indexes: HashMap::new(),
            spaces: vec![Space::default(), Space::default()],
            processes: HashMap::new(),
            by_owner: Vec::new(),
        }
    }
}

impl Functions {
    /// It takes the place of those that it overlaps.
    pub fn add(&mut self, function: Function) {
        let symbol = Symbol {
            name: printable(function.name.as_bytes()),
            object: printable(function.object.as_bytes()),
        };
        let index = *self.indexes.entry(symbol).or_insert_with_key(|symbol| {
            self.symbols.push(symbol.clone());
            self.symbols.len() - 1
        });
        let space = function
            .process
            .map_or(KERNEL, |process| self.space(process));
        let space = &mut self.spaces[space];
        if function.start < function.end && space.starts.len() < MAX_FUNCTIONS {
            let first = space
                .rests
                .partition_point(|&(end, _)| end <= function.start);
            let after = space.starts.partition_point(|&start| start < function.end);
            space.starts.splice(first..after, [function.start]);
            space.rests.splice(first..after, [(function.end, index)]);
        }
    }

    /// An interval's program counter, in the address space of its task.
    #[inline]
    pub fn locate(&mut self, pc: Pc, interval: &Interval<'_>, owners: &Owners) -> Location {
        let space = match interval.task(owners) {
            _ if !pc.user => KERNEL,
            None => NO_PROCESS,
            Some(task) => {
                if self.by_owner.len() <= task.index() {
                    self.by_owner.resize(task.index() + 1, 0);
                }
                if self.by_owner[task.index()] == 0 {
                    self.by_owner[task.index()] = self.space(Process {
                        pid: owners[task].pid,
                        comm: owners[task].name.clone(),
                    });
                }
                self.by_owner[task.index()]
            }
        };
        Location { space, pc }
    }

    /// The place of its function in [`Functions::symbols`].
    #[inline]
    pub fn find(&self, Location { space, pc }: Location) -> usize {
        let space = &self.spaces[space];
        let after = space.starts.partition_point(|&start| start <= pc.address);
        match space.rests[..after].last() {
            Some(&(end, symbol)) if pc.address < end => symbol,
            _ => usize::from(pc.user),
        }
    }

    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    fn space(&mut self, process: Process) -> usize {
        *self.processes.entry(process).or_insert_with(|| {
            self.spaces.push(Space::default());
            self.spaces.len() - 1
        })
    }
}
