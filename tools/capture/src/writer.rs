// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Writes capture files.

use std::io::{self, IoSlice, Write};

use serde::Serialize;
use zerocopy::IntoBytes;

use crate::block::{self, BlockHeader};
use crate::{Function, Info};

/// Writes a capture file, without seeking or buffering: give it the bare file or pipe.
pub struct Writer<W> {
    out: W,
    blocks: u32,
    bytes: u64,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W, info: &Info) -> io::Result<Self> {
        let start = [&block::MAGIC[..], &block::VERSION.to_le_bytes()].concat();
        out.write_all(&start)?;
        let mut writer = Self {
            out,
            blocks: 0,
            bytes: start.len() as u64,
        };
        writer.json(block::INFO, info)?;
        Ok(writer)
    }

    /// Appends to a stream the two parts of a wrapped ring, neither parsed nor copied.
    pub fn data(&mut self, stream: u32, [mut first, mut second]: [&[u32]; 2]) -> io::Result<()> {
        while !first.is_empty() || !second.is_empty() {
            let (a, b);
            (a, first) = first.split_at(first.len().min(block::MAX_WORDS));
            (b, second) = second.split_at(second.len().min(block::MAX_WORDS - a.len()));
            self.block(block::DATA, stream, [a, b])?;
        }
        Ok(())
    }

    /// Names functions. Call it before [`Writer::data`] gets the layout that vouches for their
    /// samples.
    pub fn symbols(&mut self, functions: &[Function]) -> io::Result<()> {
        // Even with paths and names of several kilobytes, so many fit a block.
        functions
            .chunks(64)
            .try_for_each(|some| self.json(block::SYMBOLS, &some))
    }

    /// The file's size so far.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Marks the file as whole.
    pub fn finish(mut self) -> io::Result<W> {
        self.block(block::END, 0, [&[], &[]])?;
        self.out.flush()?;
        Ok(self.out)
    }

    fn json(&mut self, kind: u32, value: &impl Serialize) -> io::Result<()> {
        let text = serde_json::to_vec(value)?;
        let mut words = vec![u32::from_ne_bytes(*b"    "); text.len().div_ceil(4)];
        if words.len() > block::MAX_WORDS {
            return Err(io::Error::other("the capture's description is over 1 MiB"));
        }
        words.as_mut_bytes()[..text.len()].copy_from_slice(&text);
        self.block(kind, 0, [&words, &[]])
    }

    fn block(&mut self, kind: u32, stream: u32, payload: [&[u32]; 2]) -> io::Result<()> {
        let header = BlockHeader::new(self.blocks, kind, stream, payload);
        self.blocks = self.blocks.wrapping_add(1);
        let mut parts = [
            header.as_bytes(),
            payload[0].as_bytes(),
            payload[1].as_bytes(),
        ]
        .map(IoSlice::new);
        let mut left = &mut parts[..];
        while !left.is_empty() {
            match self.out.write_vectored(left) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => {
                    self.bytes += written as u64;
                    IoSlice::advance_slices(&mut left, written);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
