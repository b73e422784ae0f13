// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `roam N` runs loops of N instructions in all (N a multiple of 16), in threads, children and
//! grandchildren that move between CPUs 0 and 1. One of them runs at a time.

use gharial_test_programs::spin;

/// Half on each CPU.
fn wander(instructions: u64) {
    for cpu in [1, 0] {
        let mask: libc::c_ulong = 1 << cpu;
        // SAFETY: The call reads no more than the size that it is given.
        let moved =
            unsafe { libc::sched_setaffinity(0, size_of_val(&mask), (&raw const mask).cast()) };
        assert_eq!(moved, 0, "there is a CPU {cpu}");
        spin(instructions / 2);
    }
}

fn in_child(work: impl FnOnce()) {
    let mut status = 1;
    // SAFETY: There is one thread, so the child may do anything. `status` is valid for writing.
    unsafe {
        match libc::fork() {
            0 => {
                work();
                libc::_exit(0);
            }
            child => libc::waitpid(child, &mut status, 0),
        };
    }
    assert_eq!(status, 0);
}

fn main() {
    let total: u64 = std::env::args()
        .nth(1)
        .and_then(|text| text.parse().ok())
        .expect("usage: roam INSTRUCTIONS");
    let part = total / 4;
    wander(part);
    in_child(|| {
        in_child(|| wander(part));
        wander(part);
    });
    std::thread::spawn(move || wander(part)).join().unwrap();
}
