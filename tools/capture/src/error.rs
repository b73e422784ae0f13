// SPDX-License-Identifier: GPL-2.0-only OR MIT

use std::{fmt, io};

/// Why a capture cannot be read.
#[derive(Debug)]
pub enum Error {
    Io(io::Error),
    /// It does not begin as a capture does.
    NotACapture,
    /// It is in a format version that this program does not know.
    Version(u32),
    /// It breaks a rule of the format.
    Damaged(String),
}

impl Error {
    #[cold]
    pub(crate) fn damaged(what: impl ToString) -> Self {
        Self::Damaged(what.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(f),
            Self::NotACapture => f.write_str("not a capture; `gharial record` makes one"),
            Self::Version(version) => write!(
                f,
                "the capture is in format {version}, and this gharial reads format {}",
                crate::block::VERSION
            ),
            Self::Damaged(what) => write!(
                f,
                "the capture is damaged: {}",
                crate::printable(what.as_bytes())
            ),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
