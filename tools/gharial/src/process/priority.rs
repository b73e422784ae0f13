// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Keeps the rings drained beside a real-time workload.

/// The scheduling policy that the command was started with. Dropping it brings that back.
pub struct Priority {
    policy: libc::c_int,
    parameters: libc::sched_param,
}

impl Priority {
    /// Takes the highest real-time priority. Where that is denied the command carries on, as any
    /// loss that follows is reported.
    pub fn raise() -> Self {
        let mut parameters = libc::sched_param { sched_priority: 0 };
        // SAFETY: The calls act on this thread, and `parameters` is valid for writing.
        let policy = unsafe {
            libc::sched_getparam(0, &mut parameters);
            libc::sched_getscheduler(0)
        };
        set(libc::SCHED_FIFO, &libc::sched_param { sched_priority: 99 });
        Self { policy, parameters }
    }

    pub fn restore(&self) {
        set(self.policy, &self.parameters);
    }
}

impl Drop for Priority {
    fn drop(&mut self) {
        self.restore();
    }
}

fn set(policy: libc::c_int, parameters: &libc::sched_param) {
    // SAFETY: The call acts on this thread, and only reads `parameters`.
    unsafe { libc::sched_setscheduler(0, policy, parameters) };
}
