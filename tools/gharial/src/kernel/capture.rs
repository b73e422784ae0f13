// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! A running capture, as its reader sees it.

use anyhow::{bail, ensure, Result};
use gharial_capture::abi::{self, ioctl, Counter, Request};
use zerocopy::FromZeros;

use super::ring::Ring;
use super::{errno, files, CpuList, Device};

/// A request for these counters, and nothing else.
pub fn request(counters: &[Counter]) -> Result<Request> {
    ensure!(
        counters.len() <= abi::MAX_COUNTERS,
        "too many counters at once"
    );
    let mut request = Request::new_zeroed();
    request.version = abi::VERSION;
    request.counters_len = counters.len() as u32;
    request.counters[..counters.len()].copy_from_slice(counters);
    Ok(request)
}

pub struct Capture {
    pub device: Device,
    /// What is in force.
    pub request: Request,
    /// A shell started it.
    pub joined: bool,
    rings: Vec<Ring>,
}

impl Capture {
    pub fn start(device: &Device, mut request: Request) -> Result<Self> {
        match device.call(ioctl::START, &mut request) {
            Err(error) if errno(&error) == Some(libc::EBUSY) && files::capturing() => bail!(
                "busy: a shell has started a capture. `gharial record` with no options joins it, \
                 and `echo 0 > {}/enable` stops it",
                files::ROOT
            ),
            result => result?,
        }
        Self::map(device, request, false)
    }

    /// Joins the capture that a shell started, if there is one.
    pub fn join(device: &Device) -> Result<Option<Self>> {
        // Asking in vain would replace the sentence in the `error` file.
        if !files::capturing() {
            return Ok(None);
        }
        let mut request = request(&[])?;
        match device.call(ioctl::JOIN, &mut request) {
            Err(error) if errno(&error) == Some(libc::ENXIO) => Ok(None),
            result => result.and_then(|()| Self::map(device, request, true).map(Some)),
        }
    }

    fn map(device: &Device, request: Request, joined: bool) -> Result<Self> {
        let mut streams = CpuList::from_mask(&request.cpus).0;
        if streams.is_empty() {
            streams.extend(0..files::parse("cpu_cores")?);
        }
        streams.extend((request.bus_stream != 0).then_some(request.bus_stream));
        let rings = streams
            .iter()
            .map(|&stream| Ring::map(device, stream, request.ring_bytes));
        Ok(Self {
            rings: rings.collect::<Result<_>>()?,
            device: device.try_clone()?,
            request,
            joined,
        })
    }

    /// The stream numbers, in rising order.
    pub fn streams(&self) -> Vec<u32> {
        self.rings.iter().map(|ring| ring.stream).collect()
    }

    pub fn bus_stream(&self) -> Option<u32> {
        Some(self.request.bus_stream).filter(|&stream| stream != 0)
    }

    pub fn cpus(&self) -> Vec<u32> {
        let mut streams = self.streams();
        streams.retain(|&stream| Some(stream) != self.bus_stream());
        streams
    }

    /// Empties the rings. `take` gets an index into [`Self::streams`] and that stream's records.
    pub fn drain(&mut self, mut take: impl FnMut(usize, [&[u32]; 2]) -> Result<()>) -> Result<()> {
        for (index, ring) in self.rings.iter_mut().enumerate() {
            ring.drain(&self.device, |words| take(index, words))?;
        }
        Ok(())
    }
}
