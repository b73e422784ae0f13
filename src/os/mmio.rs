// SPDX-License-Identifier: GPL-2.0-only

//! A block of 64-bit device registers.
//!
//! The `kernel` crate's `IoMem` lasts only while one device is bound, where Psycho's block is
//! shared by two, and has no 64-bit access on 32-bit ARM.

use core::ptr::NonNull;

use kernel::{
    bindings,
    prelude::*, //
};

/// # Invariants
///
/// `base` maps `SIZE` bytes of registers, and is aligned to 8.
pub(crate) struct Mmio<const SIZE: usize> {
    base: NonNull<u64>,
}

// SAFETY: Device registers may be reached from any CPU, by several at once.
unsafe impl<const SIZE: usize> Send for Mmio<SIZE> {}
// SAFETY: As above.
unsafe impl<const SIZE: usize> Sync for Mmio<SIZE> {}

impl<const SIZE: usize> Mmio<SIZE> {
    /// Maps the start of a device's resource.
    pub(crate) fn map(resource: &kernel::io::Resource) -> Result<Self> {
        if resource.size() < SIZE as kernel::io::ResourceSize || resource.start() % 8 != 0 {
            return Err(EINVAL);
        }
        // SAFETY: Firmware describes this range as the device's registers.
        let base = unsafe { bindings::ioremap(resource.start(), SIZE) };
        Ok(Self {
            base: NonNull::new(base.cast()).ok_or(ENOMEM)?,
        })
    }

    #[inline]
    fn register(&self, offset: usize) -> Option<NonNull<u64>> {
        // SAFETY: The offset is inside the mapping.
        (offset / 8 < SIZE / 8).then(|| unsafe { self.base.add(offset / 8) })
    }

    #[inline]
    pub(crate) fn read(&self, offset: usize) -> u64 {
        let Some(register) = self.register(offset) else {
            return 0;
        };
        // SAFETY: The register is mapped and aligned.
        unsafe { register.read_volatile() }
    }

    pub(crate) fn write(&self, offset: usize, value: u64) {
        if let Some(register) = self.register(offset) {
            // SAFETY: The register is mapped and aligned.
            unsafe { register.write_volatile(value) };
        }
    }
}

impl<const SIZE: usize> Drop for Mmio<SIZE> {
    fn drop(&mut self) {
        // SAFETY: `map` made this mapping.
        unsafe { bindings::iounmap(self.base.as_ptr().cast()) };
    }
}
