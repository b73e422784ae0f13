// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The tables of counts: by CPU, task, function and interrupt.

use std::cmp::Reverse;

use gharial_capture::abi::flags;
use gharial_capture::{Owner, OwnerId};

use super::Source;
use crate::report::summary::Owned;
use crate::report::table::{duration, grouped, percent, Table};
use crate::report::tally::{Count, Tally};

/// The events that a table has columns for.
struct Shown {
    events: Vec<usize>,
    headings: Vec<String>,
    /// The places in `events` of instructions and cycles.
    ipc: Option<(usize, usize)>,
}

impl Shown {
    fn counts(&self, tally: &Tally, doubts: Count) -> Vec<Count> {
        let count = |&event: &usize| tally.count(event).doubted(doubts);
        self.events.iter().map(count).collect()
    }

    fn cells(&self, counts: &[Count]) -> Vec<String> {
        let ipc = self.ipc.map(|(instructions, cycles)| {
            let (instructions, cycles) = (counts[instructions], counts[cycles]);
            let both = instructions.plus(cycles);
            let mark = if both.mark().is_empty() { "" } else { "~" };
            match cycles.value == 0 || (instructions.partial && instructions.value == 0) {
                true => "-".into(),
                false => format!(
                    "{mark}{:.2}",
                    instructions.value as f64 / cycles.value as f64
                ),
            }
        });
        counts.iter().map(Count::to_string).chain(ipc).collect()
    }
}

fn sum<'a>(all: impl IntoIterator<Item = &'a Owned>) -> Owned {
    all.into_iter().fold(Owned::default(), |mut sum, owned| {
        sum.tally.absorb(&mut owned.tally.clone());
        sum.preempted += owned.preempted;
        sum.blocked += owned.blocked;
        sum.runs += owned.runs;
        sum.longest_ns = sum.longest_ns.max(owned.longest_ns);
        sum
    })
}

