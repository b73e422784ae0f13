// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The rules of `Documentation/stream-format.md`, one by one and then all at once.

use gharial_capture::abi::{Kind, Reason, Status, MAX_COLUMNS};
use gharial_capture::{cut, Attribution, Decoder, Info, Interval, Owners, Sink};
use gharial_synthetic::{info, Stream, Who, START_NS};

const A: Who = Who::task(1, b"a");
const B: Who = Who::task(2, b"b");

struct Each<F>(F);

impl<F: FnMut(&Interval<'_>, &Owners)> Sink for Each<F> {
    fn interval(&mut self, interval: &Interval<'_>, owners: &Owners) {
        self.0(interval, owners);
    }
}

fn each(info: &Info, words: &[u32], step: usize, visit: impl FnMut(&Interval<'_>, &Owners)) {
    let (mut decoder, mut owners, mut sink) =
        (Decoder::new(info, 0), Owners::default(), Each(visit));
    for some in words.chunks(step) {
        decoder.feed(some, &mut owners, &mut sink).unwrap();
    }
    decoder.finish(&mut owners, &mut sink);
}

/// Each interval as `start-end owner key=delta...`.
fn lines(info: &Info, words: &[u32]) -> Vec<String> {
    let mut lines = Vec::new();
    each(info, words, 3, |interval, owners| {
        let [start, end] = [interval.start_ns, interval.end_ns].map(|ns| ns - START_NS);
        let mut line = match interval.attribution {
            Attribution::Owner(id) => format!("{start}-{end} {}", owners[id].name),
            other => format!("{start}-{end} {other:?}"),
        };
        line.extend(interval.hit.map(|id| format!(" hit {}", owners[id].name)));
        line.extend(interval.counts().map(|(key, count)| match count {
            Ok(delta) => format!(" {key}={delta}"),
            Err(missing) => format!(" {key}={}", missing.name()),
        }));
        lines.push(line);
    });
    lines
}

fn decode(stream: &Stream) -> Vec<String> {
    lines(&info(1, 0, &[]), &stream.words)
}

#[test]
fn an_interval_runs_through_guards_wraps_and_reordered_columns() {
    let mut s = Stream::started(2);
    for _ in 0..3 {
        s.run(3_000_000_000, &[4_000_000_000, 1]).columns.reverse();
        s.layout(Reason::Guard, A);
    }
    s.run(5, &[7, 1]).sample(Kind::Blocked, A);
    s.run(5, &[2, 0]).layout(Reason::Stop, B);
    let wanted = [
        "0-9000000005 a 2=4 1=12000000007",
        "9000000005-9000000010 b 2=0 1=2",
    ];
    assert_eq!(decode(&s), wanted);
}

#[test]
fn any_number_of_columns_wraps_rightly() {
    for width in 0..=MAX_COLUMNS as u16 {
        let counts = Vec::from_iter((0..width).map(|column| 3_000_000_000 + u64::from(column)));
        let mut s = Stream::started(width);
        for _ in 0..3 {
            s.run(1, &counts).sample(Kind::Tick, A);
        }
        s.run(1, &counts).layout(Reason::Stop, A);
        let mut deltas = Vec::new();
        each(&info(1, 0, &[]), &s.words, 5, |interval, _| {
            deltas.push(interval.deltas.to_vec())
        });
        assert_eq!(deltas, vec![counts; 4]);
    }
}

#[test]
fn a_gap_spoils_only_its_own_span_and_key() {
    let mut s = Stream::started(2);
    s.run(10, &[1, 1]).layout(Reason::Guard, A);
    s.run(10, &[2, 2]).sample(Kind::Blocked, A);
    s.run(10, &[3, 3])
        .spoil(2, Status::Tampered)
        .layout(Reason::Guard, B);
    s.run(10, &[4, 4]).layout(Reason::Stop, B);
    let wanted = [
        "0-10 a 1=1 2=1",
        "10-20 a 1=2 2=tampered",
        "20-30 b 1=3 2=tampered",
        "30-40 b 1=4 2=4",
    ];
    assert_eq!(decode(&s), wanted);
}

#[test]
fn samples_after_the_last_layout_are_missing() {
    let mut s = Stream::started(1);
    s.run(10, &[1]).layout(Reason::Guard, A);
    s.run(10, &[2]).sample(Kind::Tick, A);
    assert_eq!(decode(&s), ["0-10 a 1=1", "10-20 a 1=unchecked"]);
}

#[test]
fn lost_samples_and_the_time_before_a_join_are_exact_but_unowned() {
    let mut s = Stream::new(1);
    s.run(10, &[1 << 40]).layout(Reason::Join, A);
    s.run(10, &[2]).sample(Kind::Tick, A);
    s.run(10, &[1 << 33]).lose(5).layout(Reason::Guard, B);
    s.run(10, &[4]).layout(Reason::Checkpoint, B);
    let wanted = [
        "0-10 Joined 1=1099511627776",
        "10-20 a 1=2",
        "20-30 Lost 1=8589934592",
        "30-40 b 1=4",
    ];
    assert_eq!(decode(&s), wanted);
}

#[test]
fn time_offline_is_a_hole_unless_its_layouts_were_dropped() {
    let mut s = Stream::started(1);
    s.run(10, &[1]).layout(Reason::Offline, A);
    s.run(10, &[0]).layout(Reason::Online, A);
    s.run(10, &[2]).layout(Reason::Offline, B);
    s.run(10, &[3]).layout(Reason::Online, B);
    s.run(10, &[4]).layout(Reason::Online, B);
    assert_eq!(
        decode(&s),
        [
            "0-10 a 1=1",
            "20-30 b 1=2",
            "30-40 Lost 1=3",
            "40-50 Lost 1=4"
        ]
    );
}

#[test]
fn a_new_generation_vouches_for_nothing_before_it() {
    for (retire, before) in [
        (true, ["0-10 a 1=1", "10-20 a"]),
        (false, ["0-10 a 1=unchecked", "10-20 a 1=unchecked"]),
    ] {
        let mut s = Stream::started(1);
        s.run(10, &[1]);
        match retire {
            true => s.layout(Reason::Retire, A),
            false => s.sample(Kind::Tick, A),
        };
        s.run(10, &[2]).set_keys([]).generation += 1;
        s.layout(Reason::Rotate, A)
            .run(10, &[])
            .set_keys([2, 1])
            .generation += 1;
        s.layout(Reason::Rotate, A)
            .run(10, &[3, 4])
            .layout(Reason::Stop, A);
        assert_eq!(
            decode(&s),
            [before, ["20-30 a", "30-40 a 2=4 1=3"]].concat()
        );
    }
}

#[test]
fn an_interrupt_knows_the_task_that_it_hit_and_names_change_in_order() {
    let (mut s, irq) = (Stream::started(0), Who::irq(1, b"uart"));
    s.run(1, &[]).sample(Kind::Interrupted, A);
    s.run(1, &[])
        .sample(Kind::Tick, irq)
        .layout(Reason::Guard, irq);
    s.run(1, &[]).sample(Kind::Handled, irq);
    s.run(1, &[])
        .rename()
        .sample(Kind::Tick, Who::task(1, b"\x1bc"));
    assert_eq!(
        decode(&s),
        ["0-1 a", "1-2 uart hit a", "2-3 uart hit a", r"3-4 \x1bc"]
    );
}

#[test]
fn samples_that_disagree_with_their_layout_are_missing() {
    let mut s = Stream::started(2);
    s.run(10, &[5, 1 << 32]).sample(Kind::Tick, A).columns[0].total = 4;
    s.layout(Reason::Stop, A);
    assert_eq!(decode(&s)[0], "0-10 a 1=inconsistent 2=late");
}

#[test]
fn a_time_slightly_out_of_order_is_not_a_wrap() {
    let mut s = Stream::started(1);
    s.run(100, &[1]).layout(Reason::Guard, A).now_ns -= 5;
    s.run(0, &[1]).sample(Kind::Tick, A);
    s.run(105, &[1]).layout(Reason::Stop, A);
    assert_eq!(decode(&s), ["0-100 a 1=2", "100-200 a 1=1"]);
}

#[test]
fn a_window_begins_at_a_named_layout_which_is_only_a_baseline() {
    let mut s = Stream::started(1);
    s.run(10, &[1]).sample(Kind::Blocked, A);
    s.run(10, &[2]).layout(Reason::Join, B);
    s.run(10, &[3])
        .spoil(1, Status::Late)
        .layout(Reason::Stop, A);
    let window = Info {
        window: true,
        ..info(1, 0, &[])
    };
    assert_eq!(cut(&s.words, START_NS + 19).unwrap(), 0);
    let rest = &s.words[cut(&s.words, START_NS + 29).unwrap()..];
    assert_eq!(lines(&window, rest), ["20-30 a 1=late"]);
    assert_eq!(rest[1], B.id);
}

/// Whatever happens, an interval's delta is the truth or missing, it is missing only in a spoilt
/// span, and all of it was its owner's.
#[test]
fn random_streams_decode_to_the_truth() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut s, mut who) = (Stream::started(3), A);
        // For each step of time: its end, its owner, its counts, and which of them are spoilt.
        let mut steps: Vec<(u64, Who, [u64; 3], [bool; 3])> = Vec::new();
        let mut span_start = 0;
        for left in (0..200).rev() {
            let counts = [1 << 31, 1000, 2].map(|most| random.u64(..most));
            s.run(random.u64(1..1 << 30), &counts);
            steps.push((s.now_ns, who, counts, [false; 3]));
            let choice = if left == 0 { 0 } else { random.u32(..10) };
            if choice > 3 {
                s.sample(Kind::Preempted, who);
                who = if random.bool() { A } else { B };
                continue;
            }
            if random.u32(..4) == 0 {
                let key = random.u16(1..=3);
                s.spoil(key, Status::Displaced);
                steps[span_start..]
                    .iter_mut()
                    .for_each(|step| step.3[usize::from(key) - 1] = true);
            }
            if choice == 1 {
                who = if random.bool() { A } else { B };
                s.lose(1);
            }
            random.shuffle(&mut s.columns);
            s.layout(
                if choice == 0 {
                    Reason::Checkpoint
                } else {
                    Reason::Guard
                },
                who,
            );
            span_start = steps.len();
        }
        let (mut rest, mut now_ns) = (&steps[..], START_NS);
        each(
            &info(1, 0, &[]),
            &s.words,
            random.usize(1..200),
            |interval, owners| {
                let covered;
                (covered, rest) =
                    rest.split_at(rest.partition_point(|step| step.0 <= interval.end_ns));
                assert_eq!(
                    (interval.start_ns, interval.end_ns),
                    (now_ns, covered.last().unwrap().0)
                );
                now_ns = interval.end_ns;
                if let Some(owner) = interval.owner() {
                    assert!(
                        covered.iter().all(|step| step.1.id == owners[owner].id),
                        "seed {seed}"
                    );
                }
                for (key, count) in interval.counts() {
                    let index = usize::from(key) - 1;
                    assert!(
                        covered.iter().all(|step| step.3[index] == count.is_err()),
                        "seed {seed}"
                    );
                    let truth = covered.iter().map(|step| step.2[index]).sum();
                    assert_eq!(count.unwrap_or(truth), truth, "seed {seed}");
                }
            },
        );
        assert!(rest.is_empty());
    }
}
