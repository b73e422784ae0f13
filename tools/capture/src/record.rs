// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Splits a stream into records, without interpreting them.

use zerocopy::{FromBytes, IntoBytes};

use crate::abi::{self, Column, Header, Kind, Layout, Reason};
use crate::{Error, Pc};

/// Far above any name or marker; it keeps a damaged length from swallowing the stream.
const MAX_RECORD_WORDS: usize = 1024;

const KIND_SHIFT: u32 = Header::ID.count_ones();

/// [`Header::kind`] compiles to a jump, which the mix of kinds makes unpredictable.
const KINDS: [Option<Kind>; 16] = {
    let (mut kinds, mut raw) = ([None; 16], 0);
    while raw < kinds.len() {
        kinds[raw] = Header((raw as u32) << KIND_SHIFT).kind();
        raw += 1;
    }
    kinds
};

/// One record, in place.
#[derive(Clone, Copy, Debug)]
// With the tag hidden in a sample's kind, each `match` would be a jump through a table.
#[repr(u8)]
pub enum Record<'a> {
    Sample(Sample<'a>),
    Layout(&'a Layout, Reason, &'a [Column]),
    /// The text is padded with zeros.
    Name(&'a abi::Name, &'a [u8]),
    /// The text is padded with zeros.
    Marker(&'a abi::Marker, &'a [u8]),
}

/// A sample, in place.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub header: Header,
    pub kind: Kind,
    /// The low 32 bits of the time.
    pub time: u32,
    /// The low 32 bits of each column's total.
    pub totals: &'a [u32],
    extra: &'a [u32],
}

impl Sample<'_> {
    #[inline]
    pub fn pc(&self) -> Option<Pc> {
        match *self.extra {
            [low, high, ..] => Some(Pc {
                address: (u64::from(high) << 32) | u64::from(low),
                user: self.header.has(Header::USER_PC),
            }),
            _ => None,
        }
    }

    #[inline]
    pub fn overflow_key(&self) -> Option<u16> {
        let key = self.extra.last().filter(|_| self.kind == Kind::Overflow);
        key.map(|&key| key as u16)
    }
}

/// Walks one stream. It remembers the last layout's width, which samples do not state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Walker {
    columns: Option<u8>,
}

impl Walker {
    /// Takes the first record off `words`; `None` if they hold no whole one.
    #[inline(always)]
    pub fn next<'a>(&mut self, words: &mut &'a [u32]) -> Result<Option<Record<'a>>, Error> {
        let Some(header) = words.first().copied().map(Header) else {
            return Ok(None);
        };
        let raw_kind = (header.0 >> KIND_SHIFT) as usize % KINDS.len();
        let (kind, columns) = match (KINDS[raw_kind], self.columns) {
            (Some(kind @ (Kind::Layout | Kind::Name | Kind::Marker)), _) => {
                let length = header.id() as usize;
                if length > MAX_RECORD_WORDS {
                    return Err(Error::damaged("a record is too long"));
                }
                let Some((record, rest)) = words.split_at_checked(length) else {
                    return Ok(None);
                };
                *words = rest;
                let record = self.sized(kind, record.as_bytes());
                return record
                    .map(Some)
                    .ok_or_else(|| Error::damaged(format!("a {kind:?} record is malformed")));
            }
            (Some(kind), Some(columns)) => (kind, usize::from(columns)),
            (Some(_), None) => return Err(Error::damaged("a sample comes before any layout")),
            (None, _) => return Err(Error::damaged("a record is of no known kind")),
        };
        // The next record waits for this, so it does not go through the table.
        let has_key = raw_kind == Kind::Overflow as usize;
        let extra = 2 * usize::from(header.has(Header::HAS_PC)) + usize::from(has_key);
        let Some((record, rest)) = words.split_at_checked(2 + columns + extra) else {
            return Ok(None);
        };
        *words = rest;
        Ok(Some(Record::Sample(Sample {
            header,
            kind,
            time: record[1],
            totals: &record[2..2 + columns],
            extra: &record[2 + columns..],
        })))
    }

    #[inline]
    fn sized<'a>(&mut self, kind: Kind, bytes: &'a [u8]) -> Option<Record<'a>> {
        Some(match kind {
            Kind::Layout => {
                let (layout, rest) = Layout::ref_from_prefix(bytes).ok()?;
                let columns = <[Column]>::ref_from_bytes(rest).ok();
                let columns = columns.filter(|columns| columns.len() <= abi::MAX_COLUMNS)?;
                self.columns = Some(columns.len() as u8);
                Record::Layout(layout, Reason::from_raw(layout.reason.into())?, columns)
            }
            Kind::Name => {
                let (name, text) = abi::Name::ref_from_prefix(bytes).ok()?;
                Record::Name(name, text)
            }
            _ => {
                let (marker, text) = abi::Marker::ref_from_prefix(bytes).ok()?;
                Record::Marker(marker, text)
            }
        })
    }
}

/// How many words can be dropped from a stream's start while keeping all from `from_ns` on.
///
/// What is left begins with a layout, or with the name of that layout's owner, as `words` must.
/// The walk ends at the first layout after `from_ns`.
pub fn cut(words: &[u32], from_ns: u64) -> Result<usize, Error> {
    let (mut walker, mut rest) = (Walker::default(), words);
    let (mut cut, mut candidate) = (0, 0);
    loop {
        let offset = words.len() - rest.len();
        match walker.next(&mut rest)? {
            Some(Record::Name(..)) => {
                candidate = offset;
                continue;
            }
            Some(Record::Layout(layout, ..)) if { layout.time_ns } <= from_ns => cut = candidate,
            Some(Record::Layout(..)) | None => return Ok(cut),
            Some(_) => {}
        }
        candidate = words.len() - rest.len();
    }
}
