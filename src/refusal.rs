// SPDX-License-Identifier: GPL-2.0-only

//! An error with a sentence for the user.

use core::fmt;

use kernel::{
    alloc::AllocError,
    prelude::*,
    str::CString, //
};

/// An errno, and a sentence that names the cause and the cure.
pub(crate) struct Refusal {
    pub(crate) errno: Error,
    sentence: Option<CString>,
}

/// The result of something that a user asked for.
pub(crate) type Outcome<T = ()> = Result<T, Refusal>;

impl Refusal {
    /// This may sleep.
    pub(crate) fn new(errno: Error, sentence: fmt::Arguments<'_>) -> Self {
        Self {
            errno,
            sentence: CString::try_from_fmt(sentence).ok(),
        }
    }
}

/// Makes a [`Refusal`] from an errno and a format string.
macro_rules! refusal {
    ($errno:expr, $($sentence:tt)*) => {
        $crate::refusal::Refusal::new($errno, core::format_args!($($sentence)*))
    };
}
pub(crate) use refusal;

impl From<Error> for Refusal {
    fn from(errno: Error) -> Self {
        Self {
            errno,
            sentence: None,
        }
    }
}

impl From<AllocError> for Refusal {
    fn from(_: AllocError) -> Self {
        ENOMEM.into()
    }
}

impl From<fmt::Error> for Refusal {
    fn from(error: fmt::Error) -> Self {
        Error::from(error).into()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self
            .sentence
            .as_ref()
            .and_then(|sentence| sentence.to_str().ok())
        {
            Some(sentence) => f.write_str(sentence),
            None if self.errno == ENOMEM => {
                f.write_str("out of memory: free some, or lower buffer_size")
            }
            None => write!(f, "the kernel answered {:?}", self.errno),
        }
    }
}
