// SPDX-License-Identifier: GPL-2.0-only

//! The files at the top of the tree, and those that describe a PMU.

use core::fmt::Write;

use super::{
    input::Input,
    state::{
        self,
        Reader,
        ERROR,
        STATE, //
    },
    tree::File, //
};
use crate::{
    abi::{
        self,
        flags,
        Mode,
        Reason, //
    },
    api::access,
    arithmetic::Decimal,
    capture::{
        cpu_set,
        plan,
        ring, //
    },
    counters::{
        permit,
        units::Unit, //
    },
    os::{
        cpu,
        hotplug::Steady, //
    },
    refusal::Outcome, //
};

/// Prints one line.
pub(super) fn line(out: &mut dyn Write, value: impl core::fmt::Display) -> Outcome {
    Ok(writeln!(out, "{value}")?)
}

pub(super) const TOP: &[File<()>] = &[
    File::setting(
        c"enable",
        |(), out| line(out, u8::from(STATE.lock().running().is_some())),
        set_enable,
    ),
    File::setting(
        c"tick",
        |(), out| line(out, STATE.lock().settings.tick_hz),
        set_tick,
    ),
    File::setting(
        c"on_switch",
        |(), out| line(out, u8::from(STATE.lock().settings.on_switch)),
        set_on_switch,
    ),
    File::setting(c"cpus", show_cpus, set_cpus),
    File::setting(
        c"buffer_size",
        |(), out| line(out, STATE.lock().settings.ring_bytes),
        set_buffer_size,
    ),
    File::setting(c"reset", |(), out| line(out, 0), reset),
    File::setting(
        c"user_access",
        |(), out| line(out, u8::from(access::is_on())),
        |(), input| access::set(input.switch()?),
    ),
    File::public(c"cpu_cores", |(), out| line(out, cpu::present())),
    File::public(c"version", |(), out| line(out, abi::VERSION)),
    File::private(c"stats", show_stats),
    File::private(c"error", |(), out| {
        ERROR
            .lock()
            .as_ref()
            .map_or(Ok(()), |refusal| line(out, refusal))
    }),
];

fn set_enable((): (), input: Input<'_>) -> Outcome {
    let on = input.switch()?;
    let mut state = STATE.lock();
    if !on {
        state.stop();
    } else if state.running().is_none() || state.reader == Reader::Started {
        let mut request = plan::new_request()?;
        (request.version, request.flags) = (abi::VERSION, flags::FROM_FILES);
        state.start(request, false)?;
    }
    Ok(())
}

fn set_tick((): (), input: Input<'_>) -> Outcome {
    state::idle()?.settings.tick_hz = input.number(0, abi::MAX_TICK_HZ)?;
    Ok(())
}

fn set_on_switch((): (), input: Input<'_>) -> Outcome {
    state::idle()?.settings.on_switch = input.switch()?;
    Ok(())
}

fn show_cpus((): (), out: &mut dyn Write) -> Outcome {
    let state = STATE.lock();
    let chosen = &state.settings.cpus;
    let all = *chosen == cpu_set::EMPTY;
    cpu_set::write_list(
        out,
        (0..cpu::count()).filter(|&cpu| all || cpu_set::contains(chosen, cpu)),
    )?;
    line(out, "")
}

fn set_cpus((): (), input: Input<'_>) -> Outcome {
    state::idle()?.settings.cpus = input.cpus()?;
    Ok(())
}

fn set_buffer_size((): (), input: Input<'_>) -> Outcome {
    state::idle()?.settings.ring_bytes =
        plan::ring_bytes(input.number(ring::MIN_BYTES, ring::MAX_BYTES)?)?;
    Ok(())
}

fn reset((): (), input: Input<'_>) -> Outcome {
    if input.switch()? {
        state::idle()?.settings.reset();
    }
    Ok(())
}

fn show_stats((): (), out: &mut dyn Write) -> Outcome {
    let stats = STATE
        .lock()
        .session
        .as_ref()
        .map_or_else(Default::default, |session| {
            session.check(Reason::Guard);
            session.stats()
        });
    let figures = [
        ("samples", stats.samples),
        ("lost", stats.lost),
        ("skipped", stats.skipped),
        ("throttled", stats.throttled),
        ("gaps", stats.gaps),
        ("restores", stats.restores),
    ];
    figures
        .into_iter()
        .try_for_each(|(name, figure)| line(out, format_args!("{name} {}", Decimal(figure))))
}

pub(super) const PMU: &[File<&Unit>] = &[
    File::public(c"id", |unit, out| line(out, unit.id)),
    File::public(c"counters", |unit, out| line(out, unit.pmu.counters)),
    File::public(c"cpus", show_unit_cpus),
    File::public(c"modes", show_modes),
    File::public(c"holding", show_holding),
    File::long(c"events", show_events),
];

fn show_unit_cpus(unit: &Unit, out: &mut dyn Write) -> Outcome {
    cpu_set::write_list(out, unit.cpus())?;
    line(out, "")
}

fn show_modes(unit: &Unit, out: &mut dyn Write) -> Outcome {
    let [all, user, kernel] = Mode::ALL.map(Mode::name);
    match unit.pmu.filters() {
        true => line(out, format_args!("{all} {user} {kernel}")),
        false => line(out, all),
    }
}

fn show_holding(unit: &Unit, out: &mut dyn Write) -> Outcome {
    let steady = Steady::lock();
    // Only an online CPU can be asked, and one type of core is rarely held unlike the rest.
    let asked = unit
        .cpus()
        .find(|&cpu| steady.is_online(cpu))
        .or(steady.online_cpus().next());
    let leased = asked
        .filter(|_| !unit.pmu.is_bus())
        .map_or(Ok(false), permit::is_leased)?;
    line(out, if leased { "leased" } else { "direct" })
}

fn show_events(unit: &Unit, out: &mut dyn Write) -> Outcome {
    for event in unit.pmu.named() {
        write!(out, "{}\t{:#x}\t", event.name, event.code)?;
        for (place, name) in unit.pmu.generic_names(event.code).enumerate() {
            write!(out, "{}{name}", if place == 0 { "" } else { "," })?;
        }
        writeln!(out, "\t{}", event.about)?;
    }
    Ok(())
}
