// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Gharial's record stream and capture files.
//!
//! A [`Decoder`] turns one stream's records into [`Interval`]s for a [`Sink`]. A [`Writer`] puts
//! streams in a file, and a [`Reader`] runs a decoder on each stream of one.

#[path = "../../../src/abi.rs"]
pub mod abi;
mod block;
mod decoder;
mod error;
mod events;
mod functions;
mod info;
mod interval;
mod owners;
mod reader;
mod record;
mod text;
mod writer;

pub use decoder::Decoder;
pub use error::Error;
pub use events::{Event, Events};
pub use functions::{Functions, Location, Symbol};
pub use info::{Clocks, CounterInfo, Function, Info, Process};
pub use interval::{Attribution, Check, End, Interval, Mark, Missing, Pc, Sink};
pub use owners::{Owner, OwnerId, Owners};
pub use reader::{Ending, Reader};
pub use record::{cut, Record, Sample, Walker};
pub use text::{printable, unpadded};
pub use writer::Writer;

const _: () = assert!(
    cfg!(target_endian = "little"),
    "records are read in place, as little-endian words"
);
