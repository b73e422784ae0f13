// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Frames a trace's packets.
//!
//! Messages that are joined end to end decode as one. So the parts that many packets share are
//! encoded once: their time, and all of a counter's event but its value.

use std::io::Write;

use prost::encoding::{encode_key, encode_varint, WireType};
use prost::Message;

use super::schema::{TracePacket, TrackEvent, CLOCK_MONOTONIC, TRACE_PACKET_TAG, TYPE_COUNTER};
use crate::export::Output;

const SEQUENCE: u32 = 1;

/// An encoded event of a counter track, up to its value.
#[derive(Clone)]
pub struct Counter(Vec<u8>);

impl Counter {
    pub fn new(track_uuid: u64) -> Self {
        let event = TrackEvent {
            r#type: TYPE_COUNTER,
            track_uuid,
            double_counter_value: Some(0.0),
            ..Default::default()
        };
        let mut bytes = holding(event).encode_to_vec();
        // Fields come in the order of their tags, and the value has the highest.
        bytes.truncate(bytes.len() - size_of::<f64>());
        Self(bytes)
    }
}

fn holding(event: TrackEvent) -> TracePacket {
    TracePacket {
        track_event: Some(event),
        ..Default::default()
    }
}

pub struct Packets<W> {
    pub out: Output<W>,
    /// The last event's time, and how a packet with that time begins.
    time_ns: Option<u64>,
    start: Vec<u8>,
}

impl<W: Write> Packets<W> {
    pub fn new(out: Output<W>) -> Self {
        Self {
            out,
            time_ns: None,
            start: Vec::new(),
        }
    }

    /// A packet with no time.
    pub fn put(&mut self, mut packet: TracePacket) {
        packet.trusted_packet_sequence_id = SEQUENCE;
        frame(&mut self.out, packet.encoded_len());
        encode(&packet, &mut self.out.buffer);
    }

    pub fn event(&mut self, time_ns: u64, event: TrackEvent) {
        let packet = holding(event);
        self.begin(time_ns, packet.encoded_len());
        encode(&packet, &mut self.out.buffer);
    }

    #[inline]
    pub fn count(&mut self, time_ns: u64, counter: &Counter, value: f64) {
        self.begin(time_ns, counter.0.len() + size_of::<f64>());
        self.out.put(&counter.0).put(value.to_le_bytes());
    }

    /// Begins a packet that has a time and then so many bytes.
    #[inline]
    fn begin(&mut self, time_ns: u64, length: usize) {
        if self.time_ns.replace(time_ns) != Some(time_ns) {
            let packet = TracePacket {
                timestamp: Some(time_ns),
                timestamp_clock_id: CLOCK_MONOTONIC,
                trusted_packet_sequence_id: SEQUENCE,
                ..Default::default()
            };
            self.start.clear();
            encode(&packet, &mut self.start);
        }
        frame(&mut self.out, self.start.len() + length);
        self.out.put(&self.start);
    }
}

#[inline]
fn frame(out: &mut Output<impl Write>, length: usize) {
    out.spill();
    encode_key(TRACE_PACKET_TAG, WireType::LengthDelimited, &mut out.buffer);
    encode_varint(length as u64, &mut out.buffer);
}

fn encode(packet: &TracePacket, buffer: &mut Vec<u8>) {
    packet
        .encode(buffer)
        .expect("writing to memory cannot fail");
}
