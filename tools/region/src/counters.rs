// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! A claim on `/dev/gharial-user`, and its page.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use zerocopy::FromZeros;

use crate::abi::{self, Request, Slot, MAX_EVENTS};
use crate::{fault, rseq, Counts, Error, Refusal, Region};

/// How often [`Counters::measure`] tries.
const ATTEMPTS: usize = 20;

/// The privilege levels to count in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The program, its system calls and any interrupts. Every core can do this.
    All = 0,
    /// The program alone.
    User = 1,
    /// Its system calls and any interrupts.
    Kernel = 2,
}

/// Events that are being counted on every CPU. Any thread may measure with them.
pub struct Counters {
    device: File,
    /// Mapped read-only. The kernel changes a slot between any two instructions on its CPU.
    slots: *const [Slot],
    len: usize,
}

// SAFETY: The mapping is only read, and by volatile reads.
unsafe impl Send for Counters {}
// SAFETY: As above.
unsafe impl Sync for Counters {}

fn encode(text: &str) -> Result<abi::Event, Refusal> {
    let (text, mut event) = (text.trim(), abi::Event::new_zeroed());
    let number = match text.to_ascii_lowercase().strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16),
        None => text.parse(),
    };
    match (number, event.name.get_mut(..text.len())) {
        (Ok(code), _) => event.code = code,
        (_, Some(name @ [_, ..])) if !text.contains('\0') => name.copy_from_slice(text.as_bytes()),
        _ => {
            let sentence = format!("{text:.60?} is not an event's name or number");
            return Err(Refusal::new(libc::EINVAL, sentence));
        }
    }
    Ok(event)
}

impl Counters {
    /// Claims a counter on every CPU for each event, which is a name from `gharial list` or a
    /// number. The first call installs a handler for `SIGILL`.
    pub fn open(events: &[&str], mode: Mode) -> Result<Self, Refusal> {
        let mut request = Request::new_zeroed();
        (request.version, request.mode) = (abi::VERSION, mode as u32);
        // The module refuses too many.
        request.count = events.len().min(MAX_EVENTS + 1) as u32;
        for (place, event) in request.events.iter_mut().zip(events) {
            *place = encode(event)?;
        }

        let device = File::open("/dev/gharial-user")?;
        if !rseq::is_registered() {
            let sentence = "preemption cannot be noticed without rseq: use a kernel with CONFIG_RSEQ, and leave glibc.pthread.rseq on";
            return Err(Refusal::new(libc::ENOSYS, sentence));
        }
        // SAFETY: The command takes a `Request`.
        if unsafe { libc::ioctl(device.as_raw_fd(), abi::CLAIM as _, &mut request) } != 0 {
            let refusal = Refusal::from(io::Error::last_os_error());
            return Err(match CStr::from_bytes_until_nul(&request.error) {
                Ok(said) if !said.is_empty() && refusal.errno != libc::EACCES => {
                    Refusal::new(refusal.errno, said.to_string_lossy())
                }
                _ => refusal,
            });
        }

        let (slots, fd) = (request.slots as usize, device.as_raw_fd());
        let (anywhere, bytes) = (std::ptr::null_mut(), slots * size_of::<Slot>());
        // SAFETY: A new mapping changes no memory that is in use.
        let base = unsafe { libc::mmap(anywhere, bytes, libc::PROT_READ, libc::MAP_SHARED, fd, 0) };
        if base == libc::MAP_FAILED {
            return Err(io::Error::last_os_error().into());
        }
        fault::catch_own_reads();
        Ok(Self {
            device,
            slots: std::ptr::slice_from_raw_parts(base.cast(), slots),
            len: events.len(),
        })
    }

    /// Begins a region on this thread. Regions may nest and overlap.
    #[inline]
    pub fn begin(&self) -> Result<Region<'_>, Error> {
        let mut region = Region::unstarted(self);
        region.start()?;
        Ok(region)
    }

    /// Measures a call of `code`, and calls it again if that measurement was disturbed.
    pub fn measure<T>(&self, mut code: impl FnMut() -> T) -> Result<Counts, Error> {
        let mut attempt = || {
            let mut region = Region::unstarted(self);
            region.start()?;
            // The compiler must not move work out of the region, even if it touches no memory.
            std::hint::black_box(std::hint::black_box(&mut code)());
            region.counts()
        };
        for _ in 1..ATTEMPTS {
            match attempt() {
                Err(error) if error.is_transient() => {}
                result => return result,
            }
        }
        attempt()
    }

    /// How many events there are.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// A CPU's slot, which lasts as long as `self`.
    pub(crate) fn slot(&self, cpu: u32) -> Option<*const Slot> {
        let first = self.slots.cast::<Slot>();
        ((cpu as usize) < self.slots.len()).then(|| first.wrapping_add(cpu as usize))
    }

    /// Has the module check this CPU's counters, and grant access again.
    #[cold]
    pub(crate) fn renew(&self) -> Result<(), Error> {
        // SAFETY: The command takes no argument.
        match unsafe { libc::ioctl(self.device.as_raw_fd(), abi::RENEW as _, 0) } {
            0 => Ok(()),
            _ => Err(Error::AccessOff),
        }
    }
}

impl Drop for Counters {
    fn drop(&mut self) {
        let bytes = self.slots.len() * size_of::<Slot>();
        // SAFETY: `open` mapped this, and every region that reads it borrows `self`.
        unsafe { libc::munmap(self.slots.cast_mut().cast(), bytes) };
    }
}
