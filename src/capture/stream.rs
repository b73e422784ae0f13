// SPDX-License-Identifier: GPL-2.0-only

//! The records of one stream, and the account of those that were not kept.

use core::num::Wrapping;

use zerocopy::{
    Immutable,
    IntoBytes, //
};

use super::ring::{
    Record,
    Writer, //
};
use crate::{
    abi::{
        Column,
        Header,
        Kind,
        Layout,
        Marker,
        Name,
        Reason,
        Status,
        MAX_COLUMNS, //
    },
    counters::{
        group::Spec,
        relay,
        total::Total, //
    },
    os::cpu::Here, //
};

/// The figures of the `stats` file.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stats {
    pub(crate) samples: u64,
    pub(crate) lost: u64,
    pub(crate) skipped: u64,
    pub(crate) throttled: u64,
    pub(crate) gaps: u64,
    pub(crate) restores: u64,
}

impl core::ops::AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.samples += other.samples;
        self.lost += other.lost;
        self.skipped += other.skipped;
        self.throttled += other.throttled;
        self.gaps += other.gaps;
        self.restores += other.restores;
    }
}

/// What a layout says besides its columns and losses.
pub(super) struct Moment {
    pub(super) reason: Reason,
    pub(super) owner: u32,
    pub(super) now: u64,
    pub(super) tick_ns: u32,
}

/// Is shown each column of a layout.
pub(super) type Visitor<'a> = &'a mut dyn FnMut(&Spec, &mut Total);

pub(super) struct Stream {
    writer: Writer,
    /// The samples since the last layout, which takes them into `stats`.
    recent: u32,
    pub(super) stats: Stats,
    /// How much of `stats` the reader has been told.
    reported: Stats,
    pub(super) generation: Wrapping<u16>,
    /// The last layout did not fit.
    behind: bool,
}

/// Copies a record's fixed part and its text, and returns the length.
fn with_text(
    record: &mut Record,
    fixed: &(impl IntoBytes + Immutable),
    text: &[u8],
    kind: Kind,
) -> Option<u8> {
    let fixed = fixed.as_bytes();
    let words = (fixed.len() + text.len()).div_ceil(4);
    *record.get_mut(words - 1)? = 0;
    let (start, rest) = record.as_mut_bytes().split_at_mut(fixed.len());
    start.copy_from_slice(fixed);
    rest[..text.len()].copy_from_slice(text);
    record[0] = Header::new(kind, words as u32).0;
    Some(words as u8)
}

impl Stream {
    pub(super) fn new() -> Self {
        Self {
            writer: Writer::new(None),
            recent: 0,
            stats: Stats::default(),
            reported: Stats::default(),
            generation: Wrapping(0),
            behind: false,
        }
    }

    /// Changes reader. Someone else must hold the old ring, as it cannot be freed here.
    pub(super) fn set_writer(&mut self, writer: Writer) {
        (self.writer, self.reported, self.behind) = (writer, self.stats, false);
    }

    pub(super) fn is_behind(&self) -> bool {
        self.behind
    }

    #[inline(always)]
    pub(super) fn is_open(&self) -> bool {
        self.writer.is_open()
    }

    /// Whether a layout should be written now, so that samples are kept again.
    pub(super) fn can_resume(&self) -> bool {
        !self.is_open() && self.writer.has_recovered()
    }

    /// Takes a sample. `read` writes the columns, and returns how many there are.
    #[inline(always)]
    pub(super) fn sample<const TAIL: usize>(
        &mut self,
        here: &Here,
        header: Header,
        now: u64,
        tail: [u32; TAIL],
        read: impl FnOnce(&mut [u32; MAX_COLUMNS]) -> Option<u8>,
    ) {
        self.recent = self.recent.wrapping_add(1);
        let written = self.writer.write(
            here,
            2 + TAIL as u8,
            #[inline(always)]
            |record| {
                let [first, time, rest @ ..] = record;
                (*first, *time) = (header.0, now as u32);
                let columns = read(rest.first_chunk_mut()?)?;
                if TAIL > 0 {
                    *rest.get_mut(columns.into()..)?.first_chunk_mut()? = tail;
                }
                Some(columns)
            },
        );
        if written.is_none() {
            self.lose(here);
        }
    }

    /// Samples hold 32 bits of each total, so after a loss only a layout can come next.
    #[cold]
    fn lose(&mut self, here: &Here) {
        self.writer.close();
        self.stats.lost += u64::from(self.writer.has_ring());
        if self.can_resume() {
            relay::ask_for_attention(here);
        }
    }

    pub(super) fn name(&mut self, here: &Here, owner: u32, pid: u32, text: &[u8]) {
        let name = Name {
            header: Header(0),
            owner: Header(owner),
            pid,
        };
        let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
        self.writer
            .write(here, 0, |record| with_text(record, &name, text, Kind::Name));
    }

    pub(super) fn marker(&mut self, here: &Here, tid: u32, now: u64, text: &[u8]) -> Option<()> {
        let marker = Marker {
            header: Header(0),
            tid,
            time_ns: now,
        };
        self.writer.write(here, 0, |record| {
            with_text(record, &marker, text, Kind::Marker)
        })
    }

    /// Makes way for a layout and the name before it, if the ring has room.
    pub(super) fn open(&mut self, here: &Here, last: bool) {
        if last {
            self.writer.release_reserve();
        }
        self.writer.open(here);
    }

    /// Writes a layout after [`Self::open`]. If it does not fit, what it had to say is kept.
    pub(super) fn layout(
        &mut self,
        here: &Here,
        moment: Moment,
        columns: impl FnOnce(Visitor<'_>),
    ) {
        self.stats.samples += u64::from(core::mem::take(&mut self.recent));
        let (stats, reported, generation) = (&self.stats, &mut self.reported, self.generation.0);
        let news = |all: u64, reported: &mut u64| {
            let news = (all - *reported).min(u32::MAX.into());
            *reported += news;
            news as u32
        };
        let written = self.writer.write(here, 0, |record| {
            let (start, rest) = record.as_mut_bytes().split_at_mut(size_of::<Layout>());
            let mut places = rest.chunks_exact_mut(size_of::<Column>());
            let mut bytes = start.len();
            columns(&mut |spec, total| {
                let unreported = core::mem::replace(&mut total.unreported, Status::Exact);
                // A joining reader is given the totals from the very start.
                let status = if moment.reason == Reason::Join {
                    total.gap
                } else {
                    unreported
                };
                if let Some(place) = places.next() {
                    let column = Column {
                        key: spec.key,
                        status: status as u16,
                        total: total.value(),
                    };
                    place.copy_from_slice(column.as_bytes());
                    bytes += place.len();
                }
            });
            let layout = Layout {
                header: Header::new(Kind::Layout, bytes as u32 / 4),
                owner: Header(moment.owner),
                time_ns: moment.now,
                reason: moment.reason as u16,
                generation,
                tick_ns: moment.tick_ns,
                lost: news(stats.lost, &mut reported.lost),
                skipped: news(stats.skipped, &mut reported.skipped),
                throttled: news(stats.throttled, &mut reported.throttled),
            };
            start.copy_from_slice(layout.as_bytes());
            Some((bytes / 4) as u8)
        });
        self.behind = written.is_none();
    }
}
