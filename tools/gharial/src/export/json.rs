// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The JSON export.

use std::io::Write;

use gharial_capture::{Check, Events, Function, Functions, Info, Interval, Mark};
use gharial_capture::{Owner, Owners, Sink, Symbol};
use serde_json::json;

use super::{Exporter, Output, Spellings};

/// One document, with a record on each line.
pub struct Json<W> {
    out: Output<W>,
    events: Events,
    /// Each event's name, as a JSON string; and as a field's key, with a comma in front.
    names: Vec<String>,
    keys: Vec<String>,
    owners: Spellings,
    functions: Functions,
    symbols: Spellings,
    bus_stream: Option<u32>,
    has_records: bool,
}

impl<W: Write> Json<W> {
    pub fn new(info: &Info, mut out: Output<W>) -> Self {
        out.put("{\"info\":").put(json!(info).to_string());
        out.put(",\n\"owners_are_exact\":");
        out.put(info.owners_are_exact().to_string());
        out.put(",\n\"records\":[");
        let events = Events::new(info);
        let names = Vec::from_iter(events.all().iter().map(|e| json!(e.name).to_string()));
        Self {
            out,
            keys: names.iter().map(|name| format!(",{name}:")).collect(),
            names,
            events,
            owners: Spellings::default(),
            functions: Functions::default(),
            symbols: Spellings::default(),
            bus_stream: info.bus_stream,
            has_records: false,
        }
    }

    #[inline(always)]
    fn begin(&mut self, kind: &str, stream: u32, time_ns: u64) -> &mut Output<W> {
        self.out.spill();
        if std::mem::replace(&mut self.has_records, true) {
            self.out.put(",");
        }
        self.out.put("\n{\"type\":\"").put(kind).put("\",\"cpu\":");
        match self.bus_stream == Some(stream) {
            true => self.out.put("null"),
            false => self.out.number(stream),
        };
        self.out.put(",\"time_ns\":").number(time_ns)
    }
}

fn owner_fields(owner: &Owner) -> String {
    let (id, pid, name) = (owner.id, owner.pid, json!(owner.name));
    match owner.is_irq {
        true => format!("\"irq\":{id},\"comm\":{name}"),
        false => format!("\"tid\":{id},\"pid\":{pid},\"comm\":{name}"),
    }
}

fn symbol_fields(symbol: &Symbol) -> String {
    let name = json!(Some(&symbol.name).filter(|name| !name.is_empty()));
    format!(",\"function\":{name},\"object\":{}", json!(symbol.object))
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
        if let Some(id) = interval.owner() {
            out.put(",")
                .put(self.owners.get(owners.all(), id.index(), owner_fields));
        }
        if let Some(id) = interval.hit {
            let fields = self.owners.get(owners.all(), id.index(), owner_fields);
            out.put(",\"hit\":{").put(fields).put("}");
        }
        if let Some(pc) = interval.pc {
            // As a number, an address would lose its low bits in most readers.
            let written = write!(out.buffer, ",\"pc\":\"{:#x}\"", pc.address);
            written.expect("writing to memory cannot fail");
            match pc.user {
                true => out.put(",\"user\":true"),
                false => out.put(",\"user\":false"),
            };
            let location = self.functions.locate(pc, interval.task(owners), owners);
            let symbol = self.functions.find(location);
            out.put(
                self.symbols
                    .get(self.functions.symbols(), symbol, symbol_fields),
            );
        }
        if let Some(key) = interval.overflow_key.filter(|k| interval.keys.contains(k)) {
            out.put(",\"overflowed\":")
                .put(&self.names[self.events.index(key)]);
        }
        let field = |place: usize, key| {
            &self.keys[self.events.index(key)].as_bytes()[usize::from(place == 0)..]
        };
        out.put(",\"deltas\":{");
        for (place, (key, count)) in interval.counts().enumerate() {
            out.put(field(place, key));
            match count {
                Ok(delta) => out.number(delta),
                Err(_) => out.put("null"),
            };
        }
        if !interval.complete {
            out.put("},\"missing\":{");
            let causes = interval
                .counts()
                .filter_map(|(key, count)| Some((key, count.err()?)));
            for (place, (key, cause)) in causes.enumerate() {
                out.put(field(place, key))
                    .put("\"")
                    .put(cause.name())
                    .put("\"");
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
