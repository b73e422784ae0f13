// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Gathers `stat`'s output, and writes it in batches.

use std::io::{self, Write};

use super::pen::{Cached, Pen, Phrase};
use super::style::{Json, Separated, Style, Table, Unit};
use crate::counts::{Figures, Gap, Line, Tally};

/// More than a line needs, beside its label and what [`Style::room`] covers.
const LINE_ROOM: usize = 300;

pub enum Form {
    Table,
    Separated(String),
    Json,
}

/// Prints some lines in one [`Form`].
pub trait Output {
    /// A row of `-I`, with a tally for each lane.
    fn row(&mut self, time_ns: u64, tallies: &[Tally]);

    /// The mean of whole runs.
    fn totals(&mut self, runs: &[&[Tally]]);

    /// Text that only the table has.
    fn prose(&mut self, text: &str);

    /// Explains the marks that were used.
    fn notes(&mut self);

    fn flush(&mut self, out: &mut dyn Write) -> io::Result<()>;
}

pub fn new(form: Form, lines: Vec<Line>) -> Box<dyn Output> {
    match form {
        Form::Table => Box::new(Page::new(Table::new(&lines), lines, true)),
        Form::Separated(separator) => Box::new(Page::new(Separated::new(&separator), lines, false)),
        Form::Json => Box::new(Page::new(Json, lines, false)),
    }
}

/// A line, with the parts of its text that seldom or never change.
struct Entry {
    line: Line,
    head: Option<Phrase>,
    label: Phrase,
    unit: Unit,
}

struct Page<S> {
    style: S,
    has_prose: bool,
    entries: Vec<Entry>,
    /// Only `..length` is text.
    buffer: Vec<u8>,
    length: usize,
    row_room: usize,
    stamp: Phrase,
    /// By the time counted and the whole time, which most lines of a row have in common.
    times: Cached<(u64, u64)>,
    marks: Marks,
}

/// The marks that were used.
#[derive(Default)]
struct Marks {
    gaps: Vec<Gap>,
    estimate: bool,
}

impl Marks {
    /// Notes a gap, or else an estimate.
    #[cold]
    fn note(&mut self, gap: Option<Gap>) {
        match gap {
            Some(gap) if self.gaps.contains(&gap) => {}
            Some(gap) => self.gaps.push(gap),
            None => self.estimate = true,
        }
    }
}

impl<S: Style> Page<S> {
    fn new(style: S, lines: Vec<Line>, has_prose: bool) -> Self {
        let per_cpu = lines.iter().any(|line| line.cpu.is_some());
        let mut row_room = 0;
        let entries = Vec::from_iter(lines.into_iter().map(|line| {
            let place = per_cpu.then(|| line.cpu.map_or("bus".into(), |cpu| format!("CPU{cpu}")));
            let label = style.label(&line.label);
            row_room += LINE_ROOM + 3 * style.room() + label.len();
            Entry {
                line,
                head: style.head(place).as_deref().map(Phrase::new),
                label: Phrase::new(&label),
                unit: Unit::new(),
            }
        }));
        Self {
            style,
            has_prose,
            entries,
            buffer: Vec::new(),
            length: 0,
            row_room,
            stamp: Phrase::default(),
            times: Cached::new((1, 0)),
            marks: Marks::default(),
        }
    }

    #[inline(never)]
    fn print_row<const WHOLE: bool>(&mut self, time_ns: u64, tallies: &[Tally]) {
        self.print(
            Some(time_ns),
            #[inline(always)]
            |line| line.read::<WHOLE>(tallies),
        );
    }

    #[inline(always)]
    fn print(&mut self, time_ns: Option<u64>, read: impl Fn(&Line) -> Figures) {
        let style = &self.style;
        self.stamp.write(
            style.room(),
            #[inline(always)]
            |pen| style.stamp(pen, time_ns),
        );
        self.length = Pen::write(
            &mut self.buffer,
            self.length,
            self.row_room,
            #[inline(always)]
            |mut pen| {
                for entry in &mut self.entries {
                    pen = pen.phrase(&self.stamp);
                    if let Some(head) = &entry.head {
                        pen = pen.phrase(head);
                    }
                    let figures = read(&entry.line);
                    let reading = &figures.reading;
                    if reading.count.is_err() || reading.is_estimate() {
                        self.marks.note(reading.count.err());
                    }
                    pen = style.count(pen, reading).phrase(&entry.label);
                    let key = (reading.counted_ns, reading.time_ns);
                    let times = self
                        .times
                        .get(key, style.room(), |pen| style.times(pen, reading));
                    pen = style.rest(pen, &figures, times, &mut entry.unit).put("\n");
                }
                pen
            },
        );
    }
}

