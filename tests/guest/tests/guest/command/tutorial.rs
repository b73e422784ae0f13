// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Runs `Documentation/tutorial.md` as it is written.

use std::process::Command;

use gharial_guest_tests::top;

use super::first_row;

#[test]
fn leads_to_the_task_and_function_at_fault() {
    let page = super::text(&top().join("Documentation/tutorial.md"));
    let blocks = page.split("```console\n").skip(1);
    let lines = blocks.flat_map(|block| block.split("```").next().unwrap().lines());
    let typed_at =
        |prompt| Vec::from_iter(lines.clone().filter_map(|line| line.strip_prefix(prompt)));
    let [boot] = typed_at("$ ")[..] else {
        panic!("the host needs one command")
    };
    let script = format!("set -e\n{}", typed_at("# ").join("\n"));

    let mut words = boot.split(' ');
    let mut vm = Command::new(top().join(words.next().unwrap()));
    let output = vm.args(words).args(["--", &script]).output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    println!("{stdout}{stderr}");
    assert!(output.status.success());

    assert!(stderr.contains("insn per cycle"));
    for report in [&stdout[..], &page] {
        assert!(first_row(report, "Tasks").contains(&"counter"));
        assert!(first_row(report, "Functions")
            .last()
            .unwrap()
            .ends_with("visitors::already_seen"));
    }
}
