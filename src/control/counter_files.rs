// SPDX-License-Identifier: GPL-2.0-only

//! The files in a counter's folder.

use core::fmt::Write;

use super::{
    files::line,
    input::Input,
    state::{
        self,
        STATE, //
    },
    tree::File, //
};
use crate::{
    abi::{
        Reason,
        Status, //
    },
    arithmetic::Decimal,
    capture::{
        plan,
        settings::{
            CounterId,
            CounterSettings, //
        }, //
    },
    counters::units,
    os::{
        compat::ENODATA,
        perf::MAX_PERIOD, //
    },
    refusal::{
        refusal,
        Outcome, //
    }, //
};

pub(super) const COMMON: &[File<CounterId>] = &[
    File::setting(
        c"enabled",
        |id, out| line(out, u8::from(settings(id).enabled)),
        set_enabled,
    ),
    File::setting(
        c"mode",
        |id, out| line(out, settings(id).mode.name()),
        set_mode,
    ),
    File::setting(
        c"count",
        |id, out| line(out, settings(id).period),
        set_count,
    ),
    File::public(c"key", |id, out| line(out, id.key())),
    File::private(c"value", show_value),
];

/// The cycle counter has no such file.
pub(super) const EVENT: &[File<CounterId>] = &[File::setting(c"event", show_event, set_event)];

fn settings(id: CounterId) -> CounterSettings {
    *STATE.lock().settings.counter(id)
}

fn set_enabled(id: CounterId, input: Input<'_>) -> Outcome {
    state::idle()?.settings.counter(id).enabled = input.switch()?;
    Ok(())
}

fn set_mode(id: CounterId, input: Input<'_>) -> Outcome {
    let mode = input.mode()?;
    units::check_mode(id.unit, mode)?;
    let mut state = state::idle()?;
    let counter = state.settings.counter(id);
    counter.select(counter.event, mode);
    Ok(())
}

fn set_count(id: CounterId, input: Input<'_>) -> Outcome {
    let period = input.number(0, MAX_PERIOD)?;
    plan::check_period(id.unit, period)?;
    state::idle()?.settings.counter(id).period = period;
    Ok(())
}

fn show_event(id: CounterId, out: &mut dyn Write) -> Outcome {
    match settings(id).event {
        Some(code) => line(out, format_args!("{code:#x}")),
        None => line(out, "none"),
    }
}

fn set_event(id: CounterId, input: Input<'_>) -> Outcome {
    let mut state = STATE.lock();
    // Taking `none` lets a script put back what it read.
    let event = state.check_idle().and_then(|()| {
        (!input.is("none"))
            .then(|| input.event(id.unit))
            .transpose()
    });
    let counter = state.settings.counter(id);
    counter.event_refused = event.is_err();
    counter.select(event?.map(|event| event.code), counter.mode);
    Ok(())
}

fn show_value(id: CounterId, out: &mut dyn Write) -> Outcome {
    let mut state = STATE.lock();
    let settings = *state.settings.counter(id);
    let total = state
        .session
        .as_ref()
        .filter(|_| !settings.changed)
        .and_then(|session| {
            let counted = session.request().counters().iter().find(|counter| {
                (counter.pmu, counter.counter, counter.mode)
                    == (id.unit.id, id.number, settings.mode as u32)
                    && (id.is_cycles() || Some(counter.event) == settings.event)
            })?;
            session.check(Reason::Guard);
            session.total(counted.key)
        });
    let Some((total, gap)) = total else {
        return Err(refusal!(
            ENODATA,
            "{id} has not counted with its present event and mode: enable it and start a capture"
        ));
    };
    let cause = match gap {
        Status::Exact => return line(out, Decimal(total)),
        Status::Tampered => "firmware or another module reprogrammed the PMU",
        Status::Displaced => "perf or another module took its counter",
        Status::Late => "a CPU was held up for so long that the counter may have wrapped unseen",
        Status::Throttled => "perf throttled it",
    };
    Err(refusal!(
        ENODATA,
        "{id} has a gap ({}): {cause}. The partial total is {}; run again for a whole one",
        gap.name(),
        Decimal(total)
    ))
}
