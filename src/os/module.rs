// SPDX-License-Identifier: GPL-2.0-only

//! Keeping gharial.ko loaded.

extern "C" {
    fn gharial_module_get();
    fn gharial_module_put();
}

/// `rmmod` is refused while one exists.
pub(crate) struct Loaded(());

impl Loaded {
    /// # Safety
    ///
    /// Something else must keep the module loaded while this is made, and while it is dropped.
    pub(crate) unsafe fn new() -> Self {
        // SAFETY: The caller's promise.
        unsafe { gharial_module_get() };
        Self(())
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: `new` took this reference.
        unsafe { gharial_module_put() };
    }
}
