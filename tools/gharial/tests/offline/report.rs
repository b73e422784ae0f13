// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What the tables and the page say.

use super::*;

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
fn a_merged_page_keeps_the_edges_of_a_gap() {
    let mut stream = Stream::started(2);
    for step in 1..=300_000 {
        stream.run(1000, &[1, 1]).sample(Kind::Tick, Who::IDLE);
        if step == 1001 {
            stream.spoil(2, Status::Tampered);
        }
        if step % 1000 < 2 {
            stream.layout(Reason::Guard, Who::IDLE);
        }
    }
    let capture = file(&info(1, 0, &["a", "b"]), &[], &[stream.words]);
    let data = page_data(&text("report --html -", &capture));
    let counts = data["lanes"][0]["rows"][1][1].as_array().unwrap();
    assert!(counts.len() < 200_000);
    assert_eq!(
        counts.iter().filter_map(Value::as_u64).sum::<u64>(),
        299_999
    );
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
