// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! What crosses `/dev/gharial`: its ioctls, its rings and their records.
//!
//! The module and the tools both compile this file. `Documentation/stream-format.md` says what
//! the records mean. Every structure has one layout on all architectures.

use zerocopy_derive::{
    FromBytes,
    Immutable,
    IntoBytes,
    KnownLayout, //
};

/// The version of everything in this file.
pub const VERSION: u32 = 1;

/// Declares an enum that is stored as a number.
macro_rules! wire_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $value:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$doc])* $variant = $value,)*
        }

        impl $name {
            /// Decodes the stored number.
            #[inline]
            pub const fn from_raw(raw: u32) -> Option<Self> {
                match raw {
                    $($value => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

wire_enum! {
    /// The privilege levels in which a counter counts.
    Mode {
        /// All of them.
        All = 0,
        /// User programs only.
        User = 1,
        /// The kernel only.
        Kernel = 2,
    }
}

impl Mode {
    /// Every mode.
    pub const ALL: [Self; 3] = [Self::All, Self::User, Self::Kernel];

    /// Its spelling in the `mode` file.
    pub const fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::User => "user",
            Self::Kernel => "kernel",
        }
    }
}

/// The counter number of the cycle counter.
pub const CYCLE_COUNTER: u32 = 31;
/// The most counters in a capture, over all PMUs.
pub const MAX_COUNTERS: usize = 128;
/// The most columns in one stream.
pub const MAX_COLUMNS: usize = 32;
/// The most CPUs.
pub const MAX_CPUS: usize = 4096;
/// The highest rate of timer samples.
pub const MAX_TICK_HZ: u32 = 200_000;
/// The longest text of a marker, in bytes.
pub const MAX_MARKER: usize = 256;
/// The time between guard reads, each of which writes a [`Layout`].
pub const GUARD_NS: u64 = 100_000_000;

/// The contents of a counter's `key` file.
pub const fn key(pmu: u32, counter: u32) -> u32 {
    pmu * 32 + counter + 1
}

/// One counter of a [`Request`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Counter {
    /// Its name in the stream: unique in the request, from 1 to [`Column::MAX_KEY`].
    pub key: u32,
    /// The contents of `pmus/<pmu>/id`.
    pub pmu: u32,
    /// `N` for `<pmu>_cnt<N>`, or [`CYCLE_COUNTER`].
    pub counter: u32,
    /// The event's code. The cycle counter ignores it.
    pub event: u32,
    /// A [`Mode`].
    pub mode: u32,
    /// Sample every so many events; 0 is off.
    pub period: u32,
}

/// The bits of [`Request::flags`].
pub mod flags {
    /// Sample at each context switch.
    pub const ON_SWITCH: u32 = 1 << 0;
    /// Sample around each interrupt handler.
    pub const ON_IRQ: u32 = 1 << 1;
    /// Add the program counter to timer samples.
    pub const WITH_PC: u32 = 1 << 2;
    /// Sample whenever a CPU passes between a followed task and any other.
    pub const FOLLOW: u32 = 1 << 3;
    /// Take from the control files the counters, `on_switch`, and whichever of `tick_ns` and
    /// `cpus` the request leaves at zero.
    pub const FROM_FILES: u32 = 1 << 4;
    /// Every flag.
    pub const KNOWN: u32 = (1 << 5) - 1;
}

/// What to capture. [`ioctl::START`] and [`ioctl::JOIN`] write back what is in force.
#[derive(Clone, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Request {
    /// [`VERSION`].
    pub version: u32,
    /// See [`flags`].
    pub flags: u32,
    /// Written back: when the capture began, in `CLOCK_MONOTONIC` nanoseconds.
    pub start_ns: u64,
    /// The time between timer samples; 0 is off. Ticks fall on multiples of it from `start_ns`.
    pub tick_ns: u32,
    /// The size of each ring, rounded up to a power of two; 0 takes `buffer_size`.
    pub ring_bytes: u32,
    /// Written back: the stream of the bus PMUs, or 0 if none counts. CPU `n` has stream `n`.
    pub bus_stream: u32,
    /// How many of `counters` are in use.
    pub counters_len: u32,
    /// CPU `n` is bit `n % 32` of word `n / 32`. With no bit set, all CPUs.
    pub cpus: [u32; MAX_CPUS / 32],
    /// The counters.
    pub counters: [Counter; MAX_COUNTERS],
}

