// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `report` and `export` on this machine, where they need a guest's capture or the toolchain.

mod browser;
mod functions;
mod page;
mod perfetto;

use std::path::Path;
use std::process::Command;

/// Runs this machine's `gharial`, which `cargo test --workspace` has built, on a capture.
fn gharial(arguments: &str, capture: &Path) -> Vec<u8> {
    let tests = std::env::current_exe().unwrap();
    let mut command = Command::new(tests.with_file_name("../gharial"));
    output(command.args(arguments.split(' ')).arg(capture))
}

#[track_caller]
fn output(command: &mut Command) -> Vec<u8> {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {said}");
    output.stdout
}
