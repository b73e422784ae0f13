// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Counting, on every plain board.

use gharial_guest_tests::{on_boards, Holding, Vm};

fn does_the_main_job(vm: Vm) {
    vm.with(["--smp", "4"]).script("counting");
}
on_boards!(does_the_main_job: plain);

fn counts_a_known_loop(vm: Vm) {
    vm.with(["--icount"]).script("exact");
}
on_boards!(counts_a_known_loop: plain);

#[test]
fn will_not_load_without_a_pmu() {
    for board in ["cortex-a15", "cortex-a53"] {
        let run = Vm::new(board, Holding::Direct)
            .with(["--cpu", "pmu=off"])
            .run("! insmod /gharial.ko && ! ls /sys/kernel/gharial /dev/gharial && dmesg");
        assert!(run.stderr().contains("No such device"), "{}", run.stderr());
        assert!(run.stdout().contains("gharial: no PMU"));
    }
}

#[test]
fn names_an_unknown_core_by_its_midr() {
    let run = Vm::new("cortex-a53", Holding::Direct)
        .with(["--cpu", "midr=0x7a0f1230"])
        .run(". /host/scripts/lib.sh; load; count cnt0 cycles; start; stop; echo $PMU; [ $(value cnt0) -gt 0 ]");
    assert_eq!(run.stdout(), "ARMv8_7a_123\n");
}
