// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Turns `record`'s options into a running capture and its description.

use anyhow::{ensure, Context, Result};
use gharial_capture::abi::{flags, Counter, Mode, CYCLE_COUNTER};
use gharial_capture::{printable, Clocks, CounterInfo, Info};
use nix::time::ClockId;

use super::Args;
use crate::events::{schedule, suffix, Selection};
use crate::kernel::{self, files, Capture, CpuList, Device, Pmu};

const DEFAULT_HZ: u32 = 1000;

fn tick_ns(hz: u32) -> u32 {
    1_000_000_000 / hz
}

/// Whether the capture will have program counters.
pub fn wants_pcs(args: &Args) -> Result<bool> {
    Ok(args.pc || args.count.is_some() || (args.events.is_empty() && files_have_a_period()?))
}

fn files_have_a_period() -> Result<bool> {
    let period = |counter| files::parse::<u32>(&format!("{counter}/count")).unwrap_or(0);
    Ok(files::enabled_counters()?
        .into_iter()
        .any(|counter| period(counter) != 0))
}

pub fn start(args: &Args, device: Device) -> Result<(Capture, Info)> {
    let from_files = args.events.is_empty();
    let (capture, labels) = match from_files
        .then(|| Capture::join(&device))
        .transpose()?
        .flatten()
    {
        Some(capture) => {
            check_joined(args, &capture)?;
            (capture, Vec::new())
        }
        None => start_new(args, &device)?,
    };
    let info = describe(&capture, &labels)?;
    Ok((capture, info))
}

/// Also gives the names that the user chose, by key.
fn start_new(args: &Args, device: &Device) -> Result<(Capture, Vec<(u32, String)>)> {
    let from_files = args.events.is_empty();
    let (mut flags, mut cpus) = (args.flags(), args.cpus.clone());
    let (mut hz, mut overflows) = (args.frequency, args.count.is_some());
    let mut enabled = Vec::new();
    if from_files {
        enabled = files::enabled_counters()?;
        hz = hz.or(Some(files::parse("tick")?).filter(|&hz| hz != 0));
        if files::parse::<u32>("on_switch")? != 0 {
            flags |= flags::ON_SWITCH;
        }
        cpus = cpus.or(files::parse("cpus").ok());
        overflows = files_have_a_period()?;
    }
    // Program counters ride on ticks and overflows alone.
    if !overflows && (flags & flags::ON_SWITCH == 0 || args.pc) {
        hz = hz.or(Some(DEFAULT_HZ));
    }

    let (mut counters, mut labels) = (Vec::new(), Vec::new());
    if enabled.is_empty() {
        let selection = Selection::new(
            device,
            &args.events,
            &["cycles", "instructions"],
            cpus.as_ref(),
        )?;
        let places = schedule::together(&selection).context(
            "`record` counts all its events at once, and only `stat` and `top` rotate them",
        )?;
        for place in places {
            let event = &selection.events[place.event];
            // As in perf, the first of a group samples for all of it.
            let samples = event.group == place.event && !selection.is_bus(event);
            let period = args.count.filter(|_| samples).unwrap_or(0);
            let counter = Counter {
                period,
                ..place.counter(&selection)
            };
            labels.push((counter.key, event.label.clone()));
            counters.push(counter);
        }
        ensure!(
            args.count.is_none() || counters.iter().any(|counter| counter.period != 0),
            "a bus event has no overflow interrupt, so -c cannot sample it; use -F"
        );
        if from_files && !args.quiet {
            let names = Vec::from_iter(selection.events.iter().map(|event| event.label.as_str()));
            crate::say(format!(
                "no -e and no counter is enabled, so recording {}",
                names.join(",")
            ));
        }
    } else {
        flags |= flags::FROM_FILES;
    }
    let mut request = kernel::request(&counters)?;
    request.flags = flags;
    request.tick_ns = hz.map_or(0, tick_ns);
    request.cpus = cpus.unwrap_or_default().mask();
    Ok((Capture::start(device, request)?, labels))
}

/// A reader that joins has to take the capture as it is.
fn check_joined(args: &Args, capture: &Capture) -> Result<()> {
    let request = &capture.request;
    let lacks = |flag| args.flags() & !request.flags & flag != 0;
    let other_cpus = |cpus: &CpuList| Vec::from_iter(cpus.0.iter().copied()) != capture.cpus();
    let options = [
        (
            "-F",
            args.frequency
                .is_some_and(|hz| tick_ns(hz).abs_diff(request.tick_ns) > 1),
        ),
        ("-C", args.cpus.as_ref().is_some_and(other_cpus)),
        ("--irq", lacks(flags::ON_IRQ)),
        ("--switch", lacks(flags::ON_SWITCH)),
        ("--pc", lacks(flags::WITH_PC)),
    ];
    for (option, differs) in options {
        ensure!(
            !differs,
            "busy: {option} cannot change the capture that a shell has started. Leave it out to \
             join that capture, or stop it with `echo 0 > {}/enable`",
            files::ROOT
        );
    }
    Ok(())
}

fn describe(capture: &Capture, labels: &[(u32, String)]) -> Result<Info> {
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
        let mut names = (1..).map(|n| {
            if n == 1 {
                name.clone()
            } else {
                format!("{name}#{n}")
            }
        });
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
    let read = |clock: ClockId| {
        clock
            .now()
            .map(|now| std::time::Duration::from(now).as_nanos() as u64)
    };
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
            realtime_ns: read(ClockId::CLOCK_REALTIME)?,
            boottime_ns: read(ClockId::CLOCK_BOOTTIME)?,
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
