// SPDX-License-Identifier: GPL-2.0-only

//! Folders and text files in sysfs.

use core::{
    fmt,
    ptr::NonNull, //
};

use kernel::{
    bindings,
    error::to_result,
    page::PAGE_SIZE,
    prelude::*,
    static_lock_class,
    str::CString, //
};

/// What a file holds.
pub(crate) trait Contents: Send + Sync + 'static {
    fn show(&self, out: &mut dyn fmt::Write) -> Result;

    fn store(&self, text: &[u8]) -> Result;
}

/// A folder. Dropping it removes its files, and waits for calls on them to return.
///
/// # Invariants
///
/// We hold a reference to `kobject`. Each of `files` is a file in it.
pub(crate) struct Folder {
    kobject: NonNull<bindings::kobject>,
    files: KVec<KBox<dyn Entry>>,
}

// SAFETY: A kobject may be used by any task.
unsafe impl Send for Folder {}
// SAFETY: Making a child, all that `&self` allows, is locked by sysfs.
unsafe impl Sync for Folder {}

#[repr(C)]
struct Attribute<A, C> {
    raw: A,
    contents: C,
}

trait Entry {
    fn attribute(&self) -> *const bindings::attribute;
}

impl<A, C> Entry for Attribute<A, C> {
    fn attribute(&self) -> *const bindings::attribute {
        // Both kinds of `raw` begin with their `attribute`.
        core::ptr::from_ref(self).cast()
    }
}

impl Folder {
    /// Makes a folder in `/sys/kernel`.
    pub(crate) fn in_kernel(name: &CStr) -> Result<Self> {
        // SAFETY: `kernel_kobj` is set once, at boot, and never freed.
        unsafe { Self::new(name, bindings::kernel_kobj) }
    }

    /// Makes a folder in this one, to be dropped before it.
    pub(crate) fn child(&self, name: fmt::Arguments<'_>) -> Result<Self> {
        // SAFETY: We hold the parent.
        unsafe { Self::new(&CString::try_from_fmt(name)?, self.kobject.as_ptr()) }
    }

    /// # Safety
    ///
    /// `parent` must be live.
    unsafe fn new(name: &CStr, parent: *mut bindings::kobject) -> Result<Self> {
        // SAFETY: The caller's promise. The name is copied.
        let kobject = unsafe { bindings::kobject_create_and_add(name.as_char_ptr(), parent) };
        Ok(Self {
            kobject: NonNull::new(kobject).ok_or(ENOMEM)?,
            files: KVec::new(),
        })
    }

    /// Adds a file of a page at most.
    pub(crate) fn add<C: Contents>(
        &mut self,
        name: &'static CStr,
        mode: u16,
        contents: C,
    ) -> Result {
        let mut raw: bindings::kobj_attribute = pin_init::zeroed();
        raw.attr = attribute(name, mode);
        #[cfg(linux_7_2)]
        {
            raw.show = Some(show::<C>);
            raw.store = Some(store::<C>);
        }
        #[cfg(not(linux_7_2))]
        {
            raw.__bindgen_anon_1.show = Some(show::<C>);
            raw.__bindgen_anon_2.store = Some(store::<C>);
        }
        let file = KBox::new(Attribute { raw, contents }, GFP_KERNEL)?;
        // SAFETY: `keep` keeps the attribute for as long as the file exists.
        self.keep(file, |folder, attribute| unsafe {
            bindings::sysfs_create_file_ns(folder, attribute, core::ptr::null())
        })
    }

    /// Adds a file of any length that all may read, and whose text never changes.
    pub(crate) fn add_long<C: Contents>(&mut self, name: &'static CStr, contents: C) -> Result {
        let mut raw: bindings::bin_attribute = pin_init::zeroed();
        raw.attr = attribute(name, 0o444);
        raw.read = Some(read::<C>);
        let file = KBox::new(Attribute { raw, contents }, GFP_KERNEL)?;
        // SAFETY: `keep` keeps the attribute, which is binary, for as long as the file exists.
        self.keep(file, |folder, attribute| unsafe {
            bindings::sysfs_create_bin_file(folder, attribute.cast())
        })
    }

