// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Talks to the board model, which is outside the guest.

/// Sends a request about the current CPU, and returns the answer.
pub fn ask(request: &str) -> Result<String, String> {
    let mut buffer = format!("{request:1024}").into_bytes();
    let address = buffer.as_mut_ptr();
    // SAFETY: The hint does nothing on a CPU. The model overwrites the buffer's first 1024 bytes.
    unsafe {
        #[cfg(target_arch = "arm")]
        std::arch::asm!(".inst 0xe320f0b7", in("r0") address);
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!(".inst 0xd5032eff", in("x0") address);
        #[cfg(not(any(target_arch = "arm", target_arch = "aarch64")))]
        std::arch::asm!("/* {} */", in(reg) address);
    }
    let answer = String::from_utf8_lossy(&buffer);
    match answer.strip_prefix("ok ") {
        Some(text) => Ok(text.trim().into()),
        None if answer.trim() == request.trim() => Err("this board has no model".into()),
        None => Err(answer.trim().into()),
    }
}
