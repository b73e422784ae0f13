// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Why there are no counters, or no count.

use std::{fmt, io};

/// Why a region has no count. The numbers are those of `gharial_region.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The thread slept, was preempted or took a signal, so others' work would be in the count.
    Preempted = 1,
    /// The thread moved to another CPU.
    Migrated = 2,
    /// A counter was tampered with, or perf moved or took it.
    Gap = 3,
    /// `user_access` was turned off, which ends the counters for good.
    AccessOff = 4,
    /// Fewer events were opened.
    NoSuchEvent = 5,
}

impl Error {
    /// Whether measuring again may succeed.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::Preempted | Self::Migrated | Self::Gap)
    }

    pub(crate) fn sentence(self) -> &'static std::ffi::CStr {
        match self {
            Self::Preempted => c"the thread slept, was preempted or took a signal: measure again, or measure less at a time",
            Self::Migrated => c"the thread moved to another CPU: measure again, or bind it to one",
            Self::Gap => c"a counter was tampered with, or perf moved or took it: measure again",
            Self::AccessOff => c"user access is off: have root write 1 to /sys/kernel/gharial/user_access, and open the counters anew",
            Self::NoSuchEvent => c"the counters were opened with fewer events",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence().to_string_lossy())
    }
}

impl std::error::Error for Error {}

/// Why counters could not be opened.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// `EACCES` if user access is off, `EBUSY` if others hold the counters, and so on.
    pub errno: i32,
    sentence: String,
}

impl Refusal {
    pub(crate) fn new(errno: i32, sentence: impl ToString) -> Self {
        Self {
            errno,
            sentence: sentence.to_string(),
        }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        match error.raw_os_error().unwrap_or(libc::EIO) {
            libc::EACCES => Self::new(libc::EACCES, Error::AccessOff),
            libc::ENOENT => Self::new(
                libc::ENOENT,
                "there is no /dev/gharial-user: load gharial.ko",
            ),
            errno => Self::new(errno, format_args!("/dev/gharial-user: {error}")),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence)
    }
}

impl std::error::Error for Refusal {}
