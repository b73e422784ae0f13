// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The flight recorder's memory: the latest part of every stream.

use std::collections::VecDeque;
use std::io::{self, Write};

use anyhow::Result;
use gharial_capture::{cut, Writer};

/// Records that begin at a layout, so that a stream can start with any segment.
struct Segment {
    lane: usize,
    /// None of its records is later than this.
    time_ns: u64,
    words: Vec<u32>,
}

pub struct Window {
    length_ns: u64,
    limit_bytes: usize,
    segments: VecDeque<Segment>,
    /// For each stream, the records from its last layout on.
    open: Vec<Vec<u32>>,
    pub bytes: usize,
    /// The latest time from which the limit made it drop records.
    shortened_ns: u64,
}

impl Window {
    pub fn new(lanes: usize, length_ns: u64, limit_bytes: usize) -> Self {
        Self {
            length_ns,
            limit_bytes,
            segments: VecDeque::new(),
            open: vec![Vec::new(); lanes],
            bytes: 0,
            shortened_ns: 0,
        }
    }

    pub fn start_ns(&self, now_ns: u64) -> u64 {
        now_ns.saturating_sub(self.length_ns)
    }

    /// Whether memory ran out before the window was full.
    pub fn is_short(&self, now_ns: u64) -> bool {
        self.shortened_ns > self.start_ns(now_ns)
    }

    pub fn push(&mut self, lane: usize, parts: [&[u32]; 2], now_ns: u64) -> Result<()> {
        let mut words = [&self.open[lane][..], parts[0], parts[1]].concat();
        self.open[lane] = words.split_off(cut(&words, u64::MAX)?);
        if !words.is_empty() {
            words.shrink_to_fit();
            self.bytes += size_of_val(&words[..]);
            self.segments.push_back(Segment {
                lane,
                time_ns: now_ns,
                words,
            });
        }
        while let Some(oldest) = self.segments.front() {
            if oldest.time_ns >= self.start_ns(now_ns) {
                if self.bytes <= self.limit_bytes {
                    break;
                }
                self.shortened_ns = oldest.time_ns;
            }
            self.bytes -= size_of_val(&oldest.words[..]);
            self.segments.pop_front();
        }
        Ok(())
    }

    /// Writes the window that ends at `now_ns`.
    pub fn write(
        &self,
        writer: &mut Writer<impl Write>,
        streams: &[u32],
        now_ns: u64,
    ) -> io::Result<()> {
        let mut begun = vec![false; streams.len()];
        let closed = self
            .segments
            .iter()
            .map(|segment| (segment.lane, &segment.words));
        for (lane, words) in closed.chain(self.open.iter().enumerate()) {
            let skipped = match std::mem::replace(&mut begun[lane], true) {
                true => 0,
                false => cut(words, self.start_ns(now_ns)).map_err(io::Error::other)?,
            };
            writer.data(streams[lane], [&words[skipped..], &[]])?;
        }
        Ok(())
    }
}