impl Request {
    /// The counters in use.
    pub fn counters(&self) -> &[Counter] {
        &self.counters[..MAX_COUNTERS.min(self.counters_len as usize)]
    }
}

/// The argument of [`ioctl::RESOLVE`].
#[derive(Clone, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Resolve {
    /// The contents of `pmus/<pmu>/id`.
    pub pmu: u32,
    /// Written back: the event's code.
    pub event: u32,
    /// Written back: two events of a PMU conflict if they have the same value here, other than 0.
    pub resource: u32,
    /// Anything that the `event` file takes, padded with zeros.
    pub text: [u8; 64],
}

/// The argument of [`ioctl::CONSUME`].
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Consume {
    /// The stream.
    pub stream: u32,
    /// The position up to which the reader is done with its ring.
    pub tail: u32,
}

/// The argument of [`ioctl::FOLLOW`].
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Follow {
    /// A thread, as the caller's PID namespace numbers it.
    pub tid: u32,
    /// 1 to begin when that thread next calls `execve`; 0 to begin now.
    pub on_exec: u32,
}

/// The ioctls. After a refusal, the `error` file says why.
pub mod ioctl {
    use core::mem::size_of;

    const IN: u32 = 1 << 30;
    const OUT: u32 = 2 << 30;

    const fn number<T>(direction: u32, nr: u32) -> u32 {
        direction | ((size_of::<T>() as u32) << 16) | (0xe7 << 8) | nr
    }

    /// Starts a capture that lasts until [`FINISH`] or the last close.
    pub const START: u32 = number::<super::Request>(IN | OUT, 1);
    /// Joins the capture that a shell started; `ENXIO` if there is none.
    pub const JOIN: u32 = number::<super::Request>(OUT, 2);
    /// Stops a started capture, or leaves a joined one. The rings can still be drained.
    pub const FINISH: u32 = number::<()>(0, 3);
    /// Gives ring space back.
    pub const CONSUME: u32 = number::<super::Consume>(IN, 4);
    /// Takes a checked sample on every stream, now.
    pub const CHECKPOINT: u32 = number::<()>(0, 5);
    /// Replaces the CPU counters of a started capture with the request's; reads no other field.
    pub const ROTATE: u32 = number::<super::Request>(IN, 6);
    /// Follows a thread, and every task that it goes on to create.
    pub const FOLLOW: u32 = number::<super::Follow>(IN, 7);
    /// Looks an event up. It works on a write-only descriptor too.
    pub const RESOLVE: u32 = number::<super::Resolve>(IN | OUT, 8);
}

/// A ring's read-only mapping, at a file offset of one page per stream number.
///
/// Positions count 32-bit words from 0, and wrap at 2^32. Position `p` is word `p % (ring_bytes /
/// 4)` of the data. Records may straddle the end.
pub mod ring {
    /// The byte offset of the position after the last whole record. Load it with acquire order.
    pub const HEAD: usize = 0;
    /// The byte offset of the data.
    pub const DATA: usize = 128;
}

wire_enum! {
    /// What a record is. The first eight are samples, named for what ended their interval.
    Kind {
        /// The timer.
        Tick = 1,
        /// The task was switched out while still runnable.
        Preempted = 2,
        /// The task went to sleep or exited.
        Blocked = 3,
        /// An interrupt handler is about to run.
        Interrupted = 4,
        /// An interrupt handler returned.
        Handled = 5,
        /// A counter reached its period.
        Overflow = 6,
        /// The CPU is about to lose power.
        PowerDown = 7,
        /// The running task has just come to be followed.
        Followed = 8,
        /// A [`Layout`], then its [`Column`]s.
        Layout = 12,
        /// A [`Name`], then its text.
        Name = 13,
        /// A [`Marker`], then its text.
        Marker = 14,
    }
}

/// The first word of every record.
///
/// A sample goes on with the low 32 bits of its time and of each column's running total; then,
/// with [`Header::HAS_PC`], the program counter's low and high words; then, for
/// [`Kind::Overflow`], the key of the counter that overflowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(transparent)]
pub struct Header(pub u32);

