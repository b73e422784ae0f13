// SPDX-License-Identifier: GPL-2.0-only

//! Users' text, parsed or refused with a sentence.

use core::fmt;

use kernel::prelude::*;

use super::parse::{
    self,
    Bad, //
};
use crate::{
    abi::Mode,
    capture::cpu_set::CpuSet,
    counters::units::{
        self,
        Unit, //
    },
    os::cpu,
    pmu::event::{
        BadEvent,
        Event, //
    },
    refusal::{
        refusal,
        Outcome,
        Refusal, //
    }, //
};

/// sysfs cuts longer writes into pieces, and a piece must not pass for the whole.
const LONGEST: usize = 4095;
/// How much of a text an error repeats.
const QUOTED: usize = 48;

/// What was written, and the name of the file.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    text: &'a [u8],
    file: &'static CStr,
}

/// The text in quotes, harmless on a terminal.
impl fmt::Display for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.text.trim_ascii();
        let (start, rest) = text.split_at(text.len().min(QUOTED));
        write!(
            f,
            "'{}{}'",
            start.escape_ascii(),
            if rest.is_empty() { "" } else { "..." }
        )
    }
}

impl<'a> Input<'a> {
    pub(super) fn new(text: &'a [u8], file: &'static CStr) -> Self {
        Self { text, file }
    }

    fn refuse(self, bad: Bad, wanted: fmt::Arguments<'_>) -> Refusal {
        let file = self.file.to_str().unwrap_or_default();
        match bad {
            _ if self.text.len() > LONGEST => {
                refusal!(EINVAL, "the text is too long: {file} takes {wanted}")
            }
            _ if self.text.trim_ascii().is_empty() => {
                refusal!(EINVAL, "the text is empty: {file} takes {wanted}")
            }
            Bad::Form => refusal!(EINVAL, "{self} is not understood: {file} takes {wanted}"),
            Bad::Range => refusal!(ERANGE, "{self} is out of range: {file} takes {wanted}"),
        }
    }

    fn parse<T>(
        self,
        wanted: fmt::Arguments<'_>,
        parse: impl FnOnce(&[u8]) -> Result<T, Bad>,
    ) -> Outcome<T> {
        let parsed = if self.text.len() > LONGEST {
            Err(Bad::Form)
        } else {
            parse(self.text)
        };
        parsed.map_err(|bad| self.refuse(bad, wanted))
    }

    pub(super) fn is(self, word: &str) -> bool {
        parse::is(self.text, word)
    }

    pub(super) fn number(self, lowest: u32, highest: u32) -> Outcome<u32> {
        self.parse(
            format_args!("a number from {lowest} to {highest}"),
            |text| {
                Some(parse::number(text)?)
                    .filter(|it| (lowest..=highest).contains(it))
                    .ok_or(Bad::Range)
            },
        )
    }

    pub(super) fn switch(self) -> Outcome<bool> {
        self.parse(format_args!("0 or 1"), parse::switch)
    }

    pub(super) fn cpus(self) -> Outcome<CpuSet> {
        let wanted = cpu::count() - 1;
        self.parse(
            format_args!("all, or a list such as 0-2,5 of CPUs up to {wanted}"),
            |text| parse::cpus(text, cpu::count()),
        )
    }

    pub(super) fn mode(self) -> Outcome<Mode> {
        self.parse(format_args!("all, user or kernel"), |text| {
            Mode::ALL
                .into_iter()
                .find(|mode| parse::is(text, mode.name()))
                .ok_or(Bad::Form)
        })
    }

    pub(super) fn event(self, unit: &Unit) -> Outcome<Event> {
        let found: Result<Event, BadEvent> = self.parse(
            format_args!("a name or number from pmus/{unit}/events"),
            |text| match parse::number(text) {
                Ok(code) => Ok(unit.pmu.event(code)),
                Err(Bad::Form) if !text.trim_ascii().is_empty() => {
                    Ok(unit.pmu.event_named(text.trim_ascii()))
                }
                Err(bad) => Err(bad),
            },
        )?;
        found.map_err(|why| units::bad_event(unit, self, why))
    }
}
