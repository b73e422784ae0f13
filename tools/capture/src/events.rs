// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! From counters to the events that reports show.

use crate::Info;

/// A capture's counters, grouped into the events that people asked for.
#[derive(Clone, Debug)]
pub struct Events {
    all: Vec<Event>,
    by_key: Vec<u16>,
}

/// The counters of one name, one for each type of core.
#[derive(Clone, Debug)]
pub struct Event {
    /// A PMU's second counter of one event is `name#2`.
    pub name: String,
    /// The streams that should have it, in order.
    pub streams: Vec<u32>,
    pub on_bus: bool,
}

impl Events {
    pub fn new(info: &Info) -> Self {
        let (mut all, mut by_key) = (Vec::<Event>::new(), Vec::new());
        for (index, counter) in info.counters.iter().enumerate() {
            let earlier = info.counters[..index].iter();
            let twins = earlier.filter(|c| c.pmu == counter.pmu && c.event == counter.event);
            let name = match (counter.event.clone(), twins.count()) {
                (name, 0) => name,
                (name, twins) => format!("{name}#{}", twins + 1),
            };
            let on_bus = counter.cpus.is_empty();
            let known = all
                .iter()
                .position(|e| e.name == name && e.on_bus == on_bus);
            let place = known.unwrap_or_else(|| {
                all.push(Event {
                    name,
                    streams: Vec::new(),
                    on_bus,
                });
                all.len() - 1
            });
            let streams = &mut all[place].streams;
            streams.extend(&counter.cpus);
            streams.extend(info.bus_stream.filter(|_| on_bus));
            streams.sort_unstable();
            by_key.resize(by_key.len().max(usize::from(counter.key) + 1), 0);
            by_key[usize::from(counter.key)] = place as u16;
        }
        Self { all, by_key }
    }

    pub fn all(&self) -> &[Event] {
        &self.all
    }

    /// A key's place in [`Events::all`]. A [`crate::Reader`] passes on only keys that have one.
    #[inline]
    pub fn index(&self, key: u16) -> usize {
        self.by_key[usize::from(key)].into()
    }
}
