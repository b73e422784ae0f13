// SPDX-License-Identifier: GPL-2.0-only OR MIT

use gharial_capture::abi::{flags, Kind, Reason, Status};
use gharial_capture::{Function, Info, Process};

use crate::{Stream, Who};

/// Task names that must stay text, and how outputs spell them.
pub const HOSTILE_NAMES: [(&[u8], &str); 10] = [
    (b"a\"b,c'd", "a\"b,c'd"),
    (b"=1+1", "=1+1"),
    (b" @SUM(A1)", " @SUM(A1)"),
    (b"1e5", "1e5"),
    (
        b"</script><script>pwn()</script>",
        "</script><script>pwn()</script>",
    ),
    (
        b"<!--<img src=x onerror=pwn()>",
        "<!--<img src=x onerror=pwn()>",
    ),
    (b"\x1b[2J\x07\x7f", r"\x1b[2J\x07\x7f"),
    (b"two\r\nlines\t", r"two\x0d\x0alines\x09"),
    (b"\xff\xc3(\xc2\x9b", r"\xff\xc3(\u{9b}"),
    ("\u{202e}é漢\\".as_bytes(), r"\u{202e}é漢\"),
];

const MS: u64 = 1_000_000;

/// One of everything, on two CPUs that count `cycles` and `instructions` for 400 ms.
pub fn eventful() -> Vec<u8> {
    let (info, functions, streams) = eventful_parts();
    crate::file(&info, &functions, &streams)
}

/// What [`eventful`] is made of.
pub fn eventful_parts() -> (Info, Vec<Function>, Vec<Vec<u32>>) {
    let all = flags::ON_SWITCH | flags::ON_IRQ | flags::WITH_PC;
    let mut info = crate::info(2, all, &["cycles", "instructions"]);
    let mut functions = vec![
        function(None, 1 << 63, "schedule", "[kernel]"),
        function(Some((7, "worker")), 0x1000, "crunch", "/bin/worker"),
    ];
    let worker = Who::task(7, b"worker");
    let (timer, slow) = (Who::irq(11, b"arch_timer"), Who::irq(40, b"slow-device"));

    let mut first = Stream::started(2);
    for pc in [0x1010, 0x1020, 0x10ff, (1 << 63) + 4] {
        first
            .run(24 * MS, &[2000, 1000])
            .sample(Kind::Interrupted, worker);
        first.run(MS / 2, &[20, 10]).tick_at(timer, pc);
        first.run(MS / 2, &[20, 10]).sample(Kind::Handled, timer);
    }
    first.layout(Reason::Guard, worker).marker(7, b"frame 1");
    first
        .run(50 * MS, &[4000, 2000])
        .sample(Kind::Interrupted, worker);
    first.run(2 * MS, &[500, 5]).sample(Kind::Handled, slow);
    first
        .run(48 * MS, &[4000, 2000])
        .sample(Kind::Blocked, worker);
    first.layout(Reason::Guard, Who::IDLE);
    first
        .run(100 * MS, &[9000, 900])
        .lose(12)
        .layout(Reason::Guard, Who::IDLE);
    first
        .run(100 * MS, &[30, 3])
        .layout(Reason::Stop, Who::IDLE);

    let mut second = Stream::started(2);
    for (id, (name, spelling)) in (100..).zip(HOSTILE_NAMES) {
        let (task, irq) = (Who::task(id, name), Who::irq(id, name));
        let raw = String::from_utf8_lossy(name);
        functions.push(function(Some((id, spelling)), 0x1000, &raw, &raw));
        info.command.push(raw.into());
        second
            .run(5 * MS, &[100, 100])
            .tick_at(task, 0x1000)
            .marker(id, name);
        second.sample(Kind::Interrupted, task);
        second.run(1000, &[1, 1]).sample(Kind::Handled, irq);
        second
            .run(5 * MS - 1000, &[100, 100])
            .sample(Kind::Preempted, task);
    }
    let victim = Who::task(8, b"victim");
    second.layout(Reason::Guard, victim);
    second
        .run(100 * MS, &[5000, 4000])
        .sample(Kind::Blocked, victim);
    second
        .spoil(2, Status::Tampered)
        .layout(Reason::Offline, Who::IDLE);
    second
        .run(100 * MS, &[0, 0])
        .layout(Reason::Online, Who::IDLE);
    second
        .run(100 * MS, &[40, 4])
        .layout(Reason::Stop, Who::IDLE);

    (info, functions, vec![first.words, second.words])
}

pub fn function(process: Option<(u32, &str)>, start: u64, name: &str, object: &str) -> Function {
    Function {
        process: process.map(|(pid, comm)| Process {
            pid,
            comm: comm.into(),
        }),
        start,
        end: start + 0x100,
        name: name.into(),
        object: object.into(),
    }
}
