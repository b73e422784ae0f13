// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `to-host NAME` copies its input to a file on the host; `to-host` alone ends the machine.
//!
//! It uses QEMU's semihosting, which every machine has and which needs no driver in the guest.

use std::ffi::CString;
use std::io::{self, Write};

const OPEN: usize = 0x01;
const WRITE: usize = 0x05;
const EXIT_EXTENDED: usize = 0x20;
const MODE_WRITE_BINARY: usize = 5;
const APPLICATION_EXIT: usize = 0x20026;

#[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
fn semihost(operation: usize, arguments: &[usize]) -> usize {
    let result;
    // SAFETY: The operations used here only read the guest's memory.
    unsafe {
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("hlt #0xf000", inout("x0") operation => result, in("x1") arguments.as_ptr());
        #[cfg(target_arch = "arm")]
        std::arch::asm!("svc #0x123456", inout("r0") operation => result, in("r1") arguments.as_ptr());
    }
    result
}

#[cfg(not(any(target_arch = "aarch64", target_arch = "arm")))]
fn semihost(_: usize, _: &[usize]) -> usize {
    panic!("to-host runs in ARM guests only")
}

struct HostFile(usize);

impl Write for HostFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let unwritten = semihost(WRITE, &[self.0, bytes.as_ptr() as usize, bytes.len()]);
        Ok(bytes.len().saturating_sub(unwritten))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn main() -> io::Result<()> {
    let Some(name) = std::env::args().nth(1) else {
        semihost(EXIT_EXTENDED, &[APPLICATION_EXIT, 0]);
        return Ok(());
    };
    let name = CString::new(name)?;
    let handle = semihost(
        OPEN,
        &[
            name.as_ptr() as usize,
            MODE_WRITE_BINARY,
            name.count_bytes(),
        ],
    );
    io::copy(&mut io::stdin(), &mut HostFile(handle))?;
    Ok(())
}
