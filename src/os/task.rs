// SPDX-License-Identifier: GPL-2.0-only

//! What a sample needs to know of a task, without calls into C.

use kernel::{
    bindings,
    types::Opaque, //
};

use super::glue;

/// The length of a task's name, in machine words.
const NAME_WORDS: usize = 16 / size_of::<usize>();

/// A task that is alive for as long as it is borrowed.
#[repr(transparent)]
pub(crate) struct Task(Opaque<bindings::task_struct>);

impl Task {
    /// # Safety
    ///
    /// `task` must stay alive for `'a`.
    #[inline(always)]
    pub(super) unsafe fn from_raw<'a>(task: *mut bindings::task_struct) -> &'a Self {
        // SAFETY: The caller's promise, and `Self` is transparent.
        unsafe { &*task.cast() }
    }

    /// Its thread id in the initial PID namespace.
    #[inline(always)]
    pub(crate) fn tid(&self) -> u32 {
        // SAFETY: The task is alive. The read is volatile because `execve` can change the id.
        unsafe { (&raw const (*self.0.get()).pid).read_volatile() as u32 }
    }

    /// The CPU that it runs on, or last ran on.
    #[inline(always)]
    pub(super) fn cpu(&self) -> u32 {
        // SAFETY: The task is alive. The read is volatile because the scheduler changes the field.
        unsafe { (&raw const (*self.0.get()).thread_info.cpu).read_volatile() }
    }

    /// Its process id in the initial PID namespace.
    pub(crate) fn pid(&self) -> u32 {
        // SAFETY: The task is alive, and this field never changes.
        unsafe { (*self.0.get()).tgid as u32 }
    }

    /// The bytes of its name. A rename on another CPU may be caught half done, as it may for C.
    #[inline(always)]
    pub(crate) fn name(&self) -> [usize; NAME_WORDS] {
        const OFFSET: usize = core::mem::offset_of!(bindings::task_struct, comm);
        const { assert!(OFFSET % size_of::<usize>() == 0) };
        // SAFETY: The task is alive, and its name is an aligned field of 16 bytes.
        core::array::from_fn(|word| unsafe {
            (&raw const (*self.0.get()).comm)
                .cast::<usize>()
                .add(word)
                .read_volatile()
        })
    }
}

/// Translates a thread id from the caller's PID namespace to the initial one.
pub(crate) fn global_tid(tid: u32) -> Option<u32> {
    // SAFETY: Any number may be looked up.
    let global = unsafe { glue::gharial_global_tid(i32::try_from(tid).ok()?) };
    (global > 0).then_some(global as u32)
}
