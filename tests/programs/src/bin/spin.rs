// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `spin N` runs a loop of exactly N instructions (N even), beside its own start and exit.

use std::process::ExitCode;

fn main() -> ExitCode {
    let Some(Ok(instructions)) = std::env::args().nth(1).map(|text| text.parse()) else {
        eprintln!("usage: spin INSTRUCTIONS");
        return ExitCode::FAILURE;
    };
    gharial_test_programs::spin(instructions);
    ExitCode::SUCCESS
}
