// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Captures that are hostile, damaged or old.

use super::*;

#[test]
fn hostile_names_stay_text() {
    let [report, page, csv, json, trace] =
        ALL_OUTPUTS.map(|output| run(output, &eventful()).stdout);
    let [report, page, csv, json] =
        [report, page, csv, json].map(|t| String::from_utf8(t).unwrap());
    for text in [&report, &page, &csv, &json] {
        assert!(!text.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'));
    }
    assert_eq!(page.matches("<script").count(), 2);
    let rows: Vec<_> = csv::Reader::from_reader(csv.as_bytes())
        .records()
        .map(Result::unwrap)
        .collect();
    let (json, page): (Value, _) = (serde_json::from_str(&json).unwrap(), page_data(&page));
    for (tid, (_, name)) in (100..).zip(HOSTILE_NAMES) {
        assert!(report.contains(&format!(" {name} ")), "{name}");
        assert!(trace
            .windows(name.len())
            .any(|bytes| bytes == name.as_bytes()));
        let records = json["records"].as_array().unwrap();
        assert!(records
            .iter()
            .any(|r| r["tid"] == tid && r["comm"] == name && r["function"].is_string()));
        assert!(page["owners"]
            .as_object()
            .unwrap()
            .values()
            .any(|o| o[0] == tid && o[3] == name));
        let guard = if ["=1+1", " @SUM(A1)", "1e5"].contains(&name) {
            "'"
        } else {
            ""
        };
        assert!(rows
            .iter()
            .any(|row| row[3] == tid.to_string() && row[4] == format!("{guard}{name}")));
    }
}

#[test]
fn a_cut_off_capture_opens_and_says_so() {
    let whole = eventful();
    for arguments in ALL_OUTPUTS {
        let output = run(arguments, &whole[..whole.len() - 100]);
        assert!(output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains("cut off"));
        assert!(String::from_utf8_lossy(&output.stdout).contains("worker"));
    }
}

/// The checksums are right, so the damage reaches the decoder and all that follows it.
#[test]
fn damaged_streams_give_an_error_or_an_answer() {
    let mut endings = [0; 2];
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (info, functions, mut streams) = eventful_parts();
        for _ in 0..random.u32(1..6) {
            let words = &mut streams[random.usize(..2)];
            let index = random.usize(..words.len());
            match random.u32(..8) {
                0 => drop(words.remove(index)),
                1..4 => words[index] = u32::MAX,
                4 => words[index] = random.u32(..),
                _ => words[index] ^= 1 << random.u32(..32),
            }
        }
        for arguments in ALL_OUTPUTS {
            let output = run(arguments, &file(&info, &functions, &streams));
            let said = String::from_utf8_lossy(&output.stderr);
            match output.status.code() {
                Some(0) => endings[0] += 1,
                Some(1) if said.contains("damaged") => endings[1] += 1,
                _ => panic!("seed {seed}, {arguments}: {said}"),
            }
        }
    }
    assert!(endings.iter().all(|&count| count > 100), "{endings:?}");
}

#[test]
fn version_1_captures_from_both_architectures_still_open() {
    let arm = include_bytes!("../../../../tests/fixtures/v1-arm.data");
    let arm64 = include_bytes!("../../../../tests/fixtures/v1-arm64.data");
    for (capture, arch, lines) in [
        (
            &arm[..],
            "armv7l",
            [
                "44 44 spin 120.7 ms 96.2% 120,706,837 120,041,166 6 0",
                "~96.8% 121 ~120,999,989 ~119,795,068 spin spin spin_loop",
                "0.222201 0 45 begin",
            ],
        ),
        (
            &arm64[..],
            "aarch64",
            [
                "44 44 spin 121.0 ms 93.5% 121,007,297 120,197,781 5 0",
                "~93.8% 121 ~120,996,510 ~119,849,069 spin spin spin_loop",
                "0.196368 0 45 begin",
            ],
        ),
    ] {
        let report = text("report -", capture);
        assert!(report.contains(arch));
        assert_lines(&report, &lines);
        assert!(ALL_OUTPUTS
            .iter()
            .all(|output| run(output, capture).status.success()));

        // The workload is a loop of 120 million instructions.
        let csv = text("export -", capture);
        let deltas = csv.lines().filter_map(|row| {
            row.split_once(",spin,instructions:u,")?
                .1
                .strip_suffix(",ok")
        });
        let total: u64 = deltas.map(|delta| delta.parse::<u64>().unwrap()).sum();
        assert!((120_000_000..120_240_000).contains(&total), "{total}");
    }
}
