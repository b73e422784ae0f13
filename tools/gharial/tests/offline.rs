// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `report` and `export`, as a user runs them.

use std::io::{Read, Seek, Write};
use std::process::{Command, Output, Stdio};

use gharial_capture::abi::{flags, Kind, Reason};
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

#[test]
fn the_report_has_every_table() {
    assert_lines(&text("report -", &eventful()), &[
        "Warning 12 samples were lost: the ring was full",
        "0 400.0 ms ~66.7% 15 25,690 8,988 0.35",
        "1 300.0 ms ~66.7% 41 7,050 >2,014 ~0.29",
        "7 7 worker >194.0 ms >27.7% >16,000 >8,000 ~0.50 >0 >1",
        "8 8 victim >100.0 ms >14.3% >5,000 missing - >0 >1",
        "(lost samples) 100.0 ms 14.3% 9,000 900 0.10",
        "~21.4% 3 ~>6,100 ~>3,050 ~0.50 worker worker crunch",
        "~7.1% 1 ~>2,040 ~>1,020 ~0.50 worker [kernel] schedule",
        "11 arch_timer >4 >4.000 ms >1.000 ms >160 >80 ~0.50",
        "100.150000 0 2.000 ms 40 slow-device worker 7",
        "100.100000 0 7 frame 1",
        "100.200000 0 100.0 ms lost the ring was full for 12 samples; their counts have no owner",
        "100.100000 1 100.0 ms tampered instructions missing: someone else reprogrammed the PMU",
    ]);
    let part = text("report - --from 100.101 --to 100.151", &eventful());
    assert_lines(&part, &["7 7 worker 50.00 ms 32.9% 4,000 2,000 0.50 0 0"]);
}

#[test]
fn sampled_owners_and_rotated_counters_are_marked_as_estimates() {
    let (mut stream, task) = (Stream::started(1), Who::task(5, b"task"));
    stream
        .run(1000, &[100, 0])
        .layout(Reason::Retire, task)
        .set_keys([2])
        .generation += 1;
    stream
        .layout(Reason::Rotate, task)
        .run(3000, &[0, 30])
        .layout(Reason::Stop, task);
    let rotated = file(
        &info(1, flags::ON_SWITCH, &["a", "b"]),
        &[],
        &[stream.words],
    );
    assert_lines(
        &text("report -", &rotated),
        &["0 4.000 us 100.0% 0 ~400 ~40", "~ marks an estimate."],
    );

    let mut stream = Stream::started(1);
    stream
        .run(1000, &[9])
        .sample(Kind::Tick, task)
        .layout(Reason::Guard, task);
    let sampled = file(&info(1, 0, &["a"]), &[], &[stream.words]);
    assert_lines(
        &text("report -", &sampled),
        &["0 1.000 us ~100.0% 1 9", "5 5 task ~1.000 us ~100.0% ~9"],
    );
}

#[test]
fn core_types_add_up_but_twins_and_the_bus_do_not() {
    let mut info = info(2, flags::ON_SWITCH, &["e", "e", "e", "e"]);
    let pmus = [
        ("big", vec![0]),
        ("big", vec![0]),
        ("little", vec![1]),
        ("Psycho", vec![]),
    ];
    for (CounterInfo { pmu, cpus, .. }, new) in info.counters.iter_mut().zip(pmus) {
        (*pmu, *cpus) = (new.0.into(), new.1);
    }
    info.bus_stream = Some(2);
    let streams = [1..=2, 3..=3, 4..=4].map(|keys| {
        let mut stream = Stream::new(0);
        stream.set_keys(keys).layout(Reason::Start, Who::IDLE);
        stream
            .run(10, &[1, 20, 300, 4000])
            .layout(Reason::Stop, Who::IDLE);
        stream.words
    });
    let capture = file(&info, &[], &streams);
    assert_lines(
        &text("report -", &capture),
        &[
            "CPU core time busy samples e e#2",
            "1 little 10 ns 0.0% 0 300 -",
            "all 20 ns 0.0% 0 301 20",
            "10 ns 0 4,000",
        ],
    );
    assert_lines(
        &text("export -", &capture),
        &["100000000010,10,,,,e,4000,ok"],
    );
}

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
fn a_large_page_is_merged_but_loses_no_count() {
    let mut capture = Vec::new();
    busy(&mut capture, 300_000, Load::Switches).unwrap();
    let page = text("report --html -", &capture);
    let data = page_data(&page);
    assert!(page.len() < 12_000_000 && data["resolution"] != 0);
    for (cpu, lane) in data["lanes"].as_array().unwrap().iter().enumerate() {
        let cycles = lane["rows"][0][1]
            .as_array()
            .unwrap()
            .iter()
            .map(|n| n.as_u64().unwrap());
        let shown = data["report"]["tables"][0]["rows"][cpu]["cells"][4]
            .as_str()
            .unwrap();
        assert_eq!(cycles.sum::<u64>().to_string(), shown.replace(',', ""));
    }
}

#[test]
fn a_page_with_too_many_gaps_widens_them_and_keeps_its_detail() {
    let mut stream = Stream::started(1);
    for step in 0..400_000 {
        stream
            .run(1_000_000, &[1])
            .lose(step % 2)
            .sample(Kind::Tick, Who::IDLE);
        stream.run(1_000_000, &[1]).layout(Reason::Guard, Who::IDLE);
    }
    let capture = file(&info(1, 0, &["a"]), &[], &[stream.words]);
    let data = page_data(&text("report --html -", &capture));
    let owners = data["lanes"][0]["owners"].as_array().unwrap();
    assert!(
        (10_000..250_000).contains(&owners.len()),
        "{}",
        owners.len()
    );
    assert_eq!(owners[0], -1);
}

#[test]
fn a_closed_pipe_is_no_error_but_a_full_disk_is() {
    let mut capture = Vec::new();
    busy(&mut capture, 10_000, Load::Switches).unwrap();
    for arguments in ALL_OUTPUTS {
        let mut piped = command(arguments, &capture);
        let mut child = piped
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );

        let output = run(&format!("{arguments} -o /dev/full"), &capture);
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains("No space"));
    }
}

#[test]
fn outputs_go_where_they_are_told_but_never_over_a_capture() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name| std::fs::read(folder.path().join(name)).unwrap();
    let succeeds = |line| {
        command(line, b"")
            .current_dir(&folder)
            .output()
            .unwrap()
            .status
            .success()
    };
    std::fs::write(folder.path().join("gharial.data"), eventful()).unwrap();
    for (line, name, start) in [
        ("report --html a.html", "a.html", "<!DOCTYPE"),
        ("report gharial.data --html b", "b", "<!DOCTYPE"),
        ("report --html gharial.data -o c", "c", "<!DOCTYPE"),
        ("export -o d.JSON", "d.JSON", "{"),
        ("export -o d.JSON --format csv", "d.JSON", "time_ns"),
    ] {
        assert!(
            succeeds(line) && read(name).starts_with(start.as_bytes()),
            "{line}"
        );
    }
    assert!(
        !succeeds("export -o gharial.data") && !succeeds("report gharial.data --html gharial.data")
    );
    assert_eq!(read("gharial.data"), eventful());
}
