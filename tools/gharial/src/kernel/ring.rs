// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! One stream's ring, mapped read-only.

use std::os::fd::{AsFd, AsRawFd};
use std::sync::atomic::{fence, AtomicU32, Ordering};

use anyhow::{ensure, Context, Result};
use gharial_capture::abi::ring::{DATA, HEAD};
use memmap2::{MmapOptions, MmapRaw};

use super::{page_bytes, Device};

pub struct Ring {
    pub stream: u32,
    map: MmapRaw,
    words: u32,
    tail: u32,
}

impl Ring {
    pub fn map(device: &Device, stream: u32, bytes: u32) -> Result<Self> {
        ensure!(
            bytes.is_power_of_two(),
            "gharial.ko made a ring of {bytes} bytes"
        );
        let map = MmapOptions::new()
            .offset(u64::from(stream) * page_bytes() as u64)
            .len(DATA + bytes as usize)
            .map_raw_read_only(device.as_fd().as_raw_fd())
            .with_context(|| format!("cannot map the ring of stream {stream}"))?;
        Ok(Self {
            stream,
            map,
            words: bytes / 4,
            tail: 0,
        })
    }

    fn head(&self) -> u32 {
        // SAFETY: The word is aligned and inside the mapping, the kernel writes it atomically, and
        // a relaxed load is allowed on read-only memory.
        let word = unsafe { &*self.map.as_ptr().add(HEAD).cast::<AtomicU32>() };
        let head = word.load(Ordering::Relaxed);
        fence(Ordering::Acquire);
        head
    }

    /// Hands over the whole records that are waiting, if any, then gives their space back.
    /// The second slice carries on where the first ends.
    pub fn drain(
        &mut self,
        device: &Device,
        take: impl FnOnce([&[u32]; 2]) -> Result<()>,
    ) -> Result<()> {
        let head = self.head();
        let waiting = head.wrapping_sub(self.tail);
        if waiting == 0 {
            return Ok(());
        }
        ensure!(
            waiting <= self.words,
            "stream {} overran its ring",
            self.stream
        );
        let start = self.tail & (self.words - 1);
        let first = waiting.min(self.words - start);
        take(
            [(start, first), (0, waiting - first)].map(|(start, words)| {
                // SAFETY: Both ranges lie within the ring's data, between the tail and the head. The
                // kernel leaves those words alone until `consume`, and `take` cannot keep them.
                unsafe {
                    let data = self.map.as_ptr().add(DATA).cast::<u32>();
                    std::slice::from_raw_parts(data.add(start as usize), words as usize)
                }
            }),
        )?;
        self.tail = head;
        device.consume(self.stream, head)
    }
}
