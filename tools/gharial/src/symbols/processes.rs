// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What each process has mapped, and had mapped before an `execve`.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use gharial_capture::{printable, unpadded, Function, Process};
use rustc_hash::FxHashMap;

use super::elf::Program;
use super::maps::{self, Mapping};
use super::table::Found;

/// How often to ask /proc again about an address that no mapping holds.
const RECHECK_NS: u64 = 100_000_000;
const SWEEP_NS: u64 = 1_000_000_000;

/// A thread, as a stream names it.
pub struct Thread {
    process: Process,
    tid: u32,
}

impl Thread {
    pub fn new(pid: u32, tid: u32, padded_name: &[u8]) -> Self {
        let comm = printable(unpadded(padded_name));
        Self {
            process: Process { pid, comm },
            tid,
        }
    }
}

pub struct Event {
    pub pid: u32,
    pub time_ns: u64,
    pub change: Change,
}

pub enum Change {
    /// A new thread is its own process's child.
    Forked {
        parent: u32,
    },
    Executed(String),
    Renamed(String),
    Mapped(Mapping),
    Exited,
}

/// One program that a process ran.
#[derive(Default)]
struct Image {
    since_ns: u64,
    used_ns: u64,
    checked_ns: u64,
    /// Its threads' names. A sample under another name comes from an `execve` that we missed.
    names: FxHashMap<String, Found>,
    /// A later one hides an earlier one.
    mappings: Vec<Mapping>,
}

impl Image {
    fn new(since_ns: u64, names: impl IntoIterator<Item = String>, mappings: Vec<Mapping>) -> Self {
        Self {
            since_ns,
            used_ns: since_ns,
            checked_ns: 0,
            names: names.into_iter().map(|n| (n, Found::default())).collect(),
            mappings,
        }
    }

    fn mapping(&self, address: u64) -> Option<&Mapping> {
        self.mappings.iter().rfind(|m| m.range.contains(&address))
    }
}

/// A path and an inode.
type FileId = (Rc<Path>, u64);

#[derive(Default)]
pub struct Processes {
    /// Each process's images, oldest first.
    images: FxHashMap<u32, Vec<Image>>,
    files: FxHashMap<FileId, Program>,
    swept_ns: u64,
}

impl Processes {
    pub fn apply(&mut self, event: Event) {
        let Event { pid, time_ns, .. } = event;
        let image = match event.change {
            Change::Forked { parent } if parent == pid => return,
            Change::Forked { parent } => match self.latest(parent) {
                Some(old) => Image::new(time_ns, old.names.keys().cloned(), old.mappings.clone()),
                None => match maps::read(parent, parent) {
                    Some((name, mappings)) => {
                        let old = Image::new(0, [name.clone()], mappings.clone());
                        self.images.insert(parent, vec![old]);
                        Image::new(time_ns, [name], mappings)
                    }
                    None => Image::new(time_ns, [], Vec::new()),
                },
            },
            Change::Executed(name) => Image::new(time_ns, [name], Vec::new()),
            change => {
                let Some(image) = self.latest(pid) else {
                    return;
                };
                image.used_ns = time_ns;
                match change {
                    Change::Renamed(name) => drop(image.names.entry(name).or_default()),
                    Change::Mapped(new) => {
                        image.names.values_mut().for_each(|f| f.remove(&new.range));
                        image.mappings.retain(|old| old.range != new.range);
                        image.mappings.push(new);
                    }
                    _ => {}
                }
                return;
            }
        };
        self.images.entry(pid).or_default().push(image);
    }

