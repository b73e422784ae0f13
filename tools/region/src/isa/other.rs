// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Lets programs build on other machines, where counters never open and none of this runs.

use crate::abi::Entry;

pub const IS_ARM: bool = false;
pub const RSEQ_SIGNATURE: u32 = 0;

#[derive(Clone, Copy, Default)]
pub struct Reader(());

impl Reader {
    pub fn new(_: &Entry) -> Self {
        Self(())
    }

    pub fn read(&self) -> Option<u32> {
        None
    }
}

pub fn abandon_read(_: &mut libc::ucontext_t) -> bool {
    false
}

pub fn thread_pointer() -> *mut u8 {
    unreachable!("only open counters have regions")
}
