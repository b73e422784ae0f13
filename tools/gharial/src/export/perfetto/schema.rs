// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The few messages of Perfetto's `perfetto_trace.proto` that the export uses.

use prost::Message;

pub const CLOCK_REALTIME: u32 = 1;
pub const CLOCK_MONOTONIC: u32 = 3;
pub const CLOCK_BOOTTIME: u32 = 6;

pub const TYPE_SLICE_BEGIN: u32 = 1;
pub const TYPE_SLICE_END: u32 = 2;
pub const TYPE_INSTANT: u32 = 3;
pub const TYPE_COUNTER: u32 = 4;

pub const ORDERING_EXPLICIT: u32 = 3;

/// A trace is nothing but packets, each in a field with this tag.
pub const TRACE_PACKET_TAG: u32 = 1;

#[derive(Message)]
pub struct TracePacket {
    #[prost(message, optional, tag = "6")]
    pub clock_snapshot: Option<ClockSnapshot>,
    #[prost(uint64, optional, tag = "8")]
    pub timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    pub trusted_packet_sequence_id: u32,
    #[prost(message, optional, tag = "11")]
    pub track_event: Option<TrackEvent>,
    #[prost(uint32, tag = "58")]
    pub timestamp_clock_id: u32,
    #[prost(message, optional, boxed, tag = "60")]
    pub track_descriptor: Option<Box<TrackDescriptor>>,
}

#[derive(Message)]
pub struct ClockSnapshot {
    #[prost(message, repeated, tag = "1")]
    pub clocks: Vec<Clock>,
}

#[derive(Message)]
pub struct Clock {
    #[prost(uint32, tag = "1")]
    pub clock_id: u32,
    #[prost(uint64, required, tag = "2")]
    pub timestamp: u64,
}

#[derive(Message)]
pub struct TrackDescriptor {
    #[prost(uint64, tag = "1")]
    pub uuid: u64,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(uint64, tag = "5")]
    pub parent_uuid: u64,
    #[prost(message, optional, tag = "8")]
    pub counter: Option<CounterDescriptor>,
    #[prost(uint32, tag = "11")]
    pub child_ordering: u32,
    #[prost(uint32, tag = "12")]
    pub sibling_order_rank: u32,
    #[prost(string, tag = "14")]
    pub description: String,
}

#[derive(Message)]
pub struct CounterDescriptor {
    #[prost(string, tag = "6")]
    pub unit_name: String,
    #[prost(string, tag = "7")]
    pub y_axis_share_key: String,
}

#[derive(Message)]
pub struct TrackEvent {
    #[prost(message, repeated, tag = "4")]
    pub debug_annotations: Vec<DebugAnnotation>,
    #[prost(uint32, tag = "9")]
    pub r#type: u32,
    #[prost(uint64, tag = "11")]
    pub track_uuid: u64,
    #[prost(string, tag = "23")]
    pub name: String,
    #[prost(double, optional, tag = "44")]
    pub double_counter_value: Option<f64>,
}

#[derive(Message)]
pub struct DebugAnnotation {
    #[prost(uint32, required, tag = "3")]
    pub uint_value: u32,
    #[prost(string, tag = "10")]
    pub name: String,
}
