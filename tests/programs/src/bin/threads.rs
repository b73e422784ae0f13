// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `threads FIFO N` starts two threads and opens FIFO. When that is closed, each thread, and one
//! that is started only then, runs a loop of N instructions.

use std::sync::Barrier;

use gharial_test_programs::spin;

fn main() {
    let words = Vec::from_iter(std::env::args());
    let instructions = words[2].parse().expect("usage: threads FIFO INSTRUCTIONS");
    let go = Barrier::new(3);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                go.wait();
                spin(instructions);
            });
        }
        std::fs::read(&words[1]).unwrap();
        go.wait();
        scope.spawn(|| spin(instructions));
    });
}
