// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `gharial doctor`: tries to count, and says what stands in the way.

use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;

use anyhow::{anyhow, bail, ensure, Result};
use gharial_capture::abi::{self, flags, Counter, Request, CYCLE_COUNTER};
use gharial_capture::printable;

use crate::kernel::{self, errno, files, Capture, Device, Pmu};

/// Returns 0 if counting works.
pub fn run() -> Result<u8> {
    let mut report = Report::default();
    if let Err(error) = examine(&mut report) {
        report.problem(error);
    }
    report.text += match report.problems {
        0 => "Counting works here.\n",
        _ => "Counting does not work here.\n",
    };
    std::io::stdout().write_all(report.text.as_bytes())?;
    Ok(u8::from(report.problems > 0))
}

#[derive(Default)]
struct Report {
    text: String,
    problems: u32,
}

impl Report {
    fn line(&mut self, verdict: &str, text: impl std::fmt::Display) {
        self.text += &format!(
            "{verdict:8} {}\n",
            text.to_string().replace('\n', "\n         ")
        );
    }

    fn problem(&mut self, error: anyhow::Error) {
        self.problems += 1;
        self.line("PROBLEM", error);
    }
}

fn examine(report: &mut Report) -> Result<()> {
    if !files::loaded() {
        return Err(not_loaded());
    }
    report.line("ok", "gharial.ko is loaded");
    ensure!(
        nix::unistd::geteuid().is_root(),
        "you are not root, and only root may count; try sudo"
    );
    let device = Device::reader()?;
    ensure!(
        !files::capturing(),
        "busy: a shell has started a capture.\n`gharial record` joins it, and `echo 0 > {}/enable` stops it.",
        files::ROOT
    );
    let mut probe = None;
    let pmus = Pmu::all()?;
    let cycles = Vec::from_iter(
        pmus.iter()
            .map(|pmu| device.resolve(pmu.id, "cycles").map(|found| found.event)),
    );
    drop(device);
    for (pmu, cycles) in pmus.iter().zip(cycles) {
        report.line("ok", pmu.summary());
        if !pmu.is_bus {
            report.line(
                "ok",
                match pmu.file("holding")?.as_str() {
                    "leased" => "they are leased from perf's driver",
                    _ => "they are driven directly",
                },
            );
            match cycles.and_then(|cycles| examine_counters(report, pmu, cycles)) {
                Ok(counter) => probe = probe.or(Some(counter)),
                Err(error) => report.problem(error),
            }
        }
    }
    let Some(counter) = probe else {
        return Ok(());
    };
    let features = [
        (
            "counting one command, --switch and top",
            flags::ON_SWITCH | flags::FOLLOW,
            0,
        ),
        ("--irq", flags::ON_SWITCH | flags::ON_IRQ, 0),
        ("record -c", 0, 1 << 30),
    ];
    for (feature, flags, period) in features {
        match attempt(&[Counter { period, ..counter }], |request| {
            request.flags = flags
        }) {
            Ok(()) => report.line("ok", feature),
            Err(error) => report.line("note", format!("{feature} will not work: {error}")),
        }
    }
    Ok(())
}

/// Counts cycles on as many counters as can be had, and gives one of them.
fn examine_counters(report: &mut Report, pmu: &Pmu, cycles: u32) -> Result<Counter> {
    // Event counters come first, as secure firmware can freeze them and not the cycle counter.
    let mut counters =
        Vec::from_iter(
            (0..pmu.counters)
                .chain([CYCLE_COUNTER])
                .map(|counter| Counter {
                    key: abi::key(pmu.id, counter),
                    pmu: pmu.id,
                    counter,
                    event: cycles,
                    mode: abi::Mode::All as u32,
                    period: 0,
                }),
        );
    let all = counters.len();
    while let Err(error) = attempt(&counters, |_| {}) {
        if errno(&error) != Some(libc::EBUSY) {
            return Err(error);
        }
        counters.pop();
        if counters.is_empty() {
            bail!("the PMU is held by another: {error}\n{HOLDERS}");
        }
    }
    match counters.len() {
        free if free == all => report.line(
            "ok",
            format!("all {all} are free, and a capture starts on them"),
        ),
        free => report.line(
            "note",
            format!(
                "another user holds {} of the {all}, so `stat` will rotate sooner.\n{HOLDERS}",
                all - free
            ),
        ),
    }
    Ok(counters[0])
}

const HOLDERS: &str = "Look for perf with pinned (:D) events, a virtual machine, a module that \
    uses gharial.ko,\nor the lock-up watchdog (sysctl kernel.nmi_watchdog=0 frees its counter).";

fn attempt(counters: &[Counter], configure: impl FnOnce(&mut Request)) -> Result<()> {
    let mut request = kernel::request(counters)?;
    request.ring_bytes = 4096;
    configure(&mut request);
    Capture::start(&Device::reader()?, request)?.device.finish()
}

fn not_loaded() -> anyhow::Error {
    if !cfg!(any(target_arch = "arm", target_arch = "aarch64")) {
        return anyhow!(
            "this is not an ARM machine. Record on the board; `report` and `export` work here."
        );
    }
    let advice = "As root, run `modprobe gharial`, or `insmod gharial.ko`.\nIf that fails, run \
        `gharial doctor` again as root for the reason.";
    match last_words() {
        Some(words) if words.contains("no PMU") => anyhow!(
            "gharial.ko is not loaded. When it was last tried, it said:\n  {words}\nA virtual \
             machine needs its PMU turned on (QEMU: -cpu ...,pmu=on)."
        ),
        Some(words) => anyhow!(
            "gharial.ko is not loaded. Its last line in the kernel log:\n  {words}\n{advice}"
        ),
        None => anyhow!("gharial.ko is not loaded.\n{advice}"),
    }
}

/// The module's last line in the kernel log, or the loader's about it.
fn last_words() -> Option<String> {
    let log = std::fs::File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open("/dev/kmsg");
    let (mut log, mut record, mut last) = (log.ok()?, [0; 8192], None);
    // Each read gives one record: fields, a semicolon, and a line of text.
    while let Ok(length @ 1..) = log.read(&mut record) {
        let line = record[..length].split(|&byte| byte == b'\n').next()?;
        if let Some((_, text)) = printable(line).split_once(";gharial: ") {
            if !text.contains("taint") {
                last = Some(text.into());
            }
        }
    }
    last
}
