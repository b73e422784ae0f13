// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What the exports say.

use super::*;

#[test]
fn csv_says_whose_each_delta_is_or_why_it_is_missing() {
    let csv = text("export --format csv -", &eventful());
    assert!(csv.starts_with("time_ns,interval_ns,cpu,tid,comm,event,delta,status\n"));
    assert_lines(
        &csv,
        &[
            "100024000000,24000000,0,7,worker,cycles,2000,ok",
            "100152000000,2000000,0,,irq 40: slow-device,instructions,5,ok",
            "100300000000,100000000,0,,,cycles,9000,lost",
            "100200000000,100000000,1,8,victim,cycles,5000,ok",
            "100200000000,100000000,1,8,victim,instructions,,tampered",
        ],
    );
}

#[test]
fn json_has_samples_markers_and_losses() {
    let document: Value = serde_json::from_str(&text("export -f json -", &eventful())).unwrap();
    assert_eq!(
        (&document["info"]["arch"], &document["whole"]),
        (&json!("aarch64"), &json!(true))
    );
    for record in [
        json!({"type": "sample", "cpu": 0, "time_ns": 100_024_500_000u64, "interval_ns": 500_000,
            "end": "tick", "status": "ok", "irq": 11, "comm": "arch_timer",
            "hit": {"tid": 7, "pid": 7, "comm": "worker"}, "pc": "0x1010", "user": true,
            "function": "crunch", "object": "/bin/worker", "deltas": {"cycles": 20, "instructions": 10}}),
        json!({"type": "sample", "cpu": 1, "time_ns": 100_200_000_000u64, "interval_ns": 100_000_000,
            "end": "blocked", "status": "missing", "tid": 8, "pid": 8, "comm": "victim",
            "deltas": {"cycles": 5000, "instructions": null}, "missing": {"instructions": "tampered"}}),
        json!({"type": "marker", "cpu": 0, "time_ns": 100_100_000_000u64, "tid": 7, "text": "frame 1"}),
        json!({"type": "loss", "cpu": 0, "time_ns": 100_300_000_000u64, "lost": 12, "skipped": 0, "throttled": 0}),
    ] {
        assert!(
            document["records"].as_array().unwrap().contains(&record),
            "{record}"
        );
    }
}
