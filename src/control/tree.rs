// SPDX-License-Identifier: GPL-2.0-only

//! The folders of `/sys/kernel/gharial`.

use core::fmt::Write;

use kernel::{
    prelude::*,
    sync::global_lock, //
};

use super::{
    counter_files,
    device,
    files,
    input::Input,
    state, //
};
use crate::{
    capture::settings::CounterId,
    counters::units::{
        Discovery,
        Unit, //
    },
    os::sysfs::{
        Contents,
        Folder, //
    },
    refusal::Outcome, //
};

type Show<T> = fn(T, &mut dyn Write) -> Outcome;
type Store<T> = fn(T, Input<'_>) -> Outcome;

/// A file of each folder that stands for a `T`.
pub(super) struct File<T> {
    name: &'static CStr,
    mode: u16,
    long: bool,
    show: Show<T>,
    store: Option<Store<T>>,
}

impl<T> File<T> {
    /// All may read it.
    pub(super) const fn public(name: &'static CStr, show: Show<T>) -> Self {
        Self {
            name,
            mode: 0o444,
            long: false,
            show,
            store: None,
        }
    }

    /// All may read it, and it may be longer than a page.
    pub(super) const fn long(name: &'static CStr, show: Show<T>) -> Self {
        Self {
            long: true,
            ..Self::public(name, show)
        }
    }

    /// Only root may read it.
    pub(super) const fn private(name: &'static CStr, show: Show<T>) -> Self {
        Self {
            mode: 0o400,
            ..Self::public(name, show)
        }
    }

    /// All may read it, and root may write it.
    pub(super) const fn setting(name: &'static CStr, show: Show<T>, store: Store<T>) -> Self {
        Self {
            mode: 0o644,
            store: Some(store),
            ..Self::public(name, show)
        }
    }
}

impl<T: Copy + Send + Sync + 'static> Contents for (&'static File<T>, T) {
    fn show(&self, out: &mut dyn Write) -> Result {
        state::report((self.0.show)(self.1, out))
    }

    fn store(&self, text: &[u8]) -> Result {
        state::report(self.0.store.ok_or(EACCES)?(
            self.1,
            Input::new(text, self.0.name),
        ))
    }
}

fn fill<T: Copy + Send + Sync + 'static>(
    folder: &mut Folder,
    files: &'static [File<T>],
    subject: T,
) -> Result {
    files.iter().try_for_each(|file| match file.long {
        true => folder.add_long(file.name, (file, subject)),
        false => folder.add(file.name, file.mode, (file, subject)),
    })
}

/// Children come before their parents, and so are removed first.
struct Folders {
    /// By unit.
    units: KVec<(u32, KVec<Folder>)>,
    events: Folder,
    pmus: Folder,
    _top: Folder,
}

global_lock! {
    /// Taken under the CPU hotplug lock, so no file's handler may take it.
    // SAFETY: `Tree::new` initialises it before any use.
    unsafe(uninit) static FOLDERS: Mutex<Option<Folders>> = None;
}

/// Keeps the tree in place.
pub(crate) struct Tree(());

impl Tree {
    /// # Safety
    ///
    /// Call this once, before anything else in this layer.
    pub(crate) unsafe fn new() -> Result<Self> {
        // SAFETY: The caller's promise.
        unsafe {
            state::init();
            device::init();
            FOLDERS.init();
        }
        // Made first, so that a failure below frees the last error too.
        let tree = Self(());
        let mut top = Folder::in_kernel(c"gharial")?;
        fill(&mut top, files::TOP, ())?;
        let (events, pmus) = (
            top.child(format_args!("events"))?,
            top.child(format_args!("pmus"))?,
        );
        *FOLDERS.lock() = Some(Folders {
            units: KVec::new(),
            events,
            pmus,
            _top: top,
        });
        Ok(tree)
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        let folders = FOLDERS.lock().take();
        drop(folders);
        *state::ERROR.lock() = None;
    }
}

impl Discovery for Tree {
    fn found(unit: &'static Unit) -> Result {
        let mut folders = FOLDERS.lock();
        let folders = folders.as_mut().ok_or(ENODEV)?;
        if folders.units.iter().any(|known| known.0 == unit.id) {
            return Ok(());
        }
        // Removing a folder waits for its files' handlers, which may be waiting for this hotplug to
        // end. So whatever is made stays, even after a failure, until the module goes.
        folders.units.push(
            (
                unit.id,
                KVec::with_capacity(unit.pmu.counters + 2, GFP_KERNEL)?,
            ),
            GFP_KERNEL,
        )?;
        let Folders {
            units,
            events,
            pmus,
            ..
        } = folders;
        let (_, made) = units.last_mut().ok_or(ENOMEM)?;
        made.push(pmus.child(format_args!("{unit}"))?, GFP_KERNEL)?;
        fill(made.last_mut().ok_or(ENOMEM)?, files::PMU, unit)?;
        for id in CounterId::all_of(unit) {
            made.push(events.child(format_args!("{id}"))?, GFP_KERNEL)?;
            let folder = made.last_mut().ok_or(ENOMEM)?;
            fill(folder, counter_files::COMMON, id)?;
            if !id.is_cycles() {
                fill(folder, counter_files::EVENT, id)?;
            }
        }
        Ok(())
    }
}
