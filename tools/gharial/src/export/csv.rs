// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The CSV export: a row for each sample and event.

use std::io::{self, Write};

use gharial_capture::{Attribution, Events, Info, Interval, Owners, Sink};

use super::{Exporter, Output, Spellings};

pub struct Csv<W> {
    out: Output<W>,
    events: Events,
    /// Each event's field, with its comma.
    names: Vec<String>,
    owners: Spellings,
    /// The fields that a sample's rows share.
    shared: Output<io::Sink>,
    bus_stream: Option<u32>,
}

/// Users' text as a field, with its comma. A spreadsheet must not take it for a formula, a number
/// or a date.
fn field(text: &str) -> String {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let number = text.contains(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| "0123456789.,:/%$()eE+- ".contains(c));
    let guard = if formula || number { "'" } else { "" };
    let mut writer = csv::WriterBuilder::new()
        .buffer_capacity(64)
        .from_writer(Vec::new());
    let row = writer.write_record([&format!("{guard}{text}"), ""]);
    let row = row.ok().and(writer.into_inner().ok());
    let row = row.expect("writing to memory cannot fail");
    String::from_utf8_lossy(&row[..row.len() - 1]).into()
}

impl<W: Write> Csv<W> {
    pub fn new(info: &Info, mut out: Output<W>) -> Self {
        out.put("time_ns,interval_ns,cpu,tid,comm,event,delta,status\n");
        let events = Events::new(info);
        Self {
            out,
            names: events.all().iter().map(|e| field(&e.name)).collect(),
            events,
            owners: Spellings::default(),
            shared: Output::new(io::sink()),
            bus_stream: info.bus_stream,
        }
    }
}

impl<W: Write> Sink for Csv<W> {
    fn interval(&mut self, interval: &Interval<'_>, owners: &Owners) {
        let shared = &mut self.shared;
        shared.buffer.clear();
        shared.number(interval.end_ns).put(",");
        shared.number(interval.duration_ns()).put(",");
        if self.bus_stream != Some(interval.stream) {
            shared.number(interval.stream);
        }
        shared.put(match interval.attribution {
            Attribution::Owner(id) => self.owners.get(owners.all(), id.index(), |owner| {
                let tid = (!owner.is_irq).then(|| owner.id.to_string());
                format!(",{},{}", tid.unwrap_or_default(), field(&owner.to_string()))
            }),
            _ => ",,,",
        });
        let status = interval.attribution.status();
        for (key, count) in interval.counts() {
            let out = self.out.put(&shared.buffer);
            out.put(&self.names[self.events.index(key)]);
            match count {
                Ok(delta) => out.number(delta).put(",").put(status),
                Err(missing) => out.put(",").put(missing.name()),
            }
            .put("\n");
        }
        self.out.spill();
    }
}

impl<W: Write> Exporter<W> for Csv<W> {
    fn output(&mut self) -> &mut Output<W> {
        &mut self.out
    }
}
