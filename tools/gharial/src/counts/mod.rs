// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Adds a capture up while it runs, for `stat` and `top`.

mod lines;
mod metric;
mod tally;

use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use anyhow::Result;
use gharial_capture::abi::Request;
use gharial_capture::{Check, Decoder, Info, Interval, Owners, Sink};

use crate::events::{Rotation, Selection};
use crate::kernel::{Capture, Device};
pub use lines::{Figures, Line, Split};
pub use metric::{Metric, Value};
#[cfg(test)]
pub use tally::tests::tick;
pub use tally::{spread, Gap, Reading, Tally};

/// Enough for 100 ms at the highest rate of switches, and quick to set up.
const RING_BYTES: u32 = 1 << 20;

/// Takes decoded intervals. A lane is an index into [`Capture::streams`].
pub trait Consumer {
    fn interval(&mut self, lane: usize, interval: &Interval, rotation: &Rotation);

    fn check(&mut self, _lane: usize, _check: &Check) {}
}

/// A capture that rotates its events and decodes its streams.
pub struct Counting<'a> {
    pub capture: Capture,
    pub rotation: Rotation<'a>,
    pub owners: Owners,
    decoders: Vec<Decoder>,
}

impl<'a> Counting<'a> {
    /// See [`Rotation::start`].
    pub fn start(
        device: &Device,
        selection: &'a Selection,
        round_time: Duration,
        configure: impl Fn(&mut Request),
    ) -> Result<Self> {
        let (rotation, capture) = Rotation::start(device, selection, round_time, |request| {
            request.ring_bytes = RING_BYTES;
            configure(request);
        })?;
        let info = Info {
            start_ns: capture.request.start_ns,
            bus_stream: capture.bus_stream(),
            ..Info::default()
        };
        let streams = capture.streams().into_iter();
        Ok(Self {
            decoders: streams.map(|stream| Decoder::new(&info, stream)).collect(),
            owners: Owners::default(),
            capture,
            rotation,
        })
    }

    /// Each lane's CPU, or `None` for the bus.
    pub fn cpus(&self) -> Vec<Option<u32>> {
        let cpus = self.capture.cpus().into_iter().map(Some);
        cpus.chain(self.capture.bus_stream().map(|_| None))
            .collect()
    }

    /// Readable when the rings need draining.
    pub fn fd(&self) -> BorrowedFd<'_> {
        self.capture.device.as_fd()
    }

    pub fn rotate(&mut self) -> Result<()> {
        self.rotation.advance(&self.capture.device)
    }

    pub fn drain(&mut self, consumer: &mut impl Consumer) -> Result<()> {
        self.capture.drain(|lane, parts| {
            let mut sink = Lane {
                lane,
                rotation: &self.rotation,
                consumer,
            };
            for words in parts {
                self.decoders[lane].feed(words, &mut self.owners, &mut sink)?;
            }
            Ok(())
        })
    }
}

struct Lane<'a, C> {
    lane: usize,
    rotation: &'a Rotation<'a>,
    consumer: &'a mut C,
}

impl<C: Consumer> Sink for Lane<'_, C> {
    #[inline(always)]
    fn interval(&mut self, interval: &Interval, _: &Owners) {
        self.consumer.interval(self.lane, interval, self.rotation);
    }

    fn check(&mut self, check: &Check) {
        self.consumer.check(self.lane, check);
    }
}
