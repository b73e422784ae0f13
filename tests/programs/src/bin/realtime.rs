// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `realtime COMMAND...` runs a command under `SCHED_FIFO`, at priority 50.

use std::os::unix::process::CommandExt;

fn main() {
    let words = Vec::from_iter(std::env::args_os().skip(1));
    let parameters = libc::sched_param { sched_priority: 50 };
    // SAFETY: The call only reads `parameters`.
    let result = unsafe { libc::sched_setscheduler(0, libc::SCHED_FIFO, &parameters) };
    assert_eq!(result, 0);
    panic!(
        "{}",
        std::process::Command::new(&words[0])
            .args(&words[1..])
            .exec()
    );
}
