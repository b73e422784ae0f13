// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! A report on this machine names the functions of a guest's capture.

use gharial_guest_tests::{Holding, Vm};

/// The share of a task's samples that are in rows with this text.
fn share(report: &str, task: &str, text: &str) -> f64 {
    let table = report
        .split("\n\n")
        .find(|table| table.starts_with("Functions"));
    let samples = |text: &str| -> f64 {
        let rows = table
            .unwrap()
            .lines()
            .filter(|row| row.contains(&format!("  {task} ")) && row.contains(text));
        let samples = rows.map(|row| row.split_whitespace().nth(1).unwrap().replace(',', ""));
        samples.map(|number| number.parse::<f64>().unwrap()).sum()
    };
    assert!(samples("") > 0.0, "no {task} in {report}");
    samples(text) / samples("")
}

fn names_functions(vm: Vm) {
    let run = vm.script("functions");
    for capture in ["whole", "window"] {
        let report =
            String::from_utf8(super::gharial("report --rows 0", &run.path(capture))).unwrap();
        print!("{report}");
        assert!(share(&report, "earlier", "spin_loop") > 0.9);
        assert!(share(&report, "brief", "spin_loop") > 0.1);
        assert!(share(&report, "dd", "[kernel]") > 0.3);
        // Position-independent, dynamically linked, and forked without an exec.
        assert!(share(&report, "stress-ng-str", "libc.so.6") > 0.0);
        for task in ["earlier", "brief", "dd", "stress-ng-str"] {
            assert_eq!(share(&report, task, "[user]"), 0.0, "{task}");
        }
        assert!(share(&report, "dd", "(no symbol)") < share(&report, "dd", "busybox") + 0.05);
    }
}

#[test]
fn on_arm() {
    names_functions(Vm::new("cortex-a15", Holding::Direct));
}

#[test]
fn on_arm64() {
    names_functions(Vm::new("cortex-a53", Holding::Leased));
}
