// SPDX-License-Identifier: GPL-2.0-only OR MIT

use std::io::Write;

use gharial_capture::{Check, Events, Function, Functions, Info, Interval, Mark, Owners, Sink};
use serde_json::json;

use super::{Exporter, Spellings};
use crate::files::Output;

/// One document, with a record on each line.
pub struct Json<W> {
    out: Output<W>,
    events: Events,
    /// Each event's name, as a JSON string.
    names: Vec<String>,
    owners: Spellings,
    functions: Functions,
    bus_stream: Option<u32>,
    separator: &'static str,
}

impl<W: Write> Json<W> {
    pub fn new(info: &Info, mut out: Output<W>) -> Self {
        out.put("{\"info\":").put(json!(info).to_string());
        out.put(",\n\"owners_are_exact\":");
        out.put(info.owners_are_exact().to_string());
        out.put(",\n\"records\":[");
        let events = Events::new(info);
        let names = events.all().iter().map(|e| json!(e.name).to_string());
        Self {
            out,
            names: names.collect(),
            events,
            owners: Spellings::default(),
            functions: Functions::default(),
            bus_stream: info.bus_stream,
            separator: "\n",
        }
    }

    fn begin(&mut self, kind: &str, stream: u32, time_ns: u64) -> &mut Output<W> {
        self.out.spill();
        self.out.put(std::mem::replace(&mut self.separator, ",\n"));
        self.out.put("{\"type\":\"").put(kind).put("\",\"cpu\":");
        match self.bus_stream == Some(stream) {
            true => self.out.put("null"),
            false => self.out.number(stream),
        };
        self.out.put(",\"time_ns\":").number(time_ns)
    }
}

impl<W: Write> Sink for Json<W> {
    fn interval(&mut self, interval: &Interval<'_>, owners: &Owners) {
        self.begin("sample", interval.stream, interval.end_ns);
        let out = &mut self.out;
        out.put(",\"interval_ns\":").number(interval.duration_ns());
        out.put(",\"end\":\"").put(interval.end.name());
        out.put("\",\"status\":\"");
        out.put(match interval.complete {
            true => interval.attribution.status(),
            false => "missing",
        });
        out.put("\"");
        for (id, before, after) in [
            (interval.owner(), ",", ""),
            (interval.hit, ",\"hit\":{", "}"),
        ] {
            let Some(id) = id else { continue };
            let fields = self.owners.get(id, owners, |owner| {
                let (id, pid, name) = (owner.id, owner.pid, json!(owner.name));
                match owner.is_irq {
                    true => format!("\"irq\":{id},\"comm\":{name}"),
                    false => format!("\"tid\":{id},\"pid\":{pid},\"comm\":{name}"),
                }
            });
            out.put(before).put(fields).put(after);
        }
        if let Some(pc) = interval.pc {
            let location = self.functions.locate(pc, interval, owners);
            let symbol = &self.functions.symbols()[self.functions.find(location)];
            let name = Some(&symbol.name).filter(|name| !name.is_empty());
            // As a number, an address would lose its low bits in most readers.
            write!(
                out.buffer,
                ",\"pc\":\"{:#x}\",\"user\":{},\"function\":{},\"object\":{}",
                pc.address,
                pc.user,
                json!(name),
                json!(symbol.object)
            )
            .expect("writing to memory cannot fail");
        }
        let name = |key| &self.names[self.events.index(key)];
        if let Some(key) = interval.overflow_key.filter(|k| interval.keys.contains(k)) {
            out.put(",\"overflowed\":").put(name(key));
        }
        out.put(",\"deltas\":{");
        for (index, (key, count)) in interval.counts().enumerate() {
            out.put(if index == 0 { "" } else { "," });
            out.put(name(key)).put(":");
            match count {
                Ok(delta) => out.number(delta),
                Err(_) => out.put("null"),
            };
        }
        if !interval.complete {
            let mut separator = "},\"missing\":{";
            for (key, count) in interval.counts() {
                let Err(missing) = count else { continue };
                out.put(std::mem::replace(&mut separator, ","));
                out.put(name(key)).put(":\"").put(missing.name()).put("\"");
            }
        }
        out.put("}}");
    }

    fn marker(&mut self, marker: &Mark<'_>) {
        let out = self.begin("marker", marker.stream, marker.time_ns);
        out.put(",\"tid\":").number(marker.tid).put(",\"text\":");
        out.put(json!(marker.text).to_string()).put("}");
    }

    fn check(&mut self, check: &Check) {
        if check.lost | check.skipped | check.throttled != 0 {
            let out = self.begin("loss", check.stream, check.time_ns);
            out.put(",\"lost\":").number(check.lost);
            out.put(",\"skipped\":").number(check.skipped);
            out.put(",\"throttled\":").number(check.throttled).put("}");
        }
    }

    fn function(&mut self, function: Function) {
        self.functions.add(function);
    }
}

impl<W: Write> Exporter<W> for Json<W> {
    fn output(&mut self) -> &mut Output<W> {
        &mut self.out
    }

    fn finish(&mut self, caveat: Option<String>) {
        self.out.put("\n],\n\"whole\":");
        self.out.put(caveat.is_none().to_string()).put("}\n");
    }
}
