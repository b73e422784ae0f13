// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The counter API, from kernel modules and from user programs.

use gharial_guest_tests::{on_boards, Holding, Vm};

/// Where the counters are held directly, the interrupt comes from the module's parameter.
const IRQ: &str = "$([ $HOLDING = leased ] || echo irq=23)";

fn examples_see_what_the_header_says(vm: Vm) {
    vm.script(&format!("api-tour interrupt {IRQ}"));
}
on_boards!(examples_see_what_the_header_says: both);

fn examples_count_without_an_interrupt(vm: Vm) {
    vm.script("api-tour none");
}
on_boards!(examples_count_without_an_interrupt: cortex_a9);

#[test]
fn the_device_tree_gives_the_interrupt() {
    for (board, driver) in [
        ("cortex-a53", "armv8"),
        ("cortex-a15", "armv7"),
        ("big-little", "armv8"),
    ] {
        let unbound = format!("initcall_blacklist={driver}_pmu_driver_init");
        let vm = Vm::new(board, Holding::Direct).with(["--perf-pmu", "--append", &unbound]);
        vm.run(
            "sh /host/scripts/api-tour.sh interrupt && insmod /gharial.ko &&
             ! grep leased /sys/kernel/gharial/pmus/*/holding",
        );
    }
}

fn a_claim_is_exact_or_says_not(vm: Vm) {
    vm.script(&format!("api-claim {IRQ}"));
}
on_boards!(a_claim_is_exact_or_says_not: both);

fn a_claim_counts_region_events(vm: Vm) {
    vm.with(["--model", "events=on-request"])
        .script("api-scorpion");
}
on_boards!(a_claim_counts_region_events: scorpion_mp);

fn programs_get_a_count_or_a_reason(vm: Vm) {
    vm.script("api-user");
}
on_boards!(programs_get_a_count_or_a_reason: cortex_a15, cortex_a53, aarch32_v8);

fn programs_count_exactly(vm: Vm) {
    vm.with(["--icount"]).script("api-exact");
}
on_boards!(programs_count_exactly: both);
