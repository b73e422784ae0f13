// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Turns `record`'s options into a running capture and its description.

use anyhow::{ensure, Context, Result};
use gharial_capture::abi::{flags, Counter};
use gharial_capture::Info;

use super::describe::describe;
use super::Args;
use crate::events::{schedule, Selection};
use crate::kernel::{self, files, Capture, CpuList, Device};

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
    let joined = match args.events.is_empty() {
        true => Capture::join(&device)?,
        false => None,
    };
    let (capture, labels) = match joined {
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
