// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! From program counters to the functions that a file names.

use std::collections::HashMap;

use crate::{printable, Function, OwnerId, Owners, Pc, Process};

/// A function, in whichever process it ran. Both texts are printable.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// Empty if it is not known.
    pub name: String,
    pub object: String,
}

/// Far more than any program has hit; it bounds the work of adding one.
const MAX_FUNCTIONS: usize = 1 << 17;

/// A function's addresses, and the place of its symbol.
#[derive(Clone, Copy)]
struct Extent {
    start: u64,
    end: u64,
    symbol: usize,
}

/// An address space's functions, in order.
type Space = Vec<Extent>;

const KERNEL: u32 = 0;
const NO_PROCESS: u32 = 1;

/// A program counter that can be looked up.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    space: u32,
    pc: Pc,
}

/// Looks program counters up among the [`Function`]s of a file.
pub struct Functions {
    symbols: Vec<Symbol>,
    /// By name and object, as the file spells them.
    indexes: HashMap<(String, String), usize>,
    spaces: Vec<Space>,
    processes: HashMap<Process, u32>,
    /// Each owner's space, once it has been needed.
    by_owner: Vec<Option<u32>>,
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
        let spelling = (function.name, function.object);
        let symbol = *self
            .indexes
            .entry(spelling)
            .or_insert_with_key(|(name, object)| {
                let [name, object] = [name, object].map(|text| printable(text.as_bytes()));
                self.symbols.push(Symbol { name, object });
                self.symbols.len() - 1
            });
        let space = function
            .process
            .map_or(KERNEL, |process| self.space(process));
        let space = &mut self.spaces[space as usize];
        let Function { start, end, .. } = function;
        if start < end && space.len() < MAX_FUNCTIONS {
            let first = space.partition_point(|old| old.end <= start);
            let after = space.partition_point(|old| old.start < end);
            space.splice(first..after, [Extent { start, end, symbol }]);
        }
    }

    /// A program counter, in the address space of its [task](crate::Interval::task).
    #[inline(always)]
    pub fn locate(&mut self, pc: Pc, task: Option<OwnerId>, owners: &Owners) -> Location {
        let space = match task {
            _ if !pc.user => KERNEL,
            None => NO_PROCESS,
            Some(task) => match self.by_owner.get(task.index()) {
                Some(&Some(space)) => space,
                _ => self.meet(task, owners),
            },
        };
        Location { space, pc }
    }

    #[cold]
    fn meet(&mut self, task: OwnerId, owners: &Owners) -> u32 {
        let space = self.space(Process {
            pid: owners[task].pid,
            comm: owners[task].name.clone(),
        });
        self.by_owner.resize(owners.all().len(), None);
        *self.by_owner[task.index()].insert(space)
    }

    /// The place of its function in [`Functions::symbols`].
    pub fn find(&self, Location { space, pc }: Location) -> usize {
        let space = &self.spaces[space as usize];
        let after = space.partition_point(|extent| extent.start <= pc.address);
        symbol(space[..after].last(), pc)
    }

    /// Does [`Functions::find`] for each location, in less time. The searches take turns to find a
    /// bit of their places, so that they wait for memory together.
    pub fn find_all(&self, locations: &[Location]) -> Vec<usize> {
        let search = |&Location { space, pc }: &Location| (&self.spaces[space as usize][..], pc, 0);
        let mut searches = Vec::from_iter(locations.iter().map(search));
        let longest = searches
            .iter()
            .map(|(space, ..)| space.len())
            .fold(1, usize::max);
        for bit in (0..=longest.ilog2()).rev() {
            for (space, pc, place) in &mut searches {
                if let Some(extent) = space.get(*place | (1 << bit)) {
                    *place |= usize::from(extent.start <= pc.address) << bit;
                }
            }
        }
        Vec::from_iter(
            searches
                .iter()
                .map(|&(space, pc, place)| symbol(space.get(place), pc)),
        )
    }

    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    fn space(&mut self, process: Process) -> u32 {
        *self.processes.entry(process).or_insert_with(|| {
            self.spaces.push(Space::default());
            self.spaces.len() as u32 - 1
        })
    }
}

/// The symbol of the only function that can hold a program counter, or else an unknown one.
#[inline]
fn symbol(extent: Option<&Extent>, pc: Pc) -> usize {
    let extent = extent.filter(|extent| (extent.start..extent.end).contains(&pc.address));
    extent.map_or(usize::from(pc.user), |extent| extent.symbol)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_latest_function_that_holds_an_address() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (mut functions, mut kept) = (Functions::default(), Vec::<Function>::new());
            for number in 0..random.usize(..70) {
                let start = random.u64(..500);
                let new = Function {
                    process: None,
                    start,
                    end: start + random.u64(1..9),
                    name: number.to_string(),
                    object: String::new(),
                };
                kept.retain(|old| old.end <= new.start || new.end <= old.start);
                kept.push(new.clone());
                functions.add(new);
            }
            let locations = Vec::from_iter((0..520).map(|address| {
                let user = random.u8(..10) == 0;
                let space = if user { NO_PROCESS } else { KERNEL };
                Location {
                    space,
                    pc: Pc { address, user },
                }
            }));
            for (symbol, &location) in functions.find_all(&locations).into_iter().zip(&locations) {
                let Pc { address, user } = location.pc;
                let wanted = kept
                    .iter()
                    .find(|f| !user && (f.start..f.end).contains(&address));
                assert_eq!(
                    functions.symbols()[symbol].name,
                    wanted.map_or("", |f| &f.name)
                );
                assert_eq!(functions.find(location), symbol);
            }
        }
    }
}
