// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What a [`crate::Decoder`] makes of a stream.

use crate::abi::{Kind, Reason, Status};
use crate::{Function, OwnerId, Owners};

/// Takes what a stream says. Each stream comes in order of time; streams interleave freely.
pub trait Sink {
    fn interval(&mut self, interval: &Interval<'_>, owners: &Owners);

    fn marker(&mut self, _marker: &Mark<'_>) {}

    /// Follows the intervals that a layout vouched for.
    fn check(&mut self, _check: &Check) {}

    /// A file names each function before the first interval that needs it.
    fn function(&mut self, _function: Function) {}
}

/// A stretch of one stream's time. They tile the stream, but for the time that a CPU is offline.
#[derive(Clone, Copy, Debug)]
pub struct Interval<'a> {
    pub stream: u32,
    pub start_ns: u64,
    pub end_ns: u64,
    pub end: End,
    pub attribution: Attribution,
    /// The running task was followed. Never set where there is no owner.
    pub followed: bool,
    /// Where the owner is an interrupt, the task that it hit, if that is known.
    pub hit: Option<OwnerId>,
    pub pc: Option<Pc>,
    /// For [`Kind::Overflow`], the key of the counter that overflowed.
    pub overflow_key: Option<u16>,
    /// The counters that were held. This order holds until the next [`Sink::check`].
    pub keys: &'a [u16],
    /// One for each key; 0 where it is missing.
    pub deltas: &'a [u64],
    /// One for each key.
    pub missing: &'a [Option<Missing>],
    /// No delta is missing.
    pub complete: bool,
}

impl Interval<'_> {
    #[inline]
    pub fn duration_ns(&self) -> u64 {
        self.end_ns - self.start_ns
    }

    #[inline]
    pub fn owner(&self) -> Option<OwnerId> {
        match self.attribution {
            Attribution::Owner(owner) => Some(owner),
            _ => None,
        }
    }

    /// The task that was on the CPU: the owner, or the one that an interrupt hit.
    #[inline]
    pub fn task(&self, owners: &Owners) -> Option<OwnerId> {
        self.owner().filter(|&id| !owners[id].is_irq).or(self.hit)
    }

    /// Each key with its exact delta, or why there is none.
    #[inline]
    pub fn counts(&self) -> impl Iterator<Item = (u16, Result<u64, Missing>)> + '_ {
        let deltas = self.deltas.iter().zip(self.missing);
        let deltas = deltas.map(|(&delta, missing)| missing.map_or(Ok(delta), Err));
        self.keys.iter().copied().zip(deltas)
    }
}

/// What ended an interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Sample(Kind),
    /// [`Reason::Guard`] ends one only beside a loss or a gap, or at the end of a stream.
    Layout(Reason),
}

impl End {
    /// One word for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sample(Kind::Tick) => "tick",
            Self::Sample(Kind::Preempted) => "preempted",
            Self::Sample(Kind::Blocked) => "blocked",
            Self::Sample(Kind::Interrupted) => "interrupted",
            Self::Sample(Kind::Handled) => "handled",
            Self::Sample(Kind::Overflow) => "overflow",
            Self::Sample(Kind::PowerDown) => "power-down",
            Self::Sample(Kind::Followed) => "followed",
            Self::Layout(Reason::Start) => "start",
            Self::Layout(Reason::Online) => "online",
            Self::Layout(Reason::Join) => "join",
            Self::Layout(Reason::Retire | Reason::Rotate) => "rotate",
            Self::Layout(Reason::Offline) => "offline",
            Self::Layout(Reason::Stop) => "stop",
            Self::Layout(Reason::Guard | Reason::Checkpoint)
            | Self::Sample(Kind::Layout | Kind::Name | Kind::Marker) => "check",
        }
    }
}

/// Whose an interval is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribution {
    /// All of it if [`crate::Info::owners_are_exact`]; otherwise, its last moment.
    Owner(OwnerId),
    /// The bus stream has no owners.
    Bus,
    /// Unknown, because the ring was full.
    Lost,
    /// Unknown, because it came before the stream's first record.
    Joined,
}

impl Attribution {
    /// One word for an exact delta with this attribution.
    pub const fn status(self) -> &'static str {
        match self {
            Self::Owner(_) | Self::Bus => "ok",
            Self::Lost => "lost",
            Self::Joined => "joined",
        }
    }
}

/// Why a delta is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Missing {
    Tampered,
    Displaced,
    Late,
    Throttled,
    /// No layout vouches for it.
    Unchecked,
    /// The samples add up to more than the layout's total.
    Inconsistent,
}

impl Missing {
    pub(crate) fn from_status(raw: u16) -> Option<Self> {
        match Status::from_raw(raw.into()) {
            Some(Status::Exact) => None,
            Some(Status::Tampered) => Some(Self::Tampered),
            Some(Status::Displaced) => Some(Self::Displaced),
            Some(Status::Late) => Some(Self::Late),
            Some(Status::Throttled) => Some(Self::Throttled),
            None => Some(Self::Unchecked),
        }
    }

    /// One word for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Tampered => Status::Tampered.name(),
            Self::Displaced => Status::Displaced.name(),
            Self::Late => Status::Late.name(),
            Self::Throttled => Status::Throttled.name(),
            Self::Unchecked => "unchecked",
            Self::Inconsistent => "inconsistent",
        }
    }

    /// The cause, for people.
    pub const fn explanation(self) -> &'static str {
        match self {
            Self::Tampered => "someone else reprogrammed the PMU",
            Self::Displaced => "perf gave the counter to another event",
            Self::Late => "the counter went unread for so long that it may have wrapped",
            Self::Throttled => "perf stopped the counter for interrupting too often",
            Self::Unchecked => "the check that follows these samples is not in the capture",
            Self::Inconsistent => "the samples disagree with the counter's total",
        }
    }
}

/// A program counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pc {
    pub address: u64,
    pub user: bool,
}

/// A text that a program put on the timeline.
#[derive(Clone, Copy, Debug)]
pub struct Mark<'a> {
    pub stream: u32,
    pub time_ns: u64,
    pub tid: u32,
    /// Already made safe by [`crate::printable`].
    pub text: &'a str,
}

/// What a layout reports. The numbers count from the layout before.
#[derive(Clone, Copy, Debug)]
pub struct Check {
    pub stream: u32,
    pub time_ns: u64,
    pub reason: Reason,
    pub generation: u16,
    /// The time between timer samples from now on.
    pub tick_ns: u32,
    pub lost: u32,
    pub skipped: u32,
    pub throttled: u32,
}
