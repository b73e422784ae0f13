// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What the guest programs share.

pub mod board;

/// Runs a loop of exactly `instructions` instructions on ARM, rounded down to an even number.
#[inline(never)]
#[export_name = "spin_loop"]
pub fn spin(instructions: u64) {
    let mut turns = instructions / 2;
    while turns > 0 {
        let now = turns.min(1 << 31);
        turns -= now;
        #[cfg(any(target_arch = "aarch64", target_arch = "arm"))]
        // SAFETY: The loop changes only its own register and the flags.
        unsafe {
            std::arch::asm!("2: subs {0}, {0}, #1", "bne 2b", inout(reg) now as usize => _);
        }
    }
}