    fn keep(
        &mut self,
        file: KBox<dyn Entry>,
        create: impl FnOnce(*mut bindings::kobject, *const bindings::attribute) -> c_int,
    ) -> Result {
        let attribute = file.attribute();
        self.files.push(file, GFP_KERNEL)?;
        to_result(create(self.kobject.as_ptr(), attribute)).inspect_err(|_| drop(self.files.pop()))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // SAFETY: We hold the kobject. Deleting it drains its files, which are freed only after.
        unsafe {
            bindings::kobject_del(self.kobject.as_ptr());
            bindings::kobject_put(self.kobject.as_ptr());
        }
    }
}

fn attribute(name: &'static CStr, mode: u16) -> bindings::attribute {
    let mut attribute: bindings::attribute = pin_init::zeroed();
    attribute.name = name.as_char_ptr();
    attribute.mode = mode;
    let _class = static_lock_class!();
    #[cfg(CONFIG_DEBUG_LOCK_ALLOC)]
    {
        attribute.key = _class.as_ptr();
    }
    attribute
}

/// Keeps the part of a text that falls in a buffer, after `skip` bytes.
struct Window<'a> {
    skip: usize,
    buffer: &'a mut [u8],
    filled: usize,
}

impl fmt::Write for Window<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let (skipped, rest) = text.as_bytes().split_at(self.skip.min(text.len()));
        self.skip -= skipped.len();
        let room = &mut self.buffer[self.filled..];
        let length = rest.len().min(room.len());
        room[..length].copy_from_slice(&rest[..length]);
        self.filled += length;
        Ok(())
    }
}

/// # Safety
///
/// `attribute` must be a live `Attribute<A, C>`, and `buffer` hold `length` bytes.
unsafe fn fill<A, C: Contents>(
    attribute: *const A,
    buffer: *mut c_char,
    skip: usize,
    length: usize,
) -> isize {
    // SAFETY: The caller's promise. Zeroing the buffer makes it initialised.
    let (file, buffer) = unsafe {
        buffer.write_bytes(0, length);
        (
            &*attribute.cast::<Attribute<A, C>>(),
            core::slice::from_raw_parts_mut(buffer, length),
        )
    };
    let mut window = Window {
        skip,
        buffer,
        filled: 0,
    };
    match file.contents.show(&mut window) {
        Ok(()) => window.filled as isize,
        Err(error) => error.to_errno() as isize,
    }
}

/// # Safety
///
/// Only sysfs may call this, for a file that `add::<C>` made.
unsafe extern "C" fn show<C: Contents>(
    _: *mut bindings::kobject,
    attribute: *mut bindings::kobj_attribute,
    buffer: *mut c_char,
) -> isize {
    // SAFETY: `add::<C>` made the attribute, and sysfs lends a page.
    unsafe { fill::<_, C>(attribute, buffer, 0, PAGE_SIZE - 1) }
}

/// # Safety
///
/// Only sysfs may call this, for a file that `add_long::<C>` made.
unsafe extern "C" fn read<C: Contents>(
    _: *mut bindings::file,
    _: *mut bindings::kobject,
    attribute: *const bindings::bin_attribute,
    buffer: *mut c_char,
    offset: bindings::loff_t,
    length: usize,
) -> isize {
    // SAFETY: `add_long::<C>` made the attribute, and sysfs lends `length` bytes.
    unsafe {
        fill::<_, C>(
            attribute,
            buffer,
            offset.try_into().unwrap_or(usize::MAX),
            length,
        )
    }
}

/// # Safety
///
/// Only sysfs may call this, for a file that `add::<C>` made.
unsafe extern "C" fn store<C: Contents>(
    _: *mut bindings::kobject,
    attribute: *mut bindings::kobj_attribute,
    text: *const c_char,
    length: usize,
) -> isize {
    // SAFETY: `add::<C>` made the attribute, and sysfs lends `length` bytes.
    let (file, text) = unsafe {
        (
            &*attribute.cast::<Attribute<bindings::kobj_attribute, C>>(),
            core::slice::from_raw_parts(text, length),
        )
    };
    file.contents
        .store(text)
        .map_or_else(|error| error.to_errno() as isize, |()| length as isize)
}
