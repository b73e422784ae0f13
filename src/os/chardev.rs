// SPDX-License-Identifier: GPL-2.0-only

//! A misc device.
//!
//! The `kernel` crate's has no `poll` and no file mode, and does not hold its module while open.

use kernel::{
    bindings,
    error::to_result,
    mm::virt::VmaNew,
    prelude::*,
    types::Opaque,
    uaccess::{
        UserSlice,
        UserSliceReader, //
    }, //
};

use super::wait::Poller;

/// An open file of the device. It is dropped at the last close.
pub(crate) trait Device: Send + Sync + Sized {
    fn open(for_reading: bool) -> Result<Self>;

    /// `argument` has the size that the command's number gives.
    fn ioctl(&self, command: u32, argument: UserSlice) -> Result;

    fn mmap(&self, vma: &VmaNew, page_offset: usize) -> Result;

    /// Takes all of the bytes, or none.
    fn write(&self, _bytes: UserSliceReader) -> Result {
        Err(EINVAL)
    }

    fn poll(&self, _poller: Poller<'_>) -> u32 {
        0
    }
}

/// A registered device.
pub(crate) struct Registration(KBox<Parts>);

struct Parts {
    device: Opaque<bindings::miscdevice>,
    operations: bindings::file_operations,
}

// SAFETY: Any task may deregister the device, and nothing else is done with it.
unsafe impl Send for Registration {}
// SAFETY: It has no methods that take `&self`.
unsafe impl Sync for Registration {}

fn status(result: Result) -> c_int {
    result.map_or_else(Error::to_errno, |()| 0)
}

impl Registration {
    pub(crate) fn new<D: Device>(
        module: &'static ThisModule,
        name: &'static CStr,
        mode: u16,
    ) -> Result<Self> {
        let operations = bindings::file_operations {
            owner: module.as_ptr(),
            open: Some(open::<D>),
            release: Some(release::<D>),
            unlocked_ioctl: Some(ioctl::<D>),
            // The arguments have one layout everywhere, and an ARM pointer needs no conversion.
            compat_ioctl: Some(ioctl::<D>),
            mmap: Some(mmap::<D>),
            write: Some(write::<D>),
            poll: Some(poll::<D>),
            ..pin_init::zeroed()
        };
        let parts = KBox::new(
            Parts {
                device: Opaque::zeroed(),
                operations,
            },
            GFP_KERNEL,
        )?;
        let device = parts.device.get();
        // SAFETY: The box stays put until `drop` has deregistered the device. Open files hold the
        // module, which holds the box.
        unsafe {
            (*device).minor = bindings::MISC_DYNAMIC_MINOR as c_int;
            (*device).name = name.as_char_ptr();
            (*device).fops = &parts.operations;
            (*device).mode = mode;
            to_result(bindings::misc_register(device))?;
        }
        Ok(Self(parts))
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: `new` registered it.
        unsafe { bindings::misc_deregister(self.0.device.get()) };
    }
}

/// # Safety
///
/// `open::<D>` must have succeeded on `file`, which must stay open for `'a`.
unsafe fn opened<'a, D>(file: *mut bindings::file) -> &'a D {
    // SAFETY: `open` put a `D` there, which lives until `release`.
    unsafe { &*(*file).private_data.cast() }
}

/// # Safety
///
/// Only the VFS may call this, as the `open` of a `D`'s device.
unsafe extern "C" fn open<D: Device>(_: *mut bindings::inode, file: *mut bindings::file) -> c_int {
    // SAFETY: The file is ours alone while it is being opened.
    let access = unsafe { (*file).f_flags } & bindings::O_ACCMODE;
    status((|| {
        let device = KBox::write(
            KBox::new_uninit(GFP_KERNEL)?,
            D::open(access != bindings::O_WRONLY)?,
        );
        // SAFETY: As above.
        unsafe { (*file).private_data = KBox::into_raw(device).cast() };
        Ok(())
    })())
}

/// # Safety
///
/// Only the VFS may call this, on a file that `open::<D>` has opened.
unsafe extern "C" fn release<D: Device>(
    _: *mut bindings::inode,
    file: *mut bindings::file,
) -> c_int {
    // SAFETY: `open` put the box there, and this is the file's last use.
    drop(unsafe { KBox::<D>::from_raw((*file).private_data.cast()) });
    0
}

/// # Safety
///
/// Only the VFS may call this, on a file that `open::<D>` has opened.
unsafe extern "C" fn ioctl<D: Device>(
    file: *mut bindings::file,
    command: c_uint,
    argument: c_ulong,
) -> c_long {
    let argument = UserSlice::new(
        UserPtr::from_addr(argument),
        kernel::ioctl::_IOC_SIZE(command),
    );
    // SAFETY: The caller holds the open file.
    status(unsafe { opened::<D>(file) }.ioctl(command, argument)) as c_long
}

/// # Safety
///
/// Only the VFS may call this, on a file that `open::<D>` has opened.
unsafe extern "C" fn mmap<D: Device>(
    file: *mut bindings::file,
    vma: *mut bindings::vm_area_struct,
) -> c_int {
    // SAFETY: The caller holds the open file, and is setting the area up.
    status(unsafe { opened::<D>(file).mmap(VmaNew::from_raw(vma), (*vma).vm_pgoff) })
}

/// # Safety
///
/// Only the VFS may call this, on a file that `open::<D>` has opened.
unsafe extern "C" fn write<D: Device>(
    file: *mut bindings::file,
    bytes: *const c_char,
    length: usize,
    _: *mut bindings::loff_t,
) -> isize {
    let bytes = UserSlice::new(UserPtr::from_ptr(bytes.cast_mut().cast()), length).reader();
    // SAFETY: The caller holds the open file.
    match unsafe { opened::<D>(file) }.write(bytes) {
        Ok(()) => length as isize,
        Err(error) => error.to_errno() as isize,
    }
}

/// # Safety
///
/// Only the VFS may call this, on a file that `open::<D>` has opened.
unsafe extern "C" fn poll<D: Device>(
    file: *mut bindings::file,
    table: *mut bindings::poll_table_struct,
) -> bindings::__poll_t {
    // SAFETY: The caller holds the open file.
    unsafe { opened::<D>(file) }.poll(Poller { file: &file, table })
}
