// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The test bench itself: a failure in a guest must reach the test.

use gharial_guest_tests::{Holding, Vm};

fn vm() -> Vm {
    Vm::new("cortex-a53", Holding::Leased)
}

#[test]
fn passes_on_output_files_and_status() {
    let run = vm().try_run("echo one; echo two >&2; echo three >/out/file; sleep 99 & exit 7");
    assert_eq!(run.stdout(), "one\n");
    assert!(run.stderr().ends_with("two\n"));
    assert_eq!(std::fs::read(run.path("file")).unwrap(), b"three\n");
    assert_eq!(run.output.status.code(), Some(7));
}

#[test]
fn fails_on_a_kernel_warning() {
    let run = vm().try_run("echo '<4>WARNING: made up' >/dev/kmsg; sleep 1");
    assert!(!run.output.status.success());
    assert!(run.stderr().contains("made up"));
}

#[test]
fn fails_on_a_hang() {
    let run = vm().with(["--timeout", "2"]).try_run("sleep 99");
    assert!(!run.output.status.success());
    assert!(run.stderr().contains("hung"));
}