    /// The function at an address, the first time that it is asked for.
    pub fn find(&mut self, thread: &Thread, time_ns: u64, address: u64) -> Option<Function> {
        let Process { pid, comm } = &thread.process;
        let images = self.images.entry(*pid).or_default();
        let known = |image: &Image| image.since_ns <= time_ns && image.names.contains_key(comm);
        let index = images.iter().rposition(known).unwrap_or_else(|| {
            images.push(Image::new(0, [comm.clone()], Vec::new()));
            images.len() - 1
        });
        let image = &mut images[index];
        image.used_ns = image.used_ns.max(time_ns);
        if image.names[comm].holds(address) {
            return None;
        }
        if image.mapping(address).is_none() && time_ns > image.checked_ns + RECHECK_NS {
            image.checked_ns = time_ns;
            image.mappings = maps::read(*pid, thread.tid)
                .filter(|(name, _)| name == comm)?
                .1;
        }
        let mapping = image.mapping(address)?;
        let file = self.files.entry((mapping.path.clone(), mapping.inode));
        let program = file.or_insert_with(|| maps::program(*pid, mapping).unwrap_or_default());
        let offset = (address - mapping.range.start).checked_add(mapping.offset)?;
        let (offsets, name) = program.find(offset);
        let function = Function {
            process: Some(thread.process.clone()),
            start: address
                .saturating_sub(offset - offsets.start)
                .max(mapping.range.start),
            end: address
                .saturating_add(offsets.end - offset)
                .min(mapping.range.end),
            name,
            object: match mapping.path.as_os_str().as_bytes() {
                b"" | b"//anon" => "[anonymous]".into(),
                path => printable(&path[path.len().saturating_sub(1024)..]),
            },
        };
        Some(image.names.get_mut(comm)?.add(function))
    }

    /// Drops the images that are over, and had no use since this time.
    pub fn forget_before(&mut self, time_ns: u64) {
        if time_ns < self.swept_ns + SWEEP_NS {
            return;
        }
        self.swept_ns = time_ns;
        self.images.retain(|pid, images| {
            let mut left = images.len();
            images.retain(|image| {
                left -= 1;
                image.used_ns >= time_ns
                    || (left == 0 && Path::new(&format!("/proc/{pid}")).exists())
            });
            !images.is_empty()
        });
        // Each key shares its path with the mapping that first needed it, and with its copies.
        self.files.retain(|(path, _), _| Rc::strong_count(path) > 1);
    }

    pub fn found(&self) -> impl Iterator<Item = &Function> {
        let images = self.images.values().flatten();
        images.flat_map(|image| image.names.values().flat_map(Found::iter))
    }

    fn latest(&mut self, pid: u32) -> Option<&mut Image> {
        self.images.get_mut(&pid)?.last_mut()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GONE: u32 = 1 << 23;

    #[inline(never)]
    fn landmark() -> u64 {
        landmark as fn() -> u64 as usize as u64 + 2
    }

    fn this_thread() -> Thread {
        let pid = std::process::id();
        Thread::new(pid, pid, maps::read(pid, pid).unwrap().0.as_bytes())
    }

    #[test]
    fn names_a_function_of_a_live_process_once() {
        let mut processes = Processes::default();
        let function = processes.find(&this_thread(), 1 << 30, landmark()).unwrap();
        assert!(function.name.ends_with("tests::landmark"), "{function:?}");
        assert!((function.start..function.end).contains(&landmark()));
        assert_eq!(processes.find(&this_thread(), 1 << 30, landmark()), None);
    }

    #[test]
    fn a_child_has_its_parents_functions_until_it_executes() {
        let mut processes = Processes::default();
        let parent = this_thread().process;
        for (time_ns, change) in [
            (1 << 30, Change::Forked { parent: parent.pid }),
            (2 << 30, Change::Executed("other".into())),
        ] {
            processes.apply(Event {
                pid: GONE,
                time_ns,
                change,
            });
        }
        let child = |name: &str| Thread::new(GONE, GONE, name.as_bytes());
        assert!(processes
            .find(&child(&parent.comm), 1 << 30, landmark())
            .is_some());
        assert_eq!(processes.find(&child("other"), 3 << 30, landmark()), None);
        assert_eq!(processes.find(&child("missed"), 3 << 30, landmark()), None);

        assert_eq!(processes.found().count(), 1);
        processes.forget_before(4 << 30);
        assert_eq!(processes.found().count(), 0);
    }
}
