// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Never a wrong count, never a crash. Each word is a `scripts/stress-*.sh`.
//!
//! With `GHARIAL_SOAK` set, they run in their long form.

use gharial_guest_tests::{on_boards, Holding, Vm};

fn stress(vm: Vm, parts: &str) {
    if std::env::var_os("GHARIAL_SOAK").is_none() {
        vm.with(["--timeout", "900"])
            .script(&format!("stress short {parts}"));
        return;
    }
    // A boot for each part shows progress, and keeps a hang from hiding the other results.
    let vm = vm.with(["--timeout", "3600"]);
    let fails = |part: &&str| {
        let run = vm.try_run(&format!("sh /host/scripts/stress.sh long {part}"));
        print!("{}{}", run.stdout(), run.stderr());
        !run.output.status.success()
    };
    let failed: Vec<_> = parts.split(' ').filter(fails).collect();
    assert!(failed.is_empty(), "{failed:?} failed");
}

fn passes_every_checker(vm: Vm) {
    stress(
        vm.with(["--kernel", "debug"]),
        "user power hotplug tamper ring storm flood unload starve chaos",
    );
}
on_boards!(passes_every_checker: both);

/// Only with `--icount` does QEMU count reliably beside cycles.
fn keeps_count_beside_cycles(vm: Vm) {
    let vm = vm.with(["--kernel", "debug", "--icount", "--smp", "2"]);
    stress(vm, "power tamper perf");
}
on_boards!(keeps_count_beside_cycles: both);

#[test]
fn outlives_a_bad_overflow_line() {
    for board in ["cortex-a15", "cortex-a53"] {
        stress(
            Vm::new(board, Holding::Direct).with(["--kernel", "debug"]),
            "stray",
        );
    }
}

#[test]
fn takes_overflows_as_nmis() {
    let vm = Vm::new("cortex-a53", Holding::Leased)
        .with(["--kernel", "debug", "--machine", "gic-version=3"])
        .with(["--append", "irqchip.gicv3_pseudo_nmi=1"]);
    stress(vm, "nmi power flood");
}

/// With `--icount`, an idle guest skips the time.
fn keeps_count_over_wraps(vm: Vm) {
    stress(vm.with(["--icount"]), "flood wrap");
}
on_boards!(keeps_count_over_wraps: both);

#[test]
fn keeps_count_where_perf_has_no_interrupt() {
    stress(
        Vm::new("cortex-a9", Holding::Leased).with(["--icount"]),
        "wrap",
    );
}

fn restores_vendor_registers(vm: Vm) {
    stress(vm, "vendor");
}
on_boards!(restores_vendor_registers: scorpion_mp, krait);

/// These take real time, so only the soak runs them.
#[test]
#[ignore]
fn keeps_count_on_a_busy_cpu_and_says_when_it_cannot() {
    for board in ["cortex-a9", "cortex-a15", "cortex-a53"] {
        for holding in [Holding::Direct, Holding::Leased] {
            stress(Vm::new(board, holding), "wrap late");
        }
    }
}