impl Source<'_> {
    fn shown(&self, on_bus: bool) -> Shown {
        let all = self.summary.events.all();
        let events: Vec<_> = (0..all.len())
            .filter(|&e| all[e].on_bus == on_bus)
            .collect();
        let mut headings: Vec<_> = events.iter().map(|&e| all[e].name.clone()).collect();
        // A ratio makes sense only between counts of the same modes and CPUs.
        let scope = |place: usize, names: [&str; 2]| {
            let (name, mode) = headings[place]
                .split_once(':')
                .unwrap_or((&headings[place], ""));
            let matches = names.iter().any(|known| name.eq_ignore_ascii_case(known));
            matches.then_some((mode, &all[events[place]].streams))
        };
        let ipc = (0..events.len()).find_map(|instructions| {
            let wanted = Some(scope(instructions, ["instructions", "inst_retired"])?);
            let cycles = (0..events.len()).find(|&c| scope(c, ["cycles", "cpu_cycles"]) == wanted);
            Some((instructions, cycles?))
        });
        headings.extend(ipc.map(|_| "IPC".into()));
        Shown {
            events,
            headings,
            ipc,
        }
    }

    /// What clouds a count that is charged to a task or an interrupt.
    fn doubts(&self, exact: bool) -> Count {
        Count {
            value: 0,
            estimate: !exact,
            partial: self.summary.lost.intervals != 0,
        }
    }

    fn cpu_time_ns(&self) -> u64 {
        let cpus = self.summary.info.cpus.iter();
        let times = cpus.map(|&cpu| self.summary.streams[cpu as usize].tally.time_ns);
        times.fold(0, u64::saturating_add)
    }

    /// The owners of one sort that ran, the longest first.
    fn ranked(&self, wanted: impl Fn(&Owner) -> bool) -> Vec<(OwnerId, &Owned)> {
        let all = (0..).map(OwnerId).zip(&self.summary.owned);
        let mut all: Vec<_> = all
            .filter(|(id, owned)| owned.tally.intervals != 0 && wanted(&self.owners[*id]))
            .collect();
        all.sort_by_key(|(_, owned)| Reverse(owned.tally.time_ns));
        all
    }

    pub fn cpus(&self) -> Table {
        let (info, shown) = (&self.summary.info, self.shown(false));
        let core = |cpu| {
            info.counters
                .iter()
                .find(|c| c.cpus.contains(cpu))
                .map(|c| &c.pmu)
        };
        let mixed = info.cpus.iter().any(|cpu| core(cpu) != core(&info.cpus[0]));
        let mut table = Table::new("CPUs")
            .numbers(["CPU"])
            .texts(mixed.then_some("core"))
            .numbers(["time", "busy", "samples"])
            .numbers(&shown.headings);
        let busy = |idle_ns: u64, owned_ns: u64| {
            let mark = if info.owners_are_exact() && self.summary.lost.intervals == 0 {
                ""
            } else {
                "~"
            };
            format!("{mark}{}", percent(owned_ns - idle_ns, owned_ns))
        };
        let mut totals = vec![Count::default(); shown.events.len()];
        let mut sums = [0u64; 4];
        let mut rows = 0;
        for cpu in &info.cpus {
            let stream = &self.summary.streams[*cpu as usize];
            if stream.tally.intervals == 0 {
                continue;
            }
            let counts = shown.counts(&stream.tally, Count::default());
            let mut cells = shown.cells(&counts);
            for (place, &event) in shown.events.iter().enumerate() {
                totals[place] = totals[place].plus(counts[place]);
                let streams = &self.summary.events.all()[event].streams;
                if counts[place] == Count::default() && !streams.contains(cpu) {
                    cells[place] = "-".into();
                }
            }
            let own = [
                stream.tally.time_ns,
                stream.idle_ns,
                stream.owned_ns,
                stream.samples,
            ];
            sums = std::array::from_fn(|index| sums[index].saturating_add(own[index]));
            let core = mixed.then(|| core(cpu).cloned().unwrap_or_default());
            let numbers = [duration(own[0]), busy(own[1], own[2]), grouped(own[3])];
            table.row(
                [cpu.to_string()]
                    .into_iter()
                    .chain(core)
                    .chain(numbers)
                    .chain(cells),
            );
            rows += 1;
        }
        if rows > 1 {
            let numbers = [duration(sums[0]), busy(sums[1], sums[2]), grouped(sums[3])];
            let start = ["all".into()].into_iter().chain(mixed.then(String::new));
            table.row(start.chain(numbers).chain(shown.cells(&totals)));
        }
        table
    }

    pub fn bus(&self) -> Table {
        let shown = self.shown(true);
        let mut table = Table::new("Bus")
            .numbers(["time", "samples"])
            .numbers(&shown.headings);
        let bus = self
            .summary
            .info
            .bus_stream
            .map(|bus| &self.summary.streams[bus as usize]);
        if let Some(bus) = bus.filter(|bus| bus.tally.intervals != 0) {
            let cells = shown.cells(&shown.counts(&bus.tally, Count::default()));
            table.row(
                [duration(bus.tally.time_ns), grouped(bus.samples)]
                    .into_iter()
                    .chain(cells),
            );
        }
        table
    }

    pub fn tasks(&self) -> Table {
        let (shown, exact) = (self.shown(false), self.summary.info.owners_are_exact());
        let mut table = Table::new("Tasks")
            .note(if exact {
                ""
            } else {
                "estimated from samples; record with --switch for exact counts"
            })
            .numbers(["pid", "tid"])
            .texts(["name"])
            .numbers(["time", "share"])
            .numbers(&shown.headings)
            .numbers(["preempted", "blocked"].into_iter().filter(|_| exact));
        let whole_ns = self.cpu_time_ns();
        let mut row = |task: Option<OwnerId>, name: String, owned: &Owned, doubts: Count| {
            if owned.tally.intervals == 0 {
                return;
            }
            let ids =
                task.map(|id| [self.owners[id].pid, self.owners[id].id].map(|n| n.to_string()));
            let (time_ns, mark) = (owned.tally.time_ns, doubts.mark());
            let times =
                [duration(time_ns), percent(time_ns, whole_ns)].map(|t| format!("{mark}{t}"));
            let switches =
                [owned.preempted, owned.blocked].map(|n| format!("{mark}{}", grouped(n)));
            let cells = (ids
                .unwrap_or_default()
                .into_iter()
                .chain([name])
                .chain(times))
            .chain(shown.cells(&shown.counts(&owned.tally, doubts)))
            .chain(switches.into_iter().filter(|_| exact && task.is_some()));
            table.row(cells).owner = task.map(|id| id.0);
        };
        let doubts = self.doubts(exact);
        let tasks = self.ranked(|owner| !owner.is_irq && !owner.is_idle());
        let (first, rest) = tasks.split_at(self.rows.min(tasks.len()));
        for &(id, owned) in first {
            row(Some(id), self.owners[id].name.clone(), owned, doubts);
        }
        let irq_doubts = self.doubts(self.summary.info.has(flags::ON_IRQ));
        for (name, group, doubts) in [
            (
                format!("({} more)", grouped(rest.len() as u64)),
                rest,
                doubts,
            ),
            (
                "(interrupts)".into(),
                &self.ranked(|owner| owner.is_irq),
                irq_doubts,
            ),
            ("(idle)".into(), &self.ranked(Owner::is_idle), doubts),
        ] {
            row(
                None,
                name,
                &sum(group.iter().map(|(_, owned)| *owned)),
                doubts,
            );
        }
        for (name, tally) in [
            ("(lost samples)", &self.summary.lost),
            ("(before the first sample)", &self.summary.joined),
        ] {
            let owned = Owned {
                tally: tally.clone(),
                ..Owned::default()
            };
            row(None, name.into(), &owned, Count::default());
        }
        table
    }

    pub fn interrupts(&self) -> Table {
        let (shown, doubts) = (self.shown(false), self.doubts(true));
        let mut table = Table::new("Interrupts")
            .numbers(["irq"])
            .texts(["name"])
            .numbers(["runs", "time", "longest"])
            .numbers(&shown.headings);
        let mut row = |number: String, name: String, owned: &Owned, id: Option<OwnerId>| {
            let numbers = [
                grouped(owned.runs),
                duration(owned.tally.time_ns),
                duration(owned.longest_ns),
            ];
            let numbers = numbers.map(|number| format!("{}{number}", doubts.mark()));
            let counts = shown.cells(&shown.counts(&owned.tally, doubts));
            table
                .row([number, name].into_iter().chain(numbers).chain(counts))
                .owner = id.map(|id| id.0);
        };
        let irqs = self.ranked(|owner| owner.is_irq);
        let (first, rest) = irqs.split_at(self.rows.min(irqs.len()));
        for &(id, owned) in first {
            row(
                self.owners[id].id.to_string(),
                self.owners[id].name.clone(),
                owned,
                Some(id),
            );
        }
        if !rest.is_empty() {
            let owned = sum(rest.iter().map(|(_, owned)| *owned));
            row(
                String::new(),
                format!("({} more)", rest.len()),
                &owned,
                None,
            );
        }
        table
    }

    pub fn functions(&self) -> Table {
        let (shown, doubts) = (self.shown(false), self.doubts(false));
        let mut table = Table::new("Functions")
            .note("estimated from samples")
            .numbers(["share", "samples"])
            .numbers(&shown.headings)
            .texts(["task", "object", "function"]);
        let mut all: Vec<_> = self.summary.profile.hot.iter().collect();
        all.sort_by_key(|&(key, hot)| (Reverse(hot.samples), key));
        let total = all.iter().map(|(_, hot)| hot.samples).sum();
        let mut row = |samples: u64, tally: &Tally, names: [String; 3]| {
            let numbers = [format!("~{}", percent(samples, total)), grouped(samples)];
            let counts = shown.cells(&shown.counts(tally, doubts));
            table.row(numbers.into_iter().chain(counts).chain(names));
        };
        let (first, rest) = all.split_at(self.rows.min(all.len()));
        for &(&(task, symbol), hot) in first {
            let task = match task.map(|id| &self.owners[id]) {
                Some(task) if task.is_idle() => "(idle)",
                Some(task) => &task.name,
                None => "(unknown)",
            };
            let symbol = &self.summary.profile.functions.symbols()[symbol];
            let object = symbol.object.rsplit('/').next().unwrap_or_default();
            let name = if symbol.name.is_empty() {
                "(no symbol)"
            } else {
                &symbol.name
            };
            row(
                hot.samples,
                &hot.tally,
                [task, object, name].map(String::from),
            );
        }
        if !rest.is_empty() {
            let mut tally = Tally::default();
            rest.iter()
                .for_each(|(_, hot)| tally.absorb(&mut hot.tally.clone()));
            let name = format!("({} more)", grouped(rest.len() as u64));
            let samples = rest.iter().map(|(_, hot)| hot.samples).sum();
            row(samples, &tally, [String::new(), String::new(), name]);
        }
        table
    }
}
