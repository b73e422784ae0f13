// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `/dev/gharial` and the control files, with none of the command's good manners.

// Each program uses a part.
#![allow(dead_code)]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::{fence, Ordering};

use gharial_capture::abi::{self, flags, ioctl, ring, Consume, Request};
use zerocopy::{FromBytes, FromZeros, IntoBytes};

pub const FILES: &str = "/sys/kernel/gharial";
pub const MEDDLE: &str = "/sys/module/meddle/parameters";

pub fn text(path: &str) -> String {
    std::fs::read_to_string(path).unwrap().trim().into()
}

pub fn page() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// A request for what the control files say.
pub fn from_files() -> Request {
    let mut request = Request::new_zeroed();
    (request.version, request.flags) = (abi::VERSION, flags::FROM_FILES);
    request
}

/// Runs `work` in a new process, and returns its id. The caller must have only one thread.
pub fn fork(work: impl FnOnce()) -> libc::pid_t {
    // SAFETY: With one thread, the child may do all that its parent may.
    let child = unsafe { libc::fork() };
    assert!(child >= 0);
    if child == 0 {
        work();
        std::process::exit(0);
    }
    child
}

/// How a child ended, as `waitpid` has it.
pub fn wait(child: libc::pid_t) -> i32 {
    let mut status = 0;
    // SAFETY: The call writes only `status`.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    status
}

pub struct Device(pub File);

impl Device {
    pub fn open() -> io::Result<Self> {
        let mut options = File::options();
        options
            .read(true)
            .write(true)
            .open("/dev/gharial")
            .map(Self)
    }

    pub fn call<T: FromBytes + IntoBytes>(&self, number: u32, argument: &mut T) -> io::Result<()> {
        assert_eq!((number as usize >> 16) & 0x3fff, size_of::<T>());
        // SAFETY: The module touches only the size in the number, and any bytes make a `T`.
        match unsafe { libc::ioctl(self.0.as_raw_fd(), number as _, &raw mut *argument) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    pub fn consume(&self, stream: u32, tail: u32) -> io::Result<()> {
        self.call(ioctl::CONSUME, &mut Consume { stream, tail })
    }

    pub fn map(&self, stream: u32, bytes: usize, access: i32, sharing: i32) -> io::Result<Map> {
        let (fd, offset) = (self.0.as_raw_fd(), stream as usize * page());
        // SAFETY: The kernel chooses a free address.
        match unsafe {
            libc::mmap(
                std::ptr::null_mut(),
                bytes,
                access,
                sharing,
                fd,
                offset as _,
            )
        } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            base => Ok(Map { base, bytes }),
        }
    }

    pub fn ring(&self, stream: u32, request: &Request) -> io::Result<Map> {
        let bytes = ring::DATA + request.ring_bytes as usize;
        self.map(stream, bytes, libc::PROT_READ, libc::MAP_SHARED)
    }
}

/// A readable mapping.
pub struct Map {
    pub base: *mut libc::c_void,
    pub bytes: usize,
}

impl Map {
    pub fn word(&self, index: usize) -> u32 {
        assert!(index < self.bytes / 4);
        // SAFETY: The word is inside the mapping.
        unsafe { self.base.cast::<u32>().add(index).read_volatile() }
    }

    pub fn head(&self) -> u32 {
        let head = self.word(ring::HEAD / 4);
        fence(Ordering::Acquire);
        head
    }

    /// The word at a position of a ring.
    pub fn at(&self, position: u32) -> u32 {
        self.word(ring::DATA / 4 + position as usize % ((self.bytes - ring::DATA) / 4))
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        // SAFETY: The mapping is ours, and nothing borrows from it.
        unsafe { libc::munmap(self.base, self.bytes) };
    }
}
