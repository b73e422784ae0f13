// SPDX-License-Identifier: GPL-2.0-only

//! Memory that user programs can map, but never write.

use core::ptr::NonNull;

use kernel::{
    bindings,
    error::to_result,
    mm::virt::VmaNew,
    prelude::*, //
};

use super::glue;

/// Zeroed pages. A mapping keeps them alive after this is dropped.
///
/// # Invariants
///
/// `base` is from `vmalloc_user`.
pub(crate) struct SharedMemory {
    base: NonNull<u32>,
}

// SAFETY: This only owns the pages; whoever takes the pointer answers for its use.
unsafe impl Send for SharedMemory {}
// SAFETY: As above.
unsafe impl Sync for SharedMemory {}

impl SharedMemory {
    pub(crate) fn new(bytes: usize) -> Result<Self> {
        // SAFETY: Any size may be asked for.
        let base = unsafe { glue::gharial_vmalloc_user(bytes) };
        Ok(Self {
            base: NonNull::new(base.cast()).ok_or(ENOMEM)?,
        })
    }

    pub(crate) fn base(&self) -> NonNull<u32> {
        self.base
    }

    /// Maps the memory from its start. Fails if the mapping is writable or too long.
    pub(crate) fn map(&self, vma: &VmaNew) -> Result {
        vma.try_clear_maywrite().or(Err(EPERM))?;
        // SAFETY: The area is being set up, and the memory is fit for users by the invariant.
        to_result(unsafe { glue::remap_vmalloc_range(vma.as_ptr(), self.base.as_ptr().cast(), 0) })
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: By the invariant.
        unsafe { bindings::kvfree(self.base.as_ptr().cast()) };
    }
}

/// Stores a word after all earlier stores, as other CPUs see them.
///
/// The `kernel` crate's atomics are calls into C, and `core`'s use a barrier that ARMv8 dropped.
///
/// # Safety
///
/// `word` must be valid for writes.
#[inline(always)]
pub(crate) unsafe fn store_release(word: NonNull<u32>, value: u32) {
    // SAFETY: The caller's promise. A barrier changes no state.
    unsafe {
        #[cfg(target_arch = "aarch64")]
        core::arch::asm!(
            "stlr {:w}, [{}]",
            in(reg) value,
            in(reg) word.as_ptr(),
            options(nostack, preserves_flags),
        );
        #[cfg(target_arch = "arm")]
        {
            // `dmb ishst`, which the ARMv6 assembler does not know.
            core::arch::asm!(".inst 0xf57ff05a", options(nostack, preserves_flags));
            word.write_volatile(value);
        }
    }
}
