// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! The tables of what ran: tasks, interrupts and functions.

use std::cmp::Reverse;

use gharial_capture::abi::flags;
use gharial_capture::{Owner, OwnerId};

use super::shown::Shown;
use super::Source;
use crate::number::grouped;
use crate::report::summary::Owned;
use crate::report::table::{duration, percent, Table};
use crate::report::tally::{Count, Tally};

fn sum(all: &[(OwnerId, &Owned)]) -> Owned {
    all.iter().fold(Owned::default(), |mut sum, (_, owned)| {
        sum.tally.merge(&owned.tally);
        sum.preempted += owned.preempted;
        sum.blocked += owned.blocked;
        sum.runs += owned.runs;
        sum.longest_ns = sum.longest_ns.max(owned.longest_ns);
        sum
    })
}

/// The name of the row that sums those that do not fit.
fn more<T>(rest: &[T]) -> String {
    format!("({} more)", grouped(rest.len() as u64))
}

impl Source<'_> {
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

    /// Those that get a row each, and the rest.
    fn fit<'a, T>(&self, all: &'a [T]) -> (&'a [T], &'a [T]) {
        all.split_at(self.rows.min(all.len()))
    }

    pub fn tasks(&self) -> Table {
        let shown = Shown::new(&self.summary.events, false);
        let exact = self.summary.info.owners_are_exact();
        let mut table = Table::new("Tasks")
            .note(match exact {
                true => "",
                false => "estimated from samples; record with --switch for exact counts",
            })
            .numbers(["pid", "tid"])
            .texts(["name"])
            .numbers(["time", "share"])
            .numbers(&shown.headings)
            .numbers(["preempted", "blocked"].into_iter().filter(|_| exact));
        let whole_ns = self.cpu_time_ns();
        let mut row = |task: Option<OwnerId>, name: &str, owned: &Owned, doubts: Count| {
            if owned.tally.intervals == 0 {
                return;
            }
            let marked = |number: String| format!("{}{number}", doubts.mark());
            let ids =
                task.map(|id| [self.owners[id].pid, self.owners[id].id].map(|n| n.to_string()));
            let time_ns = owned.tally.time_ns;
            let mut cells = Vec::from(ids.unwrap_or_default());
            cells.push(name.into());
            cells.extend([duration(time_ns), percent(time_ns, whole_ns)].map(marked));
            cells.extend(shown.cells_of(&owned.tally, doubts));
            if exact && task.is_some() {
                cells.extend([owned.preempted, owned.blocked].map(grouped).map(marked));
            }
            table.row(cells).owner = task.map(|id| id.0);
        };
        let doubts = self.doubts(exact);
        let tasks = self.ranked(|owner| !owner.is_irq && !owner.is_idle());
        let (first, rest) = self.fit(&tasks);
        for &(id, owned) in first {
            row(Some(id), &self.owners[id].name, owned, doubts);
        }
        row(None, &more(rest), &sum(rest), doubts);
        let irqs = sum(&self.ranked(|owner| owner.is_irq));
        let irq_doubts = self.doubts(self.summary.info.has(flags::ON_IRQ));
        row(None, "(interrupts)", &irqs, irq_doubts);
        row(None, "(idle)", &sum(&self.ranked(Owner::is_idle)), doubts);
        for (name, tally) in [
            ("(lost samples)", &self.summary.lost),
            ("(before the first sample)", &self.summary.joined),
        ] {
            let owned = Owned {
                tally: tally.clone(),
                ..Owned::default()
            };
            row(None, name, &owned, Count::default());
        }
        table
    }

    pub fn interrupts(&self) -> Table {
        let (shown, doubts) = (Shown::new(&self.summary.events, false), self.doubts(true));
        let mut table = Table::new("Interrupts")
            .numbers(["irq"])
            .texts(["name"])
            .numbers(["runs", "time", "longest"])
            .numbers(&shown.headings);
        let mut row = |irq: Option<OwnerId>, name: &str, owned: &Owned| {
            let number = irq.map(|id| self.owners[id].id.to_string());
            let mut cells = vec![number.unwrap_or_default(), name.into()];
            let numbers = [
                grouped(owned.runs),
                duration(owned.tally.time_ns),
                duration(owned.longest_ns),
            ];
            cells.extend(numbers.map(|number| format!("{}{number}", doubts.mark())));
            cells.extend(shown.cells_of(&owned.tally, doubts));
            table.row(cells).owner = irq.map(|id| id.0);
        };
        let irqs = self.ranked(|owner| owner.is_irq);
        let (first, rest) = self.fit(&irqs);
        for &(id, owned) in first {
            row(Some(id), &self.owners[id].name, owned);
        }
        if !rest.is_empty() {
            row(None, &more(rest), &sum(rest));
        }
        table
    }

    pub fn functions(&self) -> Table {
        let (shown, doubts) = (Shown::new(&self.summary.events, false), self.doubts(false));
        let mut table = Table::new("Functions")
            .note("estimated from samples")
            .numbers(["share", "samples"])
            .numbers(&shown.headings)
            .texts(["task", "object", "function"]);
        let mut all = Vec::from_iter(&self.summary.profile.hot);
        all.sort_by_key(|hot| (Reverse(hot.samples), hot.task, hot.symbol));
        let total = all.iter().map(|hot| hot.samples).sum();
        let mut row = |samples: u64, tally: &Tally, names: [&str; 3]| {
            let mut cells = vec![format!("~{}", percent(samples, total)), grouped(samples)];
            cells.extend(shown.cells_of(tally, doubts));
            cells.extend(names.map(String::from));
            table.row(cells);
        };
        let (first, rest) = self.fit(&all);
        for hot in first {
            let task = match hot.task.map(|id| &self.owners[id]) {
                Some(task) if task.is_idle() => "(idle)",
                Some(task) => &task.name,
                None => "(unknown)",
            };
            let symbol = &self.summary.profile.functions.symbols()[hot.symbol];
            let object = symbol.object.rsplit('/').next().unwrap_or_default();
            let name = match symbol.name.as_str() {
                "" => "(no symbol)",
                name => name,
            };
            row(hot.samples, &hot.tally, [task, object, name]);
        }
        if !rest.is_empty() {
            let mut tally = Tally::default();
            rest.iter().for_each(|hot| tally.merge(&hot.tally));
            let samples = rest.iter().map(|hot| hot.samples).sum();
            row(samples, &tally, ["", "", &more(rest)]);
        }
        table
    }
}
