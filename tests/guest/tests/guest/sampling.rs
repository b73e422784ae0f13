// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Sampling by overflow, with each way of getting the interrupt.

use gharial_guest_tests::{Holding, Vm};

fn samples_every_so_many_events(vm: Vm, module_parameters: &str) {
    let run = vm
        .with(["--icount"])
        .script(&format!("sampling {module_parameters}"));
    let text = |name| std::fs::read_to_string(run.path(name)).unwrap();
    for event in ["cycles", "instructions"] {
        let report = text(event);
        let mut functions = report
            .lines()
            .skip_while(|line| !line.starts_with("Functions"));
        assert!(functions.nth(2).unwrap().contains("spin_loop"), "{report}");
    }
    assert!(text("report").contains("storm"), "{}", text("report"));
}

macro_rules! on_board {
    ($name:ident, $board:literal, $driver:literal) => {
        mod $name {
            use super::*;

            #[test]
            fn through_the_lease() {
                samples_every_so_many_events(Vm::new($board, Holding::Leased), "");
            }

            #[test]
            fn from_the_module_parameter() {
                samples_every_so_many_events(Vm::new($board, Holding::Direct), "irq=23");
            }

            #[test]
            fn from_the_device_tree() {
                let no_driver = concat!("initcall_blacklist=", $driver, "_pmu_driver_init");
                let vm =
                    Vm::new($board, Holding::Direct).with(["--perf-pmu", "--append", no_driver]);
                samples_every_so_many_events(vm, "");
            }
        }
    };
}
on_board!(arm, "cortex-a15", "armv7");
on_board!(arm64, "cortex-a53", "armv8");

#[test]
fn is_refused_without_an_interrupt() {
    for (board, holding) in [
        ("cortex-a53", Holding::Direct),
        ("cortex-a9", Holding::Leased),
    ] {
        Vm::new(board, holding).run(
            ". /host/scripts/lib.sh; load; count ccnt; put 1000 ${E}_ccnt/count
            refused 1 $G/enable 'not supported' 'overflow interrupt'
            put 0 ${E}_ccnt/count; start",
        );
    }
}
