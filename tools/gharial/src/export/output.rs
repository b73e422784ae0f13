// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The buffer that every export writes to.

use std::io::{self, Write};

/// A buffered output for a [`gharial_capture::Sink`], whose calls cannot fail.
pub struct Output<W> {
    pub buffer: Vec<u8>,
    out: W,
    error: Option<io::Error>,
}

impl<W: Write> Output<W> {
    pub fn new(out: W) -> Self {
        Self {
            buffer: Vec::new(),
            out,
            error: None,
        }
    }

    #[inline]
    pub fn put(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.buffer.extend_from_slice(bytes.as_ref());
        self
    }

    #[inline]
    pub fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    /// Writes the buffer out if it is worth a system call.
    #[inline]
    pub fn spill(&mut self) {
        if self.buffer.len() >= 64 << 10 {
            self.error = self.flush().err();
        }
    }

    /// Writes the buffer out, or gives the error of an earlier write.
    pub fn flush(&mut self) -> io::Result<()> {
        let result = match self.error.take() {
            Some(error) => Err(error),
            None => self.out.write_all(&self.buffer),
        };
        self.buffer.clear();
        result
    }
}
