// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What a capture file says about its capture.

use anyhow::{Context, Result};
use gharial_capture::abi::{Counter, Mode, CYCLE_COUNTER};
use gharial_capture::{printable, Clocks, CounterInfo, Info};
use nix::time::ClockId;

use crate::events::suffix;
use crate::kernel::{self, Capture, Pmu};

/// `labels` has the names that the user chose, by key.
pub fn describe(capture: &Capture, labels: &[(u32, String)]) -> Result<Info> {
    let pmus = Pmu::all()?;
    let mut counters = Vec::<CounterInfo>::new();
    for counter in capture.request.counters() {
        let pmu = pmus
            .iter()
            .find(|pmu| pmu.id == counter.pmu)
            .context("a counter has no PMU")?;
        let mode = Mode::from_raw(counter.mode).context("a counter has an unknown mode")?;
        let name = match labels.iter().find(|label| label.0 == counter.key) {
            Some((_, label)) => label.clone(),
            None => name_of(counter, pmu, pmus.len() > 1)? + suffix(mode),
        };
        // Reports add up counters of one name, which is right only across PMUs.
        let twins = (2..).map(|n| format!("{name}#{n}"));
        let mut names = [name.clone()].into_iter().chain(twins);
        let free = |name: &String| {
            counters
                .iter()
                .all(|other| other.pmu != pmu.name || other.event != *name)
        };
        counters.push(CounterInfo {
            key: counter.key as u16,
            pmu: pmu.name.clone(),
            cpus: pmu.cpus.0.iter().copied().collect(),
            event: names.find(free).expect("the names never end"),
            code: counter.event,
            mode: mode.name().into(),
            period: counter.period,
        });
    }
    let system = nix::sys::utsname::uname()?;
    Ok(Info {
        arch: system.machine().to_string_lossy().into(),
        kernel: system.release().to_string_lossy().into(),
        command: std::env::args_os()
            .map(|word| printable(word.as_encoded_bytes()))
            .collect(),
        cpus: capture.cpus(),
        bus_stream: capture.bus_stream(),
        flags: capture.request.flags,
        tick_ns: capture.request.tick_ns,
        start_ns: capture.request.start_ns,
        window: false,
        clocks: Clocks {
            monotonic_ns: kernel::now_ns(),
            realtime_ns: kernel::read_clock_ns(ClockId::CLOCK_REALTIME),
            boottime_ns: kernel::read_clock_ns(ClockId::CLOCK_BOOTTIME),
        },
        counters,
    })
}

/// Names a counter that was set up through the control files.
fn name_of(counter: &Counter, pmu: &Pmu, several_pmus: bool) -> Result<String> {
    if counter.counter == CYCLE_COUNTER {
        return Ok("cycles".into());
    }
    let known = pmu
        .events()?
        .into_iter()
        .find(|event| event.code == counter.event);
    Ok(match known {
        Some(event) => event.name,
        None if several_pmus => format!("{}/r{:x}/", pmu.name, counter.event),
        None => format!("{:#04x}", counter.event),
    })
}
