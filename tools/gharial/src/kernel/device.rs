// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `/dev/gharial` and its calls.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;

use anyhow::{anyhow, bail, ensure, Error, Result};
use gharial_capture::abi::{self, ioctl, Consume, Follow, Request, Resolve};
use zerocopy::{FromBytes, IntoBytes};

use super::files;

const PATH: &str = "/dev/gharial";

/// The module said no.
#[derive(Debug)]
struct Refusal {
    errno: i32,
    sentence: String,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.sentence)
    }
}

impl std::error::Error for Refusal {}

/// The errno behind an error, if the module refused.
pub fn errno(error: &Error) -> Option<i32> {
    error.downcast_ref::<Refusal>().map(|refusal| refusal.errno)
}

fn refusal(error: io::Error) -> Error {
    let errno = error.raw_os_error().unwrap_or(0);
    // The kernel can raise these by itself, and the file would then hold an older sentence.
    let explained = ![libc::ENOMEM, libc::EINTR, libc::EFAULT, libc::ENOTTY].contains(&errno);
    let sentence = files::text("error").ok();
    let sentence = sentence.filter(|sentence| explained && !sentence.is_empty());
    let sentence = sentence.unwrap_or_else(|| format!("{PATH}: {error}"));
    Refusal { errno, sentence }.into()
}

/// Makes one call.
fn call<T: FromBytes + IntoBytes>(fd: BorrowedFd, number: u32, argument: &mut T) -> io::Result<()> {
    assert_eq!(((number >> 16) & 0x3fff) as usize, size_of::<T>());
    // SAFETY: The module touches only the size that the number encodes, which is that of `T`, and
    // any bytes make a valid `T`.
    match unsafe { libc::ioctl(fd.as_raw_fd(), number as _, std::ptr::from_mut(argument)) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// An open `/dev/gharial`.
pub struct Device(File);

impl Device {
    /// Becomes the one reader.
    pub fn reader() -> Result<Self> {
        Self::open(File::options().read(true))
    }

    /// Opens it for markers and look-ups, which any number of programs may do.
    pub fn writer() -> Result<Self> {
        Self::open(File::options().write(true))
    }

    fn open(options: &std::fs::OpenOptions) -> Result<Self> {
        files::require_loaded()?;
        let version: u32 = files::parse("version")?;
        ensure!(
            version == abi::VERSION,
            "gharial.ko speaks version {version} and this command version {}; install both from \
             one release",
            abi::VERSION
        );
        options
            .open(PATH)
            .map(Self)
            .map_err(|error| match error.raw_os_error().unwrap_or(0) {
                libc::EACCES | libc::EPERM => anyhow!("only root may count; try sudo"),
                libc::EBUSY => anyhow!(
                    "busy: another gharial{} is reading {PATH}; wait for it, or stop it",
                    reader_pid().map_or(String::new(), |pid| format!(" (process {pid})"))
                ),
                libc::ENOENT => anyhow!("{PATH} is missing; mount devtmpfs on /dev"),
                _ => anyhow!("cannot open {PATH}: {error}"),
            })
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self(self.0.try_clone()?))
    }

    pub(super) fn call<T: FromBytes + IntoBytes>(
        &self,
        number: u32,
        argument: &mut T,
    ) -> Result<()> {
        call(self.as_fd(), number, argument).map_err(refusal)
    }

    pub(super) fn consume(&self, stream: u32, tail: u32) -> Result<()> {
        self.call(ioctl::CONSUME, &mut Consume { stream, tail })
    }

    pub fn rotate(&self, request: &mut Request) -> Result<()> {
        self.call(ioctl::ROTATE, request)
    }

    pub fn checkpoint(&self) -> Result<()> {
        self.call(ioctl::CHECKPOINT, &mut ())
    }

    pub fn finish(&self) -> Result<()> {
        self.call(ioctl::FINISH, &mut ())
    }

    pub fn follow(&self, tid: u32) -> Result<()> {
        self.call(ioctl::FOLLOW, &mut Follow { tid, on_exec: 0 })
    }

    /// Follows the calling process from its next `execve`.
    pub fn follow_self_on_exec(&self) -> io::Result<()> {
        let tid = std::process::id();
        call(self.as_fd(), ioctl::FOLLOW, &mut Follow { tid, on_exec: 1 })
    }

    pub fn resolve(&self, pmu: u32, name: &str) -> Result<Resolve> {
        let mut resolve = Resolve {
            pmu,
            event: 0,
            resource: 0,
            text: [0; 64],
        };
        ensure!(
            name.len() < resolve.text.len(),
            "no event has so long a name"
        );
        resolve.text[..name.len()].copy_from_slice(name.as_bytes());
        self.call(ioctl::RESOLVE, &mut resolve)?;
        Ok(resolve)
    }

    /// Puts a marker on the timeline.
    pub fn mark(&self, text: &[u8]) -> Result<()> {
        ensure!(
            (1..=abi::MAX_MARKER).contains(&text.len()),
            "a marker takes 1 to {} bytes, and this one has {}",
            abi::MAX_MARKER,
            text.len()
        );
        match (&self.0).write_all(text) {
            Err(error) if error.raw_os_error() == Some(libc::ENXIO) => {
                bail!("nothing is being captured; start `gharial record` first")
            }
            result => result.map_err(refusal),
        }
    }
}

impl AsFd for Device {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// The process that has the device open for reading.
fn reader_pid() -> Option<u32> {
    std::fs::read_dir("/proc")
        .ok()?
        .flatten()
        .find_map(|process| {
            let pid = process.file_name().to_str()?.parse().ok()?;
            let mut fds = std::fs::read_dir(process.path().join("fd")).ok()?.flatten();
            // A descriptor's link has the read permission bit if it was opened for reading.
            fds.any(|fd| {
                fd.path().read_link().is_ok_and(|to| to.as_os_str() == PATH)
                    && fd.metadata().is_ok_and(|link| link.mode() & 0o400 != 0)
            })
            .then_some(pid)
        })
}
