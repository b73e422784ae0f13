// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `report` and `export`, as a user runs them.

mod export;
mod input;
mod output;
mod report;

use std::io::{Read, Seek, Write};
use std::process::{Command, Output, Stdio};

use gharial_capture::abi::{flags, Kind, Reason, Status};
use gharial_capture::CounterInfo;
use gharial_synthetic::{
    busy, eventful, eventful_parts, file, info, Load, Stream, Who, HOSTILE_NAMES,
};
use serde_json::{json, Value};

const ALL_OUTPUTS: [&str; 5] = [
    "report -",
    "report --html -",
    "export -",
    "export --format JSON -",
    "export --format perfetto -",
];

fn command(arguments: &str, capture: &[u8]) -> Command {
    let mut input = tempfile::tempfile().unwrap();
    input
        .write_all(capture)
        .and_then(|()| input.rewind())
        .unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gharial"));
    command.args(arguments.split(' ')).stdin(input);
    command
}

fn run(arguments: &str, capture: &[u8]) -> Output {
    command(arguments, capture).output().unwrap()
}

fn text(arguments: &str, capture: &[u8]) -> String {
    let output = run(arguments, capture);
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Checks for whole lines, whatever their spacing.
#[track_caller]
fn assert_lines(text: &str, wanted: &[&str]) {
    let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    for line in wanted {
        assert!(
            text.lines().any(|l| squeeze(l) == *line),
            "no `{line}` in\n{text}"
        );
    }
}

fn page_data(page: &str) -> Value {
    let (_, json) = page.split_once("type=\"application/json\">").unwrap();
    serde_json::from_str(json.split('<').next().unwrap()).unwrap()
}
