// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The framing of a capture file. `Documentation/capture-file.md` describes it.

use zerocopy_derive::{FromBytes, Immutable, IntoBytes};

pub const MAGIC: [u8; 8] = *b"GHARIAL\0";
pub const VERSION: u32 = 1;
/// The longest payload.
pub const MAX_WORDS: usize = 1 << 18;

pub const INFO: u32 = 1;
pub const DATA: u32 = 2;
pub const SYMBOLS: u32 = 3;
pub const END: u32 = 4;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct BlockHeader {
    pub kind: u32,
    pub stream: u32,
    pub words: u32,
    pub check: u32,
}

impl BlockHeader {
    /// The header of the file's block number `index`.
    pub fn new(index: u32, kind: u32, stream: u32, payload: [&[u32]; 2]) -> Self {
        let words = (payload[0].len() + payload[1].len()) as u32;
        let frame = [index, kind, stream, words]
            .into_iter()
            .fold(0u32, |mix, word| {
                mix.wrapping_add(word).wrapping_mul(0x9e37_79b1)
            });
        let check = frame
            .wrapping_add(sum(payload[0]))
            .wrapping_add(sum(payload[1]));
        Self {
            kind,
            stream,
            words,
            check,
        }
    }
}

/// A plain sum, because the recorder pays for it on the board: a CRC would cost a 32-bit core
/// more than all the rest of recording.
fn sum(words: &[u32]) -> u32 {
    let add = |sum: u32, word: &u32| sum.wrapping_add(*word);
    if cfg!(target_arch = "arm") {
        // Without vectors, the compiler unrolls only a loop of known length.
        let chunks = words.chunks_exact(32);
        let rest = chunks.remainder().iter().fold(0, add);
        chunks.fold(rest, |sum, chunk| chunk.iter().fold(sum, add))
    } else {
        words.iter().fold(0, add)
    }
}
