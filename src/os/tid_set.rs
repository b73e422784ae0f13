// SPDX-License-Identifier: GPL-2.0-only

//! A set of thread ids that any CPU can use in any context.

use kernel::{
    bindings,
    prelude::*,
    sync::atomic::{
        Acquire,
        Atomic,
        Full, //
    }, //
};

/// `PID_MAX_LIMIT`.
const IDS: usize = if cfg!(CONFIG_64BIT) { 1 << 22 } else { 1 << 15 };
const BITS: usize = usize::BITS as usize;
const BYTES: usize = IDS / 8;

/// A bitmap, which takes memory from its first [`TidSet::clear`] on.
///
/// # Invariants
///
/// The pointer is null, or holds `BYTES` bytes from `vmalloc`.
pub(crate) struct TidSet(Atomic<*mut usize>);

impl TidSet {
    pub(crate) const fn new() -> Self {
        Self(Atomic::new(core::ptr::null_mut()))
    }

    /// Empties the set, and makes it ready for use.
    pub(crate) fn clear(&self) -> Result {
        let words = self.0.load(Acquire);
        if !words.is_null() {
            // SAFETY: By the invariant, these words are ours.
            (0..IDS / BITS).for_each(|word| unsafe { words.add(word).write_volatile(0) });
            return Ok(());
        }
        // SAFETY: Any size may be asked for. The memory comes zeroed.
        let words = unsafe { super::glue::gharial_vmalloc_user(BYTES) };
        if words.is_null() {
            return Err(ENOMEM);
        }
        if self
            .0
            .cmpxchg(core::ptr::null_mut(), words.cast(), Full)
            .is_err()
        {
            // SAFETY: Nobody else has seen this allocation.
            unsafe { bindings::kvfree(words) };
        }
        Ok(())
    }

    /// The bitmap, if it exists and has a bit for this id.
    #[inline]
    fn words(&self, tid: u32) -> Option<*mut usize> {
        // SAFETY: The pointer is valid. Accesses through the value depend on it, which orders them.
        let words = unsafe { self.0.as_ptr().read_volatile() };
        (!words.is_null() && (tid as usize) < IDS).then_some(words)
    }

    #[inline]
    pub(crate) fn contains(&self, tid: u32) -> bool {
        self.words(tid).is_some_and(|words| {
            // SAFETY: `words` vouches for the bit.
            let word = unsafe { words.add(tid as usize / BITS).read_volatile() };
            (word >> (tid as usize % BITS)) & 1 == 1
        })
    }

    pub(crate) fn set(&self, tid: u32, member: bool) {
        let Some(words) = self.words(tid) else { return };
        // Not through a pointer: CFI would find Rust's and C's types for the helpers different.
        // SAFETY: `words` vouches for the bit, and the change is atomic.
        unsafe {
            if member {
                bindings::set_bit(tid as usize, words);
            } else {
                bindings::clear_bit(tid as usize, words);
            }
        }
    }

    /// Gives the memory back.
    ///
    /// # Safety
    ///
    /// Nothing may use the set meanwhile.
    pub(crate) unsafe fn free(&self) {
        // SAFETY: By the invariant and the caller's promise.
        unsafe { bindings::kvfree(self.0.xchg(core::ptr::null_mut(), Full).cast()) };
    }
}
