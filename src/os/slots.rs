// SPDX-License-Identifier: GPL-2.0-only

//! An array that user programs can map, each of whose elements has its own writer.

use core::{
    ops::{
        Deref,
        DerefMut, //
    },
    ptr::NonNull, //
};

use kernel::{
    page::PAGE_SIZE,
    prelude::*,
    sync::Arc, //
};
use zerocopy::IntoBytes;

use super::shared::SharedMemory;

/// One element. `IntoBytes` says that it has no padding, through which kernel data could leak.
///
/// # Invariants
///
/// `element` is valid and lies in `_memory`, and nothing else in the kernel touches it.
pub(crate) struct Slot<T> {
    element: NonNull<T>,
    _memory: Arc<SharedMemory>,
}

// SAFETY: It owns its element, as a box would.
unsafe impl<T: Send> Send for Slot<T> {}

/// Makes `count` zeroed elements, and the memory to map them by.
pub(crate) fn array<T: FromBytes + IntoBytes>(
    count: usize,
) -> Result<(Arc<SharedMemory>, impl Iterator<Item = Slot<T>>)> {
    const { assert!(align_of::<T>() <= PAGE_SIZE) };
    let bytes = count.checked_mul(size_of::<T>()).ok_or(ENOMEM)?;
    let memory = Arc::new(SharedMemory::new(bytes)?, GFP_KERNEL)?;
    let shared = memory.clone();
    // INVARIANT: Each element is handed out once, and zeroes are a valid `T`.
    let slots = (0..count).map(move |index| Slot {
        // SAFETY: The memory holds `count` elements.
        element: unsafe { shared.base().cast::<T>().add(index) },
        _memory: shared.clone(),
    });
    Ok((memory, slots))
}

impl<T> Deref for Slot<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: By the invariant.
        unsafe { self.element.as_ref() }
    }
}

impl<T> DerefMut for Slot<T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: By the invariant, and users cannot write to the memory.
        unsafe { self.element.as_mut() }
    }
}
