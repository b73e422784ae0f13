// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Surviving a read of a counter after access has been taken away.

use std::ffi::{c_int, c_void};
use std::sync::{Once, OnceLock};

use crate::{isa, rseq};

/// What the program did with `SIGILL` before.
static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

pub fn catch_own_reads() {
    static INSTALLED: Once = Once::new();
    // SAFETY: Zeroes are a valid `sigaction`, and the handler has the form that its flag says.
    INSTALLED.call_once(|| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGILL, std::ptr::null(), &mut action);
        PREVIOUS.get_or_init(|| action);
        action.sa_sigaction = on_sigill as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaction(libc::SIGILL, &action, std::ptr::null_mut());
    });
}

/// Abandons a read of ours, whose caller then finds its thread disturbed. Any other `SIGILL` gets
/// what it would have got without this handler.
unsafe extern "C" fn on_sigill(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    type Plain = unsafe extern "C" fn(c_int);
    type Informed = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

    // SAFETY: The kernel passes a valid `info` and `context`, and the previous handler has the form
    // that its flag says.
    unsafe {
        let is_fault = (*info).si_code > 0;
        if is_fault && isa::abandon_read(&mut *context.cast()) {
            return rseq::disturb();
        }
        let Some(previous) = PREVIOUS.get() else {
            return;
        };
        match previous.sa_sigaction {
            libc::SIG_IGN if !is_fault => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                std::mem::transmute::<usize, Informed>(handler)(signal, info, context)
            }
            handler => std::mem::transmute::<usize, Plain>(handler)(signal),
        }
    }
}
