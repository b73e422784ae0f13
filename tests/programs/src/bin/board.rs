// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Asks the board model about the CPU that this runs on:
//!
//! - `board work N` makes the events of N times 2^20 user instructions, at once.
//! - `board registers` prints the modelled registers.
//! - `board accesses` prints how many register accesses the module has made.

use gharial_test_programs::board;

fn main() -> Result<(), String> {
    let answer = board::ask(&std::env::args().skip(1).collect::<Vec<_>>().join(" "))?;
    if !answer.is_empty() {
        println!("{answer}");
    }
    Ok(())
}