impl Header {
    /// In a sample, the thread or interrupt that owns it. Elsewhere, the record's length in words.
    pub const ID: u32 = (1 << 22) - 1;
    /// The id is an interrupt's.
    pub const IRQ: u32 = 1 << 26;
    /// The running task was followed.
    pub const FOLLOWED: u32 = 1 << 27;
    /// The sample has a program counter.
    pub const HAS_PC: u32 = 1 << 28;
    /// That program counter is in user space.
    pub const USER_PC: u32 = 1 << 29;

    /// Puts a kind together with an id and flags.
    #[inline]
    pub const fn new(kind: Kind, rest: u32) -> Self {
        Self(((kind as u32) << 22) | rest)
    }

    /// The record's kind.
    #[inline]
    pub const fn kind(self) -> Option<Kind> {
        Kind::from_raw((self.0 >> 22) & 0xf)
    }

    /// See [`Header::ID`].
    #[inline]
    pub const fn id(self) -> u32 {
        self.0 & Self::ID
    }

    /// Tests a flag.
    #[inline]
    pub const fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }
}

wire_enum! {
    /// Why a [`Layout`] was written.
    Reason {
        /// The capture began.
        Start = 1,
        /// The CPU came online.
        Online = 2,
        /// A reader joined.
        Join = 3,
        /// A routine check. The next sample's interval runs through it.
        Guard = 4,
        /// A reader asked for a sample, or left.
        Checkpoint = 5,
        /// These counters are about to be replaced.
        Retire = 6,
        /// These counters have just replaced others.
        Rotate = 7,
        /// The CPU is going offline.
        Offline = 8,
        /// The capture stopped.
        Stop = 9,
    }
}

wire_enum! {
    /// Whether a column counted all the time since the layout before.
    Status {
        /// It did.
        Exact = 0,
        /// Someone else reprogrammed the PMU.
        Tampered = 1,
        /// perf gave the counter to another event, or had none to give.
        Displaced = 2,
        /// The counter went unread for so long that it may have wrapped unseen.
        Late = 3,
        /// perf stopped the counter for interrupting too often.
        Throttled = 4,
    }
}

impl Status {
    /// One word for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Exact => "ok",
            Self::Tampered => "tampered",
            Self::Displaced => "displaced",
            Self::Late => "late",
            Self::Throttled => "throttled",
        }
    }
}

/// Vouches for the samples since the layout before, and lists the columns of those that follow.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C, packed(4))]
pub struct Layout {
    /// [`Kind::Layout`] and the length.
    pub header: Header,
    /// What was running: the id and flags of a sample's header.
    pub owner: Header,
    /// `CLOCK_MONOTONIC`.
    pub time_ns: u64,
    /// A [`Reason`].
    pub reason: u16,
    /// Changes whenever the stream's counters are replaced; their totals then start from zero.
    pub generation: u16,
    /// The time between timer samples from now on; above the request's after a back-off.
    pub tick_ns: u32,
    /// Samples that found the ring full. They came after the last sample that it holds.
    pub lost: u32,
    /// Ticks that were not sampled.
    pub skipped: u32,
    /// Overflows that were not sampled, to end an interrupt storm or for want of an interrupt.
    pub throttled: u32,
}

/// One counter of a [`Layout`].
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C, packed(4))]
pub struct Column {
    /// The counter's [`Counter::key`].
    pub key: u16,
    /// A [`Status`].
    pub status: u16,
    /// The running total on this stream. It leaves out what could not be counted.
    pub total: u64,
}

impl Column {
    /// The highest key.
    pub const MAX_KEY: u32 = u16::MAX as u32;
}

/// Names a task or interrupt for the records that follow on its stream.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Name {
    /// [`Kind::Name`] and the length. The text is any bytes, up to the first zero.
    pub header: Header,
    /// The id, and [`Header::IRQ`] for an interrupt.
    pub owner: Header,
    /// The task's process.
    pub pid: u32,
}

/// A text that a program put on the timeline.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C, packed(4))]
pub struct Marker {
    /// [`Kind::Marker`] and the length. The text is any bytes, up to the first zero.
    pub header: Header,
    /// The thread that wrote it.
    pub tid: u32,
    /// `CLOCK_MONOTONIC`.
    pub time_ns: u64,
}
