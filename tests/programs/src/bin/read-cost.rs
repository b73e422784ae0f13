// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Prints the nanoseconds that one read of a counter takes, which are instructions under
//! `--icount`. The loop around the read is included.

use std::fs::File;
use std::hint::black_box;
use std::io::Read;
use std::os::fd::FromRawFd;
use std::time::Instant;

use gharial_region::{Counters, Mode};

const READS: u32 = 1000;

/// The fastest round has no interrupt in it. One in which a read fails is left out.
fn report<S>(name: &str, mut begin: impl FnMut() -> S, read: impl Fn(&mut S) -> Option<u64>) {
    let round = |_| {
        let (mut state, began) = (begin(), Instant::now());
        let mut sum = 0u64;
        for _ in 0..READS {
            sum = sum.wrapping_add(read(&mut state)?);
        }
        (black_box(sum) > 0).then(|| began.elapsed().as_nanos())
    };
    let best = (0..20).filter_map(round).min().expect(name);
    println!("{name} {}", best / u128::from(READS));
}

/// This thread's instructions in user mode, if perf has a driver.
fn perf_event(readable_by_user: bool) -> Option<File> {
    // The first version of `perf_event_attr`: a hardware event, with exclude_kernel and exclude_hv.
    let attributes: [u64; 8] = [
        64 << 32,
        1,
        0,
        0,
        0,
        0x60,
        0,
        u64::from(readable_by_user) << 1,
    ];
    // SAFETY: The attributes are as long as they say, and a new descriptor has no other owner.
    unsafe {
        let fd = libc::syscall(libc::SYS_perf_event_open, &attributes, 0, -1, -1, 0);
        (fd >= 0).then(|| File::from_raw_fd(fd as i32))
    }
}

#[cfg(target_arch = "aarch64")]
mod page {
    use std::os::fd::AsRawFd;

    /// The start of `perf_event_mmap_page`.
    #[repr(C)]
    struct Page {
        _versions: [u32; 2],
        lock: u32,
        index: u32,
        offset: i64,
        enabled: u64,
        running: u64,
        capabilities: u64,
        width: u16,
    }

    const CAN_READ: u64 = 1 << 2;

    #[inline(always)]
    fn counter(index: u32) -> u64 {
        macro_rules! read {
            ($($n:literal)*) => {{
                let value;
                // SAFETY: perf has granted access, and a read changes nothing.
                unsafe {
                    match index {
                        $($n => std::arch::asm!(concat!("mrs {}, pmevcntr", $n, "_el0"), out(reg) value),)*
                        _ => std::arch::asm!("mrs {}, pmccntr_el0", out(reg) value),
                    }
                }
                value
            }};
        }
        read!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30)
    }

    /// The sequence that `perf_event.h` documents, inlined, and with no barriers. Where it would
    /// scale the count by time, this fails.
    #[inline(always)]
    fn read(page: *const Page) -> Option<u64> {
        macro_rules! load {
            ($field:ident) => {
                // SAFETY: The page stays mapped.
                unsafe { (&raw const (*page).$field).read_volatile() }
            };
        }
        loop {
            let lock = load!(lock);
            let (whole, index, offset) = (
                load!(enabled) == load!(running),
                load!(index),
                load!(offset),
            );
            if !whole || load!(capabilities) & CAN_READ == 0 || index == 0 {
                return None;
            }
            let unused = 64 - u32::from(load!(width));
            let count = (counter(index - 1) << unused) as i64 >> unused;
            if load!(lock) == lock {
                return Some(offset.wrapping_add(count) as u64);
            }
        }
    }

    pub fn report() {
        std::fs::write("/proc/sys/kernel/perf_user_access", "1").unwrap();
        let event = super::perf_event(true).unwrap();
        let (anywhere, fd) = (std::ptr::null_mut(), event.as_raw_fd());
        // SAFETY: A new mapping changes no memory that is in use.
        let page = unsafe { libc::mmap(anywhere, 4096, libc::PROT_READ, libc::MAP_SHARED, fd, 0) };
        assert_ne!(page, libc::MAP_FAILED);
        super::report("perf_page_read", || (), |()| read(page.cast()));
    }
}

fn main() {
    let counters = Counters::open(&["instructions"], Mode::User).unwrap();
    let begin = || counters.begin().unwrap();
    report("user_read", begin, |region| region.count(0).ok());
    report(
        "user_region",
        || (),
        |()| counters.begin().ok()?.count(0).ok(),
    );
    drop(counters);

    if let Some(event) = perf_event(false) {
        let read = |count: &mut [u8; 8]| {
            (&event)
                .read(count)
                .ok()
                .map(|_| u64::from_ne_bytes(*count))
        };
        report("perf_read_call", || [0; 8], read);
        drop(event);
        // perf has no such read on ARMv7.
        #[cfg(target_arch = "aarch64")]
        page::report();
    }
}
