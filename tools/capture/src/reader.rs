// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Reads capture files.

use std::io::{self, BufRead, BufReader, Read};

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use zerocopy::{FromZeros, IntoBytes};

use crate::block::{self, BlockHeader};
use crate::{Decoder, Error, Function, Info, Owners, Sink};

/// How a file ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Whole,
    /// The recorder did not finish it. It was read up to this many bytes.
    CutOff(u64),
}

/// Reads a capture file from start to end, without seeking.
pub struct Reader<R> {
    blocks: Blocks<R>,
    info: Info,
    decoders: FxHashMap<u32, Decoder>,
    owners: Owners,
}

impl<R: Read> Reader<R> {
    pub fn new(input: R) -> Result<Self, Error> {
        let mut input = BufReader::new(input);
        let (mut magic, mut version) = ([0; 8], 0u32);
        if !fill(&mut input, &mut magic)?
            || magic != block::MAGIC
            || !fill(&mut input, version.as_mut_bytes())?
        {
            return Err(Error::NotACapture);
        }
        if version != block::VERSION {
            return Err(Error::Version(version));
        }
        let mut blocks = Blocks {
            input,
            buffer: Vec::new(),
            index: 0,
            offset: 12,
        };
        let mut info: Info = match blocks.next()? {
            Some((header, payload)) if header.kind == block::INFO => json(payload)?,
            _ => return Err(Error::damaged("its description is missing")),
        };
        info.validate()?;
        info.make_printable();
        Ok(Self {
            blocks,
            info,
            decoders: FxHashMap::default(),
            owners: Owners::default(),
        })
    }

    /// Its texts are already made safe by [`crate::printable`].
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// The tasks and interrupts seen so far.
    pub fn owners(&self) -> &Owners {
        &self.owners
    }

    /// Decodes the rest of the file.
    pub fn read(&mut self, sink: &mut impl Sink) -> Result<Ending, Error> {
        loop {
            if let Some(ending) = self.read_block(sink)? {
                return Ok(ending);
            }
        }
    }

    /// Decodes one block. Call it until it gives the ending.
    pub fn read_block(&mut self, sink: &mut impl Sink) -> Result<Option<Ending>, Error> {
        let Some((header, payload)) = self.blocks.next()? else {
            self.finish(sink);
            return Ok(Some(Ending::CutOff(self.blocks.offset)));
        };
        match header.kind {
            block::DATA => {
                let stream = header.stream;
                if !self.decoders.contains_key(&stream) && !self.info.streams().any(|s| s == stream)
                {
                    return Err(Error::damaged(format!("it has no stream {stream}")));
                }
                self.decoders
                    .entry(stream)
                    .or_insert_with(|| Decoder::strict(&self.info, stream))
                    .feed(payload, &mut self.owners, sink)?;
            }
            block::SYMBOLS => json::<Vec<Function>>(payload)?
                .into_iter()
                .for_each(|function| sink.function(function)),
            block::END => {
                if !self.blocks.input.fill_buf()?.is_empty() {
                    return Err(Error::damaged("more data follows its end"));
                }
                self.finish(sink);
                return Ok(Some(Ending::Whole));
            }
            // Room for additions that older readers can do without.
            _ => {}
        }
        Ok(None)
    }

    fn finish(&mut self, sink: &mut impl Sink) {
        for stream in self.info.streams() {
            if let Some(decoder) = self.decoders.remove(&stream) {
                decoder.finish(&mut self.owners, sink);
            }
        }
    }
}

struct Blocks<R> {
    input: BufReader<R>,
    buffer: Vec<u32>,
    index: u32,
    /// Where the last whole block ended.
    offset: u64,
}

impl<R: Read> Blocks<R> {
    /// The next block, or `None` where the file was cut off.
    fn next(&mut self) -> Result<Option<(BlockHeader, &[u32])>, Error> {
        let mut header = BlockHeader::new_zeroed();
        if !fill(&mut self.input, header.as_mut_bytes())? {
            return Ok(None);
        }
        let words = header.words as usize;
        if words <= block::MAX_WORDS {
            self.buffer.resize(words.max(self.buffer.len()), 0);
            let payload = &mut self.buffer[..words];
            if !fill(&mut self.input, payload.as_mut_bytes())? {
                return Ok(None);
            }
            let wanted = BlockHeader::new(self.index, header.kind, header.stream, [payload, &[]]);
            if header.kind != 0 && header.check == wanted.check {
                self.index = self.index.wrapping_add(1);
                self.offset += (size_of::<BlockHeader>() + 4 * words) as u64;
                return Ok(Some((header, &self.buffer[..words])));
            }
            // After a power loss, a file can be longer than what reached the disk.
            let last = payload.last().unwrap_or(&header.check);
            if last >> 24 == 0 && only_zeros_remain(&mut self.input)? {
                return Ok(None);
            }
        }
        Err(Error::damaged(format!(
            "the block at byte {} fails its check",
            self.offset
        )))
    }
}

fn json<T: DeserializeOwned>(payload: &[u32]) -> Result<T, Error> {
    let text = std::str::from_utf8(payload.as_bytes()).map_err(Error::damaged)?;
    serde_json::from_str(text).map_err(Error::damaged)
}

/// Returns whether there was enough input.
fn fill(input: &mut impl Read, buffer: &mut [u8]) -> io::Result<bool> {
    match input.read_exact(buffer) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
        other => other.map(|()| true),
    }
}

fn only_zeros_remain(input: &mut impl BufRead) -> io::Result<bool> {
    let other = input.bytes().find(|byte| !matches!(byte, Ok(0)));
    Ok(other.transpose()?.is_none())
}
