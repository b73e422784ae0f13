// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The rules of `Documentation/stream-format.md`.

mod columns;
mod names;
mod span;

use self::columns::Sums;
use self::span::{Closing, Span};
use crate::abi::Column;
use crate::{Error, Info, Owners, Record, Sink, Walker};

/// Twice the largest ring, and far more than a CPU can write between two layouts.
const MAX_HELD_WORDS: usize = 32 << 20;

/// Decodes one stream. It holds samples back until the next layout says whether they are right.
pub struct Decoder {
    /// The words since the last layout.
    held: Vec<u32>,
    /// How many of them `walker` and `sums` have seen.
    scanned: usize,
    walker: Walker,
    sums: Sums,
    span: Span,
    /// The keys that layouts may list, where that is known.
    keys: Option<Vec<u16>>,
}

impl Decoder {
    /// Of `info`, it reads `start_ns`, `bus_stream` and `window`.
    pub fn new(info: &Info, stream: u32) -> Self {
        Self {
            held: Vec::new(),
            scanned: 0,
            walker: Walker::default(),
            sums: Sums::default(),
            span: Span::new(info, stream),
            keys: None,
        }
    }

    /// Also refuses a key that `info` does not describe.
    pub(crate) fn strict(info: &Info, stream: u32) -> Self {
        Self {
            keys: Some(info.counters.iter().map(|counter| counter.key).collect()),
            ..Self::new(info, stream)
        }
    }

    /// Takes the stream's next words, which may end inside a record. All the streams of a
    /// capture share `owners`. After an error, the decoder is of no more use.
    pub fn feed(
        &mut self,
        words: &[u32],
        owners: &mut Owners,
        sink: &mut impl Sink,
    ) -> Result<(), Error> {
        self.held.extend_from_slice(words);
        let mut rest = &self.held[self.scanned..];
        let mut released = 0;
        loop {
            let left = rest.len();
            match self.walker.next(&mut rest)? {
                Some(Record::Sample(sample)) => self.sums.add(sample.totals),
                Some(Record::Layout(layout, reason, columns)) => {
                    check_keys(columns, self.keys.as_deref())?;
                    let closing = Closing {
                        layout,
                        reason,
                        columns,
                        sums: &self.sums,
                    };
                    let records = &self.held[released..self.held.len() - left];
                    self.span.close(records, &closing, owners, sink);
                    self.span.walker = self.walker;
                    self.sums = Sums::after(columns);
                    released = self.held.len() - rest.len();
                }
                Some(_) => {}
                None => break,
            }
        }
        self.scanned = self.held.len() - rest.len() - released;
        self.held.drain(..released);
        if self.held.len() > MAX_HELD_WORDS {
            return Err(Error::damaged("a stream goes on without a layout"));
        }
        Ok(())
    }

    /// Ends the stream. Samples after its last layout come out as missing.
    pub fn finish(mut self, owners: &mut Owners, sink: &mut impl Sink) {
        self.span.abandon(&self.held[..self.scanned], owners, sink);
    }
}

fn check_keys(columns: &[Column], known: Option<&[u16]>) -> Result<(), Error> {
    for (index, &Column { key, .. }) in columns.iter().enumerate() {
        if columns[..index].iter().any(|column| column.key == key)
            || known.is_some_and(|known| !known.contains(&key))
        {
            return Err(Error::damaged(format!("a layout has a stray key, {key}")));
        }
    }
    Ok(())
}