impl<S: Style> Output for Page<S> {
    fn row(&mut self, time_ns: u64, tallies: &[Tally]) {
        match tallies.iter().all(Tally::is_whole) {
            true => self.print_row::<true>(time_ns, tallies),
            false => self.print_row::<false>(time_ns, tallies),
        }
    }

    fn totals(&mut self, runs: &[&[Tally]]) {
        self.print(None, |line| line.read_runs(runs));
    }

    fn prose(&mut self, text: &str) {
        if self.has_prose {
            self.length = Pen::write(&mut self.buffer, self.length, text.len(), |pen| {
                pen.put(text)
            });
        }
    }

    fn notes(&mut self) {
        if self.marks.estimate {
            self.prose(
                " ~ is an estimate: the events took turns, each for the share of time shown.\n",
            );
        }
        for gap in self.marks.gaps.clone() {
            self.prose(&format!(" {}: {}.\n", gap.name(), gap.explanation()));
        }
    }

    fn flush(&mut self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.buffer[..std::mem::take(&mut self.length)])
    }
}

#[cfg(test)]
mod tests {
    use gharial_capture::{Interval, Missing};

    use super::*;
    use crate::counts::{tick, Metric};

    fn page(form: Form) -> Box<dyn Output> {
        let ratio = Metric::Ratio {
            divisor: 0,
            unit: "% of all branches",
        };
        let lines = [("all", Metric::Rate), ("a,b", ratio)]
            .into_iter()
            .enumerate();
        new(
            form,
            lines
                .map(|(event, (label, metric))| Line::new(label, event, metric, vec![0]))
                .collect(),
        )
    }

    /// Both events count for `times[0]`, and then the first alone for `times[1]`.
    fn row(
        page: &mut dyn Output,
        deltas: [u64; 2],
        times: [u64; 2],
        missing: Option<Missing>,
    ) -> String {
        let (mut tally, mut text) = (Tally::new(2), Vec::new());
        let both = Interval {
            keys: &[0, 1],
            deltas: &deltas,
            missing: &[None, missing],
            complete: missing.is_none(),
            ..tick(0, times[0], &0)
        };
        for interval in [both, tick(0, times[1], &0)] {
            tally.add(&interval, |key| Some(key.into()));
        }
        page.row(times[0], &[tally]);
        page.flush(&mut text).unwrap();
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn each_form_shows_counts_estimates_and_gaps() {
        let lines = |form| {
            let mut page = page(form);
            let rows = [(0, None), (1000, None), (0, Some(Missing::Late))];
            let rows =
                rows.map(|(absent_ns, gap)| row(&mut *page, [8000, 2000], [1000, absent_ns], gap));
            rows.map(|row| row.lines().last().unwrap().to_string())
        };
        assert_eq!(
            lines(Form::Table),
            [
                "     0.000001000              2,000  a,b               #   25.000 % of all branches",
                "     0.000001000             ~4,000  a,b               #   50.000 % of all branches     (50.00%)",
                "     0.000001000      <not counted>  a,b               # missing: late",
            ]
        );
        assert_eq!(
            lines(Form::Separated(",".into())),
            [
                r#"0.000001000,2000,,"a,b",1000,100.00,25.000,of all branches"#,
                r#"0.000001000,4000,,"a,b",1000,50.00,50.000,of all branches"#,
                r#"0.000001000,<not counted>,,"a,b",1000,100.00,,late"#,
            ]
        );
        let objects = lines(Form::Json).map(|line| line.parse::<serde_json::Value>().unwrap());
        assert_eq!(objects[0]["metric-unit"], "of all branches");
        assert_eq!(
            objects.map(|object| object["status"].clone()),
            ["ok", "estimate", "late"]
        );
    }

    #[test]
    fn a_row_of_any_size_owes_nothing_to_the_rows_before() {
        let mut random = fastrand::Rng::with_seed(12);
        let forms: [fn() -> Form; 4] = [
            || Form::Table,
            || Form::Json,
            || Form::Separated(",".into()),
            || Form::Separated("-".repeat(999)),
        ];
        for form in forms {
            let mut old = page(form());
            for _ in 0..1000 {
                let deltas = [(); 2].map(|()| random.u64(..) >> random.u32(..64));
                let times = [(); 2].map(|()| random.choice([0, 1, 1000, 1 << 60]).unwrap());
                let gap = (random.u8(..5) == 0).then_some(Missing::Tampered);
                assert_eq!(
                    row(&mut *old, deltas, times, gap),
                    row(&mut *page(form()), deltas, times, gap)
                );
            }
        }
    }
}
